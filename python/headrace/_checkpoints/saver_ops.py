"""The nodes that a Saver adds to a graph."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from typing import Any

from headrace import _protos, raw_ops
from headrace._array import identity, shape
from headrace._checkpoints.saveables import (
    SaveableObject,
    SaveSpec,
    as_saveables,
    host_of,
    op_list_to_dict,
)
from headrace._checkpoints.state import V1, V2
from headrace._control_flow.ordering import group, with_dependencies
from headrace._framework import (
    Operation,
    Tensor,
    constant,
    control_dependencies,
    device,
    name_scope,
)

Saveables = Sequence[SaveableObject]


class BaseSaverBuilder:
    """Builds a Saver's nodes. A subclass may replace `save_op` and `restore_op`."""

    def __init__(self, write_version: int = V2) -> None:
        if write_version not in (V1, V2):
            raise ValueError(f"write_version must be SaverDef.V1 or V2, not {write_version!r}")
        self._write_version = write_version

    def save_op(self, filename_tensor: Tensor, saveables: Saveables) -> Any:
        """An operation that writes one file or bundle."""
        specs = [spec for saveable in saveables for spec in saveable.specs]
        tensors = [spec.tensor for spec in specs]
        names, slices = [spec.name for spec in specs], [spec.slice_spec for spec in specs]
        if self._write_version == V2:
            return raw_ops.SaveV2(
                prefix=filename_tensor, tensor_names=names, shape_and_slices=slices, tensors=tensors
            )
        return raw_ops.SaveSlices(
            filename=filename_tensor,
            tensor_names=names,
            shapes_and_slices=slices,
            data=tensors,
            name="save",
        )

    def restore_op(
        self, filename_tensor: Tensor, saveable: SaveableObject, preferred_shard: int
    ) -> list[Tensor]:
        """The stored value of each of the object's specs."""
        return [restored(filename_tensor, [spec])[0] for spec in saveable.specs]

    def bulk_restore(
        self,
        filename_tensor: Tensor,
        saveables: Saveables,
        preferred_shard: int,
        restore_sequentially: bool,
    ) -> list[Tensor]:
        """The stored value of each spec of each object."""
        tensors: list[Tensor] = []
        for saveable in saveables:
            with device("cpu:0"), control_dependencies(tensors[-1:] * restore_sequentially):
                tensors += self.restore_op(filename_tensor, saveable, preferred_shard)
        return tensors

    def build(
        self,
        names_to_saveables: Any,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        filename: str | None = "model",
    ) -> Any:
        """Add the nodes, and return the SaverDef that names them."""
        saveables = as_saveables(names_to_saveables)
        with name_scope(name, "save", [saveable.op for saveable in saveables]):
            path: Any = filename or "model"
            for node_name in ("filename", "Const"):  # Old programs feed "save/Const:0".
                path = raw_ops.PlaceholderWithDefault(input=path, shape=(), name=node_name)

            def restore(some: Saveables, shard: int, op_name: str) -> Operation:
                values = self.bulk_restore(path, some, shard, restore_sequentially)
                return group(*_assignments(some, values, reshape), name=op_name)

            if sharded:
                shards = _by_device(saveables)
                saved = self._save_shards(path, shards)
                restores = []
                for shard, (device_name, some) in enumerate(shards):
                    with device(device_name):
                        restores.append(restore(some, shard, "restore_shard"))
                restore_all = group(*restores, name="restore_all")
            else:
                saved = self._save(path, saveables)
                restore_all = restore(saveables, -1, "restore_all")
        return _protos.SaverDef(
            filename_tensor_name=path.name,
            save_tensor_name=saved.name,
            restore_op_name=restore_all.name,
            max_to_keep=max_to_keep or 0,
            sharded=sharded,
            keep_checkpoint_every_n_hours=keep_checkpoint_every_n_hours,
            version=self._write_version,
        )

    def _save(self, path: Any, saveables: Saveables) -> Any:
        return with_dependencies([self.save_op(path, saveables)], path)

    def _save_shards(self, path: Any, shards: list[tuple[str, list[SaveableObject]]]) -> Any:
        merges = self._write_version == V2
        base = path
        if merges:
            base = raw_ops.StringJoin(inputs=[path, f"_temp_{uuid.uuid4().hex}/part"])
        count = constant(len(shards), name="num_shards")
        names, saves = [], []
        for shard, (device_name, saveables) in enumerate(shards):
            with device(host_of(device_name) if merges else device_name):
                names.append(raw_ops.ShardedFilename(basename=base, shard=shard, num_shards=count))
                saves.append(self._save(names[-1], saveables).op)
        with control_dependencies(saves):
            if not merges:
                return raw_ops.ShardedFilespec(basename=path, num_shards=count)
            with device(host_of(shards[-1][0])):
                merge = raw_ops.MergeV2Checkpoints(
                    checkpoint_prefixes=names, destination_prefix=path
                )
                with control_dependencies([merge]):
                    return identity(path)

    # Programs reach these through the class.
    SaveSpec = SaveSpec
    SaveableObject = SaveableObject
    OpListToDict = staticmethod(op_list_to_dict)


class BulkSaverBuilder(BaseSaverBuilder):
    """The default builder, which restores all of a shard with one node."""

    def bulk_restore(
        self,
        filename_tensor: Tensor,
        saveables: Saveables,
        preferred_shard: int,
        restore_sequentially: bool,
    ) -> list[Tensor]:
        with device("cpu:0"):
            return restored(filename_tensor, [s for saveable in saveables for s in saveable.specs])


def restored(prefix: Any, specs: Sequence[SaveSpec], name: str | None = None) -> list[Tensor]:
    """What a checkpoint holds for each spec."""
    tensors = raw_ops.RestoreV2(
        prefix=prefix,
        tensor_names=[spec.name for spec in specs],
        shape_and_slices=[spec.slice_spec for spec in specs],
        dtypes=[spec.dtype for spec in specs],
        name=name,
    )
    return list(tensors)


def restored_names(restore_op: Operation | Tensor) -> list[Tensor]:
    """The tensors that list the names which a saver's restore looks for."""
    pending = [restore_op.op if isinstance(restore_op, Tensor) else restore_op]
    reached = set(pending)
    while pending:
        op = pending.pop()
        earlier = {*op.control_inputs, *(tensor.op for tensor in op.inputs)} - reached
        reached |= earlier
        pending += earlier
    return [op.inputs[1] for op in reached if op.type == "RestoreV2"]


def _by_device(saveables: Saveables) -> list[tuple[str, list[SaveableObject]]]:
    groups: dict[str, list[SaveableObject]] = {}
    for saveable in saveables:
        devices = {spec.tensor.device for spec in saveable.specs}
        if len(devices) != 1:
            raise ValueError(f"The tensors of {saveable.name} must be on one device: {devices}")
        groups.setdefault(devices.pop(), []).append(saveable)
    return sorted(groups.items())


def _assignments(saveables: Saveables, values: Sequence[Tensor], reshape: bool) -> list[Any]:
    remaining = iter(values)
    return [
        saveable.restore(
            [next(remaining) for _ in saveable.specs],
            [_shape_of(spec.tensor) for spec in saveable.specs] if reshape else None,
        )
        for saveable in saveables
    ]


def _shape_of(tensor: Tensor) -> Any:
    return tensor.shape if tensor.shape.is_fully_defined() else shape(tensor)
