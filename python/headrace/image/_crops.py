"""Cropping and padding an image, [height, width, channels], or each image of a batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import _array, dtypes, math, raw_ops
from headrace._array.blocks import extract_image_patches
from headrace._framework import (
    Tensor,
    TensorLike,
    convert_to_tensor,
    is_tensor,
    name_scope,
    renamed,
)
from headrace.image._support import (
    Batch,
    after,
    checked,
    height_and_width,
    require,
    set_size,
    shape_checks,
)
from headrace.math._casts import cast


def crop_to_bounding_box(
    image: TensorLike,
    offset_height: TensorLike,
    offset_width: TensorLike,
    target_height: TensorLike,
    target_width: TensorLike,
) -> Tensor:
    """The window of the target size whose top left corner is at the offsets."""
    with name_scope(None, "crop_to_bounding_box", [image]):
        batch = Batch(image)
        checks = shape_checks(batch.images)
        height, width = height_and_width(batch.images)
        checks += require(offset_width >= 0, "offset_width must not be negative")
        checks += require(offset_height >= 0, "offset_height must not be negative")
        checks += require(target_width > 0, "target_width must be positive")
        checks += require(target_height > 0, "target_height must be positive")
        checks += require(width >= target_width + offset_width, "The window is too far right")
        checks += require(height >= target_height + offset_height, "The window is too far down")
        window = _array.slice(
            after(checks, batch.images),
            _array.stack([0, offset_height, offset_width, 0]),
            _array.stack([-1, target_height, target_width, -1]),
        )
        return batch.restore(set_size(window, target_height, target_width, batch.images))


def pad_to_bounding_box(
    image: TensorLike,
    offset_height: TensorLike,
    offset_width: TensorLike,
    target_height: TensorLike,
    target_width: TensorLike,
) -> Tensor:
    """Zeros of the target size, with the image's top left corner at the offsets."""
    with name_scope(None, "pad_to_bounding_box", [image]):
        batch = Batch(image)
        checks = shape_checks(batch.images)
        height, width = height_and_width(batch.images)
        right = target_width - offset_width - width
        below = target_height - offset_height - height
        checks += require(offset_height >= 0, "offset_height must not be negative")
        checks += require(offset_width >= 0, "offset_width must not be negative")
        checks += require(right >= 0, "The image is too wide for target_width")
        checks += require(below >= 0, "The image is too tall for target_height")
        images = after(checks, batch.images)
        margins = _array.stack([0, 0, offset_height, below, offset_width, right, 0, 0])
        padded = _array.pad(images, _array.reshape(margins, [4, 2]))
        return batch.restore(set_size(padded, target_height, target_width, images))


def _at_least_zero(x: Any) -> Any:
    return math.maximum(x, 0) if is_tensor(x) else max(x, 0)


def _smaller(x: Any, y: Any) -> Any:
    return math.minimum(x, y) if is_tensor(x) or is_tensor(y) else min(x, y)


def _margins(target: Any, size: Any) -> tuple[Any, Any]:
    """How much to cut from the start of an axis, and how much to add there."""
    growth = target - size
    return _at_least_zero(-growth // 2), _at_least_zero(growth // 2)


def resize_with_crop_or_pad(
    image: TensorLike, target_height: TensorLike, target_width: TensorLike
) -> Tensor:
    """Reaches the target size by cropping, or by padding with zeros, evenly on both sides."""
    with name_scope(None, "resize_image_with_crop_or_pad", [image]):
        batch = Batch(image)
        checks = shape_checks(batch.images)
        checks += require(target_width > 0, "target_width must be positive")
        checks += require(target_height > 0, "target_height must be positive")
        images = after(checks, batch.images)
        targets = [after(checks, t) if is_tensor(t) else t for t in (target_height, target_width)]
        height, width = height_and_width(images)
        cut_left, add_left = _margins(targets[1], width)
        cut_top, add_top = _margins(targets[0], height)
        kept = _smaller(targets[0], height), _smaller(targets[1], width)
        images = crop_to_bounding_box(images, cut_top, cut_left, *kept)
        images = pad_to_bounding_box(images, add_top, add_left, *targets)
        checks = []
        for size, target in zip(height_and_width(images), targets, strict=True):
            if is_tensor(target):
                checks += require(math.equal(size, target), "The target size was not reached")
        return batch.restore(after(checks, images))


def _central_margin(size: Any, fraction: float) -> Any:
    if not is_tensor(size):
        return int((size - size * fraction) / 2)
    exact = cast(size, dtypes.float64)
    return cast((exact - exact * fraction) / 2, dtypes.int32)


def central_crop(image: TensorLike, central_fraction: float) -> Tensor:
    """The middle of the image, with that fraction of its height and of its width."""
    with name_scope(None, "central_crop", [image]):
        values = convert_to_tensor(image, name="image")
        if not 0 < central_fraction <= 1:
            raise ValueError(f"central_fraction must be in (0, 1], but is {central_fraction}")
        if central_fraction == 1:
            return values
        checked(values)
        rank = values.shape.ndims
        if rank not in (3, 4):
            raise ValueError(f"Expected an image or a batch of them, but got shape {values.shape}")
        axes = (rank - 3, rank - 2)
        sizes: list[Any] = [values.shape[axis].value or _array.shape(values)[axis] for axis in axes]
        starts = [_central_margin(size, central_fraction) for size in sizes]
        height, width = (size - start * 2 for size, start in zip(sizes, starts, strict=True))
        begin = _array.stack([0, *starts, 0][-rank:])
        window = _array.slice(values, begin, _array.stack([-1, height, width, -1][-rank:]))
        return set_size(window, height, width, values)


def crop_and_resize(
    image: TensorLike,
    boxes: TensorLike,
    box_ind: TensorLike = None,
    crop_size: TensorLike = None,
    method: str = "bilinear",
    extrapolation_value: float = 0,
    name: str | None = None,
    box_indices: TensorLike = None,
) -> Tensor:
    """Samples each box, from the image of a batch that `box_indices` names, on one size of grid.

    A box is [top, left, bottom, right], where 0 and 1 are the first and the last pixel.
    """
    return raw_ops.CropAndResize(
        image=image,
        boxes=boxes,
        box_ind=renamed("box_indices", box_indices, "box_ind", box_ind),
        crop_size=crop_size,
        method=method,
        extrapolation_value=extrapolation_value,
        name=name,
    )


def extract_patches(
    images: TensorLike,
    sizes: Sequence[int],
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
    name: str | None = None,
) -> Tensor:
    """The pixels under each position of a window on a batch, flattened into the channels."""
    return extract_image_patches(images, sizes, strides, rates, padding, name)


def extract_glimpse(
    input: TensorLike,
    size: TensorLike,
    offsets: TensorLike,
    centered: bool = True,
    normalized: bool = True,
    uniform_noise: bool = True,
    name: str | None = None,
) -> Tensor:
    """A window around one point of each image of a batch, with noise where it leaves the image."""
    return raw_ops.ExtractGlimpse(
        input=input,
        size=size,
        offsets=offsets,
        centered=centered,
        normalized=normalized,
        uniform_noise=uniform_noise,
        noise="uniform" if uniform_noise else "gaussian",
        name=name,
    )
