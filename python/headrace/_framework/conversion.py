"""Turning Python objects into tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from headrace import dtypes
from headrace._framework.arguments import renamed
from headrace._framework.constants import constant
from headrace._framework.dimension import Dimension
from headrace._framework.indexed_slices import IndexedSlices
from headrace._framework.operand import TensorLike
from headrace._framework.tensor import Tensor
from headrace._framework.tensor_shape import TensorShape
from headrace.dtypes import DType

__all__ = [
    "convert_to_tensor",
    "convert_to_tensor_or_indexed_slices",
    "register_tensor_conversion_function",
]

ConversionFunction = Callable[..., Any]


class _Conversion(NamedTuple):
    priority: int
    base_type: type | tuple[type, ...]
    function: ConversionFunction


_conversions: list[_Conversion] = []


def register_tensor_conversion_function(
    base_type: type | tuple[type, ...], conversion_func: ConversionFunction, priority: int = 100
) -> None:
    """Teach `convert_to_tensor` about a class.

    It calls `conversion_func(value, dtype=, name=, as_ref=)`, which returns a tensor, or
    NotImplemented to pass. Functions are tried by rising priority, then in order of registration.
    """
    classes = base_type if isinstance(base_type, tuple) else (base_type,)
    if not all(isinstance(cls, type) for cls in classes):
        raise TypeError(f"base_type must be a class or a tuple of them, not {base_type!r}")
    if not callable(conversion_func):
        raise TypeError(f"conversion_func must be callable, not {conversion_func!r}")
    _conversions.append(_Conversion(priority, base_type, conversion_func))
    _conversions.sort(key=lambda conversion: conversion.priority)
    _functions_for.cache_clear()


@functools.lru_cache(maxsize=256)
def _functions_for(cls: type) -> list[ConversionFunction]:
    return [each.function for each in _conversions if issubclass(cls, each.base_type)]


def _check_dtype(value: Tensor | IndexedSlices, dtype: DType | None) -> None:
    if dtype is not None and dtype._base is not value.dtype._base:
        raise ValueError(f"Expected a tensor of dtype {dtype.base_dtype.name}, got {value!r}")


def _convert(value: Any, dtype: DType | None, name: str | None, as_ref: bool) -> Tensor:
    cls: type = type(value)
    for function in _functions_for(cls):
        result = function(value, dtype=dtype, name=name, as_ref=as_ref)
        if result is NotImplemented:
            continue
        if not isinstance(result, Tensor):
            raise RuntimeError(f"The conversion function for {cls.__name__} returned {result!r}")
        if dtype is not None and dtype._base is not result._dtype._base:
            raise RuntimeError(
                f"The conversion function for {cls.__name__} was asked for {dtype.name}, "
                f"and returned {result!r}"
            )
        return result
    return constant(value, dtype, name=name)


def convert_to_tensor(
    value: TensorLike,
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
    dtype_hint: Any = None,
    *,
    as_ref: bool = False,
) -> Tensor:
    """Return a tensor as it is, and convert anything else to one.

    The result must have `dtype`. Without that, it has `preferred_dtype` if the value allows.
    `as_ref` asks a variable for the tensor that can be assigned to.
    """
    if dtype is not None:
        dtype = dtypes.as_dtype(dtype)
    if isinstance(value, Tensor):
        _check_dtype(value, dtype)
        return value
    preferred_dtype = renamed("dtype_hint", dtype_hint, "preferred_dtype", preferred_dtype)
    if dtype is None and preferred_dtype is not None:
        try:
            return _convert(value, dtypes.as_dtype(preferred_dtype), name, as_ref)
        except (TypeError, ValueError):
            pass  # it was only a preference
    return _convert(value, dtype, name, as_ref)


def convert_n_to_tensor(
    values: Iterable[TensorLike],
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
    *,
    as_ref: bool = False,
) -> list[Tensor]:
    """Convert each of `values`. New tensors are named `name`_0, `name`_1 and so on."""
    return [
        convert_to_tensor(value, dtype, name and f"{name}_{i}", preferred_dtype, as_ref=as_ref)
        for i, value in enumerate(values)
    ]


def convert_to_tensor_or_indexed_slices(
    value: TensorLike, dtype: Any = None, name: str | None = None
) -> Tensor | IndexedSlices:
    """Return IndexedSlices as they are, and convert anything else to a tensor."""
    if not isinstance(value, IndexedSlices):
        return convert_to_tensor(value, dtype, name)
    _check_dtype(value, None if dtype is None else dtypes.as_dtype(dtype))
    return value


def _sizes_to_tensor(
    value: TensorShape | Dimension, dtype: DType | None, name: str | None, as_ref: bool
) -> Tensor:
    shape = TensorShape(value)
    if not shape.is_fully_defined():
        raise ValueError(f"Cannot convert {value!r} to a tensor: it is not fully known")
    sizes = shape.as_list()
    fits_int32 = max(sizes, default=0) < 2**31
    if dtype is None:
        dtype = dtypes.int32 if fits_int32 else dtypes.int64
    elif dtype not in (dtypes.int32, dtypes.int64):
        raise TypeError(f"Cannot convert {value!r} to a tensor of dtype {dtype.name}")
    elif dtype is dtypes.int32 and not fits_int32:
        raise ValueError(f"Cannot convert {value!r} to int32: a size is too large")
    content = sizes[0] if isinstance(value, Dimension) else sizes
    return constant(content, dtype, name=name or "shape_as_tensor")


register_tensor_conversion_function((TensorShape, Dimension), _sizes_to_tensor)
