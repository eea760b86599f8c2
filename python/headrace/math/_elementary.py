"""Elementwise functions of one number."""

from __future__ import annotations

from headrace import raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope

__all__ = [
    "abs",
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "ceil",
    "cos",
    "cosh",
    "erf",
    "exp",
    "expm1",
    "floor",
    "log",
    "log1p",
    "log_sigmoid",
    "negative",
    "reciprocal",
    "rint",
    "round",
    "rsqrt",
    "sigmoid",
    "sign",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "tan",
    "tanh",
]


def negative(x: TensorLike, name: str | None = None) -> Tensor:
    """-x."""
    return raw_ops.Neg(x=x, name=name)


def abs(x: TensorLike, name: str | None = None) -> Tensor:
    """The absolute value, which is real for a complex number."""
    with name_scope(name, "Abs", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        if x.dtype.is_complex:
            return raw_ops.ComplexAbs(x=x, Tout=x.dtype.real_dtype, name=scope)
        return raw_ops.Abs(x=x, name=scope)


def sign(x: TensorLike, name: str | None = None) -> Tensor:
    """-1, 0 or 1, by the sign of x."""
    return raw_ops.Sign(x=x, name=name)


def square(x: TensorLike, name: str | None = None) -> Tensor:
    """x * x."""
    return raw_ops.Square(x=x, name=name)


def sqrt(x: TensorLike, name: str | None = None) -> Tensor:
    """The square root."""
    return raw_ops.Sqrt(x=x, name=name)


def rsqrt(x: TensorLike, name: str | None = None) -> Tensor:
    """1 / sqrt(x)."""
    return raw_ops.Rsqrt(x=x, name=name)


def reciprocal(x: TensorLike, name: str | None = None) -> Tensor:
    """1 / x."""
    return raw_ops.Reciprocal(x=x, name=name)


def exp(x: TensorLike, name: str | None = None) -> Tensor:
    """e to the power x."""
    return raw_ops.Exp(x=x, name=name)


def expm1(x: TensorLike, name: str | None = None) -> Tensor:
    """exp(x) - 1, accurate near zero."""
    return raw_ops.Expm1(x=x, name=name)


def log(x: TensorLike, name: str | None = None) -> Tensor:
    """The natural logarithm."""
    return raw_ops.Log(x=x, name=name)


def log1p(x: TensorLike, name: str | None = None) -> Tensor:
    """log(1 + x), accurate near zero."""
    return raw_ops.Log1p(x=x, name=name)


def erf(x: TensorLike, name: str | None = None) -> Tensor:
    """The Gauss error function."""
    return raw_ops.Erf(x=x, name=name)


def sin(x: TensorLike, name: str | None = None) -> Tensor:
    """The sine of an angle in radians."""
    return raw_ops.Sin(x=x, name=name)


def cos(x: TensorLike, name: str | None = None) -> Tensor:
    """The cosine of an angle in radians."""
    return raw_ops.Cos(x=x, name=name)


def tan(x: TensorLike, name: str | None = None) -> Tensor:
    """The tangent of an angle in radians."""
    return raw_ops.Tan(x=x, name=name)


def asin(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse sine, in [-pi/2, pi/2]."""
    return raw_ops.Asin(x=x, name=name)


def acos(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse cosine, in [0, pi]."""
    return raw_ops.Acos(x=x, name=name)


def atan(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse tangent, in [-pi/2, pi/2]."""
    return raw_ops.Atan(x=x, name=name)


def atan2(y: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The angle of the point (x, y), in [-pi, pi]."""
    return raw_ops.Atan2(y=y, x=x, name=name)


def sinh(x: TensorLike, name: str | None = None) -> Tensor:
    """The hyperbolic sine."""
    return raw_ops.Sinh(x=x, name=name)


def cosh(x: TensorLike, name: str | None = None) -> Tensor:
    """The hyperbolic cosine."""
    return raw_ops.Cosh(x=x, name=name)


def tanh(x: TensorLike, name: str | None = None) -> Tensor:
    """The hyperbolic tangent."""
    return raw_ops.Tanh(x=x, name=name)


def asinh(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse hyperbolic sine."""
    return raw_ops.Asinh(x=x, name=name)


def acosh(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse hyperbolic cosine."""
    return raw_ops.Acosh(x=x, name=name)


def atanh(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse hyperbolic tangent."""
    return raw_ops.Atanh(x=x, name=name)


def sigmoid(x: TensorLike, name: str | None = None) -> Tensor:
    """1 / (1 + exp(-x))."""
    return raw_ops.Sigmoid(x=x, name=name)


def softplus(features: TensorLike, name: str | None = None) -> Tensor:
    """log(1 + exp(features)), without overflow."""
    return raw_ops.Softplus(features=features, name=name)


def softsign(features: TensorLike, name: str | None = None) -> Tensor:
    """features / (1 + abs(features))."""
    return raw_ops.Softsign(features=features, name=name)


def log_sigmoid(x: TensorLike, name: str | None = None) -> Tensor:
    """log(sigmoid(x)), without underflow."""
    with name_scope(name, "LogSigmoid", [x]) as scope:
        return negative(softplus(-convert_to_tensor(x, name="x")), name=scope)


def floor(x: TensorLike, name: str | None = None) -> Tensor:
    """Rounds down."""
    return raw_ops.Floor(x=x, name=name)


def ceil(x: TensorLike, name: str | None = None) -> Tensor:
    """Rounds up."""
    return raw_ops.Ceil(x=x, name=name)


def round(x: TensorLike, name: str | None = None) -> Tensor:
    """Rounds to the nearest integer, and halves to the even one."""
    tensor = convert_to_tensor(x, name="x")
    return tensor if tensor.dtype.is_integer else raw_ops.Round(x=tensor, name=name)


def rint(x: TensorLike, name: str | None = None) -> Tensor:
    """`round`, for floating-point numbers alone."""
    return raw_ops.Rint(x=x, name=name)
