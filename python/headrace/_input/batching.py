"""Batches of tensors, which runners gather in a queue.

`tensors` is a list or a dict, and the result has its form, except that a list of one gives a bare
tensor. Each is one example or, with `enqueue_many`, a row for each. The `join` forms take several
such lists, and give each a thread. The `maybe` forms drop the examples for which `keep_input`, a
scalar or with `enqueue_many` a vector, is false.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace._framework import TensorLike
from headrace._input.batch_queue import BatchQueue, Shuffling


def batch(
    tensors: Any,
    batch_size: TensorLike,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """The next `batch_size` examples. `dynamic_pad` pads unknown sizes to their largest."""
    queue = BatchQueue(capacity, enqueue_many, shapes, shared_name, dynamic_pad)
    return queue.batches(
        [tensors], batch_size, allow_smaller_final_batch, name, "batch", num_threads=num_threads
    )


def maybe_batch(
    tensors: Any,
    keep_input: TensorLike,
    batch_size: TensorLike,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `batch`, of the examples that `keep_input` keeps."""
    queue = BatchQueue(capacity, enqueue_many, shapes, shared_name, dynamic_pad)
    return queue.batches(
        [tensors],
        batch_size,
        allow_smaller_final_batch,
        name,
        "batch",
        keep_input=keep_input,
        num_threads=num_threads,
    )


def batch_join(
    tensors_list: Sequence[Any],
    batch_size: TensorLike,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `batch`, from several sources."""
    queue = BatchQueue(capacity, enqueue_many, shapes, shared_name, dynamic_pad)
    return queue.batches(tensors_list, batch_size, allow_smaller_final_batch, name, "batch_join")


def maybe_batch_join(
    tensors_list: Sequence[Any],
    keep_input: TensorLike,
    batch_size: TensorLike,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `batch_join`, of the examples that `keep_input` keeps."""
    queue = BatchQueue(capacity, enqueue_many, shapes, shared_name, dynamic_pad)
    return queue.batches(
        tensors_list,
        batch_size,
        allow_smaller_final_batch,
        name,
        "batch_join",
        keep_input=keep_input,
    )


def shuffle_batch(
    tensors: Any,
    batch_size: TensorLike,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """`batch_size` examples, drawn at random from a queue that keeps `min_after_dequeue`."""
    queue = BatchQueue(
        capacity, enqueue_many, shapes, shared_name, shuffling=Shuffling(min_after_dequeue, seed)
    )
    return queue.batches(
        [tensors],
        batch_size,
        allow_smaller_final_batch,
        name,
        "shuffle_batch",
        num_threads=num_threads,
    )


def maybe_shuffle_batch(
    tensors: Any,
    batch_size: TensorLike,
    capacity: int,
    min_after_dequeue: int,
    keep_input: TensorLike,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `shuffle_batch`, of the examples that `keep_input` keeps."""
    queue = BatchQueue(
        capacity, enqueue_many, shapes, shared_name, shuffling=Shuffling(min_after_dequeue, seed)
    )
    return queue.batches(
        [tensors],
        batch_size,
        allow_smaller_final_batch,
        name,
        "shuffle_batch",
        keep_input=keep_input,
        num_threads=num_threads,
    )


def shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: TensorLike,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `shuffle_batch`, from several sources."""
    queue = BatchQueue(
        capacity, enqueue_many, shapes, shared_name, shuffling=Shuffling(min_after_dequeue, seed)
    )
    return queue.batches(
        tensors_list, batch_size, allow_smaller_final_batch, name, "shuffle_batch_join"
    )


def maybe_shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: TensorLike,
    capacity: int,
    min_after_dequeue: int,
    keep_input: TensorLike,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `shuffle_batch_join`, of the examples that `keep_input` keeps."""
    queue = BatchQueue(
        capacity, enqueue_many, shapes, shared_name, shuffling=Shuffling(min_after_dequeue, seed)
    )
    return queue.batches(
        tensors_list,
        batch_size,
        allow_smaller_final_batch,
        name,
        "shuffle_batch_join",
        keep_input=keep_input,
    )
