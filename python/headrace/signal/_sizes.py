"""Sizes along one axis, which stay static wherever they can."""

from __future__ import annotations

from headrace import _array, dtypes
from headrace._framework import Tensor, TensorLike, constant, constant_value, convert_to_tensor
from headrace.math import maximum


def as_scalar(value: TensorLike, name: str) -> Tensor:
    """An argument that must be an int32 scalar."""
    scalar = convert_to_tensor(value, dtypes.int32, name=name)
    scalar.shape.assert_has_rank(0)
    return scalar


def size_along(x: Tensor, axis: TensorLike = -1) -> Tensor:
    """The size of an axis, which is a constant if it is known."""
    size = x.shape.dims[axis].value if isinstance(axis, int) and x.shape.dims else None
    return _array.shape(x)[axis] if size is None else constant(size)


def padded(x: Tensor, size: Tensor, axis: TensorLike = -1, value: TensorLike = 0) -> Tensor:
    """x, with `value` appended along an axis until that has at least this size."""
    rank = _array.rank(x)
    missing = maximum(size - size_along(x, axis), 0)
    is_axis = _array.one_hot(axis % rank, rank, dtype=dtypes.int32)
    result = _array.pad(x, is_axis[:, None] * _array.stack([0, missing]), constant_values=value)
    if isinstance(axis, int) and x.shape.ndims is not None:
        sizes = x.shape.as_list()
        sizes[axis] = None
        result.set_shape(sizes)
    return result


def resized(x: Tensor, size: Tensor) -> Tensor:
    """x, with its last axis cropped or padded with zeros to this size."""
    result = padded(x, size)[..., :size]
    result.set_shape(x.shape[:-1].concatenate([constant_value(size)]))
    return result
