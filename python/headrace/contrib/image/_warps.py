"""Images whose pixels are read from other places of other images."""

from collections.abc import Callable
from typing import Any

import headrace as tf
from headrace._framework import TensorLike, constant_value_as_shape
from headrace.contrib.image import _matrices


def _grid(size: Any, dtype: Any) -> tuple[Any, Any]:
    """The x and the y of each pixel, as a row and a column."""
    y, x = (tf.cast(tf.range(size[axis]), dtype) for axis in (0, 1))
    return x[None, :], y[:, None]


def _pixels(images: Any, x: Any, y: Any) -> Any:
    """The pixels at whole coordinates of shape [batch or 1, height, width], and zeros outside."""
    count, height, width, channels = tf.unstack(tf.shape(images, out_type=tf.int64), 4)
    is_inside = (x >= 0) & (y >= 0) & (x < tf.cast(width, x.dtype)) & (y < tf.cast(height, y.dtype))
    rows = tf.range(count)[:, None, None] * height + tf.cast(y, tf.int64)
    total = count * height * width
    padded = tf.pad(tf.reshape(images, [total, channels]), [[0, 1], [0, 0]])
    return tf.gather(padded, tf.where_v2(is_inside, rows * width + tf.cast(x, tf.int64), total))


def _nearest(images: Any, x: Any, y: Any) -> Any:
    x, y = (tf.sign(z) * tf.floor(tf.abs(z) + 0.5) for z in (x, y))  # halves go away from zero
    return _pixels(images, x, y)


def _bilinear(images: Any, x: Any, y: Any) -> Any:
    left, top = tf.floor(x), tf.floor(y)

    def mixed(first: Any, second: Any, share: Any) -> Any:
        first, second = tf.cast(first, share.dtype), tf.cast(second, share.dtype)
        return (1 - share[..., None]) * first + share[..., None] * second

    upper, lower = (
        mixed(_pixels(images, left, row), _pixels(images, left + 1, row), x - left)
        for row in (top, top + 1)
    )
    return tf.cast(mixed(upper, lower, y - top), images.dtype.base_dtype)


_Reader = Callable[[Any, Any, Any], Any]
_READERS: dict[str, _Reader] = {"NEAREST": _nearest, "BILINEAR": _bilinear}


def _projected(images: Any, transforms: Any, size: Any, read: _Reader) -> Any:
    a, b, c, d, e, f, g, h = tf.unstack(transforms[:, :, None, None], 8, axis=1)
    x, y = _grid(size, tf.float32)
    depth = g * x + h * y + 1
    # A point at infinity is outside the image, like -1.
    x, y = (
        tf.where_v2(tf.equal(depth, 0), -1.0, z / depth)
        for z in (a * x + b * y + c, d * x + e * y + f)
    )
    return read(images, x, y)


def _as_batch(images: TensorLike) -> tuple[Any, Callable[[Any], Any]]:
    """Images of rank 4, and the function that restores the rank which they had."""
    given = tf.convert_to_tensor(images, name="images")
    match given.shape.ndims:
        case 2:
            return given[None, :, :, None], lambda batch: batch[0, :, :, 0]
        case 3:
            return given[None], lambda batch: batch[0]
        case 4:
            return given, lambda batch: batch
    raise TypeError(f"Images should have a known rank between 2 and 4, not shape {given.shape}")


def transform(
    images: TensorLike,
    transforms: TensorLike,
    interpolation: str = "NEAREST",
    output_shape: TensorLike = None,
    name: str | None = None,
) -> Any:
    """Applies one projective transform to all images, or one to each. The gaps are zero."""
    read = _READERS.get(interpolation.upper())
    if read is None:
        raise ValueError(f"interpolation must be NEAREST or BILINEAR, not {interpolation!r}")
    with tf.name_scope(name, "transform", [images, transforms]):
        batch, restored = _as_batch(images)
        rows = _matrices.as_batch(transforms, [8], "transforms")
        own_size = tf.shape(batch)[1:3]
        size, known = own_size, batch.shape[1:3]
        if output_shape is not None:
            size = tf.convert_to_tensor(output_shape, tf.int32, name="output_shape")
            size.shape.assert_is_compatible_with([2])
            known = constant_value_as_shape(size)

        def forward(batch: Any, rows: Any) -> tuple[Any, Any]:
            def backward(gradient: Any) -> tuple[Any, None]:
                """As in TensorFlow, the inverse transform stands in for the exact adjoint."""
                inverse = tf.linalg.inv(_matrices.flat_transforms_to_matrices(rows))
                back = _matrices.matrices_to_flat_transforms(inverse)
                return _projected(gradient, back, own_size, read), None

            return _projected(batch, rows, size, read), backward

        result = tf.custom_gradient(forward)(batch, rows)
        result.set_shape([batch.shape[0], *known, batch.shape[3]])
        return restored(result)


def rotate(
    images: TensorLike, angles: TensorLike, interpolation: str = "NEAREST", name: str | None = None
) -> Any:
    """Turns images anticlockwise about their centres, by these radians."""
    with tf.name_scope(name, "rotate", [images, angles]):
        batch, restored = _as_batch(images)
        _, height, width, _ = tf.unstack(tf.shape(batch), 4)
        turns = _matrices.angles_to_projective_transforms(angles, height, width)
        return restored(transform(batch, turns, interpolation))


def translate(
    images: TensorLike,
    translations: TensorLike,
    interpolation: str = "NEAREST",
    name: str | None = None,
) -> Any:
    """Moves images by [dx, dy]."""
    with tf.name_scope(name, "translate", [images, translations]):
        shifts = _matrices.translations_to_projective_transforms(translations)
        return transform(images, shifts, interpolation)


def dense_image_warp(image: TensorLike, flow: TensorLike, name: str = "dense_image_warp") -> Any:
    """Reads each pixel from its place less its flow [dy, dx], or else from the nearest edge."""
    with tf.name_scope(name, values=[image, flow]):
        image, flow = tf.convert_to_tensor(image), tf.convert_to_tensor(flow)
        size = tf.shape(image)[1:3]
        last = tf.cast(size - 1, flow.dtype.base_dtype)
        x, y = _grid(size, last.dtype)
        x = tf.clip_by_value(x - flow[..., 1], 0, last[1])
        y = tf.clip_by_value(y - flow[..., 0], 0, last[0])
        warped = _bilinear(image, x, y)
        warped.set_shape(image.shape.with_rank(4))
        return warped
