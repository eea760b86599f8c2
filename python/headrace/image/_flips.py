"""Mirroring and turning an image, [height, width, channels], or each image of a batch."""

from __future__ import annotations

from headrace import _array, dtypes, math, random
from headrace._control_flow import cond
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.image._support import checked, is_batch
from headrace.math._casts import cast

_ROWS, _COLUMNS = 0, 1


def _reversed(image: Tensor, *axes: int) -> Tensor:
    return _array.reverse(image, [axis + is_batch(image) for axis in axes])


def _transposed(image: Tensor, name: str | None = None) -> Tensor:
    return _array.transpose(
        image, [0, 2, 1, 3] if is_batch(image) else [1, 0, 2], name or "transpose"
    )


def flip_left_right(image: TensorLike) -> Tensor:
    """Reverses the order of the columns."""
    with name_scope(None, "flip_left_right", [image]):
        return _reversed(checked(image), _COLUMNS)


def flip_up_down(image: TensorLike) -> Tensor:
    """Reverses the order of the rows."""
    with name_scope(None, "flip_up_down", [image]):
        return _reversed(checked(image), _ROWS)


def _random_flip(image: TensorLike, axis: int, seed: int | None, name: str) -> Tensor:
    with name_scope(None, name, [image]) as scope:
        image = checked(image)
        if is_batch(image):
            count = _array.shape(image)[0]
            draws = _array.reshape(random.uniform([count], 0, 1.0, seed=seed), [count, 1, 1, 1])
            flips = cast(math.round(draws), image.dtype)
            flipped: Tensor = flips * _reversed(image, axis) + (1 - flips) * image
        else:
            flips = random.uniform([], 0, 1.0, seed=seed) < 0.5
            flipped = cond(flips, lambda: _reversed(image, axis), lambda: image, name=scope)
        flipped.set_shape(image.shape)
        return flipped


def random_flip_left_right(image: TensorLike, seed: int | None = None) -> Tensor:
    """Reverses the columns of each image, or not, with equal chances."""
    return _random_flip(image, _COLUMNS, seed, "random_flip_left_right")


def random_flip_up_down(image: TensorLike, seed: int | None = None) -> Tensor:
    """Reverses the rows of each image, or not, with equal chances."""
    return _random_flip(image, _ROWS, seed, "random_flip_up_down")


def transpose(image: TensorLike, name: str | None = None) -> Tensor:
    """Swaps rows and columns."""
    with name_scope(name, "transpose", [image]):
        return _transposed(checked(image), name)


def rot90(image: TensorLike, k: TensorLike = 1, name: str | None = None) -> Tensor:
    """Makes `k` quarter turns, counter-clockwise."""
    with name_scope(name, "rot90", [image, k]):
        image = checked(image)
        k = convert_to_tensor(k, dtypes.int32, name="k")
        k.shape.assert_has_rank(0)
        halved = cond(k % 4 >= 2, lambda: _reversed(image, _ROWS, _COLUMNS), lambda: image)
        is_odd = math.equal(k % 2, 1)
        result: Tensor = cond(
            is_odd, lambda: _transposed(_reversed(halved, _COLUMNS)), lambda: halved
        )
        return result
