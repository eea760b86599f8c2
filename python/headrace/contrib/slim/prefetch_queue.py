"""Preparing batches ahead of their use."""

from typing import Any

import headrace as tf
from headrace import _lazy
from headrace._input.producers import fullness_name, summarize_fullness

__all__ = ["prefetch_queue"]
__dir__ = _lazy.directory(__all__)


def prefetch_queue(
    tensors: Any,
    capacity: int = 8,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """A queue that a runner keeps filled with a list or a dict of tensors."""
    names = list(tensors) if isinstance(tensors, dict) else None
    values = list(tensors.values() if names else tensors)
    with tf.name_scope(name, "prefetch_queue", values):
        kind = tf.PaddingFIFOQueue if dynamic_pad else tf.FIFOQueue
        dtypes, shapes = [x.dtype for x in values], [x.shape for x in values]
        queue = kind(capacity, dtypes, shapes, names=names, shared_name=shared_name)
        tf.train.add_queue_runner(
            tf.train.QueueRunner(queue, [queue.enqueue(tensors)] * num_threads)
        )
        summarize_fullness(fullness_name(capacity), queue.size(), capacity)
        return queue
