"""Initializers that scale weights by the numbers of inputs and outputs."""

from collections.abc import Callable
from typing import Any

import headrace as tf
from headrace import _lazy
from headrace._variables.initializers import TRUNCATED_DEVIATION, VarianceScaling

__all__ = ["variance_scaling_initializer", "xavier_initializer", "xavier_initializer_conv2d"]
__dir__ = _lazy.directory(__all__)

# These make up for truncation by a rounded factor, where `VarianceScaling` takes the exact one.
_ROUNDED_CORRECTION = 1.3 * TRUNCATED_DEVIATION**2


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = tf.float32,
) -> Callable[..., Any]:
    """Values of variance `factor` over the "FAN_IN", "FAN_OUT" or "FAN_AVG" (He et al., 2015)."""
    if not tf.as_dtype(dtype).is_floating:
        raise TypeError(f"Cannot create initializer for the non-floating point type {dtype}")
    if mode not in ("FAN_IN", "FAN_OUT", "FAN_AVG"):
        raise TypeError(f"Unknown mode {mode!r}: it is FAN_IN, FAN_OUT or FAN_AVG")
    if uniform:
        scaled = VarianceScaling(factor, mode.lower(), "uniform", seed)
    else:
        scaled = VarianceScaling(factor * _ROUNDED_CORRECTION, mode.lower(), "normal", seed)

    def initializer(shape: Any, dtype: Any = dtype, partition_info: Any = None) -> Any:
        return scaled(shape, dtype)  # each part of a variable is scaled by its own shape

    return initializer


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = tf.float32
) -> Callable[..., Any]:
    """Values of variance 2 / (inputs + outputs) (Glorot and Bengio, 2010)."""
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


xavier_initializer_conv2d = xavier_initializer
