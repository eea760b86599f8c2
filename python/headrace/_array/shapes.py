"""Asking for a tensor's shape, and changing nothing but its shape."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import dtypes, raw_ops
from headrace._array.sparse_tensor import SparseTensor, SparseTensorValue
from headrace._array.support import call, cast
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    as_dtype,
    as_shape,
    constant,
    convert_to_tensor,
    name_scope,
    renamed,
)

_SPARSE = (SparseTensor, SparseTensorValue)


def _sizes(value: int | list[int], dtype: Any, name: str) -> Tensor:
    """A constant that holds a shape or a size."""
    dtype = as_dtype(dtype)
    if dtype not in (dtypes.int32, dtypes.int64):
        raise TypeError(f"out_type must be int32 or int64, not {dtype.name}")
    largest = max(value, default=0) if isinstance(value, list) else value
    if largest >= 2**31 and dtype is dtypes.int32:
        raise ValueError(f"{value} does not fit in int32: pass out_type=int64")
    return constant(value, dtype, name=name)


def shape(input: TensorLike, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The sizes of a tensor's axes, as a vector."""
    with name_scope(name, "Shape", [input]) as scope:
        if isinstance(input, _SPARSE):
            sizes: Tensor = cast(convert_to_tensor(input.dense_shape), as_dtype(out_type))
            return sizes
        input = convert_to_tensor(input)
        if input.shape.is_fully_defined():
            return _sizes(input.shape.as_list(), out_type, scope)
        return call("Shape", input=input, out_type=out_type, name=scope)


def shape_n(
    input: Sequence[TensorLike], out_type: Any = dtypes.int32, name: str | None = None
) -> list[Tensor]:
    """The shapes of several tensors of one dtype."""
    shapes: list[Tensor] = raw_ops.ShapeN(input=input, out_type=out_type, name=name)
    return shapes


def size(input: TensorLike, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The number of elements in a tensor."""
    with name_scope(name, "Size", [input]) as scope:
        if isinstance(input, _SPARSE):
            sizes = cast(convert_to_tensor(input.dense_shape), as_dtype(out_type))
            return call("Prod", input=sizes, axis=0, name=scope)
        input = convert_to_tensor(input)
        if (count := input.shape.num_elements()) is not None:
            return _sizes(count, out_type, scope)
        return call("Size", input=input, out_type=out_type, name=scope)


def rank(input: TensorLike, name: str | None = None) -> Tensor:
    """The number of a tensor's axes."""
    with name_scope(name, "Rank", [input]) as scope:
        if isinstance(input, _SPARSE):
            return call("Size", input=input.dense_shape, name=scope)
        input = convert_to_tensor(input)
        if input.shape.ndims is not None:
            return constant(input.shape.ndims, name=scope)
        return call("Rank", input=input, name=scope)


def reshape(tensor: TensorLike, shape: TensorLike, name: str | None = None) -> Tensor:
    """The same elements in another shape. One size may be -1, to take what is left."""
    return call("Reshape", tensor=tensor, shape=shape, name=name)


def expand_dims(
    input: TensorLike, axis: TensorLike = None, name: str | None = None, dim: TensorLike = None
) -> Tensor:
    """Insert an axis of size 1. `dim` is the old name of `axis`."""
    axis = renamed("axis", axis, "dim", dim)
    if axis is None:
        raise ValueError("expand_dims needs an axis")
    return call("ExpandDims", input=input, axis=axis, name=name)


def squeeze(
    input: TensorLike, axis: Any = None, name: str | None = None, squeeze_dims: Any = None
) -> Tensor:
    """Remove the given axes of size 1, or else all. `squeeze_dims` is the old name of `axis`."""
    axis = renamed("axis", axis, "squeeze_dims", squeeze_dims)
    if axis is not None and not hasattr(axis, "__len__"):
        axis = [axis]
    return call("Squeeze", input=input, axis=axis, name=name)


def ensure_shape(x: TensorLike, shape: Any, name: str | None = None) -> Tensor:
    """`x` with what `shape` adds to its static shape, which is also checked when it runs."""
    return call("EnsureShape", input=x, shape=shape, name=name)


def broadcast_dynamic_shape(shape_x: TensorLike, shape_y: TensorLike) -> Tensor:
    """The shape that two shapes, given as vectors, broadcast to."""
    return call("BroadcastArgs", s0=shape_x, s1=shape_y)


def broadcast_static_shape(shape_x: TensorShape, shape_y: TensorShape) -> TensorShape:
    """What is known of the shape that two static shapes broadcast to."""
    shape_x, shape_y = as_shape(shape_x), as_shape(shape_y)
    if shape_x.ndims is None or shape_y.ndims is None:
        return TensorShape(None)
    length = max(shape_x.ndims, shape_y.ndims)
    xs, ys = ([1] * (length - len(each)) + each.as_list() for each in (shape_x, shape_y))
    sizes = []
    for x, y in zip(xs, ys, strict=True):
        fixed = {x, y} - {1, None}
        if len(fixed) > 1:
            raise ValueError(f"Incompatible shapes for broadcasting: {shape_x} and {shape_y}")
        sizes.append(fixed.pop() if fixed else 1 if x == y == 1 else None)
    return TensorShape(sizes)
