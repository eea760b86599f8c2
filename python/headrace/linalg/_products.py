"""Products of vectors, matrices and tensors."""

from __future__ import annotations

import numbers
from math import prod
from typing import Any, NamedTuple

from headrace import _array, dtypes, math, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math._matmul import matmul


def matvec(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The products of the matrices in a and the vectors on the last axis of b."""
    with name_scope(name, "MatVec", [a, b]):
        b = _array.expand_dims(b, -1)
        columns = matmul(a, b, transpose_a, False, adjoint_a, False, a_is_sparse, b_is_sparse)
        return _array.squeeze(columns, -1)


def cross(a: TensorLike, b: TensorLike, name: str | None = None) -> Tensor:
    """The cross products of the vectors of length 3 on the last axis."""
    return raw_ops.Cross(a=a, b=b, name=name)


class _Flattened(NamedTuple):
    """An operand of tensordot as a matrix, and the sizes of the axes that are not summed."""

    matrix: Tensor
    free_sizes: TensorLike
    static_free_sizes: list[int | None] | None


def _summed_axes(a: Tensor, axes: TensorLike) -> tuple[TensorLike, TensorLike]:
    """The axes of each operand, as lists of integers or as tensors."""
    if isinstance(axes, numbers.Integral):
        count, rank = int(axes), a.shape.ndims
        if count < 0 or (rank is not None and count > rank):
            raise ValueError(f"Cannot sum over {count} axes of a tensor of shape {a.shape}")
        if rank is not None:
            return list(range(rank - count, rank)), list(range(count))
        end = _array.rank(a)
        return _array.range(end - count, end), _array.range(count)
    if not isinstance(axes, (list, tuple)):
        axes = convert_to_tensor(axes, dtypes.int32, name="axes")
        return axes[0], axes[1]
    if len(axes) != 2:
        raise ValueError(f"axes must be an integer or a pair, but is {axes}")
    left, right = ([side] if isinstance(side, numbers.Integral) else side for side in axes)
    if isinstance(left, (list, tuple)) and len(left) != len(right):
        raise ValueError(f"Both operands need as many axes to sum over, but axes is {axes}")
    return left, right


def _flatten(x: Tensor, summed: TensorLike, summed_first: bool) -> _Flattened:
    def ordered(free_part: Any, summed_part: Any) -> list[Any]:
        return [summed_part, free_part] if summed_first else [free_part, summed_part]

    static = None
    free: TensorLike
    if x.shape.ndims is not None and isinstance(summed, (list, tuple)):
        sizes: list[Any] = x.shape.as_list()
        summed = [range(len(sizes))[axis] for axis in summed]
        free = [axis for axis in range(len(sizes)) if axis not in summed]
        static = [sizes[axis] for axis in free]
        if x.shape.is_fully_defined():
            first, second = ordered(free, summed)
            shape = [prod(sizes[axis] for axis in part) for part in (first, second)]
            matrix = _array.reshape(_array.transpose(x, first + second), shape)
            return _Flattened(matrix, static, static)
        summed = convert_to_tensor(summed, dtypes.int32, name="axes")
        free = convert_to_tensor(free, dtypes.int32, name="free")
        all_sizes = _array.shape(x)
    else:
        all_sizes, rank = _array.shape(x), _array.rank(x)
        summed = convert_to_tensor(summed, dtypes.int32, name="axes")
        summed = _array.where(summed >= 0, summed, summed + rank)
        free = _array.setdiff1d(_array.range(rank), summed).out
    free_sizes, summed_sizes = _array.gather(all_sizes, free), _array.gather(all_sizes, summed)
    shape = ordered(math.reduce_prod(free_sizes), math.reduce_prod(summed_sizes))
    moved = _array.transpose(x, _array.concat(ordered(free, summed), 0))
    return _Flattened(_array.reshape(moved, _array.stack(shape)), free_sizes, static)


def tensordot(a: TensorLike, b: TensorLike, axes: TensorLike, name: str | None = None) -> Tensor:
    """Sum products over the last `axes` axes of a and the first of b, or over a pair of lists."""
    with name_scope(name, "Tensordot", [a, b, axes]) as scope:
        a, b = convert_to_tensor(a, name="a"), convert_to_tensor(b, name="b")
        a_axes, b_axes = _summed_axes(a, axes)
        left, right = _flatten(a, a_axes, False), _flatten(b, b_axes, True)
        product = matmul(left.matrix, right.matrix)
        if isinstance(left.free_sizes, list) and isinstance(right.free_sizes, list):
            return _array.reshape(product, left.free_sizes + right.free_sizes, name=scope)
        sizes = [convert_to_tensor(side.free_sizes, dtypes.int32) for side in (left, right)]
        result = _array.reshape(product, _array.concat(sizes, 0), name=scope)
        if left.static_free_sizes is not None and right.static_free_sizes is not None:
            result.set_shape(left.static_free_sizes + right.static_free_sizes)
        return result
