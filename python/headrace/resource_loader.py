"""Finds the files that lie beside a program's source."""

from __future__ import annotations

import os
import sys

from headrace import _lazy

__all__ = ["get_data_files_path", "get_path_to_datafile"]
__dir__ = _lazy.directory(__all__)


def get_data_files_path() -> str:
    """Return the directory of the caller's source file."""
    return os.path.dirname(sys._getframe(1).f_code.co_filename)


def get_path_to_datafile(path: str) -> str:
    """Return `path`, taken from the directory of the caller's source file."""
    return os.path.join(os.path.dirname(sys._getframe(1).f_code.co_filename), path)
