"""Leaving nodes out of a GraphDef."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from headrace import _protos
from headrace._graphs.nodes import check_message, colocated_with, node_name


def extract_sub_graph(graph_def: Any, dest_nodes: Iterable[str]) -> Any:
    """A GraphDef of the named nodes, and of those that they depend on or are colocated with."""
    check_message(graph_def, "GraphDef")
    if isinstance(dest_nodes, (str, bytes)):
        raise TypeError("dest_nodes must be a list.")
    nodes = {node.name: node for node in graph_def.node}
    pending = list(dest_nodes)
    for name in pending:
        if name not in nodes:
            raise AssertionError(f"{name} is not in graph")
    kept = set()
    while pending:
        name = pending.pop()
        if name in nodes and name not in kept:
            kept.add(name)
            pending += [*map(node_name, nodes[name].input), *colocated_with(nodes[name])]
    return _with_nodes(graph_def, [node for node in graph_def.node if node.name in kept])


def remove_training_nodes(input_graph: Any, protected_nodes: Collection[str] | None = None) -> Any:
    """A GraphDef without the Identity and CheckNumerics nodes that only pass a value on."""
    check_message(input_graph, "GraphDef")
    kept = set(protected_nodes or ())
    for node in input_graph.node:
        if awaited := [edge[1:] for edge in node.input if edge.startswith("^")]:
            kept.update([node.name, *awaited])
    sources = {
        node.name: node.input[0]
        for node in input_graph.node
        if node.op in ("Identity", "CheckNumerics") and node.input and node.name not in kept
    }

    def source_of(edge: str) -> str:
        for _ in sources:
            if node_name(edge) not in sources:
                break
            edge = sources[node_name(edge)]
        return edge

    result = _with_nodes(input_graph, [n for n in input_graph.node if n.name not in sources])
    for node in result.node:
        node.input[:] = [source_of(edge) for edge in node.input]
        if not sources.keys().isdisjoint(colocated_with(node)):
            del node.attr["_class"]
    return result


def _with_nodes(graph_def: Any, nodes: list[Any]) -> Any:
    result = _protos.GraphDef()
    for node in nodes:
        result.node.add().MergeFromString(node.SerializeToString())
    result.library.MergeFromString(graph_def.library.SerializeToString())
    result.versions.MergeFromString(graph_def.versions.SerializeToString())
    return result
