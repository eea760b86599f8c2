"""Gradient descent, and its variants with momentum and with a rate for each element."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from headrace import raw_ops
from headrace._array import fill, ones
from headrace._framework import (
    DType,
    IndexedSlices,
    Operation,
    Tensor,
    TensorLike,
    TensorShape,
    constant,
)
from headrace._variables import Variable
from headrace.math._casts import cast
from headrace.train._fused import FusedOptimizer
from headrace.train._slots import create_filled_slot


class GradientDescentOptimizer(FusedOptimizer):
    """Subtracts the gradient times the learning rate."""

    def __init__(
        self, learning_rate: TensorLike, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        settings = {"alpha": self._learning_rate_tensor}
        return self._apply_rule("GradientDescent", var, {}, settings, delta=grad)

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Variable) -> Any:
        step = grad.values * cast(self._learning_rate_tensor, var.dtype.base_dtype)
        return var.scatter_sub(IndexedSlices(step, grad.indices), self._use_locking)

    def _resource_apply_sparse_duplicate_indices(
        self, grad: Tensor, handle: Variable, indices: Tensor
    ) -> Any:
        step = -grad * self._call_if_callable(self._learning_rate)
        return raw_ops.ResourceScatterAdd(resource=handle._variable, indices=indices, updates=step)


class MomentumOptimizer(FusedOptimizer):
    """Descends along a decaying sum of the gradients."""

    def __init__(
        self,
        learning_rate: TensorLike,
        momentum: TensorLike,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._momentum = momentum
        self._use_nesterov = use_nesterov

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            self._zeros_slot(var, "momentum", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")
        self._momentum_tensor = self._setting(self._momentum, "momentum")

    def _step(self, var: Variable, **gradient: Tensor) -> Operation:
        state = {"accum": self._slot(var, "momentum")}
        settings = {"lr": self._learning_rate_tensor, "momentum": self._momentum_tensor}
        return self._apply_rule(
            "Momentum", var, state, settings, **gradient, use_nesterov=self._use_nesterov
        )


class AdagradOptimizer(FusedOptimizer):
    """Divides each element's step by the root of the sum of its squared gradients."""

    def __init__(
        self,
        learning_rate: TensorLike,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(
                f"initial_accumulator_value must be positive: {initial_accumulator_value}"
            )
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._initial_accumulator_value = initial_accumulator_value

    def _initial_accumulator(self, shape: TensorShape | Tensor, dtype: DType) -> TensorLike:
        if isinstance(shape, TensorShape):
            return constant(self._initial_accumulator_value, dtype, shape)
        start: Tensor = cast(fill(shape, self._initial_accumulator_value), dtype)
        return start

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            create = partial(create_filled_slot, var, self._name, self._initial_accumulator)
            self._ensure_slot(var, "accumulator", create)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")

    def _step(self, var: Variable, **gradient: Tensor) -> Operation:
        state = {"accum": self._slot(var, "accumulator")}
        settings = {"lr": self._learning_rate_tensor}
        return self._apply_rule("Adagrad", var, state, settings, **gradient)


class RMSPropOptimizer(FusedOptimizer):
    """Divides each element's step by the root of a moving average of its squared gradients.

    With `centered`, by the root of their moving variance.
    """

    def __init__(
        self,
        learning_rate: TensorLike,
        decay: TensorLike = 0.9,
        momentum: TensorLike = 0.0,
        epsilon: TensorLike = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._decay = decay
        self._momentum = momentum
        self._epsilon = epsilon
        self._centered = centered

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            self._ensure_slot(var, "rms", partial(create_filled_slot, var, self._name, ones))
            if self._centered:
                self._zeros_slot(var, "mg", self._name)
            self._zeros_slot(var, "momentum", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")
        self._decay_tensor = self._setting(self._decay, "decay")
        self._momentum_tensor = self._setting(self._momentum, "momentum")
        self._epsilon_tensor = self._setting(self._epsilon, "epsilon")

    def _step(self, var: Variable, **gradient: Tensor) -> Operation:
        state = {"ms": self._slot(var, "rms"), "mom": self._slot(var, "momentum")}
        if self._centered:
            state["mg"] = self._slot(var, "mg")
        settings = {
            "lr": self._learning_rate_tensor,
            "rho": self._decay_tensor,
            "momentum": self._momentum_tensor,
            "epsilon": self._epsilon_tensor,
        }
        rule = "CenteredRMSProp" if self._centered else "RMSProp"
        return self._apply_rule(rule, var, state, settings, **gradient)


class AdadeltaOptimizer(FusedOptimizer):
    """Scales each gradient by the size of the recent steps over that of the recent gradients."""

    def __init__(
        self,
        learning_rate: TensorLike = 0.001,
        rho: TensorLike = 0.95,
        epsilon: TensorLike = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr = learning_rate
        self._rho = rho
        self._epsilon = epsilon

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            self._zeros_slot(var, "accum", self._name)
            self._zeros_slot(var, "accum_update", self._name)

    def _prepare(self) -> None:
        self._lr_t = self._setting(self._lr, "lr")
        self._rho_t = self._setting(self._rho, "rho")
        self._epsilon_t = self._setting(self._epsilon, "epsilon")

    def _step(self, var: Variable, **gradient: Tensor) -> Operation:
        state = {name: self._slot(var, name) for name in ("accum", "accum_update")}
        settings = {"lr": self._lr_t, "rho": self._rho_t, "epsilon": self._epsilon_t}
        return self._apply_rule("Adadelta", var, state, settings, **gradient)
