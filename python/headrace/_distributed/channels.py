"""How gRPC's channels and servers are set up, and what their failures mean."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import grpc

from headrace import errors
from headrace._distributed.settings import Settings

MASTER_SERVICE = "/tensorflow.MasterService/"
# Each way, the bytes of an engine's link.
LINK_METHOD = "/headrace.Task/Link"
# CloseSessionRequests, which the server carries out when the stream ends.
LEASE_METHOD = "/headrace.Task/Lease"

_Options = list[tuple[str, Any]]

# A peer that is cut off or frozen is given up 15 seconds after its last word. gRPC's own threads
# answer the pings, so one that is busy, even with the GIL, is not.
_KEEPALIVE: _Options = [
    ("grpc.keepalive_time_ms", 5_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]

# The host and port of an address in a cluster. A launcher whose tasks move replaces it.
resolve: Callable[[str], str] = str


def _limits(settings: Settings) -> _Options:
    most = min(settings.most_message_bytes, 2**31 - 1)
    return [("grpc.max_receive_message_length", most), ("grpc.max_send_message_length", most)]


def server_options(settings: Settings) -> _Options:
    return [
        *_limits(settings),
        *_KEEPALIVE,
        ("grpc.http2.min_ping_interval_without_data_ms", 1_000),
        ("grpc.keepalive_permit_without_calls", 1),
        ("grpc.so_reuseport", 0),  # or two tasks could share a port without knowing
    ]


def open_channel(address: str, settings: Settings, *, pings: bool) -> grpc.Channel:
    """A connection of its own. TensorFlow's servers hang up on one that `pings`."""
    options = [
        *_limits(settings),
        *(_KEEPALIVE if pings else ()),
        ("grpc.use_local_subchannel_pool", 1),
        ("grpc.enable_http_proxy", 0),
        ("grpc.enable_retries", 0),
        ("grpc.service_config_disable_resolution", 1),
        ("grpc.min_reconnect_backoff_ms", 10_000),  # which is how long connecting may take
        ("grpc.max_reconnect_backoff_ms", 1_000),
    ]
    target = f"dns:///{resolve(address)}"  # so that a host named "unix" is a host
    if settings.authority is None:
        return grpc.insecure_channel(target, options)
    return grpc.secure_channel(target, grpc.ssl_channel_credentials(settings.authority), options)


def code_of(failure: Any) -> int:
    """The number of a failed call's status, which gRPC and TensorFlow share."""
    code: int = failure.code().value[0]
    return code


def abort(context: grpc.ServicerContext, error: errors.OpError) -> NoReturn:
    """End a call with that error. Its text is cut to what a status has room for."""
    code = next(code for code in grpc.StatusCode if code.value[0] == error.error_code)
    context.abort(code, error.message.encode(errors="replace")[:2000].decode(errors="ignore"))
