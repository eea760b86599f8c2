"""Each thread's default graphs and default sessions."""

from __future__ import annotations

import threading
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")


class _Stacks(threading.local):
    def __init__(self) -> None:
        self.graphs: list[Any] = []
        self.sessions: list[Any] = []


stacks = _Stacks()


class Default(Generic[_T]):
    """Keeps a value on one of the stacks for the length of a `with` block."""

    def __init__(self, stack_name: str, value: _T) -> None:
        self._stack_name = stack_name
        self._value = value

    def __enter__(self) -> _T:
        self._stack: list[Any] = getattr(stacks, self._stack_name)
        self._stack.append(self._value)
        return self._value

    def __exit__(self, *exc_info: object) -> None:
        # An InteractiveSession may be closed out of turn, or from another thread.
        for position in range(len(self._stack) - 1, -1, -1):
            if self._stack[position] is self._value:
                del self._stack[position]
                return


def session_for(graph: object, session: Any, what: str) -> Any:
    """Return `session`, or else the default one, having checked that it runs `graph`."""
    if session is None:
        if not stacks.sessions:
            raise ValueError(
                f"Cannot run {what!r}: there is no default session. "
                "Use `with session.as_default():`, or pass `session=`."
            )
        session = stacks.sessions[-1]
    if session.graph is not graph:
        raise ValueError(f"Cannot run {what!r}: it is not in the session's graph")
    return session
