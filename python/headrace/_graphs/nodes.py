"""Finding one's way around a GraphDef."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

VARIABLE_OPS = ("Variable", "VariableV2", "VarHandleOp")


def check_message(message: Any, kind: str) -> Any:
    """Return `message` if its type has that name, in our descriptor pool or in any other."""
    if getattr(getattr(message, "DESCRIPTOR", None), "name", None) != kind:
        raise TypeError(f"Expected a {kind} proto, not {type(message).__name__}")
    return message


def node_name(edge: str) -> str:
    """The node that an input such as "^name" or "name:1" comes from."""
    return edge.removeprefix("^").partition(":")[0]


def colocated_with(node: Any) -> list[str]:
    """The names of the nodes that a NodeDef shares a device with."""
    groups = node.attr["_class"].list.s if "_class" in node.attr else ()
    return [group.decode().removeprefix("loc:@") for group in groups]


def all_nodes(graph_def: Any) -> Iterator[Any]:
    """The NodeDefs of the graph, and then those of its functions."""
    yield from graph_def.node
    for function in graph_def.library.function:
        yield from function.node_def
