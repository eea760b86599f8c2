"""Freezing and pruning GraphDefs."""

from __future__ import annotations

from typing import Any

from headrace import _lazy, dtypes
from headrace._framework import Graph, Operation, TensorShape
from headrace._graphs.freezing import convert_variables_to_constants
from headrace._graphs.importer import import_graph_def
from headrace._graphs.nodes import check_message
from headrace._graphs.pruning import extract_sub_graph, remove_training_nodes

__all__ = [
    "convert_variables_to_constants",
    "extract_sub_graph",
    "import_graph_def",
    "must_run_on_cpu",
    "remove_training_nodes",
    "tensor_shape_from_node_def_name",
]
__dir__ = _lazy.directory(__all__)

_REF_VARIABLE_OPS = {
    "Variable",
    "VariableV2",
    "Assign",
    "AssignAdd",
    "AssignSub",
    "ScatterAdd",
    "ScatterSub",
    "ScatterUpdate",
}
# By op: the attribute, and the types of it, that TensorFlow keeps off a GPU.
_HOST_TYPES = {
    "Const": ("dtype", [dtypes.int32, dtypes.string]),
    "Cast": ("SrcT", [dtypes.int32]),
    "DynamicStitch": ("T", [dtypes.int32]),
    "ParallelDynamicStitch": ("T", [dtypes.int32]),
}


def must_run_on_cpu(node: Any, pin_variables_on_cpu: bool = False) -> bool:
    """Whether TensorFlow would keep an operation or a NodeDef off a GPU."""
    node_def = node.node_def if isinstance(node, Operation) else check_message(node, "NodeDef")
    if node_def.op not in _HOST_TYPES:
        return pin_variables_on_cpu and node_def.op in _REF_VARIABLE_OPS
    attr, types = _HOST_TYPES[node_def.op]
    return attr in node_def.attr and dtypes.as_dtype(node_def.attr[attr].type) in types


def tensor_shape_from_node_def_name(graph: Graph, input_name: str) -> TensorShape:
    """The shape of the tensor that one of a NodeDef's inputs names."""
    return graph.get_tensor_by_name(input_name if ":" in input_name else f"{input_name}:0").shape
