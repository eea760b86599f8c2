"""Learning rates that fall with the global step."""

import itertools
from collections.abc import Sequence

from headrace import dtypes, math
from headrace._control_flow import cond
from headrace._control_flow.cases import case
from headrace._framework import Tensor, TensorLike, constant, convert_to_tensor, name_scope
from headrace.math._casts import cast


def in_dtype_of_rate(learning_rate: TensorLike, *others: TensorLike) -> list[Tensor]:
    """The rate as a tensor, followed by the other arguments in its dtype."""
    rate = convert_to_tensor(learning_rate, name="initial_learning_rate")
    return [rate, *(cast(other, rate.dtype) for other in others)]


def exponential_decay(
    learning_rate: TensorLike,
    global_step: TensorLike,
    decay_steps: TensorLike,
    decay_rate: TensorLike,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    """Multiplies the rate by `decay_rate` every `decay_steps`: smoothly, unless `staircase`."""
    with name_scope(name, "ExponentialDecay", [global_step]) as scope:
        rate, period, factor, step = in_dtype_of_rate(
            learning_rate, decay_steps, decay_rate, global_step
        )
        periods = math.floor(step / period) if staircase else step / period
        return math.multiply(rate, math.pow(factor, periods), name=scope)


def natural_exp_decay(
    learning_rate: TensorLike,
    global_step: TensorLike,
    decay_steps: TensorLike,
    decay_rate: TensorLike,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    """`exponential_decay` by the factor `exp(-decay_rate)`."""
    factor = math.exp(math.negative(decay_rate))
    return exponential_decay(learning_rate, global_step, decay_steps, factor, staircase, name)


def inverse_time_decay(
    learning_rate: TensorLike,
    global_step: TensorLike,
    decay_steps: TensorLike,
    decay_rate: TensorLike,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    """The rate over `1 + decay_rate * periods`. With `staircase`, only whole periods count."""
    with name_scope(name, "InverseTimeDecay", [global_step]) as scope:
        rate, period, slope, step = in_dtype_of_rate(
            learning_rate, decay_steps, decay_rate, global_step
        )
        periods = math.floor(step / period) if staircase else step / period
        divisor = math.add(cast(constant(1), rate.dtype), math.multiply(slope, periods))
        return math.truediv(rate, divisor, name=scope)


def polynomial_decay(
    learning_rate: TensorLike,
    global_step: TensorLike,
    decay_steps: TensorLike,
    end_learning_rate: TensorLike = 0.0001,
    power: TensorLike = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Tensor:
    """Falls to `end_learning_rate` in `decay_steps`, as that power of the share of steps left.

    Then it stays there or, with `cycle`, aims at the next multiple of `decay_steps`.
    """
    with name_scope(name, "PolynomialDecay", [global_step]) as scope:
        rate, end, exponent, step, horizon = in_dtype_of_rate(
            learning_rate, end_learning_rate, power, global_step, decay_steps
        )
        # A plain number adds a constant of its own at each use, which seeds depend on.
        period = decay_steps if isinstance(decay_steps, int | float) else horizon
        if cycle:
            cycles = cond(
                math.equal(step, 0),
                lambda: constant(1, rate.dtype.base_dtype),
                lambda: math.ceil(step / period),
            )
            horizon = math.multiply(horizon, cycles)
        else:
            step = math.minimum(step, period)
        done = step / horizon
        return math.add(math.multiply(rate - end, math.pow(1 - done, exponent)), end, name=scope)


def piecewise_constant(
    x: TensorLike,
    boundaries: Sequence[TensorLike],
    values: Sequence[TensorLike],
    name: str | None = None,
) -> Tensor:
    """`values[i]` while `x` is above `boundaries[i - 1]` and at most `boundaries[i]`."""
    limits = [convert_to_tensor(boundary) for boundary in boundaries]
    levels = [convert_to_tensor(value) for value in values]
    x = convert_to_tensor(x)
    if x.dtype.base_dtype == dtypes.int64:
        limits = [cast(t, dtypes.int64) if t.dtype == dtypes.int32 else t for t in limits]
    if any(limit.dtype.base_dtype != x.dtype.base_dtype for limit in limits):
        raise ValueError(f"Boundaries must have the dtype of x, {x.dtype.base_dtype.name}")
    if len({level.dtype.base_dtype for level in levels}) > 1:
        raise ValueError("Values must have one dtype")
    if not limits or len(levels) != len(limits) + 1:
        raise ValueError("The length of boundaries must be positive, and one below that of values")
    with name_scope(name, "PiecewiseConstant", [x]):
        ranges = [x <= limits[0], x > limits[-1]]
        ranges += [(x > low) & (x <= high) for low, high in itertools.pairwise(limits)]
        chosen = [levels[0], levels[-1], *levels[1:-1]]
        branches = [(inside, lambda v=v: v) for inside, v in zip(ranges, chosen, strict=True)]
        result: Tensor = case(branches, lambda: levels[0], exclusive=True)
        return result
