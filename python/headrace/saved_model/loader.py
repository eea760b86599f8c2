"""Loading one graph of a SavedModel into a session."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from headrace import _lazy, _protos, train
from headrace._file_system import Path, local_path
from headrace._framework.scoped_names import prepend_name_scope
from headrace._graphs.files import read_message
from headrace._graphs.nodes import VARIABLE_OPS
from headrace.saved_model import constants
from headrace.saved_model._layout import asset_path, model_path, variables_prefix

__all__ = ["load", "maybe_saved_model_directory"]
__dir__ = _lazy.directory(__all__)

# Newer writers keep the main op as the one output of a signature with this name.
INIT_SIGNATURE = "__saved_model_init_op"


def maybe_saved_model_directory(export_dir: Path) -> bool:
    """Whether the directory has the file that holds a SavedModel's graphs."""
    directory = local_path(export_dir)
    return any(os.path.exists(model_path(directory, as_text)) for as_text in (False, True))


def parse_saved_model(export_dir: Path) -> Any:
    """The SavedModel message of a directory. Raises OSError if there is none."""
    directory = local_path(export_dir)
    for as_text in (False, True):
        if os.path.exists(path := model_path(directory, as_text)):
            return read_message(_protos.SavedModel, path, as_text)
    raise OSError(f"SavedModel file does not exist at: {model_path(directory, False)}")


def find_meta_graph(export_dir: Path, tags: Iterable[str]) -> Any:
    """The MetaGraphDef that has exactly these tags. Raises RuntimeError if there is none."""
    graphs = parse_saved_model(export_dir).meta_graphs
    wanted = set(tags)
    for meta_graph in graphs:
        if set(meta_graph.meta_info_def.tags) == wanted:
            return meta_graph
    raise RuntimeError(
        f"MetaGraphDef associated with tags {sorted(wanted)} could not be found in SavedModel. "
        f"Its graphs have the tags {[list(each.meta_info_def.tags) for each in graphs]}"
    )


def load(
    sess: Any,
    tags: Iterable[str],
    export_dir: Path,
    import_scope: str | None = None,
    **saver_kwargs: Any,
) -> Any:
    """Import the graph with these tags, restore its variables and run its main op.

    Returns its MetaGraphDef. `saver_kwargs` go to `import_meta_graph`.
    """
    directory = local_path(export_dir)
    meta_graph = find_meta_graph(directory, tags)
    assets = {a.tensor_info.name: asset_path(directory, a.filename) for a in _assets(meta_graph)}
    main_op = _main_op_name(meta_graph)
    with sess.graph.as_default() as graph:
        scope = graph.unique_name(import_scope, False) if import_scope else graph.get_name_scope()
        saver = train.import_meta_graph(meta_graph, import_scope=import_scope, **saver_kwargs)
        prefix = variables_prefix(directory)
        # A graph without variables may have a saver all the same, but then no checkpoint.
        has_variables = any(node.op in VARIABLE_OPS for node in meta_graph.graph_def.node)
        if saver is not None and (has_variables or train.checkpoint_exists(prefix)):
            saver.restore(sess, prefix)
    if main_op is not None:
        feed = {prepend_name_scope(name, scope): os.fsencode(path) for name, path in assets.items()}
        sess.run(prepend_name_scope(main_op, scope), feed)
    return meta_graph


def _assets(meta_graph: Any) -> list[Any]:
    if meta_graph.asset_file_def or constants.ASSETS_KEY not in meta_graph.collection_def:
        return list(meta_graph.asset_file_def)
    packed = meta_graph.collection_def[constants.ASSETS_KEY].any_list.value
    return [_protos.AssetFileDef.FromString(each.value) for each in packed]


def _main_op_name(meta_graph: Any) -> str | None:
    if INIT_SIGNATURE in meta_graph.signature_def:
        return str(meta_graph.signature_def[INIT_SIGNATURE].outputs[INIT_SIGNATURE].name)
    for key in (constants.MAIN_OP_KEY, constants.LEGACY_INIT_OP_KEY):
        if key in meta_graph.collection_def:
            names = meta_graph.collection_def[key].node_list.value
            if len(names) != 1:
                raise RuntimeError(f"Expected exactly one op in {key}, but found {list(names)}")
            return str(names[0])
    return None
