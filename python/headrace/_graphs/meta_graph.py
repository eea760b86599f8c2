"""MetaGraphs: a graph with its collections, and how to save and restore its variables."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from headrace import _core, _protos, version
from headrace._file_system import Path
from headrace._framework import Graph, GraphKeys, get_default_graph
from headrace._framework.scoped_names import is_in_scope, strip_name_scope
from headrace._graphs.collections import export_collection, export_contexts, import_collections
from headrace._graphs.files import read_meta_graph_file, write_message
from headrace._graphs.importer import import_graph_def
from headrace._graphs.nodes import all_nodes, check_message, node_name

__all__ = [
    "copy_scoped_meta_graph",
    "create_meta_graph_def",
    "export_meta_graph",
    "export_scoped_meta_graph",
    "import_scoped_meta_graph",
    "import_scoped_meta_graph_with_return_elements",
    "read_meta_graph_file",
]

# Marks an input that lies outside the scope that was exported.
_UNBOUND = "$unbound_inputs_"
_SAVER_OPS = {"Save", "SaveSlices", "SaveV2", "Restore", "RestoreSlice", "RestoreV2"}


def export_meta_graph(
    filename: Path | None = None,
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Iterable[str] | None = None,
    as_text: bool = False,
    graph: Graph | None = None,
    export_scope: str | None = None,
    clear_devices: bool = False,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
    unbound_inputs_col_name: str | None = "unbound_inputs",
) -> Any:
    """Return a MetaGraphDef of `graph`, and write it to `filename` if there is one.

    `graph_def` stands in for the graph's nodes. `export_scope` keeps only the nodes under it, and
    takes it off their names. `clear_extraneous_savers` keeps only the saver of `saver_def`.
    """
    if save_debug_info:
        raise NotImplementedError("save_debug_info is not supported: nodes keep no stack traces")
    graph = graph or get_default_graph()
    if not isinstance(graph, Graph):
        raise TypeError(f"graph must be a Graph, not {type(graph).__name__}")
    result = _protos.MetaGraphDef()
    for field, message, kind in (
        (result.meta_info_def, meta_info_def, "MetaInfoDef"),
        (result.graph_def, graph_def or graph.as_graph_def(add_shapes=True), "GraphDef"),
        (result.saver_def, saver_def, "SaverDef"),
    ):
        if message is not None:
            field.MergeFromString(check_message(message, kind).SerializeToString())

    nodes = result.graph_def.node
    left_out = _other_savers(nodes, saver_def) if clear_extraneous_savers else set()
    for i in reversed(range(len(nodes)) if left_out or export_scope else ()):
        if nodes[i].name in left_out or not is_in_scope(nodes[i].name, export_scope):
            del nodes[i]
    unbound = _take_out_of_scope(nodes, export_scope) if export_scope else []
    if unbound and unbound_inputs_col_name:
        result.collection_def[unbound_inputs_col_name].bytes_list.value.extend(unbound)
    if clear_devices:
        _clear_devices(result.graph_def)
    _describe(result, graph, strip_default_attrs)

    contexts = export_contexts(graph, export_scope)
    keys = [*graph.get_all_collection_keys(), *contexts]
    for key in keys if collection_list is None else collection_list:
        items = graph.get_collection(key)
        if key in contexts:
            result.collection_def[key].CopyFrom(contexts[key])
        elif key == GraphKeys.SAVERS and clear_extraneous_savers and saver_def is not None:
            result.collection_def[key].bytes_list.value.append(saver_def.SerializeToString())
        elif items:
            try:
                collection = export_collection(key, items, export_scope, left_out)
            except (AttributeError, TypeError, ValueError) as error:
                logging.getLogger("tensorflow").warning(
                    "The MetaGraph leaves out the collection %r: %s", key, error
                )
            else:
                result.collection_def[key].CopyFrom(collection)
    if filename:
        write_message(result, filename, as_text)
    return result


def create_meta_graph_def(**options: Any) -> Any:
    """The same as `export_meta_graph`, with no file."""
    return export_meta_graph(None, **options)


def export_scoped_meta_graph(
    filename: Path | None = None,
    graph_def: Any = None,
    graph: Graph | None = None,
    export_scope: str | None = None,
    **options: Any,
) -> tuple[Any, dict[str, Any]]:
    """`export_meta_graph`, and the global variables in the scope by their names there."""
    graph = graph or get_default_graph()
    meta_graph = export_meta_graph(
        filename, graph_def=graph_def, graph=graph, export_scope=export_scope, **options
    )
    return meta_graph, _variables_in(graph, export_scope)


def import_scoped_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    graph: Graph | None = None,
    import_scope: str | None = None,
    input_map: Mapping[str, Any] | None = None,
    unbound_inputs_col_name: str | None = "unbound_inputs",
    restore_collections_predicate: Callable[[str], bool] = lambda key: True,
) -> dict[str, Any]:
    """Add a MetaGraph's nodes and collections to `graph`, under `import_scope`.

    Returns the global variables in that scope, by their names without it.
    """
    return import_scoped_meta_graph_with_return_elements(
        meta_graph_or_file,
        clear_devices,
        graph,
        import_scope,
        input_map,
        unbound_inputs_col_name,
        restore_collections_predicate,
    )[0]


def import_scoped_meta_graph_with_return_elements(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    graph: Graph | None = None,
    import_scope: str | None = None,
    input_map: Mapping[str, Any] | None = None,
    unbound_inputs_col_name: str | None = "unbound_inputs",
    restore_collections_predicate: Callable[[str], bool] = lambda key: True,
    return_elements: Iterable[str] | None = None,
) -> tuple[dict[str, Any], list[Any] | None]:
    """`import_scoped_meta_graph`, and what `import_graph_def` gives for `return_elements`."""
    if isinstance(meta_graph_or_file, (str, bytes, os.PathLike)):
        meta_graph = read_meta_graph_file(meta_graph_or_file)
    else:
        meta_graph = check_message(meta_graph_or_file, "MetaGraphDef")
    collections = dict(meta_graph.collection_def)
    if unbound := collections.pop(unbound_inputs_col_name, None):
        mapped = {node_name(name) for name in input_map or ()}
        names = [name.decode() for name in unbound.bytes_list.value]
        if missing := [name for name in names if node_name(name) not in mapped]:
            raise ValueError(f"The graph has unbound inputs, which input_map must give: {missing}")
    graph_def = meta_graph.graph_def
    if clear_devices:
        graph_def = _clear_devices(_protos.GraphDef.FromString(graph_def.SerializeToString()))

    with (graph or get_default_graph()).as_default() as graph:
        # Without a scope of its own, the import goes straight into the current one.
        name = import_scope or graph._state.prefix
        scope = name if name.endswith("/") or not name else graph.unique_name(name, False)
        elements = import_graph_def(
            graph_def,
            input_map,
            return_elements,
            name,
            producer_op_list=meta_graph.meta_info_def.stripped_op_list,
        )
        wanted = {key: c for key, c in collections.items() if restore_collections_predicate(key)}
        import_collections(graph, wanted, scope.rstrip("/"))
        return _variables_in(graph, scope), elements


def copy_scoped_meta_graph(
    from_scope: str, to_scope: str, from_graph: Graph | None = None, to_graph: Graph | None = None
) -> dict[str, Any]:
    """Copy the nodes and collections under one scope to another, and return the new variables."""
    from_graph, to_graph = from_graph or get_default_graph(), to_graph or get_default_graph()
    if from_graph is to_graph and from_scope == to_scope:
        raise ValueError("from_scope and to_scope must differ for a copy within one graph")
    meta_graph = export_meta_graph(graph=from_graph, export_scope=from_scope)
    return import_scoped_meta_graph(meta_graph, graph=to_graph, import_scope=to_scope)


def _variables_in(graph: Graph, scope: str | None) -> dict[str, Any]:
    variables = graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
    return {strip_name_scope(v.name, scope): v for v in variables if is_in_scope(v.name, scope)}


def _clear_devices(graph_def: Any) -> Any:
    for node in all_nodes(graph_def):
        node.device = ""
    return graph_def


def _other_savers(nodes: Any, saver_def: Any) -> set[str]:
    """The names of the nodes in the scopes of all savers but one."""
    scopes = {node.name.rpartition("/")[0] for node in nodes if node.op in _SAVER_OPS} - {""}
    if saver_def is not None:
        scopes -= {
            name.rpartition("/")[0]
            for name in (saver_def.save_tensor_name, saver_def.restore_op_name)
        }
    prefixes = tuple(f"{scope}/" for scope in scopes)
    return {node.name for node in nodes if node.name.startswith(prefixes)}


def _take_out_of_scope(nodes: Any, scope: str) -> list[bytes]:
    """Strip `scope` from the names in the nodes, and return the inputs that lie outside it."""
    unbound: dict[str, None] = {}

    def rename(name: str) -> str:
        if is_in_scope(name, scope):
            return strip_name_scope(name, scope)
        marked = f"^{_UNBOUND}{name[1:]}" if name.startswith("^") else _UNBOUND + name
        unbound[marked] = None
        return marked

    for node in nodes:
        node.name = rename(node.name)
        node.input[:] = [rename(name) for name in node.input]
        if "_class" in node.attr:
            groups = node.attr["_class"].list.s
            names = [group.decode() for group in groups]
            groups[:] = [rename(name).encode() for name in names if is_in_scope(name, scope)]
        if "frame_name" in node.attr:
            frame = node.attr["frame_name"]
            frame.s = strip_name_scope(frame.s.decode(), scope).encode()
    return [name.encode() for name in unbound]


def _describe(meta_graph: Any, graph: Graph, strip_default_attrs: bool) -> None:
    """Fill in the versions and the signatures of the ops, by which a reader knows the defaults."""
    info = meta_graph.meta_info_def
    info.tensorflow_version, info.tensorflow_git_version = version.VERSION, version.GIT_VERSION
    op_types = sorted({node.op for node in all_nodes(meta_graph.graph_def)})
    ops = [
        _protos.OpDef.FromString(graph._handle.op_def(t)) for t in op_types if _core.op_schema(t)
    ]
    if not info.stripped_op_list.op:
        info.stripped_op_list.op.extend(ops)
    if not strip_default_attrs:
        return
    info.stripped_default_attrs = True
    defaults = {op.name: [a for a in op.attr if a.HasField("default_value")] for op in ops}
    for node in all_nodes(meta_graph.graph_def):
        for attr in defaults.get(node.op, ()):
            if attr.name in node.attr and node.attr[attr.name] == attr.default_value:
                del node.attr[attr.name]
