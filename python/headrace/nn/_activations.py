"""Activation functions."""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, raw_ops
from headrace._framework import (
    Tensor,
    TensorLike,
    control_dependencies,
    convert_to_tensor,
    name_scope,
)
from headrace._gradients.custom import custom_gradient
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


@custom_gradient
def _swish(features: TensorLike) -> Any:
    def gradient(dy: Tensor) -> Tensor:
        # The sigmoid is computed again, so that it need not be kept.
        with control_dependencies([dy]):
            sigmoid: Tensor = raw_ops.Sigmoid(x=features)
        slope: Tensor = sigmoid * (1.0 + features * (1.0 - sigmoid))
        return dy * slope

    return features * raw_ops.Sigmoid(x=features), gradient


def swish(features: TensorLike) -> Tensor:
    """features * sigmoid(features)."""
    result: Tensor = _swish(convert_to_tensor(features, name="features"))
    return result
