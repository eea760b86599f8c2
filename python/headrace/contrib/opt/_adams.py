"""Variants of Adam. Each moves only the rows that a sparse gradient has."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import _array, math
from headrace._control_flow import group
from headrace._framework import (
    IndexedSlices,
    Operation,
    Tensor,
    TensorLike,
    control_dependencies,
    get_default_graph,
)
from headrace._variables import Variable
from headrace.math._casts import cast_dense
from headrace.train._adam import AdamOptimizer


def _settings_for(optimizer: AdamOptimizer, var: Variable) -> tuple[Any, Any, Any, Any]:
    """The learning rate without Adam's bias, the two decays and epsilon."""
    power1, power2, rate, beta1, beta2, epsilon = (
        cast_dense(setting, var.dtype) for setting in optimizer._settings().values()
    )
    return rate * math.sqrt(1 - power2) / (1 - power1), beta1, beta2, epsilon


def _read(var: Variable, rows: Tensor | None) -> Any:
    return var if rows is None else _array.gather(var, rows)


def _write(var: Variable, rows: Tensor | None, values: Tensor, locking: bool) -> Any:
    if rows is None:
        return var.assign(values, locking)
    return var.scatter_update(IndexedSlices(values, rows), locking)


class NadamOptimizer(AdamOptimizer):
    """Adam with Nesterov's momentum (Dozat, 2016)."""

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        state = {"m": self._slot(var, "m"), "v": self._slot(var, "v")}
        return self._apply_rule("Adam", var, state, self._settings(), grad=grad, use_nesterov=True)

    def _apply_rows(self, values: Tensor, var: Variable, rows: Tensor) -> Operation:
        rate, beta1, beta2, epsilon = _settings_for(self, var)
        mean = _array.gather(self._blend(self._slot(var, "m"), beta1, values, rows), rows)
        square = _array.gather(
            self._blend(self._slot(var, "v"), beta2, values * values, rows), rows
        )
        step = rate * (beta1 * mean + (1 - beta1) * values) / (math.sqrt(square) + epsilon)
        return group(var.scatter_sub(IndexedSlices(step, rows), self._use_locking))


class LazyAdamOptimizer(AdamOptimizer):
    """Adam, except that the averages of the rows that a sparse gradient lacks do not decay."""

    def _apply_rows(self, values: Tensor, var: Variable, rows: Tensor) -> Operation:
        rate, beta1, beta2, epsilon = _settings_for(self, var)
        m, v = self._slot(var, "m"), self._slot(var, "v")
        mean = beta1 * _read(m, rows) + (1 - beta1) * values
        square = beta2 * _read(v, rows) + (1 - beta2) * math.square(values)
        step = rate * mean / (math.sqrt(square) + epsilon)
        return group(
            _write(m, rows, mean, self._use_locking),
            _write(v, rows, square, self._use_locking),
            var.scatter_sub(IndexedSlices(step, rows), self._use_locking),
        )


class AdaMaxOptimizer(AdamOptimizer):
    """Adam with a decaying maximum of the gradients in place of their root mean square."""

    def __init__(
        self,
        learning_rate: TensorLike = 0.001,
        beta1: TensorLike = 0.9,
        beta2: TensorLike = 0.999,
        epsilon: TensorLike = 1e-8,
        use_locking: bool = False,
        name: str = "AdaMax",
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, use_locking, name)

    def _power(self) -> Variable:
        return self._non_slot_dict["beta1_power", get_default_graph()]

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        self._create_non_slot_variable(
            self._beta1, "beta1_power", min(var_list, key=lambda v: v.name)
        )
        for var in var_list:
            self._zeros_slot(var, "m", self._name)
            self._zeros_slot(var, "v", self._name)

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        return self._apply_rows(grad, var, None)

    def _apply_rows(self, values: Tensor, var: Variable, rows: Tensor | None) -> Operation:
        settings = self._power(), self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t
        power, rate, beta1, beta2, epsilon = (cast_dense(s, var.dtype) for s in settings)
        m, v = self._slot(var, "m"), self._slot(var, "v")
        mean = beta1 * _read(m, rows) + (1 - beta1) * values
        peak = math.maximum(beta2 * _read(v, rows), math.abs(values))
        moved = _read(var, rows) - rate / (1 - power) * (mean / (peak + epsilon))
        news = {m: mean, v: peak, var: moved}
        return group(*(_write(old, rows, new, self._use_locking) for old, new in news.items()))

    def _finish(self, update_ops: list[Any], name_scope: str) -> Operation:
        with control_dependencies(update_ops):
            advanced = self._power().assign(self._power() * self._beta1_t, self._use_locking)
        return group(*update_ops, advanced, name=name_scope)
