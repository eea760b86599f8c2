"""What a graph, a checkpoint, a SavedModel or a record file holds, as plain data."""

from __future__ import annotations

import collections
import contextlib
import os
import re
from collections.abc import Mapping
from typing import Any

import headrace as tf
from headrace import _protos, errors
from headrace._checkpoints.state import meta_graph_filename
from headrace._graphs.files import read_message
from headrace._graphs.nodes import VARIABLE_OPS, all_nodes, node_name
from headrace.saved_model.loader import (
    INIT_SIGNATURE,
    maybe_saved_model_directory,
    parse_saved_model,
)

Description = dict[str, Any]

_CHECKPOINT_SUFFIX = re.compile(r"\.(index|data-\d+-of-\d+)$")


def describe(path: str) -> Description:
    """Raises OSError if the path holds none of these, and OpError if it is damaged."""
    folder, name = os.path.split(path)
    if name in (tf.saved_model.SAVED_MODEL_FILENAME_PB, tf.saved_model.SAVED_MODEL_FILENAME_PBTXT):
        return _saved_model(folder) if os.path.isfile(path) else _absent(path)
    if maybe_saved_model_directory(path):
        return _saved_model(path)
    if name == "checkpoint" and os.path.isfile(path):
        path = folder or "."
    if os.path.isdir(path):
        return _directory(path)
    if os.path.isfile((prefix := _CHECKPOINT_SUFFIX.sub("", path)) + ".index"):
        return _checkpoint(prefix)
    if not os.path.isfile(path):
        return _checkpoint(path)  # a sharded V1 one, or else the error suggests a prefix
    for describe_as in (_records, _graph_file, _meta_graph_file, _old_checkpoint):
        if (description := describe_as(path)) is not None:
            return description
    raise OSError(f"{path} is not a graph, a checkpoint or a record file, or else it is damaged")


def _directory(path: str) -> Description:
    """The latest checkpoint or export of a folder, or its only checkpoint."""
    if (latest := tf.train.latest_checkpoint(path)) is not None:
        return _checkpoint(latest)
    names = sorted(os.listdir(path))
    numbered = [os.path.join(path, n) for n in sorted(filter(str.isdecimal, names), key=int)]
    if exports := list(filter(maybe_saved_model_directory, numbered)):
        return _saved_model(exports[-1])
    prefixes = [os.path.join(path, n.removesuffix(".index")) for n in names if n.endswith(".index")]
    if len(prefixes) > 1:
        raise OSError(f"Choose one of the checkpoints in {path}: {', '.join(prefixes)}")
    if not prefixes:
        raise OSError(f"The directory {path} holds neither a SavedModel nor a checkpoint")
    return _checkpoint(prefixes[0])


def _absent(path: str) -> Description:
    raise FileNotFoundError(f"{path} does not exist")


def _tensor(dtype: int, shape: Any) -> Description:
    """`shape` is a TensorShapeProto. A dtype that headrace lacks is given by its number."""
    sizes = None if shape.unknown_rank else [d.size if d.size >= 0 else None for d in shape.dim]
    try:
        return {"dtype": tf.as_dtype(dtype).base_dtype.name, "shape": sizes}
    except TypeError:
        return {"dtype": str(dtype), "shape": sizes}


def _declared(node: Any) -> Description:
    unknown = _protos.TensorShapeProto(unknown_rank=True)
    dtype = node.attr["dtype"].type if "dtype" in node.attr else 0
    return _tensor(dtype, node.attr["shape"].shape if "shape" in node.attr else unknown)


def _graph(graph_def: Any, producer_op_list: Any = None) -> Description:
    counts = collections.Counter(node.op for node in all_nodes(graph_def))
    read = {node_name(edge) for node in graph_def.node for edge in node.input}
    ends = [node.name for node in graph_def.node if node.name not in read]
    description: Description = {
        "nodes": len(graph_def.node),
        "functions": len(graph_def.library.function),
        "producer": graph_def.versions.producer,
        "inputs": {n.name: _declared(n) for n in graph_def.node if n.op.startswith("Placeholder")},
        "outputs": {name: {} for name in ends},
        "variables": {n.name: _declared(n) for n in graph_def.node if n.op in VARIABLE_OPS},
        "op_counts": dict(counts.most_common()),
    }
    with tf.Graph().as_default() as graph:
        try:
            tf.import_graph_def(graph_def, name="", producer_op_list=producer_op_list)
        except (errors.OpError, ValueError) as error:
            problem = getattr(error, "message", str(error))
            is_missing = isinstance(error, errors.NotFoundError)
            missing = sorted(op for op in counts if is_missing and f"'{op}'" in problem)
            return description | {"can_run": False, "missing_ops": missing, "problem": problem}
    for name in ends:
        for tensor in graph.get_operation_by_name(name).outputs[:1]:
            dtype = tensor.dtype.as_datatype_enum
            description["outputs"][name] = _tensor(dtype, tensor.shape.as_proto())
    if "PyFunc" in counts or "PyFuncStateless" in counts:
        problem = "The graph calls Python functions, which no file holds"
        return description | {"can_run": False, "missing_ops": [], "problem": problem}
    return description | {"can_run": True, "missing_ops": []}


