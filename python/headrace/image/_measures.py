"""Edges, noise, and the likeness of two images. The last three axes are those of an image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headrace import _array, dtypes, math, raw_ops
from headrace._framework import Tensor, TensorLike, constant, convert_to_tensor, name_scope
from headrace.image._colors import convert_image_dtype
from headrace.image._support import after, is_batch, require
from headrace.math._casts import cast

_IMAGE_AXES = [-3, -2, -1]


def _steps(images: Tensor) -> tuple[Tensor, Tensor]:
    """The differences between neighbouring rows, and between neighbouring columns."""
    return images[..., 1:, :, :] - images[..., :-1, :, :], images[..., 1:, :] - images[..., :-1, :]


def total_variation(images: TensorLike, name: str | None = None) -> Tensor:
    """The sum, for an image or each of a batch, of the absolute differences between neighbours."""
    with name_scope(name, "total_variation", [images]):
        images = convert_to_tensor(images, name="images")
        if images.shape.ndims is None:
            raise ValueError("The rank of the images must be known")
        axes = [1, 2, 3] if is_batch(images) else None
        down, across = _steps(images)
        return math.reduce_sum(abs(down), axes) + math.reduce_sum(abs(across), axes)


def image_gradients(image: TensorLike) -> tuple[Tensor, Tensor]:
    """The step from each pixel of a batch to the one below, and to the one on its right, or 0."""
    image = convert_to_tensor(image, name="image")
    image.shape.assert_has_rank(4)
    down, across = _steps(image)
    return (
        _array.pad(down, [[0, 0], [0, 1], [0, 0], [0, 0]]),
        _array.pad(across, [[0, 0], [0, 0], [0, 1], [0, 0]]),
    )


def _filtered(images: Tensor, weights: TensorLike) -> Tensor:
    """Applies each of the filters, [height, width, 1, count], to each channel of a batch."""
    filters = _array.tile(
        constant(weights, images.dtype.base_dtype), [1, 1, _array.shape(images)[3], 1]
    )
    return raw_ops.DepthwiseConv2dNative(
        input=images, filter=filters, strides=[1] * 4, padding="VALID"
    )


def sobel_edges(image: TensorLike) -> Tensor:
    """The vertical and the horizontal Sobel derivative of a batch, along a new last axis."""
    image = convert_to_tensor(image, name="image")
    vertical = np.outer([-1.0, 0, 1], [1, 2, 1])
    padded = _array.pad(image, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
    edges = _filtered(padded, np.stack([vertical, vertical.T], -1)[:, :, None])
    edges = _array.reshape(edges, _array.concat([_array.shape(image), [2]], 0))
    edges.set_shape(image.shape.concatenate([2]))
    return edges


def _comparable(a: TensorLike, b: TensorLike, max_val: TensorLike) -> tuple[Tensor, Tensor, Tensor]:
    """Two images of one size, and their range, all as float32."""
    a, b = convert_to_tensor(a, name="a"), convert_to_tensor(b, name="b")
    a.shape.with_rank_at_least(3)[-3:].assert_is_compatible_with(b.shape.with_rank_at_least(3)[-3:])
    same_size = math.reduce_all(math.equal(_array.shape(a)[-3:], _array.shape(b)[-3:]))
    a = after(require(same_size, "The images differ in size"), a)
    values = (a, b, cast(max_val, a.dtype))
    a, b, max_val = (convert_image_dtype(value, dtypes.float32) for value in values)
    return a, b, max_val


def psnr(a: TensorLike, b: TensorLike, max_val: TensorLike, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio in decibels, for pixels whose range is `max_val`."""
    with name_scope(name, "PSNR", [a, b]):
        a, b, max_val = _comparable(a, b, max_val)
        noise = math.reduce_mean(math.squared_difference(a, b), _IMAGE_AXES)
        return (2 * math.log(max_val) - math.log(noise)) * float(10 / np.log(10))


def _as_batch(images: Tensor) -> Tensor:
    return _array.reshape(images, _array.concat([[-1], _array.shape(images)[-3:]], 0))


def _from_batch(batch: Tensor, like: Tensor) -> Tensor:
    """Gives `batch` the leading axes of `like`."""
    return _array.reshape(
        batch, _array.concat([_array.shape(like)[:-3], _array.shape(batch)[1:]], 0)
    )


class _Similarity(NamedTuple):
    """The settings of the structural similarity of Wang et al. (2004)."""

    max_val: Tensor
    filter_size: int
    filter_sigma: float
    k1: float
    k2: float

    def _local_mean(self, images: Tensor) -> Tensor:
        distances = np.arange(self.filter_size) - (self.filter_size - 1) / 2
        weights = np.exp(-0.5 * (distances / self.filter_sigma) ** 2)
        weights /= weights.sum()
        blurred = _filtered(_as_batch(images), weights.reshape(-1, 1, 1, 1))
        return _from_batch(_filtered(blurred, weights.reshape(1, -1, 1, 1)), images)

    def per_channel(self, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        """The similarity, and its factor that ignores brightness."""
        fits = math.reduce_all(_array.shape(a)[-3:-1] >= self.filter_size)
        a = after(require(fits, "The images are smaller than the filter"), a)
        c1, c2 = (self.k1 * self.max_val) ** 2, (self.k2 * self.max_val) ** 2
        mean_a, mean_b = self._local_mean(a), self._local_mean(b)
        cross, squares = 2 * mean_a * mean_b, math.square(mean_a) + math.square(mean_b)
        covariances = 2 * self._local_mean(a * b) - cross
        variances = self._local_mean(math.square(a) + math.square(b)) - squares
        structure = (covariances + c2) / (variances + c2)
        similarity = (cross + c1) / (squares + c1) * structure
        return math.reduce_mean(similarity, [-3, -2]), math.reduce_mean(structure, [-3, -2])


def ssim(
    img1: TensorLike,
    img2: TensorLike,
    max_val: TensorLike,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    """The structural similarity (Wang et al., 2004), for pixels whose range is `max_val`."""
    with name_scope(None, "SSIM", [img1, img2]):
        a, b, max_val = _comparable(img1, img2, max_val)
        similarity, _ = _Similarity(max_val, filter_size, filter_sigma, k1, k2).per_channel(a, b)
        return math.reduce_mean(similarity, [-1])


def _halved(images: Tensor) -> Tensor:
    """Means over squares of four pixels, or of those that an odd edge has."""
    window = [1, 2, 2, 1]
    means = raw_ops.AvgPool(value=_as_batch(images), ksize=window, strides=window, padding="SAME")
    return _from_batch(means, images)


def ssim_multiscale(
    img1: TensorLike,
    img2: TensorLike,
    max_val: TensorLike,
    power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    """`ssim` over several scales (Wang et al., 2003), each half the last, with a power for each."""
    with name_scope(None, "MS-SSIM", [img1, img2]):
        a, b, max_val = _comparable(img1, img2, max_val)
        measure = _Similarity(max_val, filter_size, filter_sigma, k1, k2)
        factors = []
        for _ in power_factors[:-1]:
            factors.append(measure.per_channel(a, b)[1])
            a, b = _halved(a), _halved(b)
        factors.append(measure.per_channel(a, b)[0])
        powers = raw_ops.Relu(features=_array.stack(factors, -1)) ** power_factors
        return math.reduce_mean(math.reduce_prod(powers, [-1]), [-1])
