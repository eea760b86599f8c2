"""The part of a graph that a run needs."""

from __future__ import annotations

from collections.abc import Container, Iterable

from headrace._framework.operation import Operation
from headrace._framework.tensor import Tensor


def needed_operations(
    fetches: Iterable[Tensor | Operation], feeds: Container[Tensor] = ()
) -> set[Operation]:
    """Walk back from the fetches, as a session does, and stop at the feeds."""
    needed: set[Operation] = set()
    pending = list(fetches)
    while pending:
        element = pending.pop()
        if isinstance(element, Tensor):
            if element not in feeds:
                pending.append(element.op)
        elif element not in needed:
            needed.add(element)
            pending += [*element.inputs, *element.control_inputs]
    return needed
