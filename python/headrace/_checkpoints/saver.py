"""tf.train.Saver."""

from __future__ import annotations

import glob
import numbers
import os
import shutil
import time
from collections.abc import Iterable, Sequence
from typing import Any

from headrace import _graphs, _protos, errors, logging
from headrace._checkpoints import object_graph, state
from headrace._checkpoints.reader import CheckpointReader
from headrace._checkpoints.saver_ops import BulkSaverBuilder, restored_names
from headrace._file_system import Path, local_path
from headrace._framework import GraphKeys, get_collection
from headrace._framework.scoped_names import is_in_scope, prepend_name_scope, strip_name_scope

_NODE_FIELDS = ("filename_tensor_name", "save_tensor_name", "restore_op_name")


def _saved_by_default(scope: str | None = None) -> list[Any]:
    keys = (GraphKeys.GLOBAL_VARIABLES, GraphKeys.SAVEABLE_OBJECTS)
    return [item for key in keys for item in get_collection(key, scope)]


class Saver:
    """Saves variables to checkpoints, and restores them.

    `var_list` is a list of variables and saveable objects, or a dict of them by the name to save
    each under. It defaults to all global ones. The latest `max_to_keep` checkpoints are kept, or
    all with None or 0, and so is one for every `keep_checkpoint_every_n_hours`.
    """

    def __init__(
        self,
        var_list: Any = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        saver_def: Any = None,
        builder: Any = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = state.V2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:
        if defer_build and var_list:
            raise ValueError("With a var_list, the build cannot be deferred")
        self.saver_def = saver_def
        self._var_list = var_list
        self._reshape = reshape
        self._sharded = sharded
        self._max_to_keep = max_to_keep
        self._keep_checkpoint_every_n_hours = keep_checkpoint_every_n_hours
        self._name = name
        self._restore_sequentially = restore_sequentially
        self._builder = builder
        self._allow_empty = allow_empty
        self._write_version = write_version
        self._pad_step_number = pad_step_number
        self._save_relative_paths = save_relative_paths
        self._filename = filename
        self._is_built = False
        self._last_checkpoints: list[tuple[str, float]] = []  # with their times, oldest first
        self._last_preserved = time.time()
        if not defer_build:
            self.build()

    def build(self) -> None:
        """Add the nodes, if that was deferred."""
        if self._is_built:
            return
        if self.saver_def is None:
            self.saver_def = self._add_nodes()
        elif not isinstance(self.saver_def, _protos.SaverDef):
            raise ValueError(f"saver_def must be a SaverDef, but is {self.saver_def!r}")
        elif not (self.saver_def.save_tensor_name and self.saver_def.restore_op_name):
            raise ValueError("saver_def must give save_tensor_name and restore_op_name")
        elif self._name:
            self.saver_def = _renamed(self.saver_def, prepend_name_scope, self._name)
        self._is_built = True

    def _add_nodes(self) -> Any:
        if self._var_list is None:
            self._var_list = _saved_by_default()
        if isinstance(self._var_list, list | tuple | set | dict) and not self._var_list:
            if self._allow_empty:
                return None
            raise ValueError("No variables to save")
        return (self._builder or BulkSaverBuilder(self._write_version)).build(
            self._var_list,
            reshape=self._reshape,
            sharded=self._sharded,
            max_to_keep=self._max_to_keep,
            keep_checkpoint_every_n_hours=self._keep_checkpoint_every_n_hours,
            name=self._name,
            restore_sequentially=self._restore_sequentially,
            filename=self._filename,
        )

    def as_saver_def(self) -> Any:
        """The SaverDef that names this saver's nodes."""
        return self.saver_def

    def to_proto(self, export_scope: str | None = None) -> Any:
        """The SaverDef without the scope in its names, or None if the saver is not in that."""
        if export_scope is None:
            return self.saver_def
        if not all(is_in_scope(getattr(self.saver_def, f), export_scope) for f in _NODE_FIELDS):
            return None
        return _renamed(self.saver_def, strip_name_scope, export_scope)

    @staticmethod
    def from_proto(saver_def: Any, import_scope: str | None = None) -> Saver:
        """A saver for nodes that the graph has already, under `import_scope`."""
        return Saver(saver_def=saver_def, name=import_scope)

    @property
    def last_checkpoints(self) -> list[str]:
        """The prefixes that `max_to_keep` will delete in time, oldest first."""
        return [prefix for prefix, _ in self._last_checkpoints]

    def set_last_checkpoints(self, last_checkpoints: Iterable[str]) -> None:
        """Replace `last_checkpoints`. With no times known, none of them will be deleted."""
        self._last_checkpoints = [(prefix, float("inf")) for prefix in last_checkpoints]

    def set_last_checkpoints_with_time(
        self, last_checkpoints_with_time: Iterable[tuple[str, float]]
    ) -> None:
        """Replace `last_checkpoints` with these pairs of a prefix and a time."""
        self._last_checkpoints = list(last_checkpoints_with_time)

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[str]) -> None:
        """Replace `last_checkpoints` with those of these that exist, as after a restart."""
        self._last_checkpoints = [
            (prefix, modified)
            for prefix in checkpoint_paths
            for modified in state.get_checkpoint_mtimes([prefix])
        ]

    def save(
        self,
        sess: Any,
        save_path: Path,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str | None:
        """Write a checkpoint, with the step after its name if there is one, and return its prefix.

        The folder's state names it only once it is whole and synced. Then older ones are deleted.
        """
        self._check_built()
        if os.path.dirname(latest_filename or ""):
            raise ValueError("'latest_filename' must not contain path components")
        if not hasattr(sess, "run"):
            raise TypeError(f"'sess' must be a Session, but is {sess!r}")
        prefix = local_path(save_path) + self._step_suffix(sess, global_step)
        folder = os.path.dirname(prefix)
        if not (self.saver_def and self.saver_def.sharded):
            state.check_not_state_file(prefix, folder, latest_filename)
        saved = None if self.saver_def is None else self._run_save(sess, prefix)
        if write_meta_graph:
            with sess.graph.as_default():
                self.export_meta_graph(
                    state.meta_graph_filename(prefix, meta_graph_suffix),
                    strip_default_attrs=strip_default_attrs,
                    save_debug_info=save_debug_info,
                )
        if saved is not None and write_state:
            for outdated in self._record(saved, latest_filename):
                self._delete(outdated, meta_graph_suffix)
        return saved

    def _check_built(self) -> None:
        if not self._is_built:
            raise RuntimeError("With defer_build=True, call `build()` before saving or restoring")

    def _step_suffix(self, sess: Any, global_step: Any) -> str:
        if global_step is None:
            return ""
        step = global_step if isinstance(global_step, numbers.Integral) else sess.run(global_step)
        return f"-{int(step):08d}" if self._pad_step_number else f"-{int(step)}"

    def _run_save(self, sess: Any, prefix: str) -> str:
        feed = {self.saver_def.filename_tensor_name: os.fsencode(prefix)}
        try:
            return os.fsdecode(sess.run(self.saver_def.save_tensor_name, feed))
        finally:
            if self.saver_def.sharded:
                _remove_unmerged_shards(prefix)

    def _record(self, prefix: str, latest_filename: str | None) -> Sequence[tuple[str, float]]:
        """Make it the folder's latest checkpoint, and return those that are no longer listed."""
        # A checkpoint that was just replaced must not be deleted under another spelling.
        known = [c for c in self._last_checkpoints if not state.is_same_prefix(c[0], prefix)]
        known.append((prefix, time.time()))
        limit = max(self.saver_def.max_to_keep, 0)
        kept = known[-limit:] if limit else known[-1:]
        folder, paths = os.path.dirname(prefix), [path for path, _ in kept]
        if self._save_relative_paths:
            state.update_relative_state(folder, paths, latest_filename)
        else:
            state.update_checkpoint_state(folder, prefix, paths, latest_filename)
        if not limit:
            return []
        self._last_checkpoints = kept
        return known[:-limit]

    def _delete(self, checkpoint: tuple[str, float], meta_graph_suffix: str) -> None:
        prefix, saved_at = checkpoint
        period = self.saver_def.keep_checkpoint_every_n_hours * 3600
        if saved_at > self._last_preserved + period:
            self._last_preserved += period
        else:
            state.discard_checkpoint(prefix, self.saver_def.version, meta_graph_suffix)

    def restore(self, sess: Any, save_path: Path | None) -> None:
        """Give the variables the values in a checkpoint. After an error they are unchanged.

        In one that a tf.train.Checkpoint wrote, they are found by the names that they had then.
        """
        self._check_built()
        if self.saver_def is None:
            return
        if save_path is None:
            raise ValueError("Can't load save_path when it is None.")
        prefix = local_path(save_path)
        if not state.checkpoint_exists(prefix):
            try:
                CheckpointReader(prefix)
            except errors.OpError as error:  # which suggests a prefix
                raise ValueError(
                    f"The passed save_path is not a valid checkpoint: {error.message}"
                ) from None
        logging.info("Restoring parameters from %s", prefix)
        try:
            self._run_restore(sess, prefix)
        except (errors.NotFoundError, errors.InvalidArgumentError) as error:
            message = f"Restoring from checkpoint failed. {error.message}"
            raise type(error)(error.node_def, error.op, message) from None

    def _run_restore(self, sess: Any, prefix: str) -> None:
        target = self.saver_def.restore_op_name
        feed: dict[str, Any] = {self.saver_def.filename_tensor_name: os.fsencode(prefix)}
        try:
            sess.run(target, feed)
        except errors.NotFoundError:
            if (objects := object_graph.read_graph(CheckpointReader(prefix), prefix)) is None:
                raise
            # Feeding the names takes no new nodes, which a finalized graph would refuse.
            keys = object_graph.keys_by_name(objects)
            for names in restored_names(sess.graph.as_graph_element(target)):
                feed[names.name] = [keys.get(name, name) for name in sess.run(names)]
            sess.run(target, feed)

    def export_meta_graph(
        self,
        filename: Path | None = None,
        collection_list: Iterable[str] | None = None,
        as_text: bool = False,
        export_scope: str | None = None,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> Any:
        """`tf.train.export_meta_graph` for the default graph, with this as its saver."""
        return _graphs.export_meta_graph(
            filename,
            saver_def=self.saver_def,
            collection_list=collection_list,
            as_text=as_text,
            export_scope=export_scope,
            clear_devices=clear_devices,
            clear_extraneous_savers=clear_extraneous_savers,
            strip_default_attrs=strip_default_attrs,
            save_debug_info=save_debug_info,
        )


def _renamed(saver_def: Any, rename: Any, scope: str) -> Any:
    copy = _protos.SaverDef()
    copy.CopyFrom(saver_def)
    for field in _NODE_FIELDS:
        setattr(copy, field, rename(getattr(copy, field), scope))
    return copy


def _remove_unmerged_shards(prefix: str) -> None:
    """Clear away the folders of sharded saves to this prefix that failed or were killed."""
    for folder in glob.glob(f"{glob.escape(prefix)}_temp_{'[0-9a-f]' * 32}"):
        shutil.rmtree(folder, ignore_errors=True)


def import_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    import_scope: str | None = None,
    **kwargs: Any,
) -> Saver | None:
    """Add a MetaGraph to the default graph. Returns its saver, or None if it has no variables."""
    meta_graph = meta_graph_or_file
    if isinstance(meta_graph, str | bytes | os.PathLike):
        meta_graph = _graphs.read_meta_graph_file(meta_graph)
    variables, _ = _graphs.import_scoped_meta_graph_with_return_elements(
        meta_graph, clear_devices=clear_devices, import_scope=import_scope, **kwargs
    )
    if not meta_graph.HasField("saver_def"):
        return Saver() if _saved_by_default(import_scope) else None
    # The nodes' scope has a suffix if its name was taken, and any scope that is open around it.
    scopes = (variable.name.removesuffix(name) for name, variable in variables.items())
    return Saver(saver_def=meta_graph.saver_def, name=next(scopes, import_scope))
