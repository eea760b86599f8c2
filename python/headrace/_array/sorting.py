"""Sorting, and searching in what is sorted."""

from __future__ import annotations

from typing import Any

from headrace import dtypes, raw_ops
from headrace._array.layout import transpose
from headrace._array.shapes import rank, reshape, shape
from headrace._array.support import call
from headrace._framework import (
    Tensor,
    TensorLike,
    constant_value,
    convert_to_tensor,
    name_scope,
)


def _reversed_order(values: Tensor) -> Tensor:
    """Negation would leave out the unsigned integers, and the lowest of the others."""
    return call("Invert" if values.dtype.is_integer else "Neg", x=values)


def _sorted(values: TensorLike, axis: TensorLike, direction: str, part: int) -> Tensor:
    """One part of a `top_k` that takes the whole axis: 0 for the values, 1 for the indices."""
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"direction must be ASCENDING or DESCENDING, not {direction!r}")
    known_axis = constant_value(convert_to_tensor(axis, name="axis"))
    if known_axis is None or known_axis.ndim != 0:
        raise ValueError(f"axis must be a constant scalar, not {axis!r}")
    axis = int(known_axis)
    values = convert_to_tensor(values, name="values")
    if direction == "ASCENDING":
        values = _reversed_order(values)

    size = shape(values)[axis]
    count = rank(values)
    if axis == -1 or axis + 1 == values.shape.ndims:
        result: Tensor = raw_ops.TopKV2(input=values, k=size)[part]
    else:
        order = _swapping(axis, count, values.shape.ndims)
        result = transpose(raw_ops.TopKV2(input=transpose(values, order), k=size)[part], order)
    return _reversed_order(result) if direction == "ASCENDING" and part == 0 else result


def _swapping(axis: int, count: Tensor, known_count: int | None) -> Tensor:
    """The permutation of `count` axes that exchanges `axis` with the last."""
    if known_count is not None:
        order = list(range(known_count))
        order[axis], order[-1] = order[-1], order[axis]
        return convert_to_tensor(order)
    pair = convert_to_tensor([axis, -1]) % count
    every = call("Range", start=0, limit=count, delta=1)
    return call("TensorScatterUpdate", tensor=every, indices=pair[:, None], updates=pair[::-1])


def sort(
    values: TensorLike, axis: TensorLike = -1, direction: str = "ASCENDING", name: str | None = None
) -> Tensor:
    """The elements in order along `axis`. NaN comes first."""
    with name_scope(name, "sort", [values]):
        return _sorted(values, axis, direction, 0)


def argsort(
    values: TensorLike,
    axis: TensorLike = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The indices that put the elements in order along `axis`. The sort is always stable."""
    with name_scope(name, "argsort", [values]):
        return _sorted(values, axis, direction, 1)


def searchsorted(
    sorted_sequence: TensorLike,
    values: TensorLike,
    side: str = "left",
    out_type: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each value would go in its row of `sorted_sequence`, on one `side` of its equals."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    rows, wanted = (reshape(x, [-1, shape(x)[-1]]) for x in (sorted_sequence, values))
    op_type = "LowerBound" if side == "left" else "UpperBound"
    places = call(op_type, sorted_inputs=rows, values=wanted, out_type=out_type, name=name)
    return reshape(places, shape(values))


def in_top_k(
    predictions: TensorLike, targets: TensorLike, k: TensorLike, name: str | None = None
) -> Tensor:
    """For each row, whether fewer than `k` predictions exceed that of its target."""
    with name_scope(name, "in_top_k", [predictions, targets]):
        return call("InTopKV2", predictions=predictions, targets=targets, k=k, name=name)
