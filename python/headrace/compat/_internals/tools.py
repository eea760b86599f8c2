"""The functions of `python.tools`, by which programs export their models and look into them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

import headrace as tf
from headrace import _protos, graph_util, saved_model
from headrace._file_system import Path
from headrace._graphs.files import read_message, write_message


def freeze_graph(
    input_graph: Path,
    input_saver: Path,
    input_binary: bool,
    input_checkpoint: str,
    output_node_names: str,
    restore_op_name: str,
    filename_tensor_name: str,
    output_graph: Path,
    clear_devices: bool,
    initializer_nodes: str,
    variable_names_whitelist: str = "",
    variable_names_blacklist: str = "",
    input_meta_graph: Path | None = None,
    input_saved_model_dir: str | None = None,
    saved_model_tags: str = "serve",
    checkpoint_version: int = 2,
) -> Any:
    """`freeze_graph_with_def_protos`, for messages that are in files."""

    def read(message_type: Any, path: Path | None) -> Any:
        return read_message(message_type, path, as_text=not input_binary) if path else None

    return freeze_graph_with_def_protos(
        None if input_saved_model_dir else read(_protos.GraphDef, input_graph),
        read(_protos.SaverDef, input_saver),
        input_checkpoint,
        output_node_names,
        restore_op_name,
        filename_tensor_name,
        output_graph,
        clear_devices,
        initializer_nodes,
        variable_names_whitelist,
        variable_names_blacklist,
        read(_protos.MetaGraphDef, input_meta_graph),
        input_saved_model_dir,
        _names(saved_model_tags),
    )


def freeze_graph_with_def_protos(
    input_graph_def: Any,
    input_saver_def: Any,
    input_checkpoint: str,
    output_node_names: str,
    restore_op_name: str,
    filename_tensor_name: str,
    output_graph: Path,
    clear_devices: bool,
    initializer_nodes: str,
    variable_names_whitelist: str = "",
    variable_names_blacklist: str = "",
    input_meta_graph_def: Any = None,
    input_saved_model_dir: str | None = None,
    saved_model_tags: Sequence[str] | None = None,
    checkpoint_version: int = 2,
) -> Any:
    """Return, and write, what computes the outputs, with saved values in place of its variables.

    Lists of names are separated by commas. As in TensorFlow, `restore_op_name` and
    `filename_tensor_name` are obsolete, and a checkpoint tells its own version.
    """
    if not _names(output_node_names):
        raise ValueError("output_node_names must name a node")
    config = _protos.ConfigProto(allow_soft_placement=True)
    with tf.Session(graph=tf.Graph(), config=config) as session:
        if input_saved_model_dir:
            graph_def = saved_model.loader.load(
                session, saved_model_tags or [], input_saved_model_dir
            ).graph_def
        else:
            graph_def = input_meta_graph_def.graph_def if input_meta_graph_def else input_graph_def
            tf.import_graph_def(graph_def, name="")
            saver_def = input_saver_def or (input_meta_graph_def and input_meta_graph_def.saver_def)
            _restore(session, saver_def, input_checkpoint)
        session.run(_names(initializer_nodes))
        frozen = graph_util.convert_variables_to_constants(
            session,
            graph_def,
            _names(output_node_names),
            _names(variable_names_whitelist) or None,
            _names(variable_names_blacklist) or None,
        )
    if clear_devices:
        for node in frozen.node:
            node.device = ""
    if output_graph:
        write_message(frozen, output_graph, as_text=False)
    return frozen


def _names(text: str | None) -> list[str]:
    return re.findall(r"[^,\s]+", text or "")


def _restore(session: tf.Session, saver_def: Any, checkpoint: str) -> None:
    """Restore by the graph's saver or, without one, each variable that is saved under its name."""
    if not tf.train.checkpoint_exists(checkpoint):
        raise ValueError(f"Input checkpoint {checkpoint!r} doesn't exist")
    if saver_def and saver_def.restore_op_name:
        session.run(saver_def.restore_op_name, {saver_def.filename_tensor_name: checkpoint})
        return
    reader = tf.train.NewCheckpointReader(checkpoint)
    writes = []
    for op in session.graph.get_operations():
        if op.type in ("Variable", "VariableV2", "VarHandleOp") and reader.has_tensor(op.name):
            variable, value = op.outputs[0], reader.get_tensor(op.name)
            if op.type == "VarHandleOp":
                saved = tf.constant(value, op.get_attr("dtype"))
                writes.append(tf.raw_ops.AssignVariableOp(resource=variable, value=saved))
            else:
                writes.append(tf.assign(variable, value).op)
    session.run(writes)


