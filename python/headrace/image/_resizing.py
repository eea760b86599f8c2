"""Changing the number of pixels. A `size` is [height, width]."""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, math, raw_ops
from headrace._framework import (
    Tensor,
    TensorLike,
    constant_value_as_shape,
    convert_to_tensor,
    name_scope,
)
from headrace.image._crops import pad_to_bounding_box
from headrace.image._support import Batch, after, height_and_width, require, shape_checks
from headrace.math._casts import cast


class ResizeMethod:
    """The ways to interpolate."""

    BILINEAR = 0
    NEAREST_NEIGHBOR = 1
    BICUBIC = 2
    AREA = 3


def resize_bilinear(
    images: TensorLike,
    size: TensorLike,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """Resizes a batch, to float32, by interpolating between the four nearest pixels."""
    grid = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
    return raw_ops.ResizeBilinear(images=images, size=size, name=name, **grid)


def resize_nearest_neighbor(
    images: TensorLike,
    size: TensorLike,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """Resizes a batch by repeating and dropping pixels."""
    grid = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
    return raw_ops.ResizeNearestNeighbor(images=images, size=size, name=name, **grid)


def resize_bicubic(
    images: TensorLike,
    size: TensorLike,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """Resizes a batch, to float32, by interpolating between the sixteen nearest pixels."""
    grid = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
    return raw_ops.ResizeBicubic(images=images, size=size, name=name, **grid)


def resize_area(
    images: TensorLike, size: TensorLike, align_corners: bool = False, name: str | None = None
) -> Tensor:
    """Resizes a batch, to float32, by taking the mean over what each new pixel covers."""
    return raw_ops.ResizeArea(images=images, size=size, align_corners=align_corners, name=name)


def _as_size(size: TensorLike) -> Tensor:
    try:
        tensor = convert_to_tensor(size, dtypes.int32, name="size")
    except (TypeError, ValueError):
        raise ValueError(f"size must be two int32 values, but is {size!r}") from None
    if not tensor.shape.is_compatible_with([2]):
        raise ValueError(f"size must be a height and a width, but has shape {tensor.shape}")
    return tensor


def _floats(*values: Any) -> list[Tensor]:
    return [cast(value, dtypes.float32) for value in values]


def _size_that_fits(images: Tensor, size: Tensor) -> Tensor:
    """The largest size within `size` that has the proportions of the images."""
    own = height_and_width(images)
    limits = [each.value or size[i] for i, each in enumerate(constant_value_as_shape(size))]
    down, across = (cast(limits[i], dtypes.float32) / cast(own[i], dtypes.float32) for i in (0, 1))
    factor = math.minimum(down, across)
    return _as_size([cast(math.round(factor * cast(n, dtypes.float32)), dtypes.int32) for n in own])


def resize(
    images: TensorLike,
    size: TensorLike,
    method: int = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resizes an image or a batch. One that is known to have the size keeps its dtype too.

    With `preserve_aspect_ratio`, the result is the largest that fits in `size`.
    """
    with name_scope(name, "resize", [images, size]):
        images = convert_to_tensor(images, name="images")
        if images.shape.ndims is None:
            raise ValueError("The rank of the images must be known")
        batch = Batch(images)
        size = _as_size(size)
        size.set_shape([2])
        if preserve_aspect_ratio:
            size = _size_that_fits(batch.images, size)
        known = constant_value_as_shape(size)
        if known.is_fully_defined() and known == batch.images.shape[1:3]:
            return batch.restore(batch.images)
        methods = (resize_bilinear, resize_nearest_neighbor, resize_bicubic, resize_area)
        if method not in range(len(methods)):
            raise ValueError(f"{method!r} is no ResizeMethod")
        resized = methods[method](batch.images, size, align_corners)
        resized.set_shape([None, *known, None])
        return batch.restore(resized)


def resize_image_with_pad(
    image: TensorLike,
    target_height: TensorLike,
    target_width: TensorLike,
    method: int = ResizeMethod.BILINEAR,
    align_corners: bool = False,
) -> Tensor:
    """Resizes an image or a batch in proportion, and centres it among zeros of the target size."""
    with name_scope(None, "resize_image_with_pad", [image]):
        batch = Batch(image)
        checks = shape_checks(batch.images)
        checks += require(target_width > 0, "target_width must be positive")
        checks += require(target_height > 0, "target_height must be positive")
        images = after(checks, batch.images)
        own = _array.stack(_floats(*height_and_width(images)))
        target = _array.stack(_floats(target_height, target_width))
        fitted = own / math.reduce_max(own / target)
        top, left = _array.unstack(math.maximum(cast((target - fitted) / 2, dtypes.int32), 0))
        images = resize(images, cast(fitted, dtypes.int32), method, align_corners)
        return batch.restore(pad_to_bounding_box(images, top, left, target_height, target_width))
