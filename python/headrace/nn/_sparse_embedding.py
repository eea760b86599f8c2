"""Looking up a bag of ids for each example, and combining their rows."""

from __future__ import annotations

from headrace import _array, dtypes, math, sparse
from headrace._array import SparseTensor
from headrace._framework import Tensor, TensorLike, name_scope, unknown_shape
from headrace.math._arithmetic import div
from headrace.math._casts import cast_dense
from headrace.nn._embedding import as_shards, embedding_lookup


def _weighted(rows: Tensor, weights: Tensor, bags: Tensor, combiner: str, name: str) -> Tensor:
    ones = _array.fill(_array.expand_dims(_array.rank(rows) - 1, 0), 1)
    weights = cast_dense(weights, rows.dtype)
    weights = _array.reshape(weights, _array.concat([_array.shape(weights), ones], 0))
    if rows.shape.ndims is not None:
        weights.set_shape([None] + [1] * (rows.shape.ndims - 1))
    sums = math.segment_sum(rows * weights, bags, name if combiner == "sum" else None)
    if combiner == "sum":
        return sums
    if combiner == "mean":
        return div(sums, math.segment_sum(weights, bags), name)
    return div(sums, math.sqrt(math.segment_sum(math.pow(weights, 2), bags)), name)


def embedding_lookup_sparse(
    params: TensorLike,
    sp_ids: SparseTensor,
    sp_weights: SparseTensor | None,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: TensorLike = None,
) -> Tensor:
    """For each row of `sp_ids`, the weighted sum of the rows of `params` that it names.

    The combiner "sum" leaves it so, "mean", the default, divides it by the sum of the weights, and
    "sqrtn" by their norm. Without `sp_weights`, each weight is 1.
    """
    reducers = {
        "sum": sparse.segment_sum,
        "mean": sparse.segment_mean,
        "sqrtn": sparse.segment_sqrt_n,
    }
    combiner = "mean" if combiner is None else combiner
    if combiner not in reducers:
        raise ValueError(f"combiner must be 'sum', 'mean' or 'sqrtn', not {combiner!r}")
    if not isinstance(sp_ids, SparseTensor) or not isinstance(sp_weights, SparseTensor | None):
        raise TypeError("sp_ids must be a SparseTensor, and sp_weights one or None")
    if sp_weights is not None:
        sp_ids.indices.shape.assert_is_compatible_with(sp_weights.indices.shape)
    shards = as_shards(params)
    with name_scope(name, "embedding_lookup_sparse", [*shards, sp_ids.values]) as scope:
        bags = cast_dense(sp_ids.indices[:, 0], dtypes.int32)
        ids, places = _array.unique(sp_ids.values)
        rows = embedding_lookup(shards, ids, partition_strategy, max_norm=max_norm)
        if rows.dtype in (dtypes.float16, dtypes.bfloat16):
            rows = cast_dense(rows, dtypes.float32)
        if sp_weights is None:
            return reducers[combiner](rows, places, bags, scope)
        return _weighted(_array.gather(rows, places), sp_weights.values, bags, combiner, scope)


def safe_embedding_lookup_sparse(
    embedding_weights: TensorLike,
    sparse_ids: SparseTensor,
    sparse_weights: SparseTensor | None = None,
    combiner: str | None = "mean",
    default_id: int | None = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: TensorLike = None,
) -> Tensor:
    """`embedding_lookup_sparse` along the last axis of ids of any rank.

    Negative ids are dropped, as are those whose weight is not positive, unless the combiner is
    "sum". A bag that is then empty takes the row `default_id`, or else zeros.
    """
    shards = as_shards(embedding_weights)
    with name_scope(name, "embedding_lookup", [*shards, sparse_ids.values]) as scope:
        bags_shape = sparse_ids.dense_shape[:-1]
        ids = sparse.reshape(sparse_ids, [math.reduce_prod(bags_shape), sparse_ids.dense_shape[-1]])
        is_kept = ids.values >= 0
        weights = None
        if sparse_weights is not None:
            if combiner != "sum":
                is_kept &= sparse_weights.values > 0
            weights = SparseTensor(ids.indices, sparse_weights.values, ids.dense_shape)
            weights, _ = sparse.fill_empty_rows(sparse.retain(weights, is_kept), 1)
        ids, is_empty = sparse.fill_empty_rows(sparse.retain(ids, is_kept), default_id or 0)
        rows = embedding_lookup_sparse(
            shards, ids, weights, partition_strategy, combiner=combiner, max_norm=max_norm
        )
        if default_id is None:
            rows = _array.where(is_empty, _array.zeros_like(rows), rows)
        shape = _array.concat([cast_dense(bags_shape, dtypes.int32), _array.shape(rows)[1:]], 0)
        result = _array.reshape(rows, shape, scope)
        if (rank := sparse_ids.shape.ndims) is not None:
            result.set_shape(unknown_shape(rank - 1).concatenate(rows.shape[1:]))
        return result
