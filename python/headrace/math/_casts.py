"""Conversions between dtypes."""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, raw_ops
from headrace._framework import Operand, Tensor, TensorLike, as_dtype, convert_to_tensor, name_scope
from headrace.math._slices import values_of, with_values

__all__ = [
    "bitcast",
    "cast",
    "saturate_cast",
    "to_bfloat16",
    "to_complex64",
    "to_complex128",
    "to_double",
    "to_float",
    "to_int32",
    "to_int64",
]


def cast(x: TensorLike, dtype: Any, name: str | None = None) -> Any:
    """x in another dtype. Floats round towards zero, and what is sparse stays so."""
    dtype = as_dtype(dtype).base_dtype
    if isinstance(x, Operand) and x.dtype == dtype:
        return x
    with name_scope(name, "Cast", [x]) as scope:
        if isinstance(x, _array.SparseTensor):
            return _array.SparseTensor(x.indices, cast(x.values, dtype, scope), x.dense_shape)
        values = convert_to_tensor(values_of(x), name="x")
        if values.dtype.base_dtype != dtype:
            values = raw_ops.Cast(x=values, DstT=dtype, name=scope)
        return with_values(x, values)


def cast_dense(x: TensorLike, dtype: Any, name: str | None = None) -> Tensor:
    """`cast`, for callers that know that x is not sparse."""
    result: Tensor = cast(x, dtype, name)
    return result


def saturate_cast(value: TensorLike, dtype: Any, name: str | None = None) -> Tensor:
    """A cast that first clips to the range of `dtype`."""
    dtype = as_dtype(dtype).base_dtype
    with name_scope(name, "saturate_cast", [value]) as scope:
        value = convert_to_tensor(value, name="value")
        source = value.dtype.base_dtype
        if source.min < dtype.min:
            value = raw_ops.Maximum(x=value, y=convert_to_tensor(dtype.min, source, name="min"))
        if source.max > dtype.max:
            value = raw_ops.Minimum(x=value, y=convert_to_tensor(dtype.max, source, name="max"))
        return cast_dense(value, dtype, name=scope)


def bitcast(input: TensorLike, type: Any, name: str | None = None) -> Tensor:
    """The same bytes, read as another dtype. A wide element is a last axis of narrow ones."""
    return raw_ops.Bitcast(input=input, type=type, name=name)


def to_float(x: TensorLike, name: str | None = "ToFloat") -> Any:
    """Casts to float32."""
    return cast(x, dtypes.float32, name)


def to_double(x: TensorLike, name: str | None = "ToDouble") -> Any:
    """Casts to float64."""
    return cast(x, dtypes.float64, name)


def to_int32(x: TensorLike, name: str | None = "ToInt32") -> Any:
    """Casts to int32."""
    return cast(x, dtypes.int32, name)


def to_int64(x: TensorLike, name: str | None = "ToInt64") -> Any:
    """Casts to int64."""
    return cast(x, dtypes.int64, name)


def to_bfloat16(x: TensorLike, name: str | None = "ToBFloat16") -> Any:
    """Casts to bfloat16."""
    return cast(x, dtypes.bfloat16, name)


def to_complex64(x: TensorLike, name: str | None = "ToComplex64") -> Any:
    """Casts to complex64."""
    return cast(x, dtypes.complex64, name)


def to_complex128(x: TensorLike, name: str | None = "ToComplex128") -> Any:
    """Casts to complex128."""
    return cast(x, dtypes.complex128, name)
