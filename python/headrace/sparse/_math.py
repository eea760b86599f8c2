"""Arithmetic on sparse tensors."""

from __future__ import annotations

from typing import Any

from headrace import _array, raw_ops
from headrace._array import SparseTensor
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope, renamed
from headrace.sparse._support import Sparse, as_sparse, parts, with_shape


def sparse_dense_matmul(
    sp_a: Sparse,
    b: TensorLike,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of a sparse matrix, whose elements may be in any order, and a dense one."""
    a = as_sparse(sp_a)
    with name_scope(name, "SparseTensorDenseMatMul", [a.values, b]):
        b = convert_to_tensor(b, name="b")
        return raw_ops.SparseTensorDenseMatMul(
            **parts(a, "a_"), b=b, adjoint_a=adjoint_a, adjoint_b=adjoint_b
        )


def add(
    a: TensorLike, b: TensorLike, threshold: TensorLike = None, thresh: TensorLike = None
) -> Any:
    """The sum, which is sparse if both are. Two elements that sum to less than `threshold` go."""
    threshold = renamed("threshold", threshold, "thresh", thresh)
    if not isinstance(a, Sparse):
        a, b = b, a
    a = as_sparse(a)
    if not isinstance(b, Sparse):
        return raw_ops.SparseTensorDenseAdd(**parts(a, "a_"), b=b)
    b = as_sparse(b)
    with a.graph.as_default():
        limit = convert_to_tensor(
            0 if threshold is None else threshold, a.dtype.real_dtype, "thresh"
        )
        indices, values, shape = raw_ops.SparseAdd(**parts(a, "a_"), **parts(b, "b_"), thresh=limit)
        return with_shape(indices, values, shape, a.shape.merge_with(b.shape))


def _extreme(op_type: str, sp_a: Sparse, sp_b: Sparse, name: str | None) -> SparseTensor:
    a = as_sparse(sp_a)
    indices, values = getattr(raw_ops, op_type)(**parts(a, "a_"), **parts(sp_b, "b_"), name=name)
    return SparseTensor(indices, values, a.dense_shape)


def maximum(sp_a: Sparse, sp_b: Sparse, name: str | None = None) -> SparseTensor:
    """The larger of each pair of elements. One that is not stored is zero."""
    return _extreme("SparseSparseMaximum", sp_a, sp_b, name)


def minimum(sp_a: Sparse, sp_b: Sparse, name: str | None = None) -> SparseTensor:
    """The smaller of each pair of elements. One that is not stored is zero."""
    return _extreme("SparseSparseMinimum", sp_a, sp_b, name)


def softmax(sp_input: Sparse, name: str | None = None) -> SparseTensor:
    """The softmax of the stored elements along the last axis."""
    x = as_sparse(sp_input)
    with name_scope(name, "SparseSoftmax", [x.values]):
        return SparseTensor(x.indices, raw_ops.SparseSoftmax(**parts(x, "sp_")), x.dense_shape)


def _reduce(
    op_type: str,
    sp_input: Sparse,
    axis: TensorLike,
    keepdims: bool | None,
    reduction_axes: TensorLike,
    keep_dims: bool | None,
) -> Any:
    x = as_sparse(sp_input)
    axis = renamed("axis", axis, "reduction_axes", reduction_axes)
    if axis is None:
        rank = x.dense_shape.shape.num_elements()
        axis = _array.range(_array.rank(x)) if rank is None else list(range(rank))
    keepdims = renamed("keepdims", keepdims, "keep_dims", keep_dims)
    return getattr(raw_ops, op_type)(**parts(x, "input_"), reduction_axes=axis, keep_dims=keepdims)


def reduce_sum(
    sp_input: Sparse,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    reduction_axes: TensorLike = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The sums along axes, by default all."""
    result: Tensor = _reduce("SparseReduceSum", sp_input, axis, keepdims, reduction_axes, keep_dims)
    return result


def reduce_sum_sparse(
    sp_input: Sparse,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    reduction_axes: TensorLike = None,
    keep_dims: bool | None = None,
) -> SparseTensor:
    """`reduce_sum` with a sparse result."""
    return SparseTensor(
        *_reduce("SparseReduceSumSparse", sp_input, axis, keepdims, reduction_axes, keep_dims)
    )


def reduce_max(
    sp_input: Sparse,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    reduction_axes: TensorLike = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The largest stored elements along axes, or zero where there are none."""
    result: Tensor = _reduce("SparseReduceMax", sp_input, axis, keepdims, reduction_axes, keep_dims)
    return result


def reduce_max_sparse(
    sp_input: Sparse,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    reduction_axes: TensorLike = None,
    keep_dims: bool | None = None,
) -> SparseTensor:
    """`reduce_max` with a sparse result."""
    return SparseTensor(
        *_reduce("SparseReduceMaxSparse", sp_input, axis, keepdims, reduction_axes, keep_dims)
    )
