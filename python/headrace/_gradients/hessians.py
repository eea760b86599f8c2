"""tf.hessians."""

from typing import Any

from headrace._array import concat, reshape, shape, size
from headrace._control_flow import TensorArray, while_loop
from headrace._framework import Tensor, TensorLike, constant
from headrace._gradients.symbolic import as_list, gradients

__all__ = ["hessians"]


def _jacobian(gradient: TensorLike, x: Any) -> Tensor:
    """Differentiates one element of the gradient in each iteration of a loop."""
    elements = reshape(gradient, [-1])
    count = size(x)
    _, rows = while_loop(
        lambda i, _: i < count,
        lambda i, rows: (i + 1, rows.write(i, gradients(elements[i], x)[0])),
        [constant(0), TensorArray(x.dtype, count)],
    )
    sizes = shape(x)
    return reshape(rows.stack(), concat([sizes, sizes], 0))


def hessians(
    ys: Any,
    xs: Any,
    name: str = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
) -> list[Tensor]:
    """The second derivatives of the sum of `ys` by each of `xs`, of its shape twice over.

    As in TensorFlow, `name` names nothing.
    """
    xs = as_list(xs)
    first = gradients(
        ys,
        xs,
        colocate_gradients_with_ops=colocate_gradients_with_ops,
        gate_gradients=gate_gradients,
        aggregation_method=aggregation_method,
    )
    return list(map(_jacobian, first, xs))
