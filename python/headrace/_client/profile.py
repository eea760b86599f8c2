"""The report of `headrace run --profile`."""

from __future__ import annotations

import atexit
import collections
import linecache
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from headrace import _core, _protos
from headrace._framework.scope_state import lines_of

_MOST_ROWS = 12


class _Total(NamedTuple):
    op: str
    line: str  # for a gradient, that of the forward op
    calls: int
    nanos: int


def profile_until_exit(trace_path: str) -> None:
    """Time every step from now on, and report when the process exits."""
    _core.start_profile()
    atexit.register(_report, os.path.abspath(trace_path), os.getpid(), time.perf_counter())


def _report(trace_path: str, process: int, start: float) -> None:
    if os.getpid() != process:
        return
    elapsed = time.perf_counter() - start
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    packed, metadata, arena_bytes = _core.read_profile()
    fields = iter(os.fsdecode(packed).split("\0"))
    totals = [
        _Total(op, lines_of(origin)[0], int(calls), int(nanos))
        for op, origin, calls, nanos in zip(fields, fields, fields, fields, strict=False)
    ]
    in_ops = sum(each.nanos for each in totals) / 1e9
    lines = [
        f"\nOps took {in_ops:.3f} s of the program's {elapsed:.3f} s",
        *_table("op", totals, lambda total: total.op),
        *_table("line, with its gradients", totals, lambda total: _quoted(total.line)),
        f"\nPeak memory: {peak_bytes / 2**20:.0f} MB. Largest arena: {arena_bytes / 2**20:.1f} MB",
        _write_trace(trace_path, metadata),
    ]
    sys.stdout.flush()
    print("\n".join(lines), file=sys.stderr)


def _table(heading: str, totals: list[_Total], key: Callable[[_Total], str]) -> Iterator[str]:
    nanos: collections.Counter[str] = collections.Counter()
    calls: collections.Counter[str] = collections.Counter()
    for total in totals:
        label = key(total)
        nanos[label] += total.nanos
        calls[label] += total.calls
    rows = [(label, spent, calls[label]) for label, spent in nanos.most_common()]
    if len(rest := rows[_MOST_ROWS:]) > 1:
        _, spent_by_rest, calls_of_rest = zip(*rest, strict=True)
        rows[_MOST_ROWS:] = [(f"{len(rest)} others", sum(spent_by_rest), sum(calls_of_rest))]
    yield f"\n{'ms':>10}{'share':>7}{'calls':>10}  {heading}"
    for label, spent, count in rows:
        yield f"{spent / 1e6:10.1f}{spent / max(nanos.total(), 1):7.0%}{count:10}  {label}"


def _quoted(line: str) -> str:
    filename, _, number = line.rpartition(":")
    if not filename:
        return "(added by the compiler)"
    text = linecache.getline(filename, int(number)).strip()
    return f"{line.removeprefix(os.getcwd() + os.sep)}  {text[:60]}"


def _write_trace(path: str, metadata: bytes) -> str:
    """Return a line that says what became of it."""
    from headrace.compat._internals.timeline import Timeline

    timeline = Timeline(_protos.RunMetadata.FromString(metadata).step_stats)
    try:
        with open(path, "w") as file:
            file.write(timeline.generate_chrome_trace_format(show_dataflow=False))
    except OSError as error:
        return f"The trace could not be written: {error}"
    return f"A trace of the latest steps, for Perfetto or chrome://tracing, is in {path}"
