"""Functions, which the ops that run other graphs name in their attributes."""

from __future__ import annotations

from collections.abc import Sequence

from headrace._framework import Graph, Operation, Tensor

__all__ = ["add_function"]


def add_function(
    graph: Graph,
    name: str,
    body: Graph,
    arguments: Sequence[Tensor],
    results: Sequence[Tensor],
    effects: Sequence[Operation] = (),
) -> str:
    """Add the operations of `body` to the library of `graph`, as a function, and return its name.

    That is `name` and a fingerprint of the function, and is what a `func` attribute takes.
    `arguments` are placeholders of `body`. `effects` run in every call, even if no result needs
    them. The functions that `body` itself names come along.
    """
    graph._check_not_finalized()
    full_name = graph._handle.add_function(
        name,
        body._handle,
        body._as_outputs(arguments),
        body._as_outputs(results),
        [body._as_operation(effect)._index for effect in effects],
    )
    graph._host_functions.extend(body._host_functions)
    return full_name
