"""A server's port, and the threads that serve it."""

from __future__ import annotations

import ipaddress
import socket
import threading
from typing import Any

import grpc

from headrace import _core, errors
from headrace._distributed import channels, links, threads
from headrace._distributed.service import Service
from headrace._distributed.settings import OPEN, TOKEN, Settings


class Listener:
    """Binds one address at once, and serves an engine from `start` to `stop`."""

    def __init__(self, address: str) -> None:
        self._settings = Settings.from_environment()
        host, _, port = address.rpartition(":")
        if not (host and port.isdecimal() and int(port) < 2**16):
            message = f"The address of a task must be host:port, but is {address!r}"
            raise errors.InvalidArgumentError(None, None, message)
        if not (_is_loopback(host) or self._settings.token or self._settings.is_open):
            raise errors.PermissionDeniedError(
                None,
                None,
                f"Other machines can reach {address}, and whoever can send a graph can read and "
                f"write this one's files. Set {TOKEN} to one secret for every task and client, or "
                f"{OPEN}=1 if all who are on the network may do that",
            )
        pool: Any = threads.DaemonPool()
        self._grpc = grpc.server(pool, options=channels.server_options(self._settings))
        self._has_started = False
        self._stopped = threading.Event()
        # With the port that it has got, if it asked for any.
        self.address = f"{host}:{self._bind(address)}"

    def make_engine(self, server_def: bytes) -> _core.Server:
        """A master and a worker, with the limits of the settings."""
        settings = self._settings
        waits = round(1000 * settings.wait_seconds), round(1000 * settings.idle_seconds)
        return _core.Server(server_def, settings.most_message_bytes, *waits)

    def start(self, engine: _core.Server) -> None:
        """Take calls for `engine`, and connect its links."""
        if self._has_started:
            return
        self._has_started = True
        self._grpc.add_generic_rpc_handlers([Service(engine, self._settings)])
        self._grpc.start()
        links.keep_chunks_in_the_heap()
        threads.start(links.dial_all, engine, self._settings)
        threads.start(self._collect_sessions, engine)

    def stop(self) -> None:
        """End every call, and give the port back."""
        self._stopped.set()
        if not self._has_started:
            self._grpc.start()  # only a server that has started can be stopped
        self._grpc.stop(None).wait()

    def _bind(self, address: str) -> int:
        credentials = self._settings.server_credentials()
        try:
            if credentials is None:
                return self._grpc.add_insecure_port(address)
            return self._grpc.add_secure_port(address, credentials)
        except RuntimeError:
            message = f"Could not start a server at {address}. Is it this machine's, and free?"
            if credentials is not None:
                message += " Does HEADRACE_TLS_KEY belong to HEADRACE_TLS_CERT?"
            raise errors.UnknownError(None, None, message) from None

    def _collect_sessions(self, engine: _core.Server) -> None:
        while not self._stopped.wait(min(self._settings.idle_seconds / 2, 10)):
            engine.close_idle_sessions()


def _is_loopback(host: str) -> bool:
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        message = f"Could not start a server at {host!r}: {error}"
        raise errors.UnknownError(None, None, message) from None
    return all(ipaddress.ip_address(entry[4][0]).is_loopback for entry in found)
