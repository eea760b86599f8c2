"""`tf.io.gfile` under its older names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from headrace import _gfile_v2 as _files
from headrace import _lazy
from headrace._file_system import GFile, Path

__all__ = [
    "Copy",
    "DeleteRecursively",
    "Exists",
    "FastGFile",
    "GFile",
    "Glob",
    "IsDirectory",
    "ListDirectory",
    "MakeDirs",
    "MkDir",
    "Open",
    "Remove",
    "Rename",
    "Stat",
    "Walk",
]
__dir__ = _lazy.directory(__all__)

FastGFile = Open = GFile


def Copy(oldpath: Path, newpath: Path, overwrite: bool = False) -> None:
    """Copy the contents of a file."""
    _files.copy(oldpath, newpath, overwrite)


def DeleteRecursively(dirname: Path) -> None:
    """Delete a directory and all that it holds."""
    _files.rmtree(dirname)


def Exists(filename: Path) -> bool:
    """Return whether there is such a file or directory."""
    return _files.exists(filename)


def Glob(filename: Path | Iterable[Path]) -> list[str]:
    """Return the paths that match one or more shell patterns."""
    return _files.glob(filename)


def IsDirectory(dirname: Path) -> bool:
    """Return whether there is such a directory."""
    return _files.isdir(dirname)


def ListDirectory(dirname: Path) -> list[str]:
    """Return the names in a directory, in no particular order."""
    return _files.listdir(dirname)


def MakeDirs(dirname: Path) -> None:
    """Make a directory and its parents, unless they exist."""
    _files.makedirs(dirname)


def MkDir(dirname: Path) -> None:
    """Make a directory, unless it exists. Its parent must exist."""
    _files.mkdir(dirname)


def Remove(filename: Path) -> None:
    """Delete a file."""
    _files.remove(filename)


def Rename(oldname: Path, newname: Path, overwrite: bool = False) -> None:
    """Move a file or directory."""
    _files.rename(oldname, newname, overwrite)


def Stat(filename: Path) -> _files.FileStatistics:
    """Return a file's length and time of modification, and whether it is a directory."""
    return _files.stat(filename)


def Walk(top: Path, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield each directory under `top` with its subdirectories and files."""
    return _files.walk(top, topdown=in_order)
