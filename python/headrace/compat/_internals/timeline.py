"""`client.timeline`: the StepStats of a run, in the format of Chrome's trace viewer."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any


class Timeline:
    """The times at which nodes ran, for each device. Nodes that overlap get rows of their own."""

    def __init__(self, step_stats: Any, graph: object = None) -> None:
        self._step_stats = step_stats

    def generate_chrome_trace_format(
        self, show_dataflow: bool = True, show_memory: bool = False
    ) -> str:
        """Return the trace as JSON. It has no arrows and no memory counters to show."""
        events = []
        for pid, device in enumerate(self._step_stats.dev_stats):
            label = {"name": f"{device.device} Compute"}
            events.append({"name": "process_name", "ph": "M", "pid": pid, "args": label})
            events += [_event(pid, row, node) for row, node in _in_rows(device.node_stats)]
        return json.dumps({"traceEvents": events}, indent=4)


def _in_rows(nodes: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    """Each node with the first row that is free at its start: the viewer drops what overlaps."""
    busy_until: dict[int, int] = {}
    for node in sorted(nodes, key=lambda node: node.all_start_micros):
        start = node.all_start_micros
        row = next((row for row, end in busy_until.items() if end <= start), len(busy_until))
        busy_until[row] = start + node.all_end_rel_micros
        yield row, node


def _event(pid: int, row: int, node: Any) -> dict[str, Any]:
    op_type = node.timeline_label.partition(" = ")[2].partition("(")[0] or "unknown"
    return {
        "ph": "X",
        "cat": "Op",
        "name": op_type,
        "pid": pid,
        "tid": row,
        "ts": node.all_start_micros,
        "dur": node.all_end_rel_micros,
        "args": {"name": node.node_name, "op": op_type},
    }
