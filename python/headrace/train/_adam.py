"""Adam (Kingma and Ba, 2015)."""

from collections.abc import Sequence
from typing import Any

from headrace import raw_ops
from headrace._control_flow import group
from headrace._framework import (
    IndexedSlices,
    Operation,
    Tensor,
    TensorLike,
    colocate_with,
    control_dependencies,
    get_default_graph,
)
from headrace._variables import ResourceVariable, Variable, assign, assign_sub
from headrace.math import sqrt
from headrace.math._casts import cast
from headrace.train._fused import FusedOptimizer


class AdamOptimizer(FusedOptimizer):
    """Descends along a moving average of the gradients, over the root of that of their squares.

    A sparse gradient counts as zero in its missing rows, so their averages still decay.
    """

    def __init__(
        self,
        learning_rate: TensorLike = 0.001,
        beta1: TensorLike = 0.9,
        beta2: TensorLike = 0.999,
        epsilon: TensorLike = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr = learning_rate
        self._beta1 = beta1
        self._beta2 = beta2
        self._epsilon = epsilon

    def _get_beta_accumulators(self) -> tuple[Variable, Variable]:
        """The two decay rates, each to the power of the coming step's number."""
        graph = get_default_graph()
        return self._non_slot_dict["beta1_power", graph], self._non_slot_dict["beta2_power", graph]

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        first = min(var_list, key=lambda var: var.name)
        self._create_non_slot_variable(self._beta1, "beta1_power", first)
        self._create_non_slot_variable(self._beta2, "beta2_power", first)
        for var in var_list:
            self._zeros_slot(var, "m", self._name)
            self._zeros_slot(var, "v", self._name)

    def _prepare(self) -> None:
        self._lr_t = self._setting(self._lr, "learning_rate")
        self._beta1_t = self._setting(self._beta1, "beta1")
        self._beta2_t = self._setting(self._beta2, "beta2")
        self._epsilon_t = self._setting(self._epsilon, "epsilon")

    def _settings(self) -> dict[str, TensorLike]:
        beta1_power, beta2_power = self._get_beta_accumulators()
        return {
            "beta1_power": beta1_power,
            "beta2_power": beta2_power,
            "lr": self._lr_t,
            "beta1": self._beta1_t,
            "beta2": self._beta2_t,
            "epsilon": self._epsilon_t,
        }

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        state = {"m": self._slot(var, "m"), "v": self._slot(var, "v")}
        return self._apply_rule("Adam", var, state, self._settings(), grad=grad)

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Operation:
        return self._apply_rows(grad.values, var, grad.indices)

    def _resource_apply_sparse(self, grad: Tensor, handle: Variable, indices: Tensor) -> Operation:
        return self._apply_rows(grad, handle, indices)

    def _apply_rows(self, values: Tensor, var: Variable, rows: Tensor) -> Operation:
        beta1_power, beta2_power, rate, beta1, beta2, epsilon = (
            cast(setting, var.dtype.base_dtype) for setting in self._settings().values()
        )
        unbiased_rate = rate * sqrt(1 - beta2_power) / (1 - beta1_power)
        mean = self._blend(self._slot(var, "m"), beta1, values, rows)
        mean_square = self._blend(self._slot(var, "v"), beta2, values * values, rows)
        spread = sqrt(mean_square)
        update = assign_sub(var, unbiased_rate * mean / (spread + epsilon), self._use_locking)
        return group(update, mean, mean_square)

    def _blend(self, average: Variable, decay: Tensor, values: Tensor, rows: Tensor) -> TensorLike:
        """Decays all of `average`, moves its `rows` towards `values`, and gives the result."""
        share = values * (1 - decay)
        with control_dependencies(
            [assign(average, average * decay, use_locking=self._use_locking)]
        ):
            if not isinstance(average, ResourceVariable):
                return average.scatter_add(IndexedSlices(share, rows), self._use_locking)
            added = raw_ops.ResourceScatterAdd(resource=average.handle, indices=rows, updates=share)
            with control_dependencies([added]):
                return average.value()

    def _finish(self, update_ops: list[Any], name_scope: str) -> Operation:
        powers = self._get_beta_accumulators()
        with control_dependencies(update_ops), colocate_with(powers[0]):
            advanced = [
                power.assign(power * decay, use_locking=self._use_locking)
                for power, decay in zip(powers, (self._beta1_t, self._beta2_t), strict=True)
            ]
        return group(*update_ops, *advanced, name=name_scope)
