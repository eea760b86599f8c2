"""Adding the nodes of a GraphDef to the default graph. The engine does the work."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from headrace import _core, _protos
from headrace._framework import Graph, Operation, Tensor, convert_to_tensor, get_default_graph
from headrace._framework.device_spec import DeviceSpec
from headrace._graphs.nodes import all_nodes, check_message

__all__ = ["import_graph_def"]

# The position that stands for a node itself, in place of one of its outputs.
_NODE = -1


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Iterable[str] | None = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> list[Any] | None:
    """Add the nodes of `graph_def` to the default graph, under the scope `name` or "import".

    `input_map` gives tensors to use in place of those that it names. Returns the tensors and
    operations that `return_elements` names. Attributes that this version lacks are dropped if they
    have their defaults in `producer_op_list`; `op_dict` is a hint. A failure adds nothing.
    """
    check_message(graph_def, "GraphDef")
    if input_map is not None and not isinstance(input_map, Mapping):
        raise TypeError("input_map must be a dictionary from names to tensors")
    if producer_op_list is not None:
        graph_def = _without_newer_defaults(graph_def, producer_op_list)
    wanted = [_edge(each, "return_elements", _NODE) for each in return_elements or ()]
    graph = get_default_graph()
    name = "import" if name is None else name
    with graph._lock:
        # A scope's name is claimed only if the import succeeds.
        is_new_scope = bool(name) and not name.endswith("/")
        prefix = graph.unique_name(name, mark_as_used=False) + "/" if is_new_scope else name
        given = {_edge(key, "input_map", 0): value for key, value in (input_map or {}).items()}
        mapped = {edge: _replacement(graph, edge, value, prefix) for edge, value in given.items()}
        first = graph.version
        with graph._state.override(device_functions=()), graph._node_scope() as scope:
            found = graph._handle.import_graph_def(
                graph_def.SerializeToString(), scope._replace(prefix=prefix), mapped, wanted
            )
        if is_new_scope:
            graph.unique_name(name)
        added = range(first, graph.version)
    _place(graph, added)
    if return_elements is None:
        return None
    return [graph._operation(at) if isinstance(at, int) else graph._tensor(at) for at in found]


def _edge(name: Any, role: str, bare: int) -> tuple[str, int]:
    """A node's name and a position. `bare` is that of a name which gives none."""
    if not isinstance(name, (str, bytes)):
        raise TypeError(f"The names in {role} must be strings, not {name!r}")
    text = name.decode() if isinstance(name, bytes) else name
    if text.startswith("^"):
        return text[1:], _NODE
    node, colon, index = text.partition(":")
    if colon and not (index.isdecimal() and int(index) < 2**31):
        raise ValueError(f"Cannot convert {text!r} to a tensor name")
    return node, int(index) if colon else bare


def _replacement(
    graph: Graph, edge: tuple[str, int], value: Any, prefix: str
) -> tuple[int, int] | int:
    if edge[1] == _NODE:
        return graph._as_operation(value)._index
    if not isinstance(value, Tensor):
        with graph.name_scope(f"{prefix}_inputs/" if prefix else None):
            value = convert_to_tensor(value)
    return graph._as_outputs([value])[0]


def _place(graph: Graph, indices: range) -> None:
    """Let the open device scopes fill in what the imported nodes leave open."""
    state = graph._state
    if not (state.device or state.device_functions):
        return
    outer = DeviceSpec.from_string(state.device)
    operations: list[Operation] = graph._operations_at(indices)
    for op in operations:
        if not op._colocated_with or op._colocated_with == [op.name]:
            op._set_device(outer.make_merged_spec(DeviceSpec.from_string(op.device)))
            state.apply_device_functions(op)
    for op in operations:
        for name in op._colocated_with:
            op._set_device(graph.get_operation_by_name(name).device or op.device)


def _without_newer_defaults(graph_def: Any, producer_op_list: Any) -> Any:
    """A copy without the attributes that have the producer's defaults, where ours have none."""
    newer = {}
    for op in producer_op_list.op:
        if schema := _core.op_schema(op.name):
            ours = {attr[0] for attr in schema[2]}
            if extra := [a for a in op.attr if a.name not in ours and a.HasField("default_value")]:
                newer[op.name] = extra
    if not newer:
        return graph_def
    copy = _protos.GraphDef.FromString(graph_def.SerializeToString())
    for node in all_nodes(copy):
        for attr in newer.get(node.op, ()):
            default = attr.default_value.SerializeToString()
            if attr.name in node.attr and node.attr[attr.name].SerializeToString() == default:
                del node.attr[attr.name]
    return copy
