"""Reductions and scans.

A reduction removes the axes that `axis` names, or all of them by default. With `keepdims` they
stay, with size 1. `reduction_indices` and `keep_dims` are the old names of those two.
"""

from __future__ import annotations

from collections.abc import Callable

from headrace import _array, dtypes, raw_ops
from headrace._framework import (
    DType,
    Tensor,
    TensorLike,
    constant,
    convert_to_tensor,
    name_scope,
    renamed,
)
from headrace.math._arithmetic import add, subtract
from headrace.math._casts import cast_dense
from headrace.math._elementary import exp, log, sqrt, square
from headrace.math._logic import is_finite, not_equal

__all__ = [
    "argmax",
    "argmin",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "reduce_all",
    "reduce_any",
    "reduce_logsumexp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
]


def _resolve(
    axis: TensorLike, keepdims: bool | None, reduction_indices: TensorLike, keep_dims: bool | None
) -> tuple[TensorLike, bool]:
    return (
        renamed("axis", axis, "reduction_indices", reduction_indices),
        bool(renamed("keepdims", keepdims, "keep_dims", keep_dims)),
    )


def _every_axis(x: TensorLike) -> Tensor:
    if isinstance(x, Tensor) and x.shape.ndims is not None:
        return constant(list(range(x.shape.ndims)), dtypes.int32)
    return _array.range(0, _array.rank(x))


def _reduce(
    op: Callable[..., Tensor], x: TensorLike, axis: TensorLike, keepdims: bool, name: str | None
) -> Tensor:
    result = op(
        input=x, axis=_every_axis(x) if axis is None else axis, keep_dims=keepdims, name=name
    )
    if axis is None and not keepdims:
        result.set_shape(())  # which inference cannot see when the rank of x is unknown
    return result


def reduce_sum(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The sum along axes."""
    axis, keepdims = _resolve(axis, keepdims, reduction_indices, keep_dims)
    return _reduce(raw_ops.Sum, input_tensor, axis, keepdims, name)


def reduce_mean(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The mean along axes. A mean of integers is rounded towards zero."""
    axis, keepdims = _resolve(axis, keepdims, reduction_indices, keep_dims)
    return _reduce(raw_ops.Mean, input_tensor, axis, keepdims, name)


def reduce_prod(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The product along axes."""
    axis, keepdims = _resolve(axis, keepdims, reduction_indices, keep_dims)
    return _reduce(raw_ops.Prod, input_tensor, axis, keepdims, name)


def reduce_max(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The greatest element along axes."""
    axis, keepdims = _resolve(axis, keepdims, reduction_indices, keep_dims)
    return _reduce(raw_ops.Max, input_tensor, axis, keepdims, name)


def reduce_min(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The least element along axes."""
    axis, keepdims = _resolve(axis, keepdims, reduction_indices, keep_dims)
    return _reduce(raw_ops.Min, input_tensor, axis, keepdims, name)


def reduce_all(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """Whether every element along axes is true."""
    axis, keepdims = _resolve(axis, keepdims, reduction_indices, keep_dims)
    return _reduce(raw_ops.All, input_tensor, axis, keepdims, name)


def reduce_any(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """Whether some element along axes is true."""
    axis, keepdims = _resolve(axis, keepdims, reduction_indices, keep_dims)
    return _reduce(raw_ops.Any, input_tensor, axis, keepdims, name)


def reduce_logsumexp(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """log(sum(exp(x))) along axes, without overflow or underflow."""
    axis, keepdims = _resolve(axis, keepdims, reduction_indices, keep_dims)
    x = convert_to_tensor(input_tensor)
    with name_scope(name, "ReduceLogSumExp", [x]):
        peak = reduce_max(x, axis, keepdims=True)
        shift = _array.stop_gradient(_array.where(is_finite(peak), peak, _array.zeros_like(peak)))
        shifted = log(reduce_sum(exp(subtract(x, shift)), axis, keepdims))
        return add(shifted, shift if keepdims else _array.reshape(shift, _array.shape(shifted)))


def reduce_variance(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The mean squared distance from the mean, along axes."""
    with name_scope(name, "reduce_variance", [input_tensor]):
        mean = reduce_mean(input_tensor, axis, keepdims=True)
        return reduce_mean(square(input_tensor - mean), axis, keepdims)


def reduce_std(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The square root of `reduce_variance`."""
    with name_scope(name, "reduce_std", [input_tensor]):
        return sqrt(reduce_variance(input_tensor, axis, keepdims))


def reduce_euclidean_norm(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The root of the sum of squared magnitudes along axes. Unlike `norm`, it has no gradient."""
    return _reduce(raw_ops.EuclideanNorm, input_tensor, axis, bool(keepdims), name)


def count_nonzero(
    input_tensor: TensorLike = None,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    dtype: DType = dtypes.int64,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
    input: TensorLike = None,
) -> Tensor:
    """How many elements along axes are not zero, false or the empty string."""
    axis, keepdims = _resolve(axis, keepdims, reduction_indices, keep_dims)
    x = renamed("input", input, "input_tensor", input_tensor)
    with name_scope(name, "count_nonzero", [x]):
        x = convert_to_tensor(x, name="input")
        is_nonzero = not_equal(x, _array.zeros([], x.dtype))
        return cast_dense(reduce_sum(cast_dense(is_nonzero, dtypes.int64), axis, keepdims), dtype)


def argmax(
    input: TensorLike,
    axis: TensorLike = None,
    name: str | None = None,
    dimension: TensorLike = None,
    output_type: DType = dtypes.int64,
) -> Tensor:
    """The index of the first greatest element along `axis`, which is 0 by default."""
    axis = renamed("axis", axis, "dimension", dimension)
    return arg_max(input, 0 if axis is None else axis, output_type, name)


def arg_max(
    input: TensorLike,
    dimension: TensorLike,
    output_type: DType = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """The older form of `argmax`."""
    return raw_ops.ArgMax(input=input, dimension=dimension, output_type=output_type, name=name)


def argmin(
    input: TensorLike,
    axis: TensorLike = None,
    name: str | None = None,
    dimension: TensorLike = None,
    output_type: DType = dtypes.int64,
) -> Tensor:
    """The index of the first least element along `axis`, which is 0 by default."""
    axis = renamed("axis", axis, "dimension", dimension)
    return arg_min(input, 0 if axis is None else axis, output_type, name)


def arg_min(
    input: TensorLike,
    dimension: TensorLike,
    output_type: DType = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """The older form of `argmin`."""
    return raw_ops.ArgMin(input=input, dimension=dimension, output_type=output_type, name=name)


def cumsum(
    x: TensorLike,
    axis: TensorLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """Running sums along `axis`. With `exclusive`, each leaves out its own element."""
    return raw_ops.Cumsum(x=x, axis=axis, exclusive=exclusive, reverse=reverse, name=name)


def cumprod(
    x: TensorLike,
    axis: TensorLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """Running products along `axis`. With `exclusive`, each leaves out its own element."""
    return raw_ops.Cumprod(x=x, axis=axis, exclusive=exclusive, reverse=reverse, name=name)


def cumulative_logsumexp(
    x: TensorLike,
    axis: TensorLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """log(cumsum(exp(x))), without overflow. An empty sum gives the lowest finite number."""
    return raw_ops.CumulativeLogsumexp(
        x=x, axis=axis, exclusive=exclusive, reverse=reverse, name=name
    )
