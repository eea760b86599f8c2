"""Operations on whole files."""

from __future__ import annotations

from headrace import raw_ops
from headrace._framework import Operation, Tensor, TensorLike

__all__ = ["matching_files", "read_file", "write_file"]


def matching_files(pattern: TensorLike, name: str | None = None) -> Tensor:
    """The paths that match a shell pattern, or any of a vector of them, in order."""
    return raw_ops.MatchingFiles(pattern=pattern, name=name)


def read_file(filename: TensorLike, name: str | None = None) -> Tensor:
    """The bytes of a file, as one string."""
    return raw_ops.ReadFile(filename=filename, name=name)


def write_file(filename: TensorLike, contents: TensorLike, name: str | None = None) -> Operation:
    """An operation that writes a string to a file, after making any missing directories."""
    return raw_ops.WriteFile(filename=filename, contents=contents, name=name)
