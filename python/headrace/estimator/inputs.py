"""Input functions that feed arrays through a queue."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from headrace import _lazy, dtypes
from headrace._array import placeholder
from headrace._framework import name_scope
from headrace._input.producers import summarize_fullness
from headrace._input.queue_runner import QueueRunner, add_queue_runner
from headrace.math import maximum
from headrace.queue import FIFOQueue, QueueBase, RandomShuffleQueue

__all__ = ["numpy_input_fn", "pandas_input_fn"]
__dir__ = _lazy.directory(__all__)


def numpy_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool | None = None,
    queue_capacity: int = 1000,
    num_threads: int = 1,
) -> Callable[[], Any]:
    """A function that gives batches of `x`, or of `x` and `y`: arrays, or dicts of them.

    `shuffle` must be given. Each thread goes through the rows `num_epochs` times, or for ever.
    """
    _check_shuffle(shuffle)

    def input_fn() -> Any:
        if not isinstance(x, dict | np.ndarray):
            raise TypeError(f"x must be a dict or array; got {type(x).__name__}")
        if isinstance(x, dict) and isinstance(y, dict) and (shared := x.keys() & y.keys()):
            raise ValueError(f"These keys are in both x and y: {sorted(shared)}")
        groups = [_sorted(group) for group in ([x] if y is None else [x, y])]
        return _batches(groups, batch_size, num_epochs, bool(shuffle), queue_capacity, num_threads)

    return input_fn


def pandas_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool | None = None,
    queue_capacity: int | None = 1000,
    num_threads: int = 1,
    target_column: str = "target",
) -> Callable[[], Any]:
    """`numpy_input_fn` for the columns of a DataFrame, with a Series or a DataFrame as `y`."""
    _check_shuffle(shuffle)
    if not isinstance(target_column, str):
        raise TypeError(f"target_column must be a string, not {target_column!r}")
    if y is not None and target_column in x:
        raise ValueError(f"x has a column {target_column!r} already: give another target_column")
    if y is not None and not np.array_equal(x.index, y.index):
        raise ValueError("Index for x and y are mismatched")
    groups = [_copied(frame) for frame in ([x] if y is None else [x, y])]
    capacity = queue_capacity or len(x) * (4 if shuffle else 1)
    return lambda: _batches(groups, batch_size, num_epochs, bool(shuffle), capacity, num_threads)


def _check_shuffle(shuffle: object) -> None:
    if not isinstance(shuffle, bool):
        raise ValueError(f"shuffle must be True, as for training, or False, but is {shuffle!r}")


def _copied(frame: Any) -> Any:
    """A Series as an array, or a DataFrame as a dict of them, which later changes do not reach."""
    if not hasattr(frame, "columns"):
        return np.array(frame)
    return {name: np.array(frame[name]) for name in frame.columns}


def _sorted(group: Any) -> Any:
    return {key: group[key] for key in sorted(group)} if isinstance(group, dict) else group


def _batches(
    groups: Sequence[Any],
    batch_size: int,
    num_epochs: int | None,
    shuffle: bool,
    capacity: int,
    num_threads: int,
) -> Any:
    """A batch of the one group, or of each. A group is an array or a dict of them."""
    if any(isinstance(group, dict) and not group for group in groups):
        raise ValueError("Neither x nor y can be an empty dict")
    arrays = [np.asarray(a) for g in groups for a in (g.values() if isinstance(g, dict) else [g])]
    feeder = _RowFeeder(arrays, batch_size, num_epochs)
    batches = iter(feeder.batches(shuffle, capacity, num_threads))
    packed = [
        {key: next(batches) for key in g} if isinstance(g, dict) else next(batches) for g in groups
    ]
    return packed[0] if len(packed) == 1 else tuple(packed)


class _RowFeeder:
    """Arrays whose rows go into a queue, each with its number."""

    def __init__(self, arrays: Sequence[Any], batch_size: int, num_epochs: int | None) -> None:
        lengths = {len(array) for array in arrays}
        if len(lengths) != 1:
            raise ValueError(f"Length of tensors in x and y is mismatched: {sorted(lengths)}")
        if batch_size < 1:
            raise ValueError(f"batch_size must be positive, not {batch_size}")
        self._count = lengths.pop()
        self._arrays = [np.arange(self._count, dtype=np.int64), *arrays]
        self._batch_size = batch_size
        self._num_epochs = num_epochs

    def batches(self, shuffle: bool, capacity: int, num_threads: int) -> Any:
        """Add the queue and its runner, and dequeue a batch of each array."""
        types = [dtypes.as_dtype(array.dtype) for array in self._arrays]
        shapes = [array.shape[1:] for array in self._arrays]
        reserve = capacity // 4 if shuffle else 0
        with name_scope("enqueue_input"):
            queue: QueueBase = (
                RandomShuffleQueue(capacity, reserve, types, shapes)
                if shuffle
                else FIFOQueue(capacity, types, shapes)
            )
            enqueues = [
                queue.enqueue_many([placeholder(dtype) for dtype in types])
                for _ in range(num_threads)
            ]
            add_queue_runner(_FeedingRunner(queue, enqueues, lambda: self._slices(shuffle)))
            room = capacity - reserve
            name = f"queue/{queue.name}fraction_over_{reserve}_of_{room}_full"
            summarize_fullness(name, maximum(0, queue.size() - reserve), room)
        dequeue = queue.dequeue_many if self._num_epochs is None else queue.dequeue_up_to
        return dequeue(self._batch_size)[1:]

    def _slices(self, starts_anywhere: bool) -> Iterator[list[Any]]:
        """The arrays' rows, a batch at a time. A batch may span two epochs.

        The queue mixes only nearby rows, so short runs that all started at the first would never
        reach the last.
        """
        count, size, epochs = self._count, self._batch_size, self._num_epochs
        offset = random.Random().randrange(count) if starts_anywhere and count else 0
        for start in itertools.count(0, size) if count else ():
            stop = start + size if epochs is None else min(start + size, epochs * count)
            if stop <= start:
                return
            first = (offset + start) % count
            last = first + stop - start
            rows = slice(first, last) if last <= count else np.arange(first, last) % count
            yield [array[rows] for array in self._arrays]


class _FeedingRunner(QueueRunner):
    """A runner each of whose threads feeds its op with what `make_values()` yields."""

    def __init__(
        self, queue: Any, enqueue_ops: Sequence[Any], make_values: Callable[[], Iterator[Any]]
    ) -> None:
        super().__init__(queue, enqueue_ops)
        self._make_values = make_values

    def _feeds(self, enqueue_op: Any) -> Iterator[Any]:
        for values in self._make_values():
            yield dict(zip(enqueue_op.inputs[1:], values, strict=True))

    def to_proto(self, export_scope: str | None = None) -> None:
        """Nothing, since a graph does not hold the arrays."""
