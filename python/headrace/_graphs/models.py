"""The graph of whatever kind of file holds one, for the commands that look at it."""

from __future__ import annotations

import contextlib
import os
import re
from typing import Any, NamedTuple

import headrace as tf
from headrace import _protos
from headrace._framework import Graph, Operation, Tensor
from headrace._graphs.files import read_message
from headrace.saved_model.loader import maybe_saved_model_directory, parse_saved_model


class Model(NamedTuple):
    """A graph, and what it is most likely there to compute."""

    graph: Graph
    purpose: list[str]

    def find(self, name: str) -> Tensor | Operation:
        """An operation's name stands for its tensor, if it has just one. Raises KeyError."""
        found = self.graph.as_graph_element(name)
        is_single = isinstance(found, Operation) and len(found.outputs) == 1
        return self.graph.get_tensor_by_name(f"{name}:0") if is_single else found

    def find_tensor(self, name: str) -> Tensor:
        """An operation's name stands for its first tensor. Raises KeyError."""
        return self.graph.get_tensor_by_name(name if ":" in name else f"{name}:0")


def read_model(path: str) -> Model:
    """From a GraphDef, a MetaGraph, a SavedModel or a checkpoint with a MetaGraph. Runs nothing."""
    meta_graph = _meta_graph(path)
    with Graph().as_default() as graph:
        tf.import_graph_def(meta_graph.graph_def, name="")
    signatures = [meta_graph.signature_def[key] for key in sorted(meta_graph.signature_def)]
    served = [
        info.name for each in signatures for info in each.outputs.values() if ":" in info.name
    ]
    trained = list(meta_graph.collection_def["train_op"].node_list.value)
    return Model(graph, sorted(set(served)) or trained or _ends(graph))


def _ends(graph: Graph) -> list[str]:
    """The tensors that nothing reads, apart from a saver's and assignments'."""
    return [
        op.outputs[0].name
        for op in graph.get_operations()
        if op.inputs and op.outputs and not any(output.consumers() for output in op.outputs)
        if not re.match(r"save(_\d+)?/", op.name) and not op.outputs[0].dtype._is_ref_dtype
        if graph.is_fetchable(op)
    ]


def _meta_graph(path: str) -> Any:
    if os.path.basename(path) in ("saved_model.pb", "saved_model.pbtxt"):
        path = os.path.dirname(path) or "."
    if maybe_saved_model_directory(path):
        graphs = parse_saved_model(path).meta_graphs
        if not graphs:
            raise OSError(f"The SavedModel in {path} has no graph")
        return next((each for each in graphs if "serve" in each.meta_info_def.tags), graphs[0])
    prefix = tf.train.latest_checkpoint(path) if os.path.isdir(path) else path
    if prefix and os.path.isfile(
        meta := re.sub(r"\.(index|data-\d+-of-\d+)$", "", prefix) + ".meta"
    ):
        path = meta
    if not os.path.exists(path):
        raise OSError(f"{path} does not exist")
    # Nearly any message parses as any other, so the nodes have to tell which it is.
    with contextlib.suppress(OSError):
        graph_def = read_message(_protos.GraphDef, path)
        if graph_def.node and all(node.name and node.op.isidentifier() for node in graph_def.node):
            return _protos.MetaGraphDef(graph_def=graph_def)
    with contextlib.suppress(OSError):
        if (meta_graph := read_message(_protos.MetaGraphDef, path)).graph_def.node:
            return meta_graph
    raise OSError(f"{path} holds no graph, or else it is damaged")
