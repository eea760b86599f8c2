"""The constructors of `framework.tensor_shape`."""

from __future__ import annotations

from typing import Any

from headrace import _lazy
from headrace._framework import Dimension, TensorShape

__all__ = ["as_dimension", "matrix", "scalar", "vector"]
__dir__ = _lazy.directory(__all__)


def as_dimension(value: Any) -> Dimension:
    """Return a size, or None, as a Dimension."""
    return value if isinstance(value, Dimension) else Dimension(value)


def scalar() -> TensorShape:
    """Return the shape of rank zero."""
    return TensorShape([])


def vector(length: Any) -> TensorShape:
    """Return a shape of rank one."""
    return TensorShape([length])


def matrix(rows: Any, cols: Any) -> TensorShape:
    """Return a shape of rank two."""
    return TensorShape([rows, cols])
