"""Conversions between text and bytes, and `v1`, the API under its TensorFlow 2 path."""

from __future__ import annotations

import numbers
import os
from typing import Any

import numpy as np

from headrace import _lazy
from headrace._framework import dimension_at_index, dimension_value
from headrace.compat import v1

__all__ = [
    "as_bytes",
    "as_str",
    "as_str_any",
    "as_text",
    "bytes_or_text_types",
    "complex_types",
    "dimension_at_index",
    "dimension_value",
    "integral_types",
    "path_to_str",
    "real_types",
    "v1",
]
__dir__ = _lazy.directory(__all__)

bytes_or_text_types = (bytes, str)
integral_types = (numbers.Integral, np.integer)
real_types = (numbers.Real, np.integer, np.floating)
complex_types = (numbers.Complex, np.number)


def as_bytes(bytes_or_text: bytes | bytearray | str, encoding: str = "utf-8") -> bytes:
    """Return bytes as they are, and text encoded."""
    if isinstance(bytes_or_text, str):
        return bytes_or_text.encode(encoding)
    if isinstance(bytes_or_text, (bytes, bytearray)):
        return bytes(bytes_or_text)
    raise TypeError(f"Expected bytes or text, got {bytes_or_text!r}")


def as_text(bytes_or_text: bytes | str, encoding: str = "utf-8") -> str:
    """Return text as it is, and bytes decoded."""
    if isinstance(bytes_or_text, str):
        return bytes_or_text
    if isinstance(bytes_or_text, bytes):
        return bytes_or_text.decode(encoding)
    raise TypeError(f"Expected bytes or text, got {bytes_or_text!r}")


as_str = as_text


def as_str_any(value: object) -> str:
    """Return bytes decoded, and `str(value)` for anything else."""
    return value.decode() if isinstance(value, bytes) else str(value)


def path_to_str(path: Any) -> Any:
    """Return a path object as text, and anything else as it is."""
    return os.fsdecode(path) if isinstance(path, os.PathLike) else path


__getattr__ = _lazy.attributes(__name__, unsupported={"TensorFlow 2's API": ["v2"]})
