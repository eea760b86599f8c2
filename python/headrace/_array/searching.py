"""Finding and choosing elements by their values."""

from __future__ import annotations

from typing import Any

from headrace import dtypes, raw_ops
from headrace._array.support import call
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope


def _coordinates(condition: TensorLike, x: TensorLike, y: TensorLike, name: str | None) -> Tensor:
    if x is not None or y is not None:
        raise ValueError("x and y must be given together, or not at all")
    with name_scope(name, "Where", [condition]) as scope:
        condition = convert_to_tensor(condition, name="condition", preferred_dtype=dtypes.bool)
        return call("Where", condition=condition, name=scope)


def where(
    condition: TensorLike, x: TensorLike = None, y: TensorLike = None, name: str | None = None
) -> Tensor:
    """`x` where `condition` is true, and `y` elsewhere; a vector chooses whole rows.

    Without `x` and `y`: the coordinates of the true elements, one in each row.
    """
    if x is None or y is None:
        return _coordinates(condition, x, y, name)
    return call("Select", condition=condition, x=x, y=y, name=name)


def where_v2(
    condition: TensorLike, x: TensorLike = None, y: TensorLike = None, name: str | None = None
) -> Tensor:
    """Like `where`, but the three operands broadcast by NumPy's rules."""
    if x is None or y is None:
        return _coordinates(condition, x, y, name)
    return call("SelectV2", condition=condition, t=x, e=y, name=name)


def unique(x: TensorLike, out_idx: Any = dtypes.int32, name: str | None = None) -> Any:
    """`y`, a vector's distinct values in their order, and `idx`, for which y[idx[i]] == x[i]."""
    return raw_ops.Unique(x=x, out_idx=out_idx, name=name)


def unique_with_counts(x: TensorLike, out_idx: Any = dtypes.int32, name: str | None = None) -> Any:
    """Like `unique`, with the `count` of each value as a third result."""
    return raw_ops.UniqueWithCounts(x=x, out_idx=out_idx, name=name)


def setdiff1d(
    x: TensorLike, y: TensorLike, index_dtype: Any = dtypes.int32, name: str | None = None
) -> Any:
    """`out`, the elements of the vector `x` that are not in `y`, and their positions `idx`."""
    return raw_ops.ListDiff(x=x, y=y, out_idx=index_dtype, name=name)


def unravel_index(indices: TensorLike, dims: TensorLike, name: str | None = None) -> Tensor:
    """The coordinates of row-major positions in the shape `dims`, one row for each axis."""
    return call("UnravelIndex", indices=indices, dims=dims, name=name)


def top_k(
    input: TensorLike, k: TensorLike = 1, sorted: bool = True, name: str | None = None
) -> Any:
    """The `values` and `indices` of the `k` largest elements along the last axis, largest first."""
    return raw_ops.TopKV2(input=input, k=k, sorted=sorted, name=name)
