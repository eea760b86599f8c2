"""The functions of `lib.io.file_io` that take a file whole."""

from __future__ import annotations

from typing import Any

from headrace import _lazy
from headrace._checkpoints.atomic import write_atomically
from headrace._file_system import GFile, Path
from headrace._gfile_v2 import destination
from headrace.compat import as_bytes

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
    write_atomically(destination(filename, overwrite), as_bytes(contents))
