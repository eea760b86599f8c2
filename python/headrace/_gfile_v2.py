"""tf.io.gfile: local files and directories, with failures as `tf.errors`."""

from __future__ import annotations

import fnmatch
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from stat import S_ISDIR
from typing import NamedTuple

from headrace import _lazy, errors
from headrace._file_system import GFile, Path, accessing, local_path

__all__ = [
    "GFile",
    "copy",
    "exists",
    "glob",
    "isdir",
    "listdir",
    "makedirs",
    "mkdir",
    "remove",
    "rename",
    "rmtree",
    "stat",
    "walk",
]
__dir__ = _lazy.directory(__all__)


class FileStatistics(NamedTuple):
    """What `stat` returns."""

    length: int
    mtime_nsec: int
    is_directory: bool


def exists(path: Path) -> bool:
    """Return whether there is a file or directory at `path`."""
    return os.path.exists(local_path(path))


def isdir(path: Path) -> bool:
    """Return whether there is a directory at `path`."""
    return os.path.isdir(local_path(path))


def stat(path: Path) -> FileStatistics:
    """Return a file's length and time of modification, and whether it is a directory."""
    with accessing(path) as name:
        status = os.stat(name)
    return FileStatistics(status.st_size, status.st_mtime_ns, S_ISDIR(status.st_mode))


def listdir(path: Path) -> list[str]:
    """Return the names in a directory, in no particular order."""
    with accessing(path) as name:
        if not os.path.isdir(name):
            raise errors.NotFoundError(None, None, f"Could not find directory {name}")
        return os.listdir(name)


def walk(
    top: Path, topdown: bool = True, onerror: Callable[[errors.OpError], object] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield each directory under `top` with its subdirectories and files. Links are followed."""

    def report(error: OSError) -> None:
        if onerror is not None:
            onerror(errors.NotFoundError(None, None, f"{error.filename}; {error.strerror}"))

    return os.walk(local_path(top), topdown, report, followlinks=True)


def glob(pattern: Path | Iterable[Path]) -> list[str]:
    """Return the paths that match one or more shell patterns. Wildcards match a leading dot too."""
    if not isinstance(pattern, (str, bytes, os.PathLike)):
        return [path for each in pattern for path in glob(each)]
    text = local_path(pattern)
    return sorted(_matches(text if "/" in text else f"./{text}")) if text else []


def _matches(pattern: str) -> list[str]:
    if not re.search(r"[*?[]", pattern):
        return [pattern] if os.path.lexists(pattern) else []
    parent, last = os.path.split(pattern)
    return [
        os.path.join(folder, name)
        for folder in (_matches(parent) if parent else ["."])
        if os.path.isdir(folder) and os.access(folder, os.R_OK)
        for name in fnmatch.filter(os.listdir(folder), last.replace("[^", "[!"))
    ]


def mkdir(path: Path) -> None:
    """Make a directory, unless it exists. Its parent must exist."""
    with accessing(path) as name:
        if not os.path.isdir(name):
            os.mkdir(name)


def makedirs(path: Path) -> None:
    """Make a directory and its parents, unless they exist."""
    with accessing(path) as name:
        os.makedirs(name or ".", exist_ok=True)


def remove(path: Path) -> None:
    """Delete a file."""
    with accessing(path) as name:
        os.remove(name)


def rmtree(path: Path) -> None:
    """Delete a directory and all that it holds."""
    with accessing(path) as name:
        shutil.rmtree(name)


def copy(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Copy the contents of a file."""
    with accessing(src) as name:
        shutil.copyfile(name, destination(dst, overwrite))


def rename(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Move a file or directory."""
    with accessing(src) as name:
        os.replace(name, destination(dst, overwrite))


def destination(path: Path, overwrite: bool) -> str:
    """Return the local path of a file that is about to be written, if it may be."""
    name = local_path(path)
    if not overwrite and os.path.exists(name):
        raise errors.AlreadyExistsError(None, None, f"{name}; file already exists")
    return name
