"""Sessions. `run` itself is in the bindings, which call `_resolve` for what they have not seen."""

from __future__ import annotations

import contextlib
import os
import weakref
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TypeVar

from headrace import _core, _protos, errors
from headrace._client import advice
from headrace._client.placement_log import serialize_config
from headrace._client.request import Request
from headrace._framework import Graph, default_session, get_default_graph, nest

_SessionT = TypeVar("_SessionT", bound="BaseSession")


class DeviceAttributes(NamedTuple):
    """One of a session's devices."""

    name: str
    device_type: str
    memory_limit_bytes: int


_local_sessions: weakref.WeakSet[BaseSession] = weakref.WeakSet()


def _address_in(target: object) -> str | None:
    """The host and port of a target, or None for this process."""
    if not isinstance(target, (str, bytes, type(None))):
        raise TypeError(f"target must be a string, not {type(target).__name__}")
    if not target:
        return None
    protocol, _, address = os.fsdecode(target).partition("://")
    if protocol != "grpc" or not address:
        message = f"A session's target must be empty, or grpc://host:port, but is {target!r}"
        raise errors.NotFoundError(None, None, message)
    return address


def _check_config(config: object) -> None:
    if config is not None and not isinstance(config, _protos.ConfigProto):
        raise TypeError(f"config must be a ConfigProto, not {type(config).__name__}")


class BaseSession(_core.Session):
    """Runs a graph, and holds the values of its variables and the contents of its queues.

    Any number of threads may run one session at once.
    """

    # For a local session that is given none. tf.config.experimental sets it.
    _default_config: Any = None

    def __init__(
        self, target: str | bytes | None = "", graph: Graph | None = None, config: Any = None
    ) -> None:
        """Open a session on `graph`, or else on the default one, as a ConfigProto says.

        With a `target`, "grpc://host:port", it runs on the cluster of the server there.
        """
        address = _address_in(target)
        if not isinstance(graph, (Graph, type(None))):
            raise TypeError(f"graph must be a Graph, not {type(graph).__name__}")
        _check_config(config)
        self._graph = get_default_graph() if graph is None else graph
        self._target = target.encode() if isinstance(target, str) else target or b""
        self._config = config
        if config is None and address is None:
            config = BaseSession._default_config
        self._master = None
        if address is not None:
            from headrace._distributed.client import master_at

            self._master = master_at(address)
        super().__init__(self._graph._handle, self._target, serialize_config(config), self._master)
        if address is None:
            _local_sessions.add(self)

    @property
    def graph(self) -> Graph:
        """The graph that this session runs."""
        return self._graph

    @property
    def graph_def(self) -> Any:
        """The graph as a GraphDef."""
        infer_shapes = self._config is not None and self._config.graph_options.infer_shapes
        return self._graph.as_graph_def(add_shapes=infer_shapes)

    @property
    def sess_str(self) -> bytes:
        """The target."""
        return self._target

    def as_default(self: _SessionT) -> AbstractContextManager[_SessionT, None]:
        """Return a context in which `eval` and `run` use this session. It does not close it."""
        return default_session(self)

    def close(self) -> None:
        """Cancel the runs in progress, and free the variables and queues.

        On a cluster, the variables stay, as does whatever has a `shared_name`.
        """
        self._close()
        if not isinstance(self._master, _core.Server | None):
            self._master.close()

    def list_devices(self) -> list[DeviceAttributes]:
        """Return the devices that operations can be placed on."""
        return [DeviceAttributes(*device[:3]) for device in self._devices()]

    def make_callable(
        self, fetches: Any, feed_list: Sequence[Any] | None = None, accept_options: bool = False
    ) -> Callable[..., Any]:
        """Return a function that runs `fetches`, and takes a value for each of `feed_list`.

        With `accept_options` it also takes the keywords `options` and `run_metadata`.
        """
        if not isinstance(feed_list, (list, tuple, type(None))):
            raise TypeError(f"feed_list must be a list or a tuple, not {type(feed_list).__name__}")
        keys = tuple(feed_list or ())
        self._check(fetches, dict.fromkeys(keys))

        def with_options(*values: Any, options: Any = None, run_metadata: Any = None) -> Any:
            return self.run(fetches, dict(zip(keys, values, strict=False)), options, run_metadata)

        def plain(*values: Any) -> Any:
            return self.run(fetches, dict(zip(keys, values, strict=False)))

        return with_options if accept_options else plain

    def partial_run_setup(self, fetches: Any, feeds: Any = None) -> _core.PartialRun:
        """Start a run that `partial_run` will feed and fetch in steps, and return its handle."""
        keys = [] if feeds is None else nest.flatten(feeds)
        return self._start_partial_run(fetches, dict.fromkeys(keys))

    def partial_run(self, handle: _core.PartialRun, fetches: Any, feed_dict: Any = None) -> Any:
        """Give some of a partial run's feeds, and return some of its fetches, as `run` does."""
        if not isinstance(handle, _core.PartialRun):
            raise errors.InvalidArgumentError(
                None, None, f"{handle!r} is not a handle from partial_run_setup"
            )
        return self._continue_partial_run(handle, fetches, feed_dict)

    def _resolve(self, leaves: Sequence[Any], keys: Sequence[Any]) -> Request:
        if self._graph.version == 0:
            raise RuntimeError("The Session graph is empty. Add operations to it before running.")
        return Request(self._graph, leaves, keys)

    def _note_growth(self) -> None:
        advice.note_growth(self._graph)

    def _note_long_run(self, request: Request) -> None:
        advice.note_long_run(self, request)

    def _become_default(self, *, with_graph: bool) -> contextlib.ExitStack:
        """Make this the default session until the result is closed."""
        scopes = contextlib.ExitStack()
        if with_graph:
            scopes.enter_context(self._graph.as_default())
        scopes.enter_context(self.as_default())
        return scopes


class Session(BaseSession):
    """A session. A `with` block makes it and its graph the defaults, and then closes it."""

    _scopes: contextlib.ExitStack | None = None

    def __enter__(self) -> Session:
        if self._scopes is not None:
            raise RuntimeError("The session is in a `with` block already. Use `as_default()`.")
        self._scopes = self._become_default(with_graph=True)
        return self

    def __exit__(self, *exc_info: object) -> None:
        if self._scopes is not None:
            self._scopes.close()
            self._scopes = None
        self.close()

    @staticmethod
    def reset(
        target: str | bytes | None, containers: Sequence[Any] | None = None, config: Any = None
    ) -> None:
        """Clear `containers`, or else the default one, on the target's cluster.

        That ends the sessions there. The `device_filters` of `config` choose among the tasks.
        Without a target, it closes the sessions that have none, and so frees all that they hold.
        """
        _check_config(config)
        if isinstance(containers, str | bytes):
            raise TypeError(f"containers must be a list of names, not {containers!r}")
        if (address := _address_in(target)) is None:
            for session in list(_local_sessions):
                session._close()
            return
        from headrace._distributed import client

        config = config or _protos.ConfigProto()
        request = _protos.ResetRequest(container=containers, device_filters=config.device_filters)
        client.reset(address, request.SerializeToString(), config.operation_timeout_in_ms)


class InteractiveSession(BaseSession):
    """A session that is the default until it is closed, and so is `graph` if one is given."""

    def __init__(
        self, target: str | bytes | None = "", graph: Graph | None = None, config: Any = None
    ) -> None:
        super().__init__(target, graph, config)
        self._scopes = self._become_default(with_graph=graph is not None)

    def close(self) -> None:
        """Close the session, and restore the defaults."""
        super().close()
        self._scopes.close()
