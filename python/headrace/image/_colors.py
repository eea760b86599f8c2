"""Dtypes and colour spaces. Floats range over [0, 1], and integers up to their type's largest."""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, math, raw_ops
from headrace._framework import Tensor, TensorLike, as_dtype, convert_to_tensor, name_scope
from headrace.linalg import tensordot
from headrace.math._casts import cast_dense, saturate_cast

# Each row is what one channel adds to the channels of the result.
_RGB_TO_GRAY = [[0.2989], [0.5870], [0.1140]]
_RGB_TO_YIQ = [
    [0.299, 0.59590059, 0.2115],
    [0.587, -0.27455667, -0.52273617],
    [0.114, -0.32134392, 0.31119955],
]
_YIQ_TO_RGB = [
    [1, 1, 1],
    [0.95598634, -0.27201283, -1.10674021],
    [0.6208248, -0.64720424, 1.70423049],
]
_RGB_TO_YUV = [
    [0.299, -0.14714119, 0.61497538],
    [0.587, -0.28886916, -0.51496512],
    [0.114, 0.43601035, -0.10001026],
]
_YUV_TO_RGB = [[1, 1, 1], [0, -0.394642334, 2.03206185], [1.13988303, -0.58062185, 0]]


def convert_image_dtype(
    image: TensorLike, dtype: Any, saturate: bool = False, name: str | None = None
) -> Tensor:
    """Casts an image, and scales it to the range of `dtype`. `saturate` clips it to that range."""
    image = convert_to_tensor(image, name="image")
    source, dtype = image.dtype.base_dtype, as_dtype(dtype)
    if source == dtype:
        return _array.identity(image, name=name)
    convert = saturate_cast if saturate else cast_dense
    with name_scope(name, "convert_image", [image]) as scope:
        if not dtype.is_integer:
            if not source.is_integer:
                return cast_dense(image, dtype, scope)
            return math.multiply(cast_dense(image, dtype), 1 / source.max, scope)
        if not source.is_integer:
            # Every integer then stands for an equal part of [0, 1].
            return convert(math.multiply(image, dtype.max + 0.5), dtype, scope)
        if source.max > dtype.max:
            return convert(image // ((source.max + 1) // (dtype.max + 1)), dtype, scope)
        return math.multiply(convert(image, dtype), (dtype.max + 1) // (source.max + 1), scope)


def _mixed(images: TensorLike, matrix: Any) -> Tensor:
    images = convert_to_tensor(images, name="images")
    weights = convert_to_tensor(matrix, images.dtype.base_dtype, name="kernel")
    return tensordot(images, weights, [[-1], [0]])


def rgb_to_grayscale(images: TensorLike, name: str | None = None) -> Tensor:
    """The brightness of each pixel, as a last axis of size 1."""
    with name_scope(name, "rgb_to_grayscale", [images]) as scope:
        images = convert_to_tensor(images, name="images")
        gray = _mixed(convert_image_dtype(images, dtypes.float32), _RGB_TO_GRAY)
        return convert_image_dtype(gray, images.dtype.base_dtype, name=scope)


def grayscale_to_rgb(images: TensorLike, name: str | None = None) -> Tensor:
    """Repeats the one channel three times."""
    with name_scope(name, "grayscale_to_rgb", [images]) as scope:
        images = convert_to_tensor(images, name="images")
        if images.shape[-1].value not in (1, None):
            raise ValueError(f"A gray image has one channel, but the shape is {images.shape}")
        return _array.concat([images] * 3, -1, scope)


def rgb_to_hsv(images: TensorLike, name: str | None = None) -> Tensor:
    """Converts to hue, saturation and value, each in [0, 1]."""
    return raw_ops.RGBToHSV(images=images, name=name)


def hsv_to_rgb(images: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    return raw_ops.HSVToRGB(images=images, name=name)


def rgb_to_yiq(images: TensorLike) -> Tensor:
    """Converts to the luma and chroma of NTSC."""
    return _mixed(images, _RGB_TO_YIQ)


def yiq_to_rgb(images: TensorLike) -> Tensor:
    """The inverse of `rgb_to_yiq`."""
    return _mixed(images, _YIQ_TO_RGB)


def rgb_to_yuv(images: TensorLike) -> Tensor:
    """Converts to the luma and chroma of PAL."""
    return _mixed(images, _RGB_TO_YUV)


def yuv_to_rgb(images: TensorLike) -> Tensor:
    """The inverse of `rgb_to_yuv`."""
    return _mixed(images, _YUV_TO_RGB)
