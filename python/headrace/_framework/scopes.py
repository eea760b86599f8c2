"""The default graph's scopes."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from headrace._framework.defaults import get_default_graph, graph_of
from headrace._framework.scope_state import DeviceRequest
from headrace._framework.stacks import Default, stacks

__all__ = [
    "colocate_with",
    "container",
    "control_dependencies",
    "device",
    "init_scope",
    "name_scope",
    "op_scope",
]


class name_scope:
    """A context that prefixes the names of new operations, and yields the prefix.

    It also makes the graph of the tensors among `values` the default one.
    """

    def __init__(
        self, name: str | None, default_name: str | None = None, values: Iterable[Any] | None = None
    ) -> None:
        if default_name is not None and not isinstance(default_name, str):
            raise TypeError(f"default_name must be a string, not {type(default_name).__name__}")
        self._name = default_name if name is None else name
        self._values = values
        self._outer: list[tuple[Any, str, bool]] = []

    @property
    def name(self) -> str | None:
        """The name that was asked for."""
        return self._name

    def __enter__(self) -> str:
        if self._values is None:
            graph = get_default_graph()
        elif self._name is None:
            raise ValueError("name_scope needs a name or a default_name")
        else:
            graph = graph_of(self._values)
        prefix = graph._new_prefix(self._name)
        switches_graph = graph is not get_default_graph()
        if switches_graph:
            stacks.graphs.append(graph)
        state = graph._state
        self._outer.append((state, state.prefix, switches_graph))
        state.prefix = prefix
        return prefix

    def __exit__(self, *exc_info: object) -> None:
        state, prefix, switched_graph = self._outer.pop()
        state.prefix = prefix
        if switched_graph:
            stacks.graphs.pop()


def op_scope(
    values: Iterable[Any], name: str | None, default_name: str | None = None
) -> name_scope:
    """Return a `name_scope`. This is its older spelling."""
    return name_scope(name, default_name, values)


def device(device_name_or_function: DeviceRequest | None) -> AbstractContextManager[None]:
    """Return a context that asks for a device for new operations. See `Graph.device`."""
    return get_default_graph().device(device_name_or_function)


def colocate_with(op: Any, ignore_existing: bool = False) -> AbstractContextManager[None]:
    """Return a context that puts new operations on the device of `op`."""
    return get_default_graph().colocate_with(op, ignore_existing)


def control_dependencies(
    control_inputs: Iterable[Any] | None,
) -> AbstractContextManager[None]:
    """Return a context whose new operations run after `control_inputs`. None clears them."""
    return get_default_graph().control_dependencies(control_inputs)


def container(container_name: str) -> AbstractContextManager[str]:
    """Return a context whose new stateful operations keep their state in the named container."""
    return get_default_graph().container(container_name)


@contextlib.contextmanager
def init_scope() -> Iterator[None]:
    """Lift new operations out of all functions, control dependencies and control flow."""
    with outside_functions(), control_dependencies(None):
        yield


def outside_functions() -> AbstractContextManager[object]:
    """Return a context for adding state, which must outlast the calls of any function."""
    graph = get_default_graph()
    while graph._outer is not None:
        graph = graph._outer
    return Default("graphs", graph)
