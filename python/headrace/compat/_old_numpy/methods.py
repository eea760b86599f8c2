"""Gives arrays back the methods and conversions that they have lost."""

from __future__ import annotations

import ctypes
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

_IMMUTABLE_TYPE = 1 << 8
_FLAGS_OFFSET = 21 * ctypes.sizeof(ctypes.c_void_p)  # of tp_flags in CPython's type object


def _set_method(name: str, method: Callable[..., Any]) -> None:
    """Set a method of `ndarray`, which as a built-in type has to be unlocked for that."""
    flags = ctypes.c_ulong.from_address(id(np.ndarray) + _FLAGS_OFFSET)
    if flags.value != np.ndarray.__flags__:
        return  # an interpreter with another layout
    flags.value &= ~_IMMUTABLE_TYPE
    try:
        setattr(np.ndarray, name, method)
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
            _set_method(name, method)
    if not _converts_one_element():
        for name in ("__complex__", "__float__", "__int__"):
            _set_method(name, _at_any_rank(getattr(np.ndarray, name)))
