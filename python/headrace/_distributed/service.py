"""The calls that a server takes, and from whom."""

from __future__ import annotations

import contextlib
import functools
import hmac
from collections.abc import Iterator
from typing import Any

import grpc

from headrace import _core, errors
from headrace._distributed import channels, links
from headrace._distributed.settings import TOKEN, Settings

_MASTER_METHODS = (
    "CloseSession",
    "CreateSession",
    "ExtendSession",
    "ListDevices",
    "MakeCallable",
    "PartialRunSetup",
    "ReleaseCallable",
    "Reset",
    "RunCallable",
    "RunStep",
)


class Service(grpc.GenericRpcHandler):
    """Passes requests to the engine as the bytes that they are."""

    def __init__(self, engine: _core.Server, settings: Settings) -> None:
        self._engine = engine
        self._required = settings.metadata
        self._handlers: dict[str, Any] = {
            channels.MASTER_SERVICE + method: grpc.unary_unary_rpc_method_handler(
                functools.partial(self._call, method)
            )
            for method in _MASTER_METHODS
        }
        self._handlers[channels.LINK_METHOD] = grpc.stream_stream_rpc_method_handler(
            functools.partial(links.serve, engine, settings)
        )
        self._handlers[channels.LEASE_METHOD] = grpc.stream_unary_rpc_method_handler(self._lease)

    def service(self, handler_call_details: Any) -> Any:
        given = dict(handler_call_details.invocation_metadata)
        for key, value in self._required:
            if not hmac.compare_digest(given.get(key, "").encode(), value.encode()):
                # As a stream, so that the request is never read.
                return grpc.stream_unary_rpc_method_handler(_refuse)
        return self._handlers.get(handler_call_details.method)

    def _call(self, method: str, request: bytes, context: grpc.ServicerContext) -> bytes:
        cancellation = _core.Cancellation()
        if not context.add_callback(cancellation.cancel):
            cancellation.cancel()
        try:
            return self._engine.call(method, request, cancellation)
        except errors.OpError as error:
            channels.abort(context, error)

    def _lease(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
        with contextlib.ExitStack() as at_end:
            try:
                for request in requests:
                    self._engine.call("Attend", request, _core.Cancellation())
                    at_end.callback(
                        self._engine.call, "CloseSession", request, _core.Cancellation()
                    )
            except errors.OpError as error:
                channels.abort(context, error)
        return b""


def _refuse(requests: object, context: grpc.ServicerContext) -> bytes:
    message = f"The server needs the cluster's token. Set {TOKEN} to what it is there"
    channels.abort(context, errors.UnauthenticatedError(None, None, message))
