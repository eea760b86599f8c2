"""Threads for calls that may last as long as the process."""

from __future__ import annotations

import concurrent.futures
import queue
import threading
from collections.abc import Callable
from typing import Any

_MOST_IDLE_SECONDS = 10


def start(function: Callable[..., object], *arguments: object) -> None:
    """Call `function` on a thread that does not keep the process from ending."""
    threading.Thread(target=function, args=arguments, name="headrace-cluster", daemon=True).start()


class DaemonPool(concurrent.futures.Executor):
    """Has a thread for every call. ThreadPoolExecutor would wait for open streams at exit."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)

    def submit(
        self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any
    ) -> concurrent.futures.Future[Any]:
        future: concurrent.futures.Future[Any] = concurrent.futures.Future()

        def job() -> None:
            try:
                future.set_result(function(*arguments, **keywords))
            except Exception as error:
                future.set_exception(error)

        if not self._idle.acquire(blocking=False):
            start(self._work)
        self._jobs.put(job)
        return future

    def _work(self) -> None:
        while True:
            try:
                self._jobs.get(timeout=_MOST_IDLE_SECONDS)()
            except queue.Empty:
                if self._idle.acquire(blocking=False):
                    return
            else:
                self._idle.release()
