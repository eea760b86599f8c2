"""Making sparse tensors out of other things, and other things out of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import _array, dtypes, math, raw_ops
from headrace._array import SparseTensor
from headrace._framework import (
    IndexedSlices,
    Tensor,
    TensorLike,
    constant_value_as_shape,
    convert_to_tensor,
    name_scope,
)
from headrace.math._casts import cast_dense
from headrace.sparse._layout import reorder
from headrace.sparse._support import Sparse, as_sparse, parts, with_shape


def from_dense(tensor: TensorLike, name: str | None = None) -> SparseTensor:
    """The elements that are not zero, false or empty."""
    with name_scope(name, "dense_to_sparse", [tensor]):
        tensor = convert_to_tensor(tensor)
        indices = _array.where(math.not_equal(tensor, _array.zeros([], tensor.dtype)))
        values = _array.gather_nd(tensor, indices)
        return SparseTensor(indices, values, _array.shape(tensor, out_type=dtypes.int64))


def eye(
    num_rows: TensorLike,
    num_columns: TensorLike = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> SparseTensor:
    """A matrix with ones on its diagonal."""
    with name_scope(name, "eye", [num_rows, num_columns]):
        rows = cast_dense(num_rows, dtypes.int64)
        columns = rows if num_columns is None else cast_dense(num_columns, dtypes.int64)
        diagonal = _array.range(math.minimum(rows, columns), dtype=dtypes.int64)
        ones = _array.ones_like(diagonal, dtype)
        return SparseTensor(_array.stack([diagonal, diagonal], 1), ones, [rows, columns])


def merge(
    sp_ids: Sparse | Sequence[Sparse],
    sp_values: Sparse,
    vocab_size: TensorLike,
    name: str | None = None,
    already_sorted: bool = False,
) -> SparseTensor:
    """`sp_values`, with its last axis replaced by one of `vocab_size`, along which `sp_ids` point.

    A list of ids, with a list of sizes, gives an axis for each.
    """
    if isinstance(sp_ids, Sparse):
        sp_ids, vocab_size = [sp_ids], [vocab_size]
    elif not isinstance(vocab_size, Sequence):
        raise TypeError(f"A list of ids needs a list of sizes, not {vocab_size!r}")
    elif len(sp_ids) != len(vocab_size):
        raise ValueError("sp_ids and vocab_size must have one length")
    ids, values = [as_sparse(each) for each in sp_ids], as_sparse(sp_values).values
    with name_scope(name, "SparseMerge", [values]):
        columns = [_array.expand_dims(cast_dense(each.values, dtypes.int64), 1) for each in ids]
        indices = _array.concat([ids[0].indices[:, :-1], *columns], 1)
        sizes = _array.stack([cast_dense(size, dtypes.int64) for size in vocab_size])
        shape = _array.concat([ids[0].dense_shape[:-1], sizes], 0)
        merged = with_shape(indices, values, shape, constant_value_as_shape(shape))
        return merged if already_sorted else reorder(merged)


def to_indicator(sp_input: Sparse, vocab_size: TensorLike, name: str | None = None) -> Tensor:
    """A bool tensor with a last axis of `vocab_size`, which is true at the ids of each row."""
    ids = as_sparse(sp_input)
    with name_scope(name, "SparseToIndicator", [ids.values]) as scope:
        flags = SparseTensor(
            ids.indices, _array.ones_like(ids.values, dtypes.bool), ids.dense_shape
        )
        merged = merge(ids, flags, vocab_size, already_sorted=True)
        return _array.sparse_tensor_to_dense(merged, False, False, scope)


def mask(a: IndexedSlices, mask_indices: TensorLike, name: str | None = None) -> IndexedSlices:
    """IndexedSlices without the rows at `mask_indices`."""
    with name_scope(name, "sparse_mask", [a.values, mask_indices]) as scope:
        indices, kept = _array.setdiff1d(a.indices, mask_indices)
        return IndexedSlices(_array.gather(a.values, kept, name=scope), indices, a.dense_shape)


def edit_distance(
    hypothesis: Sparse, truth: Sparse, normalize: bool = True, name: str | None = "edit_distance"
) -> Tensor:
    """Levenshtein distances along the last axis. `normalize` divides by the truth's length."""
    return raw_ops.EditDistance(
        **parts(hypothesis, "hypothesis_"), **parts(truth, "truth_"), normalize=normalize, name=name
    )


def serialize_sparse(
    sp_input: Sparse, name: str | None = None, out_type: Any = dtypes.string
) -> Tensor:
    """Three strings: the indices, the values and the shape, each as a serialized TensorProto."""
    return raw_ops.SerializeSparse(**parts(sp_input, "sparse_"), out_type=out_type, name=name)


def serialize_many_sparse(
    sp_input: Sparse, name: str | None = None, out_type: Any = dtypes.string
) -> Tensor:
    """`serialize_sparse` of each slice along axis 0, as the rows of a matrix."""
    return raw_ops.SerializeManySparse(**parts(sp_input, "sparse_"), out_type=out_type, name=name)


def deserialize_many_sparse(
    serialized_sparse: TensorLike, dtype: Any, rank: int | None = None, name: str | None = None
) -> SparseTensor:
    """The inverse of `serialize_many_sparse`. Each axis of the result fits the largest slice."""
    indices, values, shape = raw_ops.DeserializeManySparse(
        serialized_sparse=serialized_sparse, dtype=dtype, name=name
    )
    indices.set_shape([None, rank])
    shape.set_shape([rank])
    return SparseTensor(indices, values, shape)
