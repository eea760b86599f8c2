"""Training that keeps a moving average of the variables, to save in their place."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from headrace import train
from headrace._control_flow import group
from headrace._framework import Operation, TensorLike, control_dependencies
from headrace._variables import Variable, global_variables
from headrace.train._moving_averages import ExponentialMovingAverage
from headrace.train._optimizer import Optimizer


class MovingAverageOptimizer(Optimizer):
    """Steps with `opt`, and averages the results: or, without `sequential_update`, their inputs."""

    def __init__(
        self,
        opt: Optimizer,
        average_decay: TensorLike = 0.9999,
        num_updates: TensorLike = None,
        sequential_update: bool = True,
    ) -> None:
        super().__init__(False, "MovingAverage")
        self._optimizer = opt
        self._ema = ExponentialMovingAverage(average_decay, num_updates)
        self._sequential_update = sequential_update
        self._partners: dict[Variable, Variable] = {}

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        """Those of the inner optimizer."""
        return self._optimizer.compute_gradients(*args, **kwargs)

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[TensorLike, Variable]],
        global_step: Variable | None = None,
        name: str | None = None,
    ) -> Operation:
        """Updates each variable that has a gradient, and its average."""
        pairs = list(grads_and_vars)
        step = self._optimizer.apply_gradients(pairs, global_step, name)
        trained = [var for gradient, var in pairs if gradient is not None]
        with control_dependencies([step] if self._sequential_update else []):
            averaging = self._ema.apply(trained)
        for var in trained:
            if (average := self._ema.average(var)) is not None:
                self._partners |= {var: average, average: var}
        return group(step, averaging, name="train_with_avg")

    def swapping_saver(
        self,
        var_list: Iterable[Variable] | Mapping[str, Variable] | None = None,
        name: str = "swapping_saver",
        **kwargs: Any,
    ) -> Any:
        """A `Saver` that writes each average under its variable's name, and the reverse."""
        if not self._partners:
            raise RuntimeError("Must call apply_gradients or minimize before swapping_saver")
        if not isinstance(var_list, Mapping):
            var_list = {
                v.op.name: v for v in (global_variables() if var_list is None else var_list)
            }
        listed = set(var_list.values())
        swapped = {key: self._partners.get(var, var) for key, var in var_list.items()}
        for key, partner in swapped.items():
            if partner not in listed:
                raise ValueError(f"var_list has {key}, but lacks {partner.op.name} to swap it with")
        return train.Saver(swapped, name=name, **kwargs)
