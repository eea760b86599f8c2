"""Changing the colours of images. Integer images are changed as floats, and converted back."""

from __future__ import annotations

from collections.abc import Callable

from headrace import _array, dtypes, math, random, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, is_tensor, name_scope
from headrace.image._colors import convert_image_dtype
from headrace.image._support import after, checked, require
from headrace.math._casts import cast


def _in_floats(image: TensorLike, change: Callable[[Tensor], Tensor], saturate: bool) -> Tensor:
    image = convert_to_tensor(image, name="image")
    dtype = image.dtype.base_dtype
    if dtype not in (dtypes.float16, dtypes.float32):
        image = convert_image_dtype(image, dtypes.float32)
    return convert_image_dtype(change(image), dtype, saturate)


def adjust_brightness(image: TensorLike, delta: TensorLike) -> Tensor:
    """Adds `delta` to every channel."""
    with name_scope(None, "adjust_brightness", [image, delta]) as scope:
        return _in_floats(image, lambda x: math.add(x, cast(delta, x.dtype), scope), saturate=True)


def adjust_contrast(images: TensorLike, contrast_factor: TensorLike) -> Tensor:
    """Scales the distance of each channel from its mean over the image."""

    def change(x: Tensor) -> Tensor:
        return raw_ops.AdjustContrastv2(images=x, contrast_factor=contrast_factor, name=scope)

    with name_scope(None, "adjust_contrast", [images, contrast_factor]) as scope:
        return _in_floats(images, change, saturate=True)


def adjust_gamma(image: TensorLike, gamma: TensorLike = 1, gain: TensorLike = 1) -> Tensor:
    """gain * image ** gamma."""
    with name_scope(None, "adjust_gamma", [image, gamma, gain]):
        checks = require(gamma >= 0, "gamma must not be negative")
        power = after(checks, gamma) if checks else gamma
        return _in_floats(image, lambda x: gain * x**power, saturate=True)


def adjust_hue(image: TensorLike, delta: TensorLike, name: str | None = None) -> Tensor:
    """Turns the hue of RGB images by `delta` of a full circle."""
    with name_scope(name, "adjust_hue", [image]):
        return _in_floats(image, lambda x: raw_ops.AdjustHue(images=x, delta=delta), saturate=False)


def adjust_saturation(
    image: TensorLike, saturation_factor: TensorLike, name: str | None = None
) -> Tensor:
    """Scales the saturation of RGB images, up to 1."""

    def change(x: Tensor) -> Tensor:
        return raw_ops.AdjustSaturation(images=x, scale=saturation_factor)

    with name_scope(name, "adjust_saturation", [image]):
        return _in_floats(image, change, saturate=False)


def _standardized(image: Tensor) -> Tensor:
    count = math.reduce_prod(_array.shape(image)[-3:])
    mean = math.reduce_mean(image, [-1, -2, -3], keepdims=True)
    deviation = math.reduce_std(image, [-1, -2, -3], keepdims=True)
    # The floor keeps an image of one colour from being divided by zero.
    deviation = math.maximum(deviation, math.rsqrt(cast(count, image.dtype)))
    return (image - mean) / deviation


def per_image_standardization(image: TensorLike) -> Tensor:
    """Gives each image a mean of 0 and a variance of 1. An integer image is clipped to its type."""
    with name_scope(None, "per_image_standardization", [image]):
        return _in_floats(checked(image), _standardized, saturate=True)


def _random_shift(max_delta: TensorLike, seed: int | None) -> Tensor:
    if not is_tensor(max_delta) and max_delta < 0:
        raise ValueError(f"max_delta must not be negative, but is {max_delta}")
    return random.uniform([], -max_delta, max_delta, seed=seed)


def _random_factor(lower: TensorLike, upper: TensorLike, seed: int | None) -> Tensor:
    if not (is_tensor(lower) or is_tensor(upper) or 0 <= lower < upper):
        raise ValueError(f"Need 0 <= lower < upper, but got {lower} and {upper}")
    return random.uniform([], lower, upper, seed=seed)


def random_brightness(image: TensorLike, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_brightness` by one random amount in [-max_delta, max_delta)."""
    return adjust_brightness(image, _random_shift(max_delta, seed))


def random_contrast(
    image: TensorLike, lower: float, upper: float, seed: int | None = None
) -> Tensor:
    """`adjust_contrast` by one random factor in [lower, upper)."""
    return adjust_contrast(image, _random_factor(lower, upper, seed))


def random_hue(image: TensorLike, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_hue` by one random amount in [-max_delta, max_delta)."""
    if not is_tensor(max_delta) and max_delta > 0.5:
        raise ValueError(f"max_delta must be at most 0.5, but is {max_delta}")
    return adjust_hue(image, _random_shift(max_delta, seed))


def random_saturation(
    image: TensorLike, lower: float, upper: float, seed: int | None = None
) -> Tensor:
    """`adjust_saturation` by one random factor in [lower, upper)."""
    return adjust_saturation(image, _random_factor(lower, upper, seed))
