"""Stopping a group of threads together."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from headrace import errors

# How often `join` looks up from a thread to see whether a stop has been requested.
_GLANCE_SECONDS = 0.05


class Coordinator:
    """A signal to stop, which threads share, and the first exception that one of them reported.

    An exception among `clean_stop_exception_types`, by default OutOfRangeError, is the normal end
    of the work: it stops the threads but is not raised again.
    """

    def __init__(
        self, clean_stop_exception_types: Iterable[type[BaseException]] | None = None
    ) -> None:
        if clean_stop_exception_types is None:
            clean_stop_exception_types = [errors.OutOfRangeError]
        self._clean_stop_exception_types = tuple(clean_stop_exception_types)
        self._lock = threading.Lock()
        self._stop_event = threading.Event()
        self._registered_threads: set[threading.Thread] = set()
        self._error: BaseException | None = None
        self._joined = False

    @property
    def joined(self) -> bool:
        """Whether `join` has finished since the last `clear_stop`."""
        return self._joined

    def request_stop(self, ex: BaseException | tuple[Any, ...] | None = None) -> None:
        """Ask the threads to stop. `ex`, an exception or `sys.exc_info()`, is for `join` to raise.

        After `join` there is nobody left to tell, so it is raised here.
        """
        error = _as_exception(ex)
        if isinstance(error, self._clean_stop_exception_types):
            error = None
        with self._lock:
            if self._joined and error is not None:
                raise error
            if not self._joined and not self.should_stop():
                self._error = error
                self._stop_event.set()

    def clear_stop(self) -> None:
        """Withdraw the request to stop, and forget its exception."""
        with self._lock:
            self._joined = False
            self._error = None
            self._stop_event.clear()

    def should_stop(self) -> bool:
        """Whether a stop has been requested."""
        return self._stop_event.is_set()

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        """Wait for a request to stop, and return False if `timeout` seconds pass without one."""
        return self._stop_event.wait(timeout)

    @contextlib.contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        """A block whose exception, if it has one, becomes a request to stop."""
        try:
            yield
        except BaseException as error:
            self.request_stop(error)

    def register_thread(self, thread: threading.Thread) -> None:
        """Have `join` wait for `thread` too."""
        with self._lock:
            self._registered_threads.add(thread)

    def join(
        self,
        threads: Iterable[threading.Thread] | None = None,
        stop_grace_period_secs: float = 120,
        ignore_live_threads: bool = False,
    ) -> None:
        """Wait for `threads` and the registered ones, and raise the exception that was reported.

        Threads that outlast a request to stop by more than the grace period cause a RuntimeError,
        unless `ignore_live_threads` is set.
        """
        with self._lock:
            awaited = [*self._registered_threads.union(threads or ())]
        for thread in awaited:
            while thread.is_alive() and not self.should_stop():
                thread.join(_GLANCE_SECONDS)
        deadline = time.monotonic() + stop_grace_period_secs
        for thread in awaited:
            if thread.is_alive():
                thread.join(min(deadline - time.monotonic(), threading.TIMEOUT_MAX))
        with self._lock:
            self._joined = True
            self._registered_threads.clear()
        self.raise_requested_exception()
        late = [thread.name for thread in awaited if thread.is_alive()]
        if late and not ignore_live_threads:
            raise RuntimeError(f"Coordinator stopped with threads still running: {' '.join(late)}")

    def raise_requested_exception(self) -> None:
        """Raise the exception that was given to `request_stop`, if there was one."""
        if (error := self._error) is not None:
            raise error


class LooperThread(threading.Thread):
    """A daemon that repeats `target`, or a subclass's `run_loop`, until `coord` stops.

    The calls start `timer_interval_secs` apart or, if that is None, follow one another at once.
    """

    def __init__(
        self,
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Callable[..., object] | None = None,
        args: Sequence[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(coord, Coordinator):
            raise ValueError(f"coord must be a Coordinator, not {coord!r}")
        if target is None and (args or kwargs):
            raise ValueError("args and kwargs need a target")
        super().__init__(daemon=True)
        self._coord = coord
        self._timer_interval_secs = timer_interval_secs
        self._call = target and (lambda: target(*(args or ()), **(kwargs or {})))
        coord.register_thread(self)

    @staticmethod
    def loop(
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Callable[..., object],
        args: Sequence[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
    ) -> LooperThread:
        """Start a thread with these arguments, and return it."""
        thread = LooperThread(coord, timer_interval_secs, target, args, kwargs)
        thread.start()
        return thread

    def run(self) -> None:
        """The body of the thread."""
        with self._coord.stop_on_exception():
            self.start_loop()
            due = time.monotonic()
            while not self._coord.wait_for_stop(max(due - time.monotonic(), 0)):
                due += self._timer_interval_secs or 0
                self.run_loop()
            self.stop_loop()

    def start_loop(self) -> None:
        """Called before the first repetition."""

    def run_loop(self) -> None:
        """One repetition."""
        if self._call is not None:
            self._call()

    def stop_loop(self) -> None:
        """Called after the last repetition."""


def _as_exception(reported: object) -> BaseException | None:
    if isinstance(reported, tuple) and len(reported) == 3:
        reported = reported[1]
    if reported is None or isinstance(reported, BaseException):
        return reported
    return ValueError(f"request_stop takes an exception or sys.exc_info(), not {reported!r}")
