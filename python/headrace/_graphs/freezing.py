"""Turning the variables of a GraphDef into constants."""

from __future__ import annotations

import collections
from collections.abc import Collection, Sequence
from typing import Any

from headrace import _protos, make_tensor_proto, raw_ops
from headrace._framework import Graph
from headrace._graphs.importer import import_graph_def
from headrace._graphs.nodes import VARIABLE_OPS, node_name
from headrace._graphs.pruning import extract_sub_graph

# These pass a ref or a handle on, and can pass its value on as well.
_CARRIERS = ("Identity", "Switch", "Merge", "Enter", "Exit", "NextIteration")
# The ends of the names of the ops that run functions, with or without state.
_CALLERS = ("PartitionedCall", "If", "Case", "While")


def convert_variables_to_constants(
    sess: Any,
    input_graph_def: Any,
    output_node_names: Sequence[str],
    variable_names_whitelist: Collection[str] | None = None,
    variable_names_blacklist: Collection[str] | None = None,
) -> Any:
    """The part of a GraphDef that the outputs need, with the session's values for its variables.

    Only the variables in the whitelist, if there is one, and not in the blacklist are replaced.
    """
    graph_def = extract_sub_graph(input_graph_def, output_node_names)
    if _passes_variables_to_functions(graph_def):
        with Graph().as_default() as graph:  # An import inlines them.
            import_graph_def(graph_def, name="")
        graph_def = extract_sub_graph(graph.as_graph_def(), output_node_names)
    graph_def.ClearField("versions")
    variables = [
        node
        for node in graph_def.node
        if node.op in VARIABLE_OPS
        and (variable_names_whitelist is None or node.name in variable_names_whitelist)
        and node.name not in (variable_names_blacklist or ())
    ]
    values = sess.run([_value_of(sess.graph, node) for node in variables])
    readers = collections.defaultdict(list)
    for node in graph_def.node:
        for edge in node.input[: 2 if node.op.endswith("Merge") else 1]:
            if not edge.startswith("^"):
                readers[node_name(edge)].append(node)

    for variable, value in zip(variables, values, strict=True):
        is_resource, dtype = variable.op == "VarHandleOp", variable.attr["dtype"].type
        pending = list(readers[variable.name])
        while pending:
            node = pending.pop()
            if _carry_value(node, is_resource, dtype):
                pending += readers[node.name]
            elif is_resource:
                _read_value(node, dtype, graph_def, node_name(node.input[0]) != variable.name)
        variable.ClearField("device")
        _make_constant(variable, value, dtype)
    return graph_def


def _passes_variables_to_functions(graph_def: Any) -> bool:
    functions = {function.signature.name for function in graph_def.library.function}
    handles = {node.name for node in graph_def.node if node.op == "VarHandleOp"}
    return any(
        (node.op in functions or node.op.endswith(_CALLERS))
        and not handles.isdisjoint(map(node_name, node.input))
        for node in graph_def.node
    )


def _value_of(graph: Any, node: Any) -> Any:
    tensor = graph.get_tensor_by_name(f"{node.name}:0")
    if node.op != "VarHandleOp":
        return tensor
    for op in tensor.consumers():
        if op.type == "ReadVariableOp" and not op.control_inputs:
            return op.outputs[0]
    return raw_ops.ReadVariableOp(resource=tensor, dtype=node.attr["dtype"].type)


def _become(node: Any, op: str, **types: int) -> None:
    node.op = op
    for name in [name for name in node.attr if name != "_class"]:
        del node.attr[name]
    for name, dtype in types.items():
        node.attr[name].type = dtype


def _make_constant(node: Any, value: Any, dtype: int) -> None:
    _become(node, "Const", dtype=dtype)
    node.attr.pop("_class", None)
    node.attr["value"].tensor.CopyFrom(make_tensor_proto(value, dtype))


def _carry_value(node: Any, is_resource: bool, dtype: int) -> bool:
    """If the node passes the variable on, have it pass the value, and return True that once."""
    if not is_resource:
        carries = node.op.startswith("Ref") and node.op[3:] in _CARRIERS
        node.op = node.op[3:] if carries else node.op
        return bool(carries)
    if node.op not in _CARRIERS or node.attr["T"].type == dtype:
        return False
    node.attr["T"].type = dtype
    node.attr.pop("_output_shapes", None)
    return True


def _read_value(node: Any, dtype: int, graph_def: Any, is_carried: bool) -> None:
    """Turn an op that reads a resource variable into one that takes its value."""
    int32 = _protos.DataType.Value("DT_INT32")
    if node.op == "ReadVariableOp":
        _become(node, "Identity", T=dtype)
    elif node.op == "VariableShape":
        out_type = node.attr["out_type"].type if "out_type" in node.attr else int32
        _become(node, "Shape", T=dtype, out_type=out_type)
    elif node.op == "ResourceGatherNd":
        _become(node, "GatherNd", Tparams=dtype, Tindices=node.attr["Tindices"].type)
    elif node.op == "ResourceGather":
        batch_dims = node.attr["batch_dims"].i
        axis = graph_def.node.add(name=f"{node.name}/axis")
        if is_carried:  # then the constant must be in the same branch or loop
            axis.input.append(f"^{node_name(node.input[1])}")
        _make_constant(axis, batch_dims, int32)
        _become(node, "GatherV2", Tparams=dtype, Tindices=node.attr["Tindices"].type, Taxis=int32)
        node.input.insert(2, axis.name)
        if batch_dims:
            node.attr["batch_dims"].i = batch_dims
