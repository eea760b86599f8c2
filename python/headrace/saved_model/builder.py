"""Writing a SavedModel."""

from __future__ import annotations

import filecmp
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from headrace import _lazy, _protos, dtypes, gfile, train
from headrace._file_system import Path, local_path
from headrace._framework import (
    GraphKeys,
    Operation,
    Tensor,
)
from headrace._graphs.files import write_message
from headrace.saved_model import constants, signature_constants, tag_constants
from headrace.saved_model._layout import asset_path, model_path, variables_prefix
from headrace.saved_model.signature_def_utils import predict_signature_def

__all__ = ["SavedModelBuilder"]
__dir__ = _lazy.directory(__all__)


class SavedModelBuilder:
    """Gathers graphs that share one set of variables in `export_dir`, which must be empty or new.

    The directory holds no model until `save`, which writes its one remaining file atomically.
    """

    def __init__(self, export_dir: Path) -> None:
        self._directory = local_path(export_dir)
        if os.path.exists(self._directory) and gfile.ListDirectory(self._directory):
            raise AssertionError(
                f"Export directory already exists, and isn't empty: {self._directory}"
            )
        gfile.MakeDirs(self._directory)
        self._saved_model = _protos.SavedModel(
            saved_model_schema_version=constants.SAVED_MODEL_SCHEMA_VERSION
        )

    def add_meta_graph_and_variables(
        self,
        sess: Any,
        tags: Iterable[str],
        signature_def_map: Mapping[str, Any] | None = None,
        assets_collection: Sequence[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Any = None,
    ) -> None:
        """Add the first graph, which is the session's, and write the session's variables.

        `assets_collection` holds string constants that name files, which are copied in. A loader
        runs `main_op`, or else `legacy_init_op`, with their new paths.
        """
        if self._saved_model.meta_graphs:
            raise AssertionError("The variables have already been saved: call add_meta_graph")
        _check_signatures(signature_def_map)
        with sess.graph.as_default():
            saver = saver or _new_saver()
            prefix = variables_prefix(self._directory)
            gfile.MakeDirs(os.path.dirname(prefix))
            saver.save(sess, prefix, write_meta_graph=False, write_state=False)
            self._add(
                tags,
                signature_def_map,
                assets_collection,
                main_op or legacy_init_op,
                saver,
                clear_devices=clear_devices,
                strip_default_attrs=strip_default_attrs,
            )

    def add_meta_graph(
        self,
        tags: Iterable[str],
        signature_def_map: Mapping[str, Any] | None = None,
        assets_collection: Sequence[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Any = None,
    ) -> None:
        """Add the default graph as a further one, which shares the variables of the first."""
        if not self._saved_model.meta_graphs:
            raise AssertionError(
                "The variables have not been saved yet: call add_meta_graph_and_variables first"
            )
        _check_signatures(signature_def_map)
        self._add(
            tags,
            signature_def_map,
            assets_collection,
            main_op or legacy_init_op,
            saver or _new_saver(),
            clear_devices=clear_devices,
            strip_default_attrs=strip_default_attrs,
        )

    def save(self, as_text: bool = False) -> bytes:
        """Write the graphs, and return the path of their file."""
        path = model_path(self._directory, as_text)
        write_message(self._saved_model, path, as_text)
        return os.fsencode(path)

    def _add(
        self,
        tags: Iterable[str],
        signatures: Mapping[str, Any] | None,
        assets: Sequence[Tensor] | None,
        main_op: Operation | None,
        saver: Any,
        **options: bool,
    ) -> None:
        if not isinstance(main_op, Operation | None):
            raise TypeError(f"main_op needs to be an Operation, not {main_op!r}")
        meta_graph = train.export_meta_graph(saver_def=saver.saver_def, **options)
        meta_graph.meta_info_def.tags.extend(tags)
        for key, signature in (signatures or {}).items():
            meta_graph.signature_def[key].CopyFrom(signature)
        # A graph that was itself loaded still has the collections that loaded it.
        collections = meta_graph.collection_def
        if main_op is not None:
            collections[constants.MAIN_OP_KEY].node_list.value[:] = [main_op.name]
        if assets:
            collections.pop(constants.ASSETS_KEY, None)
        for tensor in assets or ():
            asset = _protos.AssetFileDef(
                tensor_info={"name": tensor.name}, filename=self._copy_asset(tensor)
            )
            collections[constants.ASSETS_KEY].any_list.value.add().Pack(asset)
        self._saved_model.meta_graphs.append(meta_graph)

    def _copy_asset(self, tensor: Tensor) -> str:
        """Copy a file in, unless its like is there, and return its name among the assets."""
        if not (
            isinstance(tensor, Tensor)
            and tensor.op.type == "Const"
            and tensor.dtype == dtypes.string
            and tensor.shape.num_elements() == 1
        ):
            raise TypeError(f"The path of an asset must be one constant string, not {tensor!r}")
        source = local_path(tensor.op.get_attr("value").string_val[0])
        stem = os.path.basename(source)
        for name in itertools.chain([stem], (f"{stem}_{i}" for i in itertools.count(1))):
            path = asset_path(self._directory, name)
            if not os.path.exists(path):
                gfile.MakeDirs(os.path.dirname(path))
                gfile.Copy(source, path)
            if filecmp.cmp(source, path, shallow=False):
                break
        return name


def simple_save(
    session: Any,
    export_dir: Path,
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    legacy_init_op: Operation | None = None,
) -> None:
    """Write the session as a SavedModel for serving, with one default signature."""
    key = signature_constants.DEFAULT_SERVING_SIGNATURE_DEF_KEY
    signatures = {key: predict_signature_def(inputs, outputs)}
    builder = SavedModelBuilder(export_dir)
    builder.add_meta_graph_and_variables(
        session,
        [tag_constants.SERVING],
        signatures,
        session.graph.get_collection(GraphKeys.ASSET_FILEPATHS),
        main_op=legacy_init_op,
        clear_devices=True,
    )
    builder.save()


def _new_saver() -> Any:
    return train.Saver(sharded=True, allow_empty=True)


def _check_signatures(signatures: Mapping[str, Any] | None) -> None:
    for key, signature in (signatures or {}).items():
        for name, info in (*signature.inputs.items(), *signature.outputs.items()):
            if info.WhichOneof("encoding") is None or not info.dtype:
                raise AssertionError(f"{name!r} in the signature {key!r} needs a name and a dtype")