def _meta_graph(meta_graph: Any) -> Description:
    def side(infos: Mapping[str, Any]) -> Description:
        return {
            key: {"tensor": info.name} | _tensor(info.dtype, info.tensor_shape)
            for key, info in sorted(infos.items())
        }

    info = meta_graph.meta_info_def
    return {
        "tags": list(info.tags),
        "tensorflow_version": info.tensorflow_version,
        "signatures": {
            key: {"method": s.method_name, "inputs": side(s.inputs), "outputs": side(s.outputs)}
            for key, s in sorted(meta_graph.signature_def.items())
            if key != INIT_SIGNATURE
        },
        "collections": sorted(meta_graph.collection_def),
    } | _graph(meta_graph.graph_def, info.stripped_op_list)


def _has_nodes(graph_def: Any) -> bool:
    """Nearly any message parses as any other, so this is what tells them apart."""
    return bool(graph_def.node) and all(node.name and node.op for node in graph_def.node)


def _graph_file(path: str) -> Description | None:
    with contextlib.suppress(OSError):
        graph_def = read_message(_protos.GraphDef, path)
        if _has_nodes(graph_def) and graph_def.node[0].op.isidentifier():
            return {"kind": "GraphDef"} | _graph(graph_def)
    return None


def _meta_graph_file(path: str) -> Description | None:
    with contextlib.suppress(OSError):
        meta_graph = read_message(_protos.MetaGraphDef, path)
        if _has_nodes(meta_graph.graph_def):
            return {"kind": "MetaGraph"} | _meta_graph(meta_graph)
    return None


def _saved_model(directory: str) -> Description:
    graphs = [_meta_graph(each) for each in parse_saved_model(directory).meta_graphs]
    can_run = bool(graphs) and all(graph["can_run"] for graph in graphs)
    return {"kind": "SavedModel", "directory": directory, "graphs": graphs, "can_run": can_run}


def _checkpoint(prefix: str) -> Description:
    reader = tf.train.NewCheckpointReader(prefix)
    dtypes = reader.get_variable_to_dtype_map()
    variables = {
        name: {"dtype": dtypes[name].name, "shape": list(shape)}
        for name, shape in sorted(reader.get_variable_to_shape_map().items())
    }
    description: Description = {"kind": "checkpoint", "prefix": prefix, "variables": variables}
    path = meta_graph_filename(prefix)
    if os.path.isfile(path):
        graph = _meta_graph_file(path) or {"can_run": False, "problem": f"{path} is damaged"}
        shown = ("inputs", "can_run", "missing_ops", "problem")
        description |= {"meta_graph": path} | {key: graph[key] for key in shown if key in graph}
    return description


def _old_checkpoint(path: str) -> Description | None:
    with contextlib.suppress(errors.OpError):
        return _checkpoint(path)
    return None


def _records(path: str) -> Description | None:
    for compression in ("", "GZIP", "ZLIB"):
        records = tf.io.tf_record_iterator(path, tf.io.TFRecordOptions(compression))
        try:
            first = next(records)
        except (errors.OpError, StopIteration):
            continue
        sizes = collections.Counter(map(len, records)) + collections.Counter([len(first)])
        return {
            "kind": "records",
            "compression": compression,
            "records": sizes.total(),
            "bytes": sum(size * count for size, count in sizes.items()),
            "features": _features(first),
        } | (_events(path) if "tfevents" in os.path.basename(path) and not compression else {})
    return None


def _events(path: str) -> Description:
    """How many values each tag of an event file has, and the last step."""
    from google.protobuf.message import DecodeError

    tags: collections.Counter[str] = collections.Counter()
    last_step = 0
    try:
        for event in tf.train.summary_iterator(path):
            tags.update(value.tag for value in event.summary.value)
            last_step = max(last_step, event.step)
    except DecodeError:
        return {}
    return {"summaries": dict(sorted(tags.items())), "last_step": last_step}


def _features(record: bytes) -> Description:
    """Those of a record that is an Example, and otherwise none."""
    from google.protobuf.message import DecodeError

    try:
        features = _protos.Example.FromString(record).features.feature
    except DecodeError:
        return {}
    dtypes = {"bytes_list": "string", "float_list": "float32", "int64_list": "int64"}
    return {
        name: {"dtype": dtypes[kind], "shape": [len(getattr(feature, kind).value)]}
        for name, feature in sorted(features.items())
        if (kind := feature.WhichOneof("kind"))
    }
