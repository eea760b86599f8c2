"""Carries the bytes of the engine's links, each over one long-lived stream."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import grpc

from headrace import _core, errors
from headrace._distributed import channels, threads
from headrace._distributed.settings import Settings

# Two chunks let the peer take one while the next is sent. Small ones cost more in Python, and large
# ones fall out of the cache between their copies.
_SMALL_CHUNK_BYTES = 520 << 10
_LARGE_CHUNK_BYTES = 1280 << 10
# The peer has said why it refuses. Any other end of a stream is that of the connection.
_REFUSALS = (errors.INVALID_ARGUMENT, errors.RESOURCE_EXHAUSTED, errors.UNAUTHENTICATED)


def _output(link: _core.Link, settings: Settings) -> Iterator[bytes]:
    most = min(_LARGE_CHUNK_BYTES, settings.most_message_bytes // 1024 * 1024)
    return iter(functools.partial(link.read, _SMALL_CHUNK_BYTES, most), b"")


def keep_chunks_in_the_heap() -> None:
    """Stop glibc from returning each chunk's memory to the system, and faulting it in again.

    It does that with blocks beyond the largest that it has seen freed. This one is never touched.
    """
    bytes(16 << 20)


def dial_all(engine: _core.Server, settings: Settings) -> None:
    """Connect each link that the engine asks for, until it stops."""
    while (link := engine.next_to_dial()) is not None:
        threads.start(_dial, link, settings)


def _dial(link: _core.Link, settings: Settings) -> None:
    code, reason = errors.UNAVAILABLE, "It has closed the connection"
    try:
        with channels.open_channel(link.address, settings, pings=True) as channel:
            stream: Any = channel.stream_stream(channels.LINK_METHOD)
            for chunk in stream(_output(link, settings), metadata=settings.metadata):
                link.write(chunk)
    except grpc.RpcError as failure:
        reason = failure.details() or reason
        if channels.code_of(failure) in _REFUSALS:
            code = channels.code_of(failure)
        elif channels.code_of(failure) == errors.UNIMPLEMENTED:
            code, reason = errors.FAILED_PRECONDITION, "It is not a server of headrace's"
    except Exception as error:  # of the look-up of its address
        reason = str(error)
    finally:
        link.close(code, reason)


def serve(
    engine: _core.Server, settings: Settings, chunks: Iterator[bytes], context: grpc.ServicerContext
) -> Iterator[bytes]:
    """The server's end of a stream."""
    try:
        link = engine.accept(context.peer())
        threads.start(_receive, link, chunks)
        yield from _output(link, settings)
        link.check()
    except errors.OpError as error:
        channels.abort(context, error)


def _receive(link: _core.Link, chunks: Iterator[bytes]) -> None:
    try:
        for chunk in chunks:
            link.write(chunk)
    except grpc.RpcError:
        pass
    finally:
        link.close(errors.UNAVAILABLE, "The connection has ended")
