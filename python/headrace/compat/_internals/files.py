"""The functions of `lib.io.file_io` that take a file whole."""

from __future__ import annotations

import os
import uuid
from typing import Any

from headrace import _gfile_v2, _lazy
from headrace._file_system import GFile, Path, local_path

__all__ = ["atomic_write_string_to_file", "read_file_to_string", "write_string_to_file"]
__dir__ = _lazy.directory(__all__)


def read_file_to_string(filename: Path, binary_mode: bool = False) -> Any:
    """Return a file's text, or its bytes."""
    with GFile(filename, "rb" if binary_mode else "r") as file:
        return file.read()


def write_string_to_file(filename: Path, file_content: str | bytes) -> None:
    """Write text or bytes in place of what a file holds."""
    with GFile(filename, "w") as file:
        file.write(file_content)


def atomic_write_string_to_file(
    filename: Path, contents: str | bytes, overwrite: bool = True
) -> None:
    """Write a file such that no reader sees a part of it."""
    temporary = f"{local_path(filename)}.tmp{uuid.uuid4().hex}"
    try:
        write_string_to_file(temporary, contents)
        _gfile_v2.rename(temporary, filename, overwrite)
    finally:
        if os.path.exists(temporary):
            os.remove(temporary)
