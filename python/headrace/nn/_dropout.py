"""Dropout."""

from __future__ import annotations

import numbers

from headrace import _array, random
from headrace._framework import (
    Tensor,
    TensorLike,
    as_shape,
    constant_value,
    convert_to_tensor,
    is_tensor,
    name_scope,
)
from headrace.math._casts import cast


def _mask_shape(x: Tensor, noise_shape: TensorLike) -> TensorLike:
    """`noise_shape`, with each None replaced by the size that x has there."""
    if noise_shape is None:
        return _array.shape(x)
    if is_tensor(noise_shape) or any(is_tensor(size) for size in noise_shape):
        return noise_shape
    sizes = as_shape(noise_shape).as_list()
    if x.shape.ndims != len(sizes):
        return sizes
    return [
        own if size is None else size for size, own in zip(sizes, x.shape.as_list(), strict=True)
    ]


def dropout(
    x: TensorLike,
    keep_prob: TensorLike = None,
    noise_shape: TensorLike = None,
    seed: int | None = None,
    name: str | None = None,
    rate: TensorLike = None,
) -> Tensor:
    """Zeroes each element with probability `rate`, and scales the others to keep the mean.

    `keep_prob` is the old way to give 1 - rate. The mask has `noise_shape`, and broadcasts to x.
    """
    if (keep_prob is None) == (rate is None):
        raise ValueError("dropout takes exactly one of rate and keep_prob")
    if rate is None:
        rate = 1.0 - keep_prob
    with name_scope(name, "dropout", [x]):
        values = convert_to_tensor(x, name="x")
        dtype = values.dtype.base_dtype
        if not dtype.is_floating:
            raise ValueError(f"dropout needs a floating-point tensor, but x is {dtype.name}")
        if isinstance(rate, numbers.Real):
            if not 0 <= float(rate) < 1:
                raise ValueError(f"The rate of dropout must be in [0, 1), but is {rate}")
            if rate == 0:
                return values
        rate = convert_to_tensor(rate, dtype, name="rate")
        rate.shape.assert_has_rank(0)
        if constant_value(rate) == 0:
            return values

        noise = random.uniform(_mask_shape(values, noise_shape), seed=seed, dtype=dtype)
        scale = 1 / (1 - rate)
        is_kept = noise >= rate
        result: Tensor = values * scale * cast(is_kept, dtype)
        result.set_shape(values.shape)
        return result
