"""The records that hooks and supervisors leave in a log directory."""

from __future__ import annotations

from typing import Any

from headrace import _graphs, _protos
from headrace._file_system import Path
from headrace._framework import Graph


def record_graph(graph: Graph, saver: Any, directory: Path | None, writer: Any) -> None:
    """Write graph.pbtxt to the directory, and the graph and its MetaGraph to the event file."""
    graph_def = graph.as_graph_def(add_shapes=True)
    if directory:
        _graphs.write_graph(graph_def, directory, "graph.pbtxt")
    if writer is not None:
        with graph.as_default():
            saver_def = saver.saver_def if saver else None
            meta_graph = _graphs.export_meta_graph(graph_def=graph_def, saver_def=saver_def)
        writer.add_graph(graph)
        writer.add_meta_graph(meta_graph)


def record_status(writer: Any, status: str, step: Any = None, **fields: Any) -> None:
    """Write a SessionLog whose status is START, STOP or CHECKPOINT, if there is a writer."""
    if writer is not None:
        writer.add_session_log(_protos.SessionLog(status=status, **fields), step)


def record_scalar(writer: Any, tag: str, value: float, step: Any) -> None:
    """Write one number, if there is a writer."""
    if writer is not None:
        writer.add_summary(_protos.Summary(value=[{"tag": tag, "simple_value": value}]), step)
