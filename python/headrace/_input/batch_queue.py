"""The one mechanism behind `tf.train.batch` and its kin."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from headrace import _array, dtypes, math
from headrace._array import convert_to_tensor_or_sparse_tensor
from headrace._control_flow import cond, no_op
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    constant_value,
    convert_to_tensor,
    name_scope,
)
from headrace._input import sparse_packing
from headrace._input.components import as_list
from headrace._input.producers import fullness_name, summarize_fullness
from headrace._input.queue_runner import QueueRunner, add_queue_runner
from headrace.math._casts import cast
from headrace.queue import FIFOQueue, PaddingFIFOQueue, QueueBase, RandomShuffleQueue


class Shuffling(NamedTuple):
    """What a RandomShuffleQueue needs."""

    min_after_dequeue: int
    seed: int | None


@dataclass
class BatchQueue:
    """The settings of a queue that gathers examples."""

    capacity: int
    enqueue_many: bool
    shapes: Any
    shared_name: str | None
    dynamic_pad: bool = False
    shuffling: Shuffling | None = None

    def batches(
        self,
        sources: Sequence[Any],
        batch_size: TensorLike,
        allow_smaller: bool,
        name: str | None,
        default_name: str,
        keep_input: TensorLike = True,
        num_threads: int = 1,
    ) -> Any:
        """Add the queue, and a runner with `num_threads` for each source, and dequeue a batch."""
        sources = list(sources)
        keys = _keys(sources)
        lists = [list(source) if keys is None else [source[k] for k in keys] for source in sources]
        if not lists or not all(lists):
            raise ValueError(f"{default_name} needs at least one tensor")
        with name_scope(
            name, default_name, [value for values in lists for value in values]
        ) as scope:
            lists = [[*map(convert_to_tensor_or_sparse_tensor, values)] for values in lists]
            keep = self._checked_keep(keep_input)
            packed = [
                [sparse_packing.pack(v, self.enqueue_many) for v in values] for values in lists
            ]
            queue = self._queue(_common_dtypes(packed), self._common_shapes(packed, lists[0]))
            enqueues = [self._enqueue(queue, tensors, keep) for tensors in packed]
            add_queue_runner(QueueRunner(queue, enqueues * num_threads))
            self._summarize(queue)
            dequeue = queue.dequeue_up_to if allow_smaller else queue.dequeue_many
            dense = as_list(dequeue(batch_size, name=scope))
            batch = sparse_packing.unpack(dense, lists[0], self.enqueue_many)
        if keys is not None:
            return dict(zip(keys, batch, strict=True))
        return batch[0] if len(batch) == 1 else batch

    def _checked_keep(self, keep_input: TensorLike) -> Tensor:
        keep = convert_to_tensor(keep_input)
        if keep.shape.rank not in ((0, 1) if self.enqueue_many else (0,)):
            raise ValueError(
                f"keep_input must be a scalar or, with enqueue_many, a vector, not {keep.shape}"
            )
        return keep

    def _common_shapes(self, packed: list[list[Tensor]], originals: list[Any]) -> list[TensorShape]:
        """The shape of one example of each tensor."""
        given = [None] * len(originals) if self.shapes is None else self.shapes
        if len(given) != len(originals):
            raise ValueError(f"There are {len(originals)} tensors but {len(given)} shapes")
        common = []
        for shape, original, *tensors in zip(given, originals, *packed, strict=True):
            shapes = [tensor.shape for tensor in tensors]
            if self.enqueue_many:
                shapes = [each.with_rank_at_least(1)[1:] for each in shapes]
            if isinstance(original, Tensor):
                shapes.append(TensorShape(shape))
            common.append(functools.reduce(TensorShape.merge_with, shapes))
        if not (self.dynamic_pad or all(shape.is_fully_defined() for shape in common)):
            raise ValueError(
                f"All shapes must be fully defined: {common}. Use set_shape, shapes or dynamic_pad"
            )
        return common

    def _queue(self, dtypes: list[Any], shapes: list[TensorShape]) -> QueueBase:
        if self.shuffling is None:
            kind = PaddingFIFOQueue if self.dynamic_pad else FIFOQueue
            return kind(self.capacity, dtypes, shapes, shared_name=self.shared_name)
        least, seed = self.shuffling
        if self.capacity <= least:
            raise ValueError(f"capacity {self.capacity} must exceed min_after_dequeue {least}")
        return RandomShuffleQueue(
            self.capacity, least, dtypes, shapes, seed=seed, shared_name=self.shared_name
        )

    def _enqueue(self, queue: QueueBase, tensors: list[Tensor], keep: Tensor) -> Any:
        enqueue = queue.enqueue_many if self.enqueue_many else queue.enqueue
        if keep.shape.rank == 1:
            parts = cast(keep, dtypes.int32)
            return enqueue([_array.dynamic_partition(tensor, parts, 2)[1] for tensor in tensors])
        if constant_value(keep):
            return enqueue(tensors)
        return cond(keep, lambda: enqueue(tensors), no_op)

    def _summarize(self, queue: QueueBase) -> None:
        if self.shuffling is None:
            summarize_fullness(fullness_name(self.capacity), queue.size(), self.capacity)
            return
        least = self.shuffling.min_after_dequeue
        room = self.capacity - least
        name = f"fraction_over_{int(least)}_of_{int(room)}_full"
        summarize_fullness(name, math.maximum(0, queue.size() - least), room)


def _keys(sources: list[Any]) -> list[Any] | None:
    """The keys of the sources in the order of the queue's components, or None for lists."""
    if not any(isinstance(source, dict) for source in sources):
        return None
    if not all(isinstance(s, dict) and s.keys() == sources[0].keys() for s in sources):
        raise ValueError("All the dicts of tensors must have the same keys")
    return sorted(sources[0], key=str)


def _common_dtypes(packed: list[list[Tensor]]) -> list[Any]:
    first, *others = [[tensor.dtype.base_dtype for tensor in tensors] for tensors in packed]
    for other in others:
        if other != first:
            raise TypeError(f"Every source must give the same dtypes, not {first} and {other}")
    return first
