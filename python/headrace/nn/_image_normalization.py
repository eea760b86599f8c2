"""Normalizing the channels of images."""

from __future__ import annotations

from headrace import raw_ops
from headrace._array.support import call
from headrace._framework import Tensor, TensorLike, constant, convert_to_tensor, renamed
from headrace.nn._normalization import batch_normalization

# TensorFlow raises a smaller epsilon to this one, which is the least that cuDNN takes.
_LEAST_EPSILON = 1.001e-5


def fused_batch_norm(
    x: TensorLike,
    scale: TensorLike,
    offset: TensorLike,
    mean: TensorLike = None,
    variance: TensorLike = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The normalized images, and each channel's mean and unbiased variance.

    Training measures those on the batch, and inference is given them.
    """
    x = convert_to_tensor(x, name="input")
    scale = convert_to_tensor(scale, name="scale")
    offset = convert_to_tensor(offset, name="offset")
    if is_training and not (mean is None and variance is None):
        raise ValueError("mean and variance must be None if is_training is true")
    mean, variance = (
        constant([], scale.dtype.base_dtype) if given is None else given
        for given in (mean, variance)
    )
    y, batch_mean, batch_variance, *_ = raw_ops.FusedBatchNormV3(
        x=x,
        scale=scale,
        offset=offset,
        mean=mean,
        variance=variance,
        epsilon=max(epsilon, _LEAST_EPSILON),
        data_format=data_format,
        is_training=is_training,
        name=name,
    )
    return y, batch_mean, batch_variance


def batch_norm_with_global_normalization(
    t: TensorLike = None,
    m: TensorLike = None,
    v: TensorLike = None,
    beta: TensorLike = None,
    gamma: TensorLike = None,
    variance_epsilon: float | None = None,
    scale_after_normalization: bool | None = None,
    name: str | None = None,
    input: TensorLike = None,
    mean: TensorLike = None,
    variance: TensorLike = None,
) -> Tensor:
    """The old spelling of `batch_normalization`."""
    t = renamed("input", input, "t", t)
    m = renamed("mean", mean, "m", m)
    v = renamed("variance", variance, "v", v)
    scale = gamma if scale_after_normalization else None
    return batch_normalization(t, m, v, beta, scale, variance_epsilon, name)


def local_response_normalization(
    input: TensorLike,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """Divides by (bias + alpha * the sum of squares over the nearby channels) ** beta."""
    return call(
        "LRN", input=input, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta, name=name
    )
