"""Random tensors, and the seeds that make them repeatable."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from headrace import dtypes, raw_ops
from headrace._framework import (
    Tensor,
    TensorLike,
    as_dtype,
    convert_to_tensor,
    get_default_graph,
    name_scope,
)

__all__ = ["get_seed", "normal", "set_random_seed", "truncated_normal", "uniform"]

# Both are TensorFlow's values, on which the streams of seeded programs depend.
_DEFAULT_GRAPH_SEED = 87654321
_SEED_MODULUS = 2**31 - 1


def set_random_seed(seed: int | None) -> None:
    """Makes the random ops that are added to the default graph from now on repeatable."""
    get_default_graph().seed = seed


def get_seed(op_seed: int | None) -> tuple[int, int] | tuple[None, None]:
    """The pair of seeds for a new random op, or two Nones if it is to be unpredictable.

    Under a graph seed, an op with no seed of its own is seeded with its position in the graph.
    """
    graph = get_default_graph()
    if graph.seed is None and op_seed is None:
        return None, None
    first = int((_DEFAULT_GRAPH_SEED if graph.seed is None else graph.seed) % _SEED_MODULUS)
    second = int((graph.version if op_seed is None else op_seed) % _SEED_MODULUS)
    # To a kernel, two zeros mean that there is no seed.
    return (first, second) if first or second else (0, _SEED_MODULUS)


def uniform(
    shape: TensorLike,
    minval: TensorLike = 0,
    maxval: TensorLike = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Values spread evenly over [minval, maxval). For floats, `maxval` is 1 by default."""
    dtype = as_dtype(dtype)
    if not dtype.is_floating and dtype not in (dtypes.int32, dtypes.int64):
        raise ValueError(f"Uniform values must be floats, int32 or int64, not {dtype.name}")
    if maxval is None:
        if dtype.is_integer:
            raise ValueError(f"Uniform values of type {dtype.name} need a maxval")
        maxval = 1
    with name_scope(name, "random_uniform", [shape, minval, maxval]) as scope:
        shape = _shape_tensor(shape)
        low = convert_to_tensor(minval, dtype, name="min")
        high = convert_to_tensor(maxval, dtype, name="max")
        if dtype.is_integer:
            return _draw(raw_ops.RandomUniformInt, seed, shape, minval=low, maxval=high, name=scope)
        unit = _draw(raw_ops.RandomUniform, seed, shape, dtype=dtype)
        result: Tensor = raw_ops.Add(x=unit * (high - low), y=low, name=scope)
        return result


def normal(
    shape: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed values."""
    with name_scope(name, "random_normal", [shape, mean, stddev]) as scope:
        return _scaled(raw_ops.RandomStandardNormal, shape, mean, stddev, dtype, seed, scope)


def truncated_normal(
    shape: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed values, drawn again if two or more deviations from the mean."""
    with name_scope(name, "truncated_normal", [shape, mean, stddev]) as scope:
        return _scaled(raw_ops.TruncatedNormal, shape, mean, stddev, dtype, seed, scope)


def _scaled(
    sampler: Callable[..., Tensor],
    shape: TensorLike,
    mean: TensorLike,
    stddev: TensorLike,
    dtype: Any,
    seed: int | None,
    name: str,
) -> Tensor:
    shape = _shape_tensor(shape)
    mean = convert_to_tensor(mean, dtype, name="mean")
    stddev = convert_to_tensor(stddev, dtype, name="stddev")
    standard = _draw(sampler, seed, shape, dtype=dtype)
    result: Tensor = raw_ops.Add(x=standard * stddev, y=mean, name=name)
    return result


def _draw(sampler: Callable[..., Tensor], seed: int | None, shape: Tensor, **rest: Any) -> Tensor:
    first, second = get_seed(seed)
    return sampler(shape=shape, seed=first, seed2=second, **rest)


def _shape_tensor(shape: TensorLike) -> Tensor:
    # An empty list would otherwise become float32.
    is_empty = isinstance(shape, list | tuple) and not shape
    return convert_to_tensor(shape, dtypes.int32 if is_empty else None, name="shape")
