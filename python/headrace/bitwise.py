"""Elementwise operations on the bits of integers. Operands broadcast."""

from __future__ import annotations

from headrace import _lazy, raw_ops
from headrace._framework import Tensor, TensorLike

__all__ = ["bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift"]
__dir__ = _lazy.directory(__all__)


def bitwise_and(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The bits that are set in both."""
    return raw_ops.BitwiseAnd(x=x, y=y, name=name)


def bitwise_or(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The bits that are set in either."""
    return raw_ops.BitwiseOr(x=x, y=y, name=name)


def bitwise_xor(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The bits that are set in exactly one."""
    return raw_ops.BitwiseXor(x=x, y=y, name=name)


def invert(x: TensorLike, name: str | None = None) -> Tensor:
    """Flips every bit."""
    return raw_ops.Invert(x=x, name=name)


def left_shift(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x << y, where y is first clipped to [0, bits - 1]."""
    return raw_ops.LeftShift(x=x, y=y, name=name)


def right_shift(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x >> y, where y is first clipped to [0, bits - 1]. A signed x keeps its sign."""
    return raw_ops.RightShift(x=x, y=y, name=name)
