"""Tensors of any dtype as bytes."""

from __future__ import annotations

from typing import Any

from headrace import raw_ops
from headrace._framework import Tensor, TensorLike

__all__ = ["fingerprint", "parse_tensor", "serialize_tensor"]


def serialize_tensor(tensor: TensorLike, name: str | None = None) -> Tensor:
    """The tensor as one string, a serialized TensorProto."""
    return raw_ops.SerializeTensor(tensor=tensor, name=name)


def parse_tensor(serialized: TensorLike, out_type: Any, name: str | None = None) -> Tensor:
    """The inverse of `serialize_tensor`. `out_type` must be the dtype that was serialized."""
    return raw_ops.ParseTensor(serialized=serialized, out_type=out_type, name=name)


def fingerprint(
    data: TensorLike, method: TensorLike = "farmhash64", name: str | None = None
) -> Tensor:
    """A hash of each slice along axis 0, as a row of eight bytes."""
    return raw_ops.Fingerprint(data=data, method=method, name=name)
