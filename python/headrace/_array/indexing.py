"""Slices, and Python's subscripts on tensors and variables."""

from __future__ import annotations

import builtins
import numbers
from typing import Any

from headrace import dtypes
from headrace._array.filling import ones_like
from headrace._array.gathering import boolean_mask
from headrace._array.joining import stack
from headrace._array.support import call, cast
from headrace._framework import Dimension, Tensor, TensorLike, as_dtype, constant, name_scope
from headrace._framework.defaults import graph_of

newaxis = None

_INDEX_TYPES = (dtypes.int32, dtypes.int64)


def slice(
    input_: TensorLike, begin: TensorLike, size: TensorLike, name: str | None = None
) -> Tensor:
    """The box of `size` that starts at `begin`. A size of -1 reaches to the end of its axis."""
    return call("Slice", input=input_, begin=begin, size=size, name=name)


def strided_slice(
    input_: TensorLike,
    begin: TensorLike,
    end: TensorLike,
    strides: TensorLike = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    """`input_[begin[0]:end[0]:strides[0], ...]`.

    Bit i of a mask makes entry i, in their order: open at its start, open at its end, an ellipsis,
    a new axis, or an index. If `var` is a variable, the result's `assign` writes that part of it.
    """
    if strides is None:
        with graph_of([input_, begin]).as_default():
            strides = ones_like(begin)
    where = {
        "begin": begin,
        "end": end,
        "strides": strides,
        "begin_mask": begin_mask,
        "end_mask": end_mask,
        "ellipsis_mask": ellipsis_mask,
        "new_axis_mask": new_axis_mask,
        "shrink_axis_mask": shrink_axis_mask,
    }
    result = call("StridedSlice", input=input_, **where, name=name)
    default_name = f"{result.op.name}/_assign/"

    def assign(val: TensorLike, name: str | None = None) -> Any:
        if var is None:
            raise ValueError("Only a slice of a variable can be assigned to")
        return var._write_slice(where, val, name or default_name)

    result.assign = assign  # type: ignore[attr-defined]
    return result


def _is_mask(key: Any) -> bool:
    dtype = getattr(key, "dtype", None)
    return isinstance(key, bool) or (dtype is not None and as_dtype(dtype).is_bool)


def _checked(index: Any) -> Any:
    if isinstance(index, (numbers.Integral, Dimension)):
        return index
    dtype = getattr(index, "dtype", None)
    is_scalar = dtype is not None and not (index.shape and len(index.shape) > 0)
    if is_scalar and as_dtype(dtype).base_dtype in _INDEX_TYPES:
        return index
    raise TypeError(
        "An index must be an integer, a slice, an ellipsis, None, or a scalar tensor of int32 or "
        f"int64, not {index!r}"
    )


def _encode(entry: Any) -> tuple[Any, Any, Any, list[str]]:
    """One entry of a subscript as a begin, an end, a stride, and the masks that it is in."""
    if entry is Ellipsis:
        return 0, 0, 1, ["ellipsis_mask"]
    if entry is None:
        return 0, 0, 1, ["new_axis_mask"]
    if not isinstance(entry, builtins.slice):
        return entry, _checked(entry) + 1, 1, ["shrink_axis_mask"]
    bounds = {"begin_mask": entry.start, "end_mask": entry.stop}
    begin, end = (0 if bound is None else _checked(bound) for bound in bounds.values())
    stride = 1 if entry.step is None else _checked(entry.step)
    return begin, end, stride, [mask for mask, bound in bounds.items() if bound is None]


def getitem(x: TensorLike, key: Any) -> Tensor:
    """`x[key]`, for a tensor or a variable: NumPy's basic indexing, or a boolean mask."""
    variable = None if isinstance(x, Tensor) else x
    tensor = x if variable is None else variable.value()
    if _is_mask(key):
        return boolean_mask(tensor, key)
    entries = [_encode(entry) for entry in (key if isinstance(key, (list, tuple)) else [key])]
    masks: dict[str, Any] = {}
    for i, entry in enumerate(entries):
        for mask in entry[3]:
            masks[mask] = masks.get(mask, 0) | 1 << i
    with name_scope(None, "strided_slice", [tensor]) as scope:
        if entries:
            lists = [stack([entry[part] for entry in entries]) for part in range(3)]
        else:
            lists = [constant([], dtypes.int32)] * 3
        if any(each.dtype is dtypes.int64 for each in lists):
            lists = [cast(each, dtypes.int64) for each in lists]
        begin, end, strides = lists
        return strided_slice(tensor, begin, end, strides, **masks, var=variable, name=scope)
