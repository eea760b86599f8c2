"""The way from a session to its master."""

from __future__ import annotations

import functools
import queue
import threading
import time
import weakref
from collections.abc import Sequence
from typing import Any

import grpc
import numpy as np

from headrace import _core, _server, dtypes, errors
from headrace._distributed import channels
from headrace._distributed.settings import Settings

# The calls that may come before the master is up.
_OPENING_METHODS = ("CreateSession", "Reset")
_RETRY_SECONDS = 0.2
# The master's own report of a timeout is the better one: it comes once the step has stopped.
_GRACE_SECONDS = 1


def master_at(address: str) -> _core.Server | MasterChannel:
    """The server itself, if it is in this process."""
    return _server.engine_at(address) or MasterChannel(address)


def reset(address: str, request: bytes, timeout_ms: int) -> None:
    """Send a ResetRequest."""
    channel = MasterChannel(address)
    try:
        channel.call("Reset", request, timeout_ms)
    finally:
        channel.close()


class _Connection:
    """A channel for calls, and a lease on a second one.

    The lease tells each side when the other has gone. TensorFlow's servers decline it.
    """

    def __init__(self, address: str, settings: Settings) -> None:
        self.is_lost = False
        self.fault = "The connection has ended"
        self.leased: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._calls = channels.open_channel(address, settings, pings=False)
        self.method = functools.cache(self._calls.unary_unary)
        lease: Any = channels.open_channel(address, settings, pings=True).stream_unary(
            channels.LEASE_METHOD
        )
        self._lease = lease.future(iter(self.leased.get, None), metadata=settings.metadata)
        self._lease.add_done_callback(self._note_end)

    def close(self) -> None:
        """Also ends the calls in progress."""
        self.is_lost = True
        self.leased.put(None)
        self._calls.close()

    def _note_end(self, lease: Any) -> None:
        if channels.code_of(lease) in (errors.UNIMPLEMENTED, errors.UNAUTHENTICATED):
            self.leased.put(None)
        else:
            self.fault = lease.details() or self.fault
            self.close()


class MasterChannel:
    """Makes the RPCs of one session. The engine calls it as a host function."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._settings = Settings.from_environment()
        self._lock = threading.Lock()
        self._connection: _Connection | None = None
        self._closed = threading.Event()

    def __call__(self, inputs: Sequence[Any], num_outputs: int) -> list[tuple[Any, int]]:
        method, request, timeout_ms = inputs
        response = np.array(self.call(method.decode(), request, timeout_ms), dtype=object)
        return [(response, dtypes.string.as_datatype_enum)]

    def call(self, method: str, request: bytes, timeout_ms: int) -> bytes:
        """The response. A step is never sent twice."""
        if method == "Attend":
            self._connect().leased.put(request)
            return b""
        timeout = timeout_ms / 1000 + _GRACE_SECONDS if timeout_ms > 0 else None
        patience = min(self._settings.wait_seconds, timeout or np.inf)
        deadline = time.monotonic() + (patience if method in _OPENING_METHODS else 0)
        while True:
            connection = self._connect()
            try:
                stub = connection.method(channels.MASTER_SERVICE + method)
                response: bytes = stub(request, timeout, self._settings.metadata)
                return response
            except (grpc.RpcError, ValueError) as failure:  # the second, if it has just been lost
                error = self._error(failure, connection)
            if error.error_code != errors.UNAVAILABLE or time.monotonic() >= deadline:
                raise error
            connection.close()  # or it would wait for longer and longer before it tries again
            self._closed.wait(_RETRY_SECONDS)

    def close(self) -> None:
        """End the calls in progress, and refuse later ones."""
        with self._lock:
            self._closed.set()
            if self._connection is not None:
                self._connection.close()

    def _connect(self) -> _Connection:
        with self._lock:
            if self._closed.is_set():
                raise errors.CancelledError(None, None, "Session has been closed.")
            if self._connection is None or self._connection.is_lost:
                self._connection = _Connection(self._address, self._settings)
                # The collector may run on one of gRPC's threads, where little else is safe.
                weakref.finalize(self, self._connection.leased.put, None).atexit = False
            return self._connection

    def _error(self, failure: Any, connection: _Connection) -> errors.OpError:
        if self._closed.is_set():
            return errors.CancelledError(None, None, "Session has been closed.")
        code = errors.UNAVAILABLE if connection.is_lost else channels.code_of(failure)
        text = connection.fault if connection.is_lost else failure.details()
        if code == errors.UNAVAILABLE:
            text = f"Through the master at {self._address}: {text}"
        return errors.exception_type_from_error_code(code)(None, None, text)
