"""The graph and the session that are used when none is named."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from headrace._framework.graph import Graph
from headrace._framework.operand import Symbolic
from headrace._framework.operation import Operation
from headrace._framework.stacks import Default, stacks

__all__ = ["get_default_graph", "get_default_session", "reset_default_graph"]

_T = TypeVar("_T")

# Shared by every thread that is outside all `as_default` blocks.
_global_graph = Graph()


def get_default_graph() -> Graph:
    """Return the graph of this thread's innermost `as_default` block, or else the global one."""
    graphs: list[Graph] = stacks.graphs
    return graphs[-1] if graphs else _global_graph


def reset_default_graph() -> None:
    """Replace the global default graph with an empty one."""
    global _global_graph
    if stacks.graphs:
        raise AssertionError("Cannot reset the default graph inside a `with` block that sets it")
    _global_graph = Graph()


def get_default_session() -> Any:
    """Return this thread's default session, or None."""
    return stacks.sessions[-1] if stacks.sessions else None


def default_session(session: _T) -> AbstractContextManager[_T, None]:
    """Return a context in which `session` is this thread's default."""
    return Default("sessions", session)


def graph_of(values: Iterable[Any]) -> Graph:
    """Return the graph that the symbolic ones among `values` share, or else the default one."""
    if stacks.graphs and stacks.graphs[-1]._outer is not None:
        return get_default_graph()  # a function's body, which captures what it uses
    first: Any = None
    for value in values:
        if not isinstance(value, (Symbolic, Operation)):
            continue
        if first is None:
            first = value
        elif value.graph is not first.graph:  # type: ignore[union-attr]
            raise ValueError(f"{value!r} must be from the same graph as {first!r}")
    return get_default_graph() if first is None else first.graph
