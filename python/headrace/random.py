"""Random tensors, and the seeds that make them repeatable."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from headrace import _lazy, dtypes, raw_ops
from headrace._array import zeros_like
from headrace._framework import (
    DType,
    Tensor,
    TensorLike,
    as_dtype,
    convert_to_tensor,
    get_default_graph,
    name_scope,
)

__all__ = [
    "categorical",
    "gamma",
    "get_seed",
    "multinomial",
    "normal",
    "poisson",
    "set_random_seed",
    "shuffle",
    "stateless_categorical",
    "stateless_multinomial",
    "stateless_normal",
    "stateless_truncated_normal",
    "stateless_uniform",
    "truncated_normal",
    "uniform",
]

_Sampler = Callable[..., Tensor]

_SAMPLERS = [
    f"{kind}_candidate_sampler"
    for kind in ("all", "fixed_unigram", "learned_unigram", "log_uniform", "uniform")
]
__getattr__ = _lazy.attributes(__name__, {"headrace._candidate_samplers": _SAMPLERS})
__dir__ = _lazy.directory(__all__, _SAMPLERS)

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
    second = int((graph._position() if op_seed is None else op_seed) % _SEED_MODULUS)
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
    with name_scope(name, "random_uniform", [shape, minval, maxval]) as scope:
        samplers = _seeded("RandomUniform", seed), _seeded("RandomUniformInt", seed)
        return _between(*samplers, shape, minval, maxval, as_dtype(dtype), scope)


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
        return _scaled(_seeded("RandomStandardNormal", seed), shape, mean, stddev, dtype, scope)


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
        return _scaled(_seeded("TruncatedNormal", seed), shape, mean, stddev, dtype, scope)


def gamma(
    shape: TensorLike,
    alpha: TensorLike,
    beta: TensorLike = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` samples of each gamma distribution, of concentration `alpha` and rate `beta`.

    The result is differentiable in both, and is never zero.
    """
    with name_scope(name, "random_gamma", [shape, alpha, beta]):
        shape = _shape_tensor(shape)
        alpha = convert_to_tensor(alpha, dtype, name="alpha")
        beta = convert_to_tensor(1 if beta is None else beta, dtype, name="beta")
        samples = _seeded("RandomGamma", seed)(shape=shape, alpha=alpha + zeros_like(beta))
        tiny = np.finfo(as_dtype(dtype).as_numpy_dtype).tiny
        result: Tensor = raw_ops.Maximum(x=tiny, y=samples / beta)
        return result


