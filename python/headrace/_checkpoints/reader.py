"""Reading a checkpoint's tensors without a graph."""

from __future__ import annotations

import os
from typing import Any

from headrace import _core, _protos
from headrace._checkpoints.state import latest_checkpoint
from headrace._file_system import Path, local_path
from headrace.dtypes import DType, as_dtype


class CheckpointReader:
    """An open checkpoint of either format. A partitioned variable reads as one tensor."""

    def __init__(self, filepattern: Path) -> None:
        self._checkpoint = _core.Checkpoint(os.fsencode(local_path(filepattern)))
        self._entries = {
            _as_text(name): (as_dtype(dtype), shape)
            for name, dtype, shape in self._checkpoint.entries()
        }

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        """Whether there is a tensor of that name."""
        return _as_text(tensor_str) in self._entries

    def get_tensor(self, tensor_str: str | bytes) -> Any:
        """The value of a tensor, once its checksum has been verified."""
        return self._checkpoint.read(_as_text(tensor_str).encode(errors="surrogateescape"))

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        """The shape of each tensor."""
        return {name: list(shape) for name, (_, shape) in self._entries.items()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        """The dtype of each tensor."""
        return {name: dtype for name, (dtype, _) in self._entries.items()}

    def debug_string(self) -> bytes:
        """A line for each tensor, such as "weights (DT_FLOAT) [2,3]"."""
        return "".join(
            f"{name} ({_protos.DataType.Name(dtype.as_datatype_enum)}) "
            f"[{','.join(map(str, shape))}]\n"
            for name, (dtype, shape) in self._entries.items()
        ).encode(errors="surrogateescape")


NewCheckpointReader = CheckpointReader


def _as_text(name: str | bytes) -> str:
    return name.decode(errors="surrogateescape") if isinstance(name, bytes) else name


def resolve_prefix(ckpt_dir_or_file: Path) -> str:
    """A prefix as it is, or the latest one of a folder."""
    path = local_path(ckpt_dir_or_file)
    prefix = latest_checkpoint(path) if os.path.isdir(path) else path
    if prefix is None:
        raise ValueError(f"Couldn't find 'checkpoint' file or checkpoints in the folder {path}")
    return prefix


def load_checkpoint(ckpt_dir_or_file: Path) -> CheckpointReader:
    """A reader of the checkpoint with this prefix, or of the latest one in this folder."""
    return CheckpointReader(resolve_prefix(ckpt_dir_or_file))


def load_variable(ckpt_dir_or_file: Path, name: str) -> Any:
    """The value of one tensor of a checkpoint. The name may end in ":0"."""
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


def list_variables(ckpt_dir_or_file: Path) -> list[tuple[str, list[int]]]:
    """The name and the shape of each tensor of a checkpoint, in order."""
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())
