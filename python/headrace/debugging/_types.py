"""Assertions about types, all of which are checked while the graph is built."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from headrace import dtypes
from headrace._array import SparseTensor
from headrace._control_flow import no_op
from headrace._framework import (
    DType,
    Operation,
    Tensor,
    TensorLike,
    as_dtype,
    convert_to_tensor,
    name_scope,
)

_NUMERIC_TYPES = {
    *("float32", "float64", "complex64"),
    *("int8", "int16", "int32", "int64", "uint8", "qint8", "qint32", "quint8"),
}


def assert_integer(x: TensorLike, message: str | None = None, name: str | None = None) -> Operation:
    """Raises TypeError unless `x` holds integers. The result does nothing."""
    with name_scope(name, "assert_integer", [x]):
        x = convert_to_tensor(x, name="x")
        if not x.dtype.is_integer:
            raise TypeError(f'{message or ""}  Expected "x" to hold integers, but it is {x!r}')
        return no_op("statically_determined_was_integer")


def assert_type(
    tensor: TensorLike, tf_type: Any, message: str | None = None, name: str | None = None
) -> Operation:
    """Raises TypeError unless `tensor` has this dtype. The result does nothing."""
    with name_scope(name, "assert_type", [tensor]):
        tensor = convert_to_tensor(tensor, name="tensor")
        if tensor.dtype != tf_type:
            raise TypeError(f"{message or ''}  {tensor.name} must be of type {tf_type}")
        return no_op("statically_determined_correct_type")


def assert_same_float_dtype(tensors: Iterable[Any] | None = None, dtype: Any = None) -> DType:
    """The float dtype that `tensors` and `dtype` share, or float32 if all are None."""
    found: list[DType] = [t.dtype.base_dtype for t in tensors or () if t is not None]
    shared: DType = next(iter(found), dtypes.float32) if dtype is None else as_dtype(dtype)
    if any(each != shared for each in found):
        raise ValueError(f"Expected only {shared.name}, got {[each.name for each in found]}")
    if not shared.is_floating:
        raise ValueError(f"Expected floating point type, got {shared.name}")
    return shared


def assert_proper_iterable(values: Any) -> None:
    """Raises TypeError unless `values` is an iterable other than a tensor, array or string."""
    is_one_value = isinstance(values, Tensor | SparseTensor | np.ndarray | str | bytes)
    if is_one_value or not hasattr(values, "__iter__"):
        raise TypeError(f'Expected argument "values" to be a collection, not {type(values)}')


def is_numeric_tensor(tensor: Any) -> bool:
    """Whether this is a Tensor of one of the number types that TensorFlow first had."""
    return isinstance(tensor, Tensor) and tensor.dtype.name in _NUMERIC_TYPES
