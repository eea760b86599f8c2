"""Means and variances from sums, and under weights."""

from __future__ import annotations

from collections.abc import Iterable

from headrace import _array, dtypes, math
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    constant,
    convert_to_tensor,
    name_scope,
    renamed,
)
from headrace.math._casts import cast_dense


def sufficient_statistics(
    x: TensorLike,
    axes: Iterable[int],
    shift: TensorLike = None,
    keep_dims: bool | None = None,
    name: str | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """Along axes: the count, the sum of x - shift, and the sum of its squares; and `shift`."""
    axes = sorted(set(axes))
    keepdims = renamed("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "sufficient_statistics", [x, shift]):
        x = convert_to_tensor(x, name="x")
        known = TensorShape([x.shape[axis] for axis in axes]).num_elements()
        if known is not None:
            count = constant(known, x.dtype.base_dtype)
        else:
            sizes = cast_dense(_array.shape(x), x.dtype)
            rank = _array.rank(x) if min(axes) < 0 else None
            places = [rank + axis if rank is not None and axis < 0 else axis for axis in axes]
            count = math.reduce_prod(_array.gather(sizes, places), name="count")
        if shift is None:
            squares = math.square(x)
        else:
            shift = convert_to_tensor(shift, name="shift")
            x, squares = math.subtract(x, shift), math.squared_difference(x, shift)
        total = math.reduce_sum(x, axes, keepdims, "mean_ss")
        return count, total, math.reduce_sum(squares, axes, keepdims, "var_ss"), shift


def normalize_moments(
    counts: TensorLike,
    mean_ss: TensorLike,
    variance_ss: TensorLike,
    shift: TensorLike,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance, from the results of `sufficient_statistics`."""
    with name_scope(name, "normalize", [counts, mean_ss, variance_ss, shift]):
        share = math.reciprocal(counts, name="divisor")
        offset = math.multiply(mean_ss, share, name="mean" if shift is None else "shifted_mean")
        mean = offset if shift is None else math.add(offset, shift, name="mean")
        mean_square = math.multiply(variance_ss, share)
        return mean, math.subtract(mean_square, math.square(offset), name="variance")


def weighted_moments(
    x: TensorLike,
    axes: TensorLike,
    frequency_weights: TensorLike,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance along axes, under weights that broadcast to x."""
    keepdims = renamed("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "weighted_moments", [x, frequency_weights, axes]):
        x = convert_to_tensor(x, name="x")
        dtype = x.dtype.base_dtype
        if dtype == dtypes.float16:
            x = cast_dense(x, dtypes.float32)  # the squares could overflow
        weights = cast_dense(convert_to_tensor(frequency_weights, name="weights"), x.dtype)
        share = math.reciprocal(math.reduce_sum(weights + _array.zeros_like(x), axes, True))

        def average(values: Tensor) -> Tensor:
            return math.reduce_sum(weights * values, axes, True) * share

        mean = average(x)
        variance = average(math.squared_difference(x, mean))
        if not keepdims:
            mean, variance = _array.squeeze(mean, axes), _array.squeeze(variance, axes)
        return cast_dense(mean, dtype), cast_dense(variance, dtype)
