"""Gives NumPy back the names that programs of TensorFlow 1's time use."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np


def _asfarray(a: Any, dtype: Any = np.float64) -> Any:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def _in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    return np.isin(ar1, ar2, assume_unique, invert).ravel()


class _Casts:
    def __getitem__(self, dtype: Any) -> Any:
        return lambda value: np.asarray(value).astype(dtype)


_REMOVED = {
    "alen": lambda a: len(np.atleast_1d(a)),
    "asfarray": _asfarray,
    "asscalar": lambda a: a.item(),
    "bool": bool,
    "cast": _Casts(),
    "complex": complex,
    "float": float,
    "in1d": _in1d,
    "int": int,
    "long": int,
    "math": math,
    "msort": lambda a: np.sort(a, axis=0),
    "NINF": -math.inf,
    "NZERO": -0.0,
    "object": object,
    "PZERO": 0.0,
    "rank": np.ndim,
    "sctypes": {
        "int": [np.int8, np.int16, np.int32, np.int64],
        "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
        "float": [np.float16, np.float32, np.float64, np.longdouble],
        "complex": [np.complex64, np.complex128, np.clongdouble],
        "others": [bool, object, bytes, str, np.void],
    },
    "str": str,
    "unicode": str,
    "warnings": warnings,
}

# By the name that remains.
_SYNONYMS = {
    "all": "alltrue",
    "any": "sometrue",
    "asmatrix": "mat",
    "bool_": "bool8",
    "bytes_": "string_",
    "complex128": "cfloat complex_",
    "cumprod": "cumproduct",
    "float64": "float_",
    "inf": "Inf Infinity PINF infty",
    "intp": "int0",
    "longdouble": "longfloat",
    "nan": "NAN NaN",
    "prod": "product",
    "round": "round_",
    "sctypeDict": "typeDict",
    "str_": "unicode_",
    "trapezoid": "trapz",
    "uintp": "uint0",
    "vstack": "row_stack",
}

_EXCEPTIONS = ["AxisError", "ComplexWarning", "RankWarning", "VisibleDeprecationWarning"]


def restore() -> None:
    """Add what this release of NumPy lacks. Whatever works in it keeps its meaning."""
    names = vars(np)
    for name, value in _REMOVED.items():
        names.setdefault(name, value)
    for current, old_names in _SYNONYMS.items():
        if current in names:
            for name in old_names.split():
                names.setdefault(name, names[current])
    for name in _EXCEPTIONS:
        if hasattr(names.get("exceptions"), name):
            names.setdefault(name, getattr(np.exceptions, name))
    vars(np.lib).setdefault("pad", np.pad)
