"""Checks that the image functions share. A size is a Python integer wherever it is known."""

from __future__ import annotations

from typing import Any

from headrace import _array
from headrace._control_flow import Assert, with_dependencies
from headrace._framework import Operation, Tensor, TensorLike, convert_to_tensor, is_tensor
from headrace.debugging import assert_greater_equal, assert_positive


def require(condition: TensorLike, message: str) -> list[Operation]:
    """Raise ValueError now or, if `condition` is a tensor, return its assertion."""
    if is_tensor(condition):
        return [Assert(condition, [message])]
    if not condition:
        raise ValueError(message)
    return []


def shape_checks(image: Tensor) -> list[Operation]:
    """The assertions, if any are needed, that `image` has at least three axes and is not empty."""
    if image.shape.ndims is not None and (image.shape.ndims < 3 or 0 in image.shape.as_list()):
        raise ValueError(f"An image needs three axes, none empty, but has shape {image.shape}")
    if image.shape.is_fully_defined():
        return []
    return [
        assert_positive(_array.shape(image), ["An image must not be empty"]),
        assert_greater_equal(_array.rank(image), 3, message="An image needs three axes"),
    ]


def after(checks: list[Operation], value: TensorLike) -> Tensor:
    """`value`, once the checks have passed."""
    result: Tensor = with_dependencies(checks, value)
    return result


def checked(image: TensorLike) -> Tensor:
    """An image or a batch of them, once it is known to be one."""
    image = convert_to_tensor(image, name="image")
    return after(shape_checks(image), image)


def is_batch(image: Tensor) -> bool:
    """Whether `image` has four axes rather than three. If its rank is unknown, it gets three."""
    if image.shape.ndims is None:
        image.set_shape([None] * 3)
    if image.shape.ndims not in (3, 4):
        raise ValueError(f"Expected an image or a batch of them, but got shape {image.shape}")
    return image.shape.ndims == 4


class Batch:
    """Lets a function of a batch serve one image too."""

    def __init__(self, image: TensorLike) -> None:
        image = convert_to_tensor(image, name="image")
        if image.shape.ndims is None:  # the caller's tensor is left as it is
            self._was_batch = False
            self.images = _array.expand_dims(image, 0)
            self.images.set_shape([None] * 4)
        else:
            self._was_batch = is_batch(image)
            self.images = image if self._was_batch else _array.expand_dims(image, 0)

    def restore(self, images: Tensor) -> Tensor:
        """`images`, in the form that the caller gave."""
        return images if self._was_batch else _array.squeeze(images, [0])


def height_and_width(images: Tensor) -> list[Any]:
    """Those of a batch."""
    sizes: list[Any] = images.shape.as_list()
    if None in sizes:
        computed = _array.unstack(_array.shape(images), 4)
        sizes = [computed[axis] if size is None else size for axis, size in enumerate(sizes)]
    return sizes[1:3]


def set_size(images: Tensor, height: TensorLike, width: TensorLike, like: Tensor) -> Tensor:
    """Record what is known of the shape of `images`, which otherwise is that of `like`."""
    size = [None if is_tensor(each) else each for each in (height, width)]
    images.set_shape([*like.shape[:-3], *size, like.shape[-1]])
    return images
