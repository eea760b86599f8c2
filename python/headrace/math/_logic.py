"""Elementwise comparisons and boolean logic. Operands broadcast."""

from __future__ import annotations

from headrace import raw_ops
from headrace._framework import Tensor, TensorLike

__all__ = [
    "equal",
    "greater",
    "greater_equal",
    "is_finite",
    "is_inf",
    "is_nan",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "not_equal",
]


def equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x == y."""
    return raw_ops.Equal(x=x, y=y, name=name)


def not_equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x != y."""
    return raw_ops.NotEqual(x=x, y=y, name=name)


def less(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x < y."""
    return raw_ops.Less(x=x, y=y, name=name)


def less_equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x <= y."""
    return raw_ops.LessEqual(x=x, y=y, name=name)


def greater(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x > y."""
    return raw_ops.Greater(x=x, y=y, name=name)


def greater_equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x >= y."""
    return raw_ops.GreaterEqual(x=x, y=y, name=name)


def is_nan(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether x is NaN."""
    return raw_ops.IsNan(x=x, name=name)


def is_inf(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether x is an infinity of either sign."""
    return raw_ops.IsInf(x=x, name=name)


def is_finite(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether x is neither NaN nor infinite."""
    return raw_ops.IsFinite(x=x, name=name)


def logical_not(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether x is false."""
    return raw_ops.LogicalNot(x=x, name=name)


def logical_and(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """Whether both are true."""
    return raw_ops.LogicalAnd(x=x, y=y, name=name)


def logical_or(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """Whether either is true."""
    return raw_ops.LogicalOr(x=x, y=y, name=name)


def logical_xor(x: TensorLike, y: TensorLike, name: str | None = "LogicalXor") -> Tensor:
    """Whether exactly one is true."""
    return logical_and(logical_or(x, y), logical_not(logical_and(x, y)), name=name)
