"""Sparse tensors pass through a queue as strings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import _array, raw_ops
from headrace._array import SparseTensor
from headrace._framework import Tensor


def pack(value: Tensor | SparseTensor, enqueue_many: bool) -> Tensor:
    """A dense tensor that stands for `value`, with a row for each of its own if `enqueue_many`."""
    if not isinstance(value, SparseTensor):
        return value
    serialize = raw_ops.SerializeManySparse if enqueue_many else raw_ops.SerializeSparse
    strings = serialize(
        sparse_indices=value.indices, sparse_values=value.values, sparse_shape=value.dense_shape
    )
    # This axis, and the identities below, keep the number of nodes what it is in TensorFlow.
    return _array.expand_dims(strings, -1)


def unpack(batches: list[Tensor], originals: Sequence[Any], enqueue_many: bool) -> list[Any]:
    """Undo `pack` for a batch of each of `originals`."""
    if not any(isinstance(original, SparseTensor) for original in originals):
        return batches
    return [
        _sparse_batch(batch, original, enqueue_many)
        if isinstance(original, SparseTensor)
        else _array.identity(batch)
        for batch, original in zip(batches, originals, strict=True)
    ]


def _sparse_batch(strings: Tensor, original: SparseTensor, enqueue_many: bool) -> SparseTensor:
    parts = raw_ops.DeserializeManySparse(
        serialized_sparse=_array.squeeze(strings, [2]), dtype=original.dtype
    )
    rank = original.shape.rank
    if rank is not None:
        rank += 0 if enqueue_many else 1
        parts.sparse_indices.set_shape([None, rank])
        parts.sparse_shape.set_shape([rank])
    return SparseTensor(*map(_array.identity, parts))
