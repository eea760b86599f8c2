"""`client.timeline`: the StepStats of a run, in the format of Chrome's trace viewer."""

from __future__ import annotations

import collections
import itertools
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

_Event = dict[str, Any]


class _Bar(NamedTuple):
    """One execution of a node. Its process and thread are the viewer's: a device and a row."""

    pid: int
    tid: int
    stats: Any

    @property
    def start(self) -> int:
        return int(self.stats.all_start_micros)

    @property
    def end(self) -> int:
        return self.start + int(self.stats.all_end_rel_micros)

    @property
    def op(self) -> str:
        return self.stats.timeline_label.partition(" = ")[2].partition("(")[0] or "unknown"

    @property
    def inputs(self) -> list[str]:
        listed = self.stats.timeline_label.partition("(")[2].rpartition(")")[0]
        return listed.split(", ") if listed else []

    def event(self, phase: str, category: str, name: str, at: int, **more: Any) -> _Event:
        place = {"pid": self.pid, "tid": self.tid, "ts": at}
        return {"ph": phase, "cat": category, "name": name, **place, **more}


class Timeline:
    """The times at which nodes ran, for each device. Nodes that overlap get rows of their own."""

    def __init__(self, step_stats: Any, graph: object = None) -> None:
        self._step_stats = step_stats

    def generate_chrome_trace_format(
        self, show_dataflow: bool = True, show_memory: bool = False
    ) -> str:
        """Return the trace as JSON.

        `show_dataflow` adds an arrow for each tensor that passes between rows or devices, and
        `show_memory` a counter of the bytes in tensors that are still to be read.
        """
        events: list[_Event] = []
        bars: list[_Bar] = []
        for pid, device in enumerate(self._step_stats.dev_stats):
            label = {"name": f"{device.device} Compute"}
            events.append({"name": "process_name", "ph": "M", "pid": pid, "args": label})
            bars += _in_rows(pid, device.node_stats)
        # By their ends, since a node that receives starts to wait before its input is there.
        bars.sort(
            key=lambda bar: (bar.stats.all_start_nanos + bar.stats.all_end_rel_nanos, bar.end)
        )
        for bar in bars:
            args = {"name": bar.stats.node_name, "op": bar.op}
            args |= {f"input{i}": name for i, name in enumerate(bar.inputs)}
            events.append(
                bar.event("X", "Op", bar.op, bar.start, dur=bar.end - bar.start, args=args)
            )
        if show_dataflow:
            events += _arrows(bars)
        if show_memory:
            events += _memory(bars)
        return json.dumps({"traceEvents": events}, indent=4)


def _in_rows(pid: int, nodes: Any) -> Iterator[_Bar]:
    """Each node in the first row that is free at its start: the viewer drops what overlaps."""
    busy_until: dict[int, int] = {}
    for node in sorted(nodes, key=lambda node: node.all_start_micros):
        start = node.all_start_micros
        row = next((row for row, end in busy_until.items() if end <= start), len(busy_until))
        busy_until[row] = start + node.all_end_rel_micros
        yield _Bar(pid, row, node)


def _uses(bars: list[_Bar]) -> Iterator[tuple[int, int, _Bar]]:
    """(producer's position, its slot, consumer) for each input that a node of the trace gave."""
    latest: dict[str, int] = {}
    for position, bar in enumerate(bars):
        for name, _, slot in (tensor.partition(":") for tensor in bar.inputs):
            if name in latest:
                yield latest[name], int(slot or 0), bar
        latest[bar.stats.node_name] = position


def _arrows(bars: list[_Bar]) -> Iterator[_Event]:
    for number, (position, _, consumer) in enumerate(_uses(bars)):
        producer = bars[position]
        if (producer.pid, producer.tid) != (consumer.pid, consumer.tid):
            name = producer.stats.node_name
            yield producer.event("s", "DataFlow", name, producer.end, id=number)
            yield consumer.event(
                "t", "DataFlow", name, max(consumer.start, producer.end), id=number
            )


def _memory(bars: list[_Bar]) -> Iterator[_Event]:
    last_use = {(position, slot): consumer.end for position, slot, consumer in _uses(bars)}
    changes: collections.Counter[int] = collections.Counter()
    for position, bar in enumerate(bars):
        for output in bar.stats.output:
            size = output.tensor_description.allocation_description.requested_bytes
            changes[bar.start] += size
            changes[max(last_use.get((position, output.slot), bar.end), bar.start + 1)] -= size
    times = sorted(changes)
    for at, size in zip(times, itertools.accumulate(changes[each] for each in times), strict=True):
        yield {"ph": "C", "cat": "Memory", "name": "cpu", "pid": 0, "ts": at, "args": {"cpu": size}}
