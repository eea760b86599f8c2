"""tf.gradients. The engine differentiates; this converts the arguments and the results."""

import enum
from typing import Any

from headrace import _core, dtypes, errors
from headrace._array import fill, zeros_like
from headrace._framework import (
    Tensor,
    TensorLike,
    constant,
    convert_to_tensor,
    convert_to_tensor_or_indexed_slices,
    name_scope,
)
from headrace._gradients.parts import Gradient, from_parts, to_parts
from headrace._gradients.registry import callbacks
from headrace._variables import ResourceVariable, Variable


class AggregationMethod:
    """How the gradients that reach one tensor are summed."""

    ADD_N = 0
    DEFAULT = ADD_N
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


class UnconnectedGradients(enum.Enum):
    """What stands for the gradient by a tensor that nothing depends on."""

    NONE = "none"
    ZERO = "zero"


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
    stop_gradients: Any = None,
    unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
) -> list[Any]:
    """The derivative of the sum of `ys` by each of `xs`: a tensor, IndexedSlices or None.

    `grad_ys` weights each of `ys`, and `stop_gradients` count as constants. With `gate_gradients`,
    the gradients of an operation's inputs all wait for one another. Raises LookupError if an
    operation on the way has no gradient.
    """
    unconnected = UnconnectedGradients(unconnected_gradients)
    aggregation = AggregationMethod.DEFAULT if aggregation_method is None else aggregation_method
    if aggregation not in range(AggregationMethod.EXPERIMENTAL_ACCUMULATE_N + 1):
        raise ValueError(f"Invalid aggregation_method {aggregation_method!r}")
    ys, xs = as_list(ys), as_list(xs)
    grad_ys = [None] * len(ys) if grad_ys is None else as_list(grad_ys)
    stops = [] if stop_gradients is None else as_list(stop_gradients)
    if len(grad_ys) != len(ys):
        raise ValueError(f"Got {len(grad_ys)} grad_ys for {len(ys)} ys")
    if not xs:
        return []

    with name_scope(name, "gradients", [*ys, *xs, *stops, *grad_ys]):
        targets = [convert_to_tensor(y, name=f"y_{i}") for i, y in enumerate(ys)]
        sources = [_source(x, f"x_{i}") for i, x in enumerate(xs)]
        graph = sources[0].graph
        starts = [_start(y, grad_ys[i], f"grad_y_{i}") for i, y in enumerate(targets)]
        try:
            with graph._node_scope() as scope:
                found = _core.add_gradients(
                    graph._handle,
                    scope,
                    ys=graph._as_outputs(targets),
                    xs=graph._as_outputs(sources),
                    grad_ys=[to_parts(graph, start) for start in starts],
                    stops=[graph._as_operation(stop)._index for stop in stops],
                    gate=bool(gate_gradients),
                    colocate=bool(colocate_gradients_with_ops),
                    aggregation=aggregation,
                    functions=callbacks(graph),
                )
        except errors.NotFoundError as error:
            raise LookupError(error.message) from None
        except errors.UnimplementedError as error:
            raise NotImplementedError(error.message) from None
        except errors.FailedPreconditionError as error:
            raise TypeError(error.message) from None

    results = [from_parts(graph, parts) for parts in found]
    if unconnected is UnconnectedGradients.NONE:
        return results
    with graph.as_default():
        return [_zeros(xs[i], sources[i]) if r is None else r for i, r in enumerate(results)]


def as_list(values: Any) -> list[Any]:
    """The members of a list or a tuple, or else a list of the one value."""
    return list(values) if isinstance(values, list | tuple) else [values]


def _source(x: TensorLike, name: str) -> Tensor:
    """For a variable, the ref or the handle, where the gradients of all its reads meet."""
    return x._variable if isinstance(x, Variable) else convert_to_tensor(x, name=name)


def _start(y: Tensor, given: TensorLike, name: str) -> Gradient | None:
    """The gradient that `y` starts with, or None for ones."""
    dtype = y.dtype.base_dtype
    if given is None:
        if dtype.is_complex or dtype == dtypes.string:
            raise TypeError(f"Differentiating {y.name}, of type {dtype.name}, needs grad_ys")
        return None
    start = convert_to_tensor_or_indexed_slices(given, name=name)
    if dtype not in (start.dtype.base_dtype, dtypes.resource):
        raise TypeError(
            f"The gradient given for {y.name} has type {start.dtype.name}, not {dtype.name}"
        )
    return start


def _zeros(x: TensorLike, source: Tensor) -> Tensor:
    if not isinstance(x, ResourceVariable):
        return zeros_like(source)
    if not x.shape.is_fully_defined():
        return zeros_like(x.value())
    sizes = constant(x.shape.as_list(), dtypes.int32)
    with name_scope("zeros") as scope:
        return fill(sizes, constant(0, x.dtype), name=scope)
