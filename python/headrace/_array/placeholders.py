"""Tensors that are fed, and tensors that pass a value on unchanged."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import raw_ops
from headrace._array.support import call
from headrace._framework import Tensor, TensorLike


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """A tensor that must be fed. A size in `shape`, or all of it, may be None."""
    return call("Placeholder", dtype=dtype, shape=shape, name=name)


def placeholder_with_default(input: TensorLike, shape: Any, name: str | None = None) -> Tensor:
    """A tensor that has the value of `input` unless it is fed."""
    return call("PlaceholderWithDefault", input=input, shape=shape, name=name)


def identity(input: TensorLike, name: str | None = None) -> Tensor:
    """A new tensor with the value of `input`, under the current scopes."""
    return call("Identity", input=input, name=name)


def identity_n(input: Sequence[TensorLike], name: str | None = None) -> list[Tensor]:
    """Like `identity`, as one operation on tensors of any types."""
    results: list[Tensor] = raw_ops.IdentityN(input=input, name=name)
    return results


def stop_gradient(input: TensorLike, name: str | None = None) -> Tensor:
    """The value of `input`, which gradients treat as a constant."""
    return call("StopGradient", input=input, name=name)


def guarantee_const(input: TensorLike, name: str | None = None) -> Tensor:
    """`input`, with the promise that it never changes. The compiler makes no use of that."""
    return call("GuaranteeConst", input=input, name=name)
