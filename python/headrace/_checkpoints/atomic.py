"""Replacing a file as a whole."""

import os

from headrace import _core
from headrace._file_system import Path, local_path


def write_atomically(path: Path, data: bytes) -> None:
    """Write and sync a file, which keeps its old contents if this fails or is killed."""
    _core.write_file_atomically(os.fsencode(local_path(path)), data)