def strip_unused(
    input_graph_def: Any,
    input_node_names: Sequence[str],
    output_node_names: Sequence[str],
    placeholder_type_enum: int | Sequence[int],
) -> Any:
    """Return what computes the outputs from the inputs, which become placeholders."""
    graph_def = _protos.GraphDef.FromString(input_graph_def.SerializeToString())
    nodes = {node.name: node for node in graph_def.node}
    if missing := [name for name in input_node_names if name not in nodes]:
        raise KeyError(f"These input nodes were not found: {missing}")
    types = placeholder_type_enum
    if isinstance(types, int):
        types = [types] * len(input_node_names)
    for name, dtype in zip(input_node_names, types, strict=True):
        attrs = nodes[name].attr
        kept = {key: attrs[key] for key in ("shape", "_output_shapes") if key in attrs}
        attr = {"dtype": _protos.AttrValue(type=dtype), **kept}
        nodes[name].CopyFrom(_protos.NodeDef(name=name, op="Placeholder", attr=attr))
    return graph_util.extract_sub_graph(graph_def, list(output_node_names))


def optimize_for_inference(
    input_graph_def: Any,
    input_node_names: Sequence[str],
    output_node_names: Sequence[str],
    placeholder_type_enum: int | Sequence[int],
    toco_compatible: bool = False,
) -> Any:
    """`strip_unused`, without the nodes that only training needs.

    Batch normalizations stay, since a session folds them. So the result always suits TOCO.
    """
    needed = strip_unused(
        input_graph_def, input_node_names, output_node_names, placeholder_type_enum
    )
    return graph_util.remove_training_nodes(needed, list(output_node_names))


def print_tensors_in_checkpoint_file(
    file_name: str,
    tensor_name: str | None,
    all_tensors: bool,
    all_tensor_names: bool = False,
    count_exclude_pattern: str = "",
) -> None:
    """Print one tensor, or all, or their names, or else their shapes. A failure is printed too."""
    try:
        reader = tf.train.NewCheckpointReader(file_name)
        shapes = reader.get_variable_to_shape_map()
        if all_tensors or all_tensor_names or tensor_name:
            for name in sorted(shapes) if all_tensors or all_tensor_names else [tensor_name]:
                print("tensor_name: ", name)
                if all_tensors or not all_tensor_names:
                    print(reader.get_tensor(name))
        else:
            print(reader.debug_string().decode())
    except tf.OpError as error:
        print(error.message)
        return
    counted = (
        shape
        for name, shape in shapes.items()
        if not (count_exclude_pattern and re.search(count_exclude_pattern, name))
    )
    print("# Total number of params:", sum(map(math.prod, counted)))


def get_meta_graph_def(saved_model_dir: Path, tag_set: str) -> Any:
    """Return the graph of a SavedModel that has these tags, which commas separate."""
    return saved_model.loader.find_meta_graph(saved_model_dir, _names(tag_set))


def get_saved_model_tag_sets(saved_model_dir: Path) -> list[list[str]]:
    """Return the tags of each graph of a SavedModel."""
    graphs = saved_model.loader.parse_saved_model(saved_model_dir).meta_graphs
    return [list(graph.meta_info_def.tags) for graph in graphs]
