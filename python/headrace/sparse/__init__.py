"""Tensors of which only some elements are stored."""

from headrace._array import SparseTensor
from headrace._array import sparse_placeholder as placeholder
from headrace._array import sparse_tensor_to_dense as to_dense
from headrace._input.accumulators import SparseConditionalAccumulator
from headrace.math._segments import sparse_segment_mean as segment_mean
from headrace.math._segments import sparse_segment_sqrt_n as segment_sqrt_n
from headrace.math._segments import sparse_segment_sum as segment_sum
from headrace.sparse._conversions import eye, from_dense, mask, merge, to_indicator
from headrace.sparse._crosses import cross, cross_hashed
from headrace.sparse._layout import (
    concat,
    expand_dims,
    fill_empty_rows,
    reorder,
    reset_shape,
    reshape,
    retain,
    slice,
    split,
    transpose,
)
from headrace.sparse._math import (
    add,
    maximum,
    minimum,
    reduce_max,
    reduce_max_sparse,
    reduce_sum,
    reduce_sum_sparse,
    softmax,
    sparse_dense_matmul,
)

matmul = sparse_dense_matmul

__all__ = [
    "SparseConditionalAccumulator",
    "SparseTensor",
    "add",
    "concat",
    "cross",
    "cross_hashed",
    "expand_dims",
    "eye",
    "fill_empty_rows",
    "from_dense",
    "mask",
    "matmul",
    "maximum",
    "merge",
    "minimum",
    "placeholder",
    "reduce_max",
    "reduce_max_sparse",
    "reduce_sum",
    "reduce_sum_sparse",
    "reorder",
    "reset_shape",
    "reshape",
    "retain",
    "segment_mean",
    "segment_sqrt_n",
    "segment_sum",
    "slice",
    "softmax",
    "sparse_dense_matmul",
    "split",
    "to_dense",
    "to_indicator",
    "transpose",
]
