"""The functions of sparse tensors under the names that they have in the top-level namespace."""

from headrace import sparse as _sparse
from headrace.sparse._conversions import deserialize_many_sparse as deserialize_many_sparse
from headrace.sparse._conversions import edit_distance as edit_distance
from headrace.sparse._conversions import serialize_many_sparse as serialize_many_sparse
from headrace.sparse._conversions import serialize_sparse as serialize_sparse

sparse_add = _sparse.add
sparse_concat = _sparse.concat
sparse_fill_empty_rows = _sparse.fill_empty_rows
sparse_mask = _sparse.mask
sparse_maximum = _sparse.maximum
sparse_merge = _sparse.merge
sparse_minimum = _sparse.minimum
sparse_reduce_max = _sparse.reduce_max
sparse_reduce_max_sparse = _sparse.reduce_max_sparse
sparse_reduce_sum = _sparse.reduce_sum
sparse_reduce_sum_sparse = _sparse.reduce_sum_sparse
sparse_reorder = _sparse.reorder
sparse_reset_shape = _sparse.reset_shape
sparse_reshape = _sparse.reshape
sparse_retain = _sparse.retain
sparse_slice = _sparse.slice
sparse_softmax = _sparse.softmax
sparse_split = _sparse.split
sparse_tensor_dense_matmul = _sparse.sparse_dense_matmul
sparse_to_indicator = _sparse.to_indicator
sparse_transpose = _sparse.transpose
