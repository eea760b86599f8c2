"""Learning rates that follow a cosine (Loshchilov and Hutter, 2017; Bello et al., 2017)."""

from math import pi

from headrace import math, random
from headrace._control_flow import cond
from headrace._framework import Tensor, TensorLike, constant, name_scope
from headrace.train._schedules import in_dtype_of_rate


def _one_plus_cosine(half_turns: Tensor) -> Tensor:
    result: Tensor = 1.0 + math.cos(constant(pi, half_turns.dtype) * half_turns)
    return result


def cosine_decay(
    learning_rate: TensorLike,
    global_step: TensorLike,
    decay_steps: TensorLike,
    alpha: TensorLike = 0.0,
    name: str | None = None,
) -> Tensor:
    """Falls along half a cosine wave, to `alpha` times the rate after `decay_steps`."""
    with name_scope(name, "CosineDecay", [global_step]):
        rate, period, step = in_dtype_of_rate(learning_rate, decay_steps, global_step)
        wave = 0.5 * _one_plus_cosine(math.minimum(step, period) / period)
        return math.multiply(rate, (1 - alpha) * wave + alpha)


def cosine_decay_restarts(
    learning_rate: TensorLike,
    global_step: TensorLike,
    first_decay_steps: TensorLike,
    t_mul: TensorLike = 2.0,
    m_mul: TensorLike = 1.0,
    alpha: TensorLike = 0.0,
    name: str | None = None,
) -> Tensor:
    """`cosine_decay` again and again, each time `t_mul` times as long and `m_mul` times as high."""
    with name_scope(name, "SGDRDecay", [global_step]) as scope:
        rate, period, floor, stretch, damping, step = in_dtype_of_rate(
            learning_rate, first_decay_steps, alpha, t_mul, m_mul, global_step
        )
        time = step / period

        # Each gives the number of restarts so far, and the share of the current wave that is done.
        def evenly() -> tuple[Tensor, Tensor]:
            count = math.floor(time)
            return count, time - count

        def geometrically() -> tuple[Tensor, Tensor]:
            count = math.floor(math.log(1.0 - time * (1.0 - stretch)) / math.log(stretch))
            start = (1.0 - stretch**count) / (1.0 - stretch)
            return count, (time - start) / stretch**count

        restarts, done = cond(math.equal(stretch, 1.0), evenly, geometrically)
        wave = 0.5 * damping**restarts * _one_plus_cosine(done)
        return math.multiply(rate, (1 - floor) * wave + floor, name=scope)


def _waves(step: Tensor, period: Tensor, count: Tensor) -> Tensor:
    done = step / period
    result: Tensor = 0.5 * _one_plus_cosine(2.0 * count * done)
    return result


def linear_cosine_decay(
    learning_rate: TensorLike,
    global_step: TensorLike,
    decay_steps: TensorLike,
    num_periods: TensorLike = 0.5,
    alpha: TensorLike = 0.0,
    beta: TensorLike = 0.001,
    name: str | None = None,
) -> Tensor:
    """The rate times `(alpha + share of steps left) * cosine wave + beta`."""
    with name_scope(name, "LinearCosineDecay", [global_step]) as scope:
        rate, period, count, alpha, beta, step = in_dtype_of_rate(
            learning_rate, decay_steps, num_periods, alpha, beta, global_step
        )
        step = math.minimum(step, period)
        left = (period - step) / period
        wave = _waves(step, period, count)
        return math.multiply(rate, (alpha + left) * wave + beta, name=scope)


def noisy_linear_cosine_decay(
    learning_rate: TensorLike,
    global_step: TensorLike,
    decay_steps: TensorLike,
    initial_variance: TensorLike = 1.0,
    variance_decay: TensorLike = 0.55,
    num_periods: TensorLike = 0.5,
    alpha: TensorLike = 0.0,
    beta: TensorLike = 0.001,
    name: str | None = None,
) -> Tensor:
    """`linear_cosine_decay`, with normal noise added to the share of steps left.

    Its variance is `initial_variance / (1 + global_step) ** variance_decay`.
    """
    with name_scope(name, "NoisyLinearCosineDecay", [global_step]) as scope:
        settings = decay_steps, initial_variance, variance_decay, num_periods, alpha, beta
        rate, period, variance, exponent, count, alpha, beta, step = in_dtype_of_rate(
            learning_rate, *settings, global_step
        )
        step = math.minimum(step, period)
        left = (period - step) / period
        deviation = math.sqrt(variance / math.pow(1.0 + step, exponent))
        left += random.normal(left.shape, stddev=deviation, dtype=left.dtype)
        wave = _waves(step, period, count)
        return math.multiply(rate, (alpha + left) * wave + beta, name=scope)
