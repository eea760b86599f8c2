"""Looking up rows of a table, which may be cut into shards."""

from __future__ import annotations

from collections.abc import Sequence

from headrace import _array, dtypes, math, raw_ops
from headrace._framework import (
    Operand,
    Tensor,
    TensorLike,
    colocate_with,
    constant,
    convert_to_tensor,
    name_scope,
)
from headrace._variables import PartitionedVariable
from headrace.math._casts import cast
from headrace.math._clipping import clip_by_norm


def _rank(x: Tensor) -> TensorLike:
    return _array.rank(x) if x.shape.ndims is None else x.shape.ndims


def _clipped(rows: Tensor, ids: Tensor, max_norm: TensorLike) -> Tensor:
    if max_norm is None:
        return rows
    first, end = _rank(ids), _rank(rows)
    is_static = isinstance(first, int) and isinstance(end, int)
    axes = list(range(first, end)) if is_static else _array.range(first, end)
    clipped: Tensor = clip_by_norm(rows, max_norm, axes)
    return clipped


def _count_rows(shards: Sequence[TensorLike], like: Tensor) -> Tensor:
    counts = [shard.shape.with_rank_at_least(1)[0].value for shard in shards]
    if None not in counts:
        return constant(sum(counts), like.dtype)
    for i, shard in enumerate(shards):
        if counts[i] is None:
            with colocate_with(shard):
                counts[i] = _array.shape(shard)[0]
    return math.reduce_sum(cast(_array.stack(counts), like.dtype))


def _locate(ids: Tensor, shards: Sequence[TensorLike], strategy: str) -> tuple[Tensor, Tensor]:
    """The shard that holds each id, and its row there."""
    if strategy == "mod":
        return ids % len(shards), ids // len(shards)
    if strategy != "div":
        raise ValueError(f"partition_strategy must be 'mod' or 'div', not {strategy!r}")
    # Each shard has `size` rows, and the first `larger` of them one more.
    total = _count_rows(shards, ids)
    size, larger = total // len(shards), total % len(shards)
    shard = math.maximum(ids // (size + 1), (ids - larger) // size)
    return shard, _array.where(shard < larger, ids % (size + 1), (ids - larger) % size)


def _look_up_in_shards(
    shards: Sequence[TensorLike], ids: Tensor, strategy: str, scope: str
) -> Tensor:
    flat_ids = _array.reshape(ids, [-1])
    positions = _array.range(_array.size(flat_ids))
    shard_of, row_of = _locate(flat_ids, shards, strategy)
    shard_of = cast(shard_of, dtypes.int32)
    rows = _array.dynamic_partition(row_of, shard_of, len(shards))
    targets = _array.dynamic_partition(positions, shard_of, len(shards))
    found = []
    for shard, wanted in zip(shards, rows, strict=True):
        with colocate_with(shard):
            found.append(_array.gather(shard, wanted))
    merged = raw_ops.ParallelDynamicStitch(indices=targets, data=found, name=scope)

    row_shape = sizes = merged.shape[1:]
    if not row_shape.is_fully_defined():
        with colocate_with(shards[0]):
            whole_shape = _array.shape(shards[0])
        sizes = whole_shape[1:]
    result = _array.reshape(merged, _array.concat([_array.shape(ids), sizes], 0))
    result.set_shape(ids.shape.concatenate(row_shape))
    return result


def as_shards(params: TensorLike) -> list[TensorLike]:
    """The parts of a table, which may be whole."""
    shards = list(params) if isinstance(params, list | PartitionedVariable) else [params]
    if params is None or not shards:
        raise ValueError("A lookup needs at least one table")
    return shards


def embedding_lookup(
    params: TensorLike,
    ids: TensorLike,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: TensorLike = None,
) -> Tensor:
    """The rows of `params` at `ids`, each scaled down to a norm of `max_norm` if that is given.

    `params` may be a list of shards. The strategy "mod" deals ids to them in turn, and "div" in
    consecutive runs. Ids are always validated.
    """
    shards = as_shards(params)
    with name_scope(name, "embedding_lookup", [*shards, ids]) as scope:
        shards = [
            shard if isinstance(shard, Operand) else convert_to_tensor(shard, name=f"params_{i}")
            for i, shard in enumerate(shards)
        ]
        ids = convert_to_tensor(ids, name="ids")
        if len(shards) > 1:
            return _clipped(
                _look_up_in_shards(shards, ids, partition_strategy, scope), ids, max_norm
            )
        with colocate_with(shards[0]):
            rows = _clipped(_array.gather(shards[0], ids, name=scope), ids, max_norm)
        # What follows need not share the table's device.
        return _array.identity(rows)
