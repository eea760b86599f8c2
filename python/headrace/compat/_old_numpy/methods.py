"""Gives arrays back the methods and conversions that they have lost."""

from __future__ import annotations

import ctypes
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .calls import is_library

_WIDE_SCALARS = {np.float64, np.int32, np.int64}

_IMMUTABLE_TYPE = 1 << 8
_FLAGS_OFFSET = 21 * ctypes.sizeof(ctypes.c_void_p)  # of tp_flags in CPython's type object


def _set_method(cls: type, name: str, method: Callable[..., Any]) -> None:
    """Set a method of a built-in type, which has to be unlocked for that."""
    flags = ctypes.c_ulong.from_address(id(cls) + _FLAGS_OFFSET)
    if flags.value != cls.__flags__:
        return  # an interpreter with another layout
    flags.value &= ~_IMMUTABLE_TYPE
    try:
        setattr(cls, name, method)
    finally:
        flags.value |= _IMMUTABLE_TYPE


def _at_any_rank(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def method(array: Any) -> Any:
        return convert(np.asarray(array).reshape(()) if array.ndim and array.size == 1 else array)

    return method


def _converts_one_element() -> bool:
    """Whether `"%f" % array` works for an array of shape [1], as it did before NumPy 2.4."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            float(np.zeros(1))
        except TypeError:
            return False
    return True


def _is_float32_array(value: Any) -> bool:
    return type(value) is np.ndarray and value.ndim > 0 and value.dtype == np.float32


def _keeping_float32(operator: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Keep `weights / np.sqrt(n)` float32, for a float64 variable would not fit the model."""

    def method(x: Any, y: Any) -> Any:
        if type(y) in _WIDE_SCALARS and _is_float32_array(x) and not is_library(sys._getframe(1)):
            y = np.float32(y)
        elif type(x) is np.float64 and _is_float32_array(y) and not is_library(sys._getframe(1)):
            return y * np.float32(x)
        return operator(x, y)

    return method


def _itemset(array: Any, *index_and_value: Any) -> None:
    *index, value = index_and_value
    where = index[0] if len(index) == 1 else tuple(index) or 0
    (array if isinstance(where, tuple) else array.flat)[where] = value


def _ptp(array: Any, *args: Any, **kwargs: Any) -> Any:
    return np.ptp(np.asarray(array), *args, **kwargs)


def restore() -> None:
    """Add what this release of NumPy lacks."""
    removed: dict[str, Any] = {"itemset": _itemset, "ptp": _ptp, "tostring": np.ndarray.tobytes}
    for name, method in removed.items():
        if not hasattr(np.zeros(1), name):
            _set_method(np.ndarray, name, method)
    if not _converts_one_element():
        for name in ("__complex__", "__float__", "__int__"):
            _set_method(np.ndarray, name, _at_any_rank(getattr(np.ndarray, name)))
    if (np.ones(1, np.float32) * np.float64(1)).dtype != np.float32:
        for cls, name in (
            (np.ndarray, "__mul__"),
            (np.ndarray, "__truediv__"),
            (np.float64, "__mul__"),
        ):
            _set_method(cls, name, _keeping_float32(getattr(cls, name)))
