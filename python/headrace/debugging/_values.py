"""Assertions about values. Each is an operation that raises InvalidArgumentError when it runs.

The error shows `message`, and the first `summarize` elements of each of `data`. A comparison of
constants raises it at once.
"""

from collections.abc import Iterable

import numpy as np

from headrace import raw_ops
from headrace._control_flow.assertions import Assert, assert_comparison
from headrace._framework import Operation, TensorLike, convert_to_tensor, name_scope
from headrace.math import reduce_all


def assert_none_equal(
    x: TensorLike,
    y: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `x != y` in every element."""
    return assert_comparison("!=", x, y, data, summarize, message, name)


def assert_less(
    x: TensorLike,
    y: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `x < y` in every element."""
    return assert_comparison("<", x, y, data, summarize, message, name)


def assert_less_equal(
    x: TensorLike,
    y: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `x <= y` in every element."""
    return assert_comparison("<=", x, y, data, summarize, message, name)


def assert_greater(
    x: TensorLike,
    y: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `x > y` in every element."""
    return assert_comparison(">", x, y, data, summarize, message, name)


def assert_greater_equal(
    x: TensorLike,
    y: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `x >= y` in every element."""
    return assert_comparison(">=", x, y, data, summarize, message, name)


def assert_near(
    x: TensorLike,
    y: TensorLike,
    rtol: TensorLike = None,
    atol: TensorLike = None,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `|x - y| < atol + rtol * |y|`. Both default to ten times the dtype's epsilon."""
    with name_scope(name, "assert_near", [x, y, rtol, atol]):
        x = convert_to_tensor(x, name="x")
        y = convert_to_tensor(y, x.dtype, name="y")
        real = x.dtype.real_dtype.base_dtype
        if not real.is_floating:
            raise ValueError(f"assert_near takes real or complex numbers, not {real.name}")
        default = 10 * float(np.spacing(real.as_numpy_dtype(1)))
        rtol = convert_to_tensor(default if rtol is None else rtol, real, name="rtol")
        atol = convert_to_tensor(default if atol is None else atol, real, name="atol")
        if data is None:
            heading = f"x and y not equal to tolerance rtol = {rtol.name}, atol = {atol.name}"
            data = [message or "", heading, f"x ({x.name}) = ", x, f"y ({y.name}) = ", y]
        tolerance = atol + rtol * abs(y)
        return Assert(reduce_all(raw_ops.Less(x=abs(x - y), y=tolerance)), data, summarize)


def _assert_sign(
    symbol: str,
    x: TensorLike,
    data: Iterable[TensorLike] | None,
    summarize: int | None,
    message: str | None,
    name: str,
) -> Operation:
    with name_scope(name, values=[x]):
        x = convert_to_tensor(x, name="x")
        if data is None:
            heading = f"Condition x {symbol} 0 did not hold element-wise:"
            data = [message or "", heading, f"x ({x.name}) = ", x]
        zero = convert_to_tensor(0, x.dtype)
        low, high = (x, zero) if "<" in symbol else (zero, x)
        return assert_comparison(symbol.replace(">", "<"), low, high, data, summarize, None, None)


def assert_positive(
    x: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `x > 0` in every element."""
    return _assert_sign(">", x, data, summarize, message, name or "assert_positive")


def assert_negative(
    x: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `x < 0` in every element."""
    return _assert_sign("<", x, data, summarize, message, name or "assert_negative")


def assert_non_negative(
    x: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `x >= 0` in every element."""
    return _assert_sign(">=", x, data, summarize, message, name or "assert_non_negative")


def assert_non_positive(
    x: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `x <= 0` in every element."""
    return _assert_sign("<=", x, data, summarize, message, name or "assert_non_positive")
