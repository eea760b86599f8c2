"""Elementwise arithmetic. Operands share a dtype, and broadcast."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import dtypes, raw_ops
from headrace._framework import (
    IndexedSlices,
    Tensor,
    TensorLike,
    convert_to_tensor,
    name_scope,
)
from headrace.math._casts import cast
from headrace.math._slices import values_of, with_values

__all__ = [
    "add",
    "add_n",
    "divide",
    "floordiv",
    "floormod",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "pow",
    "scalar_mul",
    "squared_difference",
    "subtract",
    "truediv",
]


def add(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x + y. Strings are joined."""
    return raw_ops.Add(x=x, y=y, name=name)


def subtract(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x - y."""
    return raw_ops.Sub(x=x, y=y, name=name)


def multiply(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x * y."""
    return raw_ops.Mul(x=x, y=y, name=name)


def pow(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x to the power y."""
    return raw_ops.Pow(x=x, y=y, name=name)


def maximum(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The greater of x and y."""
    return raw_ops.Maximum(x=x, y=y, name=name)


def minimum(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The lesser of x and y."""
    return raw_ops.Minimum(x=x, y=y, name=name)


def squared_difference(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """(x - y) ** 2."""
    return raw_ops.SquaredDifference(x=x, y=y, name=name)


def realdiv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, for floating-point numbers."""
    return raw_ops.RealDiv(x=x, y=y, name=name)


def floor_div(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x // y, under the op's own name."""
    return raw_ops.FloorDiv(x=x, y=y, name=name)


def floormod(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x % y, which has the sign of y."""
    return raw_ops.FloorMod(x=x, y=y, name=name)


mod = floormod


def truncatediv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, where a quotient of integers rounds towards zero."""
    return raw_ops.TruncateDiv(x=x, y=y, name=name)


def truncatemod(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The remainder that has the sign of x."""
    return raw_ops.TruncateMod(x=x, y=y, name=name)


def floordiv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x // y, which rounds down."""
    with name_scope(name, "floordiv", [x, y]) as scope:
        return floor_div(x, y, name=scope)


def truediv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y as in Python 3. Integers of up to 16 bits give float32, and wider ones float64."""
    with name_scope(name, "truediv", [x, y]) as scope:
        x, y = convert_to_tensor(x, name="x"), convert_to_tensor(y, name="y")
        dtype = x.dtype.base_dtype
        if dtype != y.dtype.base_dtype:
            raise TypeError(f"Cannot divide {x!r} by {y!r}: they must have one dtype")
        if dtype.is_integer:
            result_dtype = dtypes.float32 if dtype.size <= 2 else dtypes.float64
            x, y = cast(x, result_dtype), cast(y, result_dtype)
        return realdiv(x, y, name=scope)


def divide(x: TensorLike, y: TensorLike, name: str | None = None) -> Any:
    """x / y. With no name this is the operator itself, so two Python numbers give a number."""
    return x / y if name is None else truediv(x, y, name)


def div(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y as in Python 2, where a quotient of integers rounds down."""
    with name_scope(name, "div", [x, y]) as scope:
        x = convert_to_tensor(x, name="x")
        y = convert_to_tensor(y, x.dtype.base_dtype, name="y")
        return (floor_div if x.dtype.is_integer else realdiv)(x, y, name=scope)


def div_no_nan(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, or zero where y is zero."""
    with name_scope(name, "div_no_nan", [x, y]) as scope:
        x = convert_to_tensor(x, name="x")
        y = convert_to_tensor(y, x.dtype.base_dtype, name="y")
        return raw_ops.DivNoNan(x=x, y=y, name=scope)


def scalar_mul(scalar: TensorLike, x: Tensor | IndexedSlices, name: str | None = None) -> Any:
    """scalar * x, which keeps IndexedSlices sparse."""
    scalar = convert_to_tensor(scalar, x.dtype.base_dtype, name="scalar")
    if scalar.shape.ndims != 0:
        raise ValueError(f"scalar must have rank 0, but has shape {scalar.shape}")
    return with_values(x, multiply(scalar, values_of(x), name=name))


def add_n(inputs: Sequence[TensorLike], name: str | None = None) -> Tensor:
    """The sum of a list of tensors of one shape. They do not broadcast."""
    if not isinstance(inputs, list | tuple) or not inputs:
        raise ValueError("inputs must be a list of at least one tensor")
    if len(inputs) > 1:
        terms = [x if isinstance(x, IndexedSlices) else convert_to_tensor(x) for x in inputs]
        return raw_ops.AddN(inputs=terms, name=name)
    only = convert_to_tensor(inputs[0])
    return raw_ops.Identity(input=only, name=name) if name else only
