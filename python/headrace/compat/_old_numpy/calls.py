"""Accepts the calls that NumPy once took and now refuses, such as `np.array` of ragged rows.

A call is tried as it is, and only one that fails is put in today's terms. Installed libraries
are written for today's NumPy and count on its errors, so they still get them.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator, ValuesView
from types import FrameType
from typing import Any

import numpy as np

_Function = Callable[..., Any]

# A tensor raises NotImplementedError when it is asked for an array.
_REFUSALS = (NotImplementedError, OverflowError, TypeError, ValueError)

_RENAMED_KEYWORDS = {"interpolation": "method", "newshape": "shape", "normed": "density"}

_array = np.array


def _rows(value: Any) -> Any:
    """What `value` holds along its first axis, or None if it is a single thing."""
    is_sequence = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim)
    return value if is_sequence else None


def _objects(value: Any) -> Any:
    """An array of objects, with as many axes as the nested lists agree on."""
    shape, items = [], [value]
    while items and all(_rows(item) is not None for item in items):
        lengths = {len(item) for item in items}
        if len(lengths) > 1:
            break
        shape.append(lengths.pop())
        items = [row for item in items for row in item]
    return np.fromiter(items, object, len(items)).reshape(shape)


def _modern(value: Any) -> Any:
    """An argument as NumPy used to see it."""
    if isinstance(value, Iterator | ValuesView):
        return list(value)
    if isinstance(value, list | tuple):
        try:
            _array(value)
        except (NotImplementedError, ValueError):
            return _objects(value)
    return value


def _with_modern_arguments(function: _Function, /, *args: Any, **kwargs: Any) -> Any:
    renamed = {_RENAMED_KEYWORDS.get(name, name): value for name, value in kwargs.items()}
    return function(*map(_modern, args), **renamed)


def _make_array(function: _Function, value: Any, /, dtype: Any = None, **kwargs: Any) -> Any:
    if kwargs.get("copy") is False:
        kwargs["copy"] = None  # it meant "only if need be"
    if dtype is not None and np.issubdtype(dtype, np.integer):
        whole = _array(value)
        if whole.dtype.kind in "iu":
            value = whole.astype(dtype)  # which wraps around
    else:
        value = _modern(value)
    return function(value, dtype, **kwargs)


def _from_bytes(function: _Function, /, string: Any, *args: Any, **kwargs: Any) -> Any:
    if kwargs.get("sep") == "":
        del kwargs["sep"]
    data = string.encode() if isinstance(string, str) else string
    return np.frombuffer(data, *args, **kwargs).copy()


def is_library(frame: FrameType) -> bool:
    """Whether the code that runs there is an installed package's, and so not the program's."""
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    return package == "headrace" or "-packages/" in frame.f_code.co_filename


def _lenient(function: _Function, retry: _Function) -> _Function:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except _REFUSALS as refusal:
            if is_library(sys._getframe(1)):
                raise
            try:
                return retry(function, *args, **kwargs)
            except _REFUSALS:
                raise refusal from None

    return call


_RETRIES: list[tuple[Any, str, _Function]] = [
    (np, "array asanyarray asarray", _make_array),
    (np, "fromstring", _from_bytes),
    (np, "column_stack dstack hstack row_stack stack vstack", _with_modern_arguments),
    (np, "append array_split copy delete reshape shape squeeze transpose", _with_modern_arguments),
    (np, "expand_dims insert ravel size split swapaxes take zeros_like", _with_modern_arguments),
    (np, "argmax histogram max mean min percentile prod quantile sum", _with_modern_arguments),
    (np, "save savez savez_compressed", _with_modern_arguments),
    (np.random, "choice permutation", _with_modern_arguments),
]


def restore() -> None:
    """Wrap the functions that have become stricter."""
    for module, names, retry in _RETRIES:
        for name in names.split():
            setattr(module, name, _lenient(getattr(module, name), retry))
