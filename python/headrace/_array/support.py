"""What the array functions share."""

from __future__ import annotations

from typing import Any

from headrace import raw_ops
from headrace._framework import DType, Tensor, TensorLike


def call(op_type: str, **arguments: Any) -> Tensor:
    """Add an op that has one output."""
    result: Tensor = getattr(raw_ops, op_type)(**arguments)
    return result


def cast(x: TensorLike, dtype: DType, name: str | None = None) -> TensorLike:
    """Cast a tensor or a variable, unless it already has `dtype`."""
    return x if x.dtype.base_dtype == dtype else call("Cast", x=x, DstT=dtype, name=name)
