"""Projective transforms, which map a point (x, y, 1) of the output to one of the input.

Each is a row of eight numbers: a 3 by 3 matrix without its last element, which is one.
"""

import functools
from typing import Any

import headrace as tf
from headrace._framework import TensorLike


def as_batch(value: TensorLike, element_shape: list[int], name: str) -> Any:
    """One element or several, as float32 with an axis for the batch."""
    batch = tf.convert_to_tensor(value, tf.float32, name=name)
    rank = len(element_shape)
    if batch.shape.ndims not in (rank, rank + 1):
        raise TypeError(f"{name} should have rank {rank} or {rank + 1}, not shape {batch.shape}")
    if batch.shape.ndims == rank:
        batch = batch[None]
    batch.shape.assert_is_compatible_with([None, *element_shape])
    return batch


def _affine(cos: Any, sin: Any, x: Any, y: Any) -> Any:
    """A rotation about the origin, followed by a shift."""
    zeros = tf.zeros_like(x)
    return tf.stack([cos, -sin, x, sin, cos, y, zeros, zeros], 1)


def angles_to_projective_transforms(
    angles: TensorLike, image_height: TensorLike, image_width: TensorLike, name: str | None = None
) -> Any:
    """The transforms that turn an image anticlockwise about its centre, by these radians."""
    with tf.name_scope(name, "angles_to_projective_transforms", [angles]):
        angles = as_batch(angles, [], "angles")
        cos, sin = tf.cos(angles), tf.sin(angles)
        x, y = ((tf.cast(size, tf.float32) - 1) / 2 for size in (image_width, image_height))
        return _affine(cos, sin, x - (cos * x - sin * y), y - (sin * x + cos * y))


def translations_to_projective_transforms(translations: TensorLike, name: str | None = None) -> Any:
    """The transforms that move an image by each [dx, dy]."""
    with tf.name_scope(name, "translations_to_projective_transforms", [translations]):
        x, y = tf.unstack(-as_batch(translations, [2], "translations"), 2, axis=1)
        return _affine(tf.ones_like(x), tf.zeros_like(x), x, y)


def flat_transforms_to_matrices(transforms: TensorLike) -> Any:
    """A 3 by 3 matrix for each transform."""
    with tf.name_scope("flat_transforms_to_matrices"):
        rows = as_batch(transforms, [8], "transforms")
        return tf.reshape(tf.pad(rows, [[0, 0], [0, 1]], constant_values=1), [-1, 3, 3])


def matrices_to_flat_transforms(transform_matrices: TensorLike) -> Any:
    """A transform for each 3 by 3 matrix, which is scaled to end in one."""
    with tf.name_scope("matrices_to_flat_transforms"):
        rows = tf.reshape(as_batch(transform_matrices, [3, 3], "transform_matrices"), [-1, 9])
        return rows[:, :8] / rows[:, 8:]


def compose_transforms(*transforms: TensorLike) -> Any:
    """The transform that has the effect of these, one after another."""
    if not transforms:
        raise ValueError("There are no transforms to compose")
    with tf.name_scope("compose_transforms"):
        matrices = map(flat_transforms_to_matrices, transforms)
        return matrices_to_flat_transforms(functools.reduce(tf.matmul, matrices))
