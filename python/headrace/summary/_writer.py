"""FileWriter, which puts summaries, graphs and logs in a directory for TensorBoard."""

from __future__ import annotations

import os
import threading
import time
import warnings
from typing import Any, ClassVar

import numpy as np

from headrace import _gfile_v2, _protos
from headrace._file_system import Path
from headrace._framework import Graph, get_default_graph
from headrace.summary._events import EventsWriter, is_message


class FileWriter:
    """Writes a new event file in `logdir`, starting with `graph` if there is one.

    Every event is written at once, which is sooner than `max_queue` and `flush_secs` ask for. The
    file is this writer's alone, with or without a `session`.
    """

    def __init__(
        self,
        logdir: Path,
        graph: Any = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Any = None,
        filename_suffix: str | None = None,
        session: object = None,
    ) -> None:
        self._logdir = os.fsdecode(logdir)
        self._suffix = filename_suffix or ""
        self._events = EventsWriter(os.path.join(self._logdir, "events"))
        self._described_tags: set[str] = set()
        self._run_tags: set[str] = set()
        self._is_closed = False
        self.reopen()
        if graph is not None or graph_def is not None:
            graph_def = _graph_def(graph, graph_def)
            self.add_graph(graph_def)
            self.add_meta_graph(_protos.MetaGraphDef(graph_def=graph_def))

    def __enter__(self) -> FileWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def event_writer(self) -> FileWriter:
        """What takes whole events, which is this same object."""
        return self

    def get_logdir(self) -> str:
        """Return the directory of the event file."""
        return self._logdir

    def add_event(self, event: Any) -> None:
        """Write an Event as it is."""
        if self._is_closed:
            warnings.warn(
                "This FileWriter is closed, and drops events until reopen()", stacklevel=2
            )
        else:
            self._events.WriteEvent(event)

    def _add(self, global_step: Any, **contents: Any) -> None:
        step = 0 if global_step is None else int(np.asarray(global_step).item())
        self.add_event(_protos.Event(wall_time=time.time(), step=step, **contents))

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        """Write a Summary, or the bytes that come of running a summary operation."""
        if not isinstance(summary, bytes):
            summary = _serialized(summary, "Summary")
        summary = _protos.Summary.FromString(summary)
        for value in summary.value:
            # TensorBoard keeps the first metadata of a tag, so the rest would waste space.
            if value.tag in self._described_tags:
                value.ClearField("metadata")
            elif value.HasField("metadata"):
                self._described_tags.add(value.tag)
        self._add(global_step, summary=summary)

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        """Write a Graph, with the shapes of its tensors, or a GraphDef."""
        self._add(global_step, graph_def=_graph_def(graph, graph_def).SerializeToString())

    def add_meta_graph(self, meta_graph_def: Any, global_step: Any = None) -> None:
        """Write a MetaGraphDef."""
        self._add(global_step, meta_graph_def=_serialized(meta_graph_def, "MetaGraphDef"))

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        """Write the RunMetadata of one run, under a tag of its own."""
        if tag in self._run_tags:
            raise ValueError(f"The tag {tag!r} was already used for run metadata")
        tagged = {"tag": tag, "run_metadata": _serialized(run_metadata, "RunMetadata")}
        self._add(global_step, tagged_run_metadata=tagged)
        self._run_tags.add(tag)

    def add_session_log(self, session_log: Any, global_step: Any = None) -> None:
        """Write a SessionLog. After a START, TensorBoard discards earlier events of later steps."""
        self._add(global_step, session_log=session_log)

    def flush(self) -> None:
        """Make sure that readers of the file see every event so far."""
        self._events.Flush()

    def close(self) -> None:
        """Close the file."""
        self._is_closed = True
        self._events.Close()

    def reopen(self) -> None:
        """Start another file, if this writer is closed."""
        _gfile_v2.makedirs(self._logdir)
        self._events.InitWithSuffix(self._suffix)
        self._is_closed = False


def _serialized(message: Any, kind: str) -> bytes:
    if not is_message(message, kind):
        raise TypeError(f"Expected a {kind}, got {message!r}")
    serialized: bytes = message.SerializeToString()
    return serialized


def _graph_def(graph: Any, graph_def: Any) -> Any:
    if graph is not None and graph_def is not None:
        raise ValueError("Pass either graph or graph_def, not both")
    given = graph_def if graph is None else graph
    if isinstance(given, Graph):
        return given.as_graph_def(add_shapes=True)
    if not isinstance(given, _protos.GraphDef):
        raise TypeError(f"The graph must be a Graph or a GraphDef, not {type(given).__name__}")
    return given


class FileWriterCache:
    """One FileWriter for each directory, which hooks and estimators share."""

    _writers: ClassVar[dict[str, FileWriter]] = {}
    _lock = threading.Lock()

    @classmethod
    def get(cls, logdir: Path) -> FileWriter:
        """Return the directory's writer. A new one starts with the default graph."""
        key = os.fsdecode(logdir)
        with cls._lock:
            if key not in cls._writers:
                cls._writers[key] = FileWriter(key, get_default_graph())
            return cls._writers[key]

    @classmethod
    def clear(cls) -> None:
        """Close and forget every writer."""
        with cls._lock:
            while cls._writers:
                cls._writers.popitem()[1].close()
