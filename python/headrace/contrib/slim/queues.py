"""Running the queue runners for the length of a block."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

import headrace as tf
from headrace import _lazy

__all__ = ["NestedQueueRunnerError", "QueueRunners"]
__dir__ = _lazy.directory(__all__)

_running = threading.Lock()


class NestedQueueRunnerError(Exception):
    """One block of `QueueRunners` was entered within another."""


@contextlib.contextmanager
def QueueRunners(session: Any) -> Iterator[Any]:
    """Starts the runners of the default graph, and stops them when the block ends."""
    with contextlib.ExitStack() as cleanup:
        if not _running.acquire(blocking=False):
            raise NestedQueueRunnerError("QueueRunners cannot be nested")
        cleanup.callback(_running.release)
        coordinator = tf.train.Coordinator()
        cleanup.callback(coordinator.join, ignore_live_threads=True)
        cleanup.callback(coordinator.request_stop)
        tf.train.start_queue_runners(session, coordinator)
        yield coordinator
