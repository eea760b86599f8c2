"""The part of `training.moving_averages` that nothing public uses."""

from __future__ import annotations

from headrace._framework import Tensor
from headrace._variables import get_variable, variable_scope, zeros_initializer
from headrace.math import _top_level as arithmetic
from headrace.train._moving_averages import assign_moving_average


def weighted_moving_average(
    value: Tensor,
    decay: Tensor | float,
    weight: Tensor,
    truediv: bool = True,
    collections: list[str] | None = None,
    name: str | None = None,
) -> Tensor:
    """The moving average of `value * weight` over that of `weight`. Running it moves both."""
    with variable_scope(name, "WeightedMovingAvg") as scope:
        total, weights = (
            get_variable(
                label,
                like.shape,
                like.dtype,
                zeros_initializer(),
                trainable=False,
                collections=collections,
            )
            for label, like in (("value_x_weight", value), ("weight", weight))
        )
        return (arithmetic.truediv if truediv else arithmetic.div)(
            assign_moving_average(total, value * weight, decay, zero_debias=False),
            assign_moving_average(weights, weight, decay, zero_debias=False),
            name=scope.name,
        )
