"""Statistics of a batch, and normalizing by them."""

from __future__ import annotations

from headrace import _array, dtypes, math
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope, renamed
from headrace.math._casts import cast_dense


def moments(
    x: TensorLike,
    axes: TensorLike,
    shift: TensorLike = None,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance along axes. `shift` is a hint that two passes have no need of."""
    keepdims = renamed("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "moments", [x, axes]):
        x = convert_to_tensor(x, name="x")
        dtype = x.dtype.base_dtype
        if dtype == dtypes.float16:
            x = cast_dense(x, dtypes.float32)  # the squares could overflow
        mean = math.reduce_mean(x, axes, keepdims=True, name="mean")
        # The deviations sum to zero, so the variance's gradient through the mean is zero too.
        squares = math.squared_difference(x, _array.stop_gradient(mean))
        variance = math.reduce_mean(squares, axes, keepdims=True, name="variance")
        if not keepdims:
            mean, variance = _array.squeeze(mean, axes), _array.squeeze(variance, axes)
        return cast_dense(mean, dtype), cast_dense(variance, dtype)


def batch_normalization(
    x: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    offset: TensorLike,
    scale: TensorLike,
    variance_epsilon: TensorLike,
    name: str | None = None,
) -> Tensor:
    """(x - mean) / sqrt(variance + epsilon) * scale + offset. The last two may be None."""
    with name_scope(name, "batchnorm", [x, mean, variance, scale, offset]):
        x = convert_to_tensor(x, name="x")
        factor = math.rsqrt(variance + variance_epsilon)
        if scale is not None:
            factor = factor * scale
        scaled: Tensor = x * cast_dense(factor, x.dtype)
        shift = -mean * factor if offset is None else offset - mean * factor
        return scaled + cast_dense(shift, x.dtype)
