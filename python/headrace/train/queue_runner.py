"""Threads that keep a queue full."""

from headrace import _lazy
from headrace._input.queue_runner import QueueRunner, add_queue_runner, start_queue_runners

__all__ = ["QueueRunner", "add_queue_runner", "start_queue_runners"]
__dir__ = _lazy.directory(__all__)
