"""What to tell the author of a program that has made one of the usual mistakes."""

from __future__ import annotations

import collections
import weakref
from typing import Any

from headrace._client.request import Request
from headrace._framework import Graph, GraphKeys
from headrace._framework.scope_state import lines_of

# How many times a line may add operations between runs before that is taken for a leak.
_PATIENCE = 20


class _Growth:
    """What has been added to one graph between runs."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.times_by_line: collections.Counter[str] = collections.Counter()


_growth: weakref.WeakKeyDictionary[Graph, _Growth] = weakref.WeakKeyDictionary()
_reported_runners: weakref.WeakSet[Any] = weakref.WeakSet()


def _warn(message: str) -> None:
    from headrace import logging

    logging.warning("%s", message)


def note_growth(graph: Graph) -> None:
    """Before a run: warn, once, of each line that keeps adding operations."""
    size = graph.version
    growth = _growth.setdefault(graph, _Growth(size))
    added, growth.size = range(growth.size, size), size
    for line in {lines_of(graph._handle.origin(index))[-1] for index in added} - {""}:
        growth.times_by_line[line] += 1
        if growth.times_by_line[line] == _PATIENCE:
            _warn(
                f"{line} keeps adding operations between runs, and the graph now has {size}. "
                "Each costs memory and a new compilation: build it once, before the loop, and "
                "feed what changes. graph.finalize() turns a new operation into an error."
            )


def note_long_run(session: Any, request: Request) -> None:
    """After some seconds of a run: warn, once, if it needs a queue that nothing fills."""
    graph = session.graph
    runners = graph.get_collection(GraphKeys.QUEUE_RUNNERS)
    idle = [each for each in runners if each not in _reported_runners and _is_idle(each, session)]
    if not idle:
        return
    read = {
        tensor.op.name
        for op in request.operations()
        if "Dequeue" in op.type or op.type.startswith("ReaderRead")
        for tensor in op.inputs
    }
    if starved := [runner for runner in idle if runner.name in read]:
        _reported_runners.update(starved)
        queue = graph.get_operation_by_name(starved[0].name)
        _warn(
            f"A run has waited for seconds on the queue {queue.name!r}, created at "
            f"{graph._handle.origin(queue._index)}, whose runners were never started. Call "
            "tf.train.start_queue_runners(session) before it."
        )


def _is_idle(runner: Any, session: Any) -> bool:
    """A collection may hold runners of the program's own, of which nothing is known."""
    return hasattr(runner, "_working") and not runner._may_serve(session)


def with_initializers(graph: Graph, message: str) -> str:
    """Add what to run, if the engine's `message` lists variables that have no value."""
    listed = message.partition("which have no value:")[2]
    calls = [
        f"tf.{kind}_variables_initializer()"
        for kind, key in [
            ("global", GraphKeys.GLOBAL_VARIABLES),
            ("local", GraphKeys.LOCAL_VARIABLES),
        ]
        if any(f"'{each.op.name}'" in listed for each in graph.get_collection(key) if listed)
    ]
    if calls:
        return f"{message}\nRun {' and '.join(calls)} first, made after these variables were."
    if listed:
        return f"{message}\nRun the `initializer` of each first, or restore them from a checkpoint."
    return message