def poisson(
    lam: TensorLike,
    shape: TensorLike,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` samples of the Poisson distribution of each rate in `lam`."""
    with name_scope(name, "random_poisson", [lam, shape]):
        return _seeded("RandomPoissonV2", seed)(shape=_shape_tensor(shape), rate=lam, dtype=dtype)


def shuffle(value: TensorLike, seed: int | None = None, name: str | None = None) -> Tensor:
    """The rows of `value` in a random order."""
    return _seeded("RandomShuffle", seed)(value=value, name=name)


def categorical(
    logits: TensorLike,
    num_samples: TensorLike,
    dtype: Any = None,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """For each row of `logits`, `num_samples` classes drawn from its softmax: int64 by default."""
    with name_scope(name, "categorical", [logits]):
        return _classes(_seeded("Multinomial", seed), logits, num_samples, dtype)


def multinomial(
    logits: TensorLike,
    num_samples: TensorLike,
    seed: int | None = None,
    name: str | None = None,
    output_dtype: Any = None,
) -> Tensor:
    """The older spelling of `categorical`."""
    return categorical(logits, num_samples, output_dtype, seed, name or "multinomial")


def stateless_uniform(
    shape: TensorLike,
    seed: TensorLike,
    minval: TensorLike = 0,
    maxval: TensorLike = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Like `uniform`, but the same on every run for the same pair of integers `seed`."""
    with name_scope(name, "stateless_random_uniform", [shape, seed, minval, maxval]) as scope:
        floats = partial(raw_ops.StatelessRandomUniform, seed=seed)
        integers = partial(raw_ops.StatelessRandomUniformInt, seed=seed)
        return _between(floats, integers, shape, minval, maxval, as_dtype(dtype), scope)


def stateless_normal(
    shape: TensorLike,
    seed: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Like `normal`, but the same on every run for the same pair of integers `seed`."""
    with name_scope(name, "stateless_random_normal", [shape, seed, mean, stddev]) as scope:
        return _scaled(
            partial(raw_ops.StatelessRandomNormal, seed=seed), shape, mean, stddev, dtype, scope
        )


def stateless_truncated_normal(
    shape: TensorLike,
    seed: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Like `truncated_normal`, but the same on every run for the same pair of integers `seed`."""
    with name_scope(name, "stateless_truncated_normal", [shape, seed, mean, stddev]) as scope:
        return _scaled(
            partial(raw_ops.StatelessTruncatedNormal, seed=seed), shape, mean, stddev, dtype, scope
        )


def stateless_categorical(
    logits: TensorLike,
    num_samples: TensorLike,
    seed: TensorLike,
    dtype: Any = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """Like `categorical`, but the same on every run for the same pair of integers `seed`."""
    with name_scope(name, "stateless_categorical", [logits, seed]):
        sampler = partial(raw_ops.StatelessMultinomial, seed=seed)
        return _classes(sampler, logits, num_samples, dtype)


def stateless_multinomial(
    logits: TensorLike,
    num_samples: TensorLike,
    seed: TensorLike,
    output_dtype: Any = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """The older spelling of `stateless_categorical`."""
    name = name or "stateless_multinomial"
    return stateless_categorical(logits, num_samples, seed, output_dtype, name)


def _seeded(op_type: str, seed: int | None) -> _Sampler:
    """The raw op, which takes its seeds when it is called: they depend on the nodes before it."""

    def sampler(**arguments: Any) -> Tensor:
        first, second = get_seed(seed)
        samples: Tensor = getattr(raw_ops, op_type)(seed=first, seed2=second, **arguments)
        return samples

    return sampler


def _between(
    floats: _Sampler,
    integers: _Sampler,
    shape: TensorLike,
    minval: TensorLike,
    maxval: TensorLike,
    dtype: DType,
    name: str,
) -> Tensor:
    if not dtype.is_floating and dtype not in (dtypes.int32, dtypes.int64):
        raise ValueError(f"Uniform values must be floats, int32 or int64, not {dtype.name}")
    if maxval is None and dtype.is_integer:
        raise ValueError(f"Uniform values of type {dtype.name} need a maxval")
    shape = _shape_tensor(shape)
    low = convert_to_tensor(minval, dtype, name="min")
    high = convert_to_tensor(1 if maxval is None else maxval, dtype, name="max")
    if dtype.is_integer:
        return integers(shape=shape, minval=low, maxval=high, name=name)
    result: Tensor = raw_ops.Add(
        x=floats(shape=shape, dtype=dtype) * (high - low), y=low, name=name
    )
    return result


def _scaled(
    sampler: _Sampler,
    shape: TensorLike,
    mean: TensorLike,
    stddev: TensorLike,
    dtype: Any,
    name: str,
) -> Tensor:
    shape = _shape_tensor(shape)
    mean = convert_to_tensor(mean, dtype, name="mean")
    stddev = convert_to_tensor(stddev, dtype, name="stddev")
    result: Tensor = raw_ops.Add(x=sampler(shape=shape, dtype=dtype) * stddev, y=mean, name=name)
    return result


def _classes(sampler: _Sampler, logits: TensorLike, count: TensorLike, dtype: Any) -> Tensor:
    logits = convert_to_tensor(logits, name="logits")
    return sampler(logits=logits, num_samples=count, output_dtype=dtype)


def _shape_tensor(shape: TensorLike) -> Tensor:
    # An empty list would otherwise become float32.
    is_empty = isinstance(shape, list | tuple) and not shape
    return convert_to_tensor(shape, dtypes.int32 if is_empty else None, name="shape")
