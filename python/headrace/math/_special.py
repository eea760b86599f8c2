"""Special functions, and arithmetic with special cases. All but `lbeta` are elementwise."""

from __future__ import annotations

from headrace import raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math._arithmetic import div_no_nan
from headrace.math._elementary import abs, exp
from headrace.math._reductions import reduce_sum

__all__ = [
    "bessel_i0",
    "bessel_i0e",
    "bessel_i1",
    "bessel_i1e",
    "betainc",
    "digamma",
    "erfc",
    "igamma",
    "igammac",
    "lbeta",
    "lgamma",
    "multiply_no_nan",
    "nextafter",
    "polygamma",
    "reciprocal_no_nan",
    "xdivy",
    "xlogy",
    "zeta",
]


def erfc(x: TensorLike, name: str | None = None) -> Tensor:
    """1 - erf(x), accurate for a large x."""
    return raw_ops.Erfc(x=x, name=name)


def lgamma(x: TensorLike, name: str | None = None) -> Tensor:
    """The logarithm of the absolute value of the gamma function."""
    return raw_ops.Lgamma(x=x, name=name)


def digamma(x: TensorLike, name: str | None = None) -> Tensor:
    """The derivative of `lgamma`."""
    return raw_ops.Digamma(x=x, name=name)


def polygamma(a: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """Derivative number a of `digamma`, at x."""
    return raw_ops.Polygamma(a=a, x=x, name=name)


def igamma(a: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The regularized lower incomplete gamma function, P(a, x)."""
    return raw_ops.Igamma(a=a, x=x, name=name)


def igammac(a: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The regularized upper incomplete gamma function, 1 - P(a, x)."""
    return raw_ops.Igammac(a=a, x=x, name=name)


def zeta(x: TensorLike, q: TensorLike, name: str | None = None) -> Tensor:
    """The Hurwitz zeta function: the sum of (q + k) ** -x over k = 0, 1, 2..."""
    return raw_ops.Zeta(x=x, q=q, name=name)


def betainc(a: TensorLike, b: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The regularized incomplete beta function. Only scalars broadcast."""
    return raw_ops.Betainc(a=a, b=b, x=x, name=name)


def lbeta(x: TensorLike, name: str | None = None) -> Tensor:
    """The logarithm of the absolute value of the beta function of each vector on the last axis."""
    with name_scope(name, "lbeta", [x]):
        x = convert_to_tensor(x, name="x")
        return reduce_sum(lgamma(x), [-1]) - lgamma(reduce_sum(x, -1))


def bessel_i0e(x: TensorLike, name: str | None = None) -> Tensor:
    """exp(-abs(x)) * bessel_i0(x), which does not overflow."""
    return raw_ops.BesselI0e(x=x, name=name)


def bessel_i1e(x: TensorLike, name: str | None = None) -> Tensor:
    """exp(-abs(x)) * bessel_i1(x), which does not overflow."""
    return raw_ops.BesselI1e(x=x, name=name)


def bessel_i0(x: TensorLike, name: str | None = None) -> Tensor:
    """The modified Bessel function of the first kind and of order 0."""
    with name_scope(name, "bessel_i0", [x]):
        return exp(abs(x)) * bessel_i0e(x)


def bessel_i1(x: TensorLike, name: str | None = None) -> Tensor:
    """The modified Bessel function of the first kind and of order 1."""
    with name_scope(name, "bessel_i1", [x]):
        return exp(abs(x)) * bessel_i1e(x)


def xlogy(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x * log(y), or zero where x is zero."""
    return raw_ops.Xlogy(x=x, y=y, name=name)


def xdivy(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, or zero where x is zero."""
    return raw_ops.Xdivy(x=x, y=y, name=name)


def multiply_no_nan(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x * y, or zero where y is zero, even if x is not finite."""
    with name_scope(name, "multiply_no_nan", [x, y]) as scope:
        x = convert_to_tensor(x, name="x")
        y = convert_to_tensor(y, x.dtype.base_dtype, name="y")
        return raw_ops.MulNoNan(x=x, y=y, name=scope)


def reciprocal_no_nan(x: TensorLike, name: str | None = None) -> Tensor:
    """1 / x, or zero where x is zero."""
    with name_scope(name, "reciprocal_no_nan", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        return div_no_nan(convert_to_tensor(1, x.dtype.base_dtype, name="one"), x, name=scope)


def nextafter(x1: TensorLike, x2: TensorLike, name: str | None = None) -> Tensor:
    """The number next to x1, in the direction of x2."""
    return raw_ops.NextAfter(x1=x1, x2=x2, name=name)
