"""Activation functions."""

from __future__ import annotations

from headrace import _array, dtypes, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math._casts import cast


def relu(features: TensorLike, name: str | None = None) -> Tensor:
    """max(features, 0)."""
    return raw_ops.Relu(features=features, name=name)


def relu6(features: TensorLike, name: str | None = None) -> Tensor:
    """min(max(features, 0), 6)."""
    return raw_ops.Relu6(features=features, name=name)


def elu(features: TensorLike, name: str | None = None) -> Tensor:
    """features where they are positive, and exp(features) - 1 elsewhere."""
    return raw_ops.Elu(features=features, name=name)


def selu(features: TensorLike, name: str | None = None) -> Tensor:
    """An elu that is scaled to keep the mean at 0 and the variance at 1."""
    return raw_ops.Selu(features=features, name=name)


def leaky_relu(features: TensorLike, alpha: float = 0.2, name: str | None = None) -> Tensor:
    """features where they are positive, and alpha * features elsewhere. Integers give float32."""
    with name_scope(name, "LeakyRelu", [features]) as scope:
        features = convert_to_tensor(features, name="features")
        if features.dtype.is_integer:
            features = cast(features, dtypes.float32)
        return raw_ops.LeakyRelu(features=features, alpha=alpha, name=scope)


def crelu(features: TensorLike, name: str | None = None, axis: int = -1) -> Tensor:
    """relu(features) and relu(-features), joined along `axis`."""
    with name_scope(name, "CRelu", [features]) as scope:
        features = convert_to_tensor(features, name="features")
        return relu(_array.concat([features, -features], axis, name=scope))
