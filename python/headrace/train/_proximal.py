"""Optimizers that apply L1 and L2 penalties themselves, so that weights can become exactly zero."""

from collections.abc import Sequence

from headrace import dtypes
from headrace._array import fill, identity, shape
from headrace._framework import Operation, Tensor, TensorLike, colocate_with, constant
from headrace._variables import Variable
from headrace.math._casts import cast
from headrace.train._fused import FusedOptimizer


class _PenalizingOptimizer(FusedOptimizer):
    def __init__(
        self, rate: TensorLike, l1: TensorLike, l2: TensorLike, use_locking: bool, name: str
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = rate
        self._l1_regularization_strength = l1
        self._l2_regularization_strength = l2

    def _prepare(self) -> None:
        self._settings = {
            "lr": self._setting(self._learning_rate, "learning_rate"),
            "l1": self._setting(self._l1_regularization_strength, "l1_regularization_strength"),
            "l2": self._setting(self._l2_regularization_strength, "l2_regularization_strength"),
        }


def _filled_like(var: Variable, value: float) -> Tensor:
    with colocate_with(var):
        dtype = var.dtype.base_dtype
        if var.shape.is_fully_defined():
            return constant(value, dtype, var.shape)
        return fill(shape(var.initialized_value()), constant(value, dtype))


def _check_positive(name: str, value: float) -> None:
    if value <= 0:
        raise ValueError(f"{name} must be positive: {value}")


class ProximalGradientDescentOptimizer(_PenalizingOptimizer):
    """Gradient descent, with a shrinking step after each update (Duchi and Singer, 2009)."""

    def __init__(
        self,
        learning_rate: TensorLike,
        l1_regularization_strength: TensorLike = 0.0,
        l2_regularization_strength: TensorLike = 0.0,
        use_locking: bool = False,
        name: str = "ProximalGradientDescent",
    ) -> None:
        l1, l2 = l1_regularization_strength, l2_regularization_strength
        super().__init__(learning_rate, l1, l2, use_locking, name)

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        return self._step(var, delta=grad)

    def _step(self, var: Variable, **gradient: Tensor) -> Operation:
        settings = {"alpha" if key == "lr" else key: v for key, v in self._settings.items()}
        return self._apply_rule("ProximalGradientDescent", var, {}, settings, **gradient)


class ProximalAdagradOptimizer(_PenalizingOptimizer):
    """Adagrad, with a shrinking step after each update."""

    def __init__(
        self,
        learning_rate: TensorLike,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: TensorLike = 0.0,
        l2_regularization_strength: TensorLike = 0.0,
        use_locking: bool = False,
        name: str = "ProximalAdagrad",
    ) -> None:
        _check_positive("initial_accumulator_value", initial_accumulator_value)
        l1, l2 = l1_regularization_strength, l2_regularization_strength
        super().__init__(learning_rate, l1, l2, use_locking, name)
        self._initial_accumulator_value = initial_accumulator_value

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            start = _filled_like(var, self._initial_accumulator_value)
            self._get_or_make_slot(var, start, "accumulator", self._name)

    def _step(self, var: Variable, **gradient: Tensor) -> Operation:
        state = {"accum": self._slot(var, "accumulator")}
        return self._apply_rule("ProximalAdagrad", var, state, self._settings, **gradient)


class AdagradDAOptimizer(_PenalizingOptimizer):
    """Dual averaging (Duchi et al., 2011): weights follow from the sums of all the gradients."""

    _SLOTS = ("gradient_accumulator", "gradient_squared_accumulator")

    def __init__(
        self,
        learning_rate: TensorLike,
        global_step: TensorLike,
        initial_gradient_squared_accumulator_value: float = 0.1,
        l1_regularization_strength: TensorLike = 0.0,
        l2_regularization_strength: TensorLike = 0.0,
        use_locking: bool = False,
        name: str = "AdagradDA",
    ) -> None:
        self._initial_square = initial_gradient_squared_accumulator_value
        _check_positive("initial_gradient_squared_accumulator_value", self._initial_square)
        l1, l2 = l1_regularization_strength, l2_regularization_strength
        super().__init__(learning_rate, l1, l2, use_locking, name)
        self._global_step = global_step

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            starts = _filled_like(var, 0.0), _filled_like(var, self._initial_square)
            for name, start in zip(self._SLOTS, starts, strict=True):
                self._get_or_make_slot(var, start, name, self._name)

    def _prepare(self) -> None:
        self._settings = {
            "lr": self._setting(self._learning_rate, "learning_rate"),
            "l1": self._l1_regularization_strength,
            "l2": self._l2_regularization_strength,
        }
        self._steps = cast(identity(self._global_step) + 1, dtypes.int64)

    def _step(self, var: Variable, **gradient: Tensor) -> Operation:
        state = {name: self._slot(var, name) for name in self._SLOTS}
        return self._apply_rule(
            "AdagradDA", var, state, self._settings, global_step=identity(self._steps), **gradient
        )


class FtrlOptimizer(_PenalizingOptimizer):
    """Follow-the-regularized-leader (McMahan et al., 2013).

    The L2 shrinkage acts as a penalty in the loss would, and the other L2 term only steadies steps.
    """

    def __init__(
        self,
        learning_rate: TensorLike,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        use_locking: bool = False,
        name: str = "Ftrl",
        accum_name: str | None = None,
        linear_name: str | None = None,
        l2_shrinkage_regularization_strength: float = 0.0,
    ) -> None:
        l1, l2 = l1_regularization_strength, l2_regularization_strength
        shrinkage = l2_shrinkage_regularization_strength
        if learning_rate_power > 0:
            raise ValueError(f"learning_rate_power must not be positive: {learning_rate_power}")
        if min(initial_accumulator_value, l1, l2, shrinkage) < 0:
            raise ValueError("initial_accumulator_value and the strengths must not be negative")
        super().__init__(learning_rate, l1, l2, use_locking, name)
        self._learning_rate_power = learning_rate_power
        self._initial_accumulator_value = initial_accumulator_value
        self._shrinkage = shrinkage
        self._accum_name = accum_name or name
        self._linear_name = linear_name or name

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            start = _filled_like(var, self._initial_accumulator_value)
            self._get_or_make_slot(var, start, "accum", self._accum_name)
            self._zeros_slot(var, "linear", self._linear_name)

    def _prepare(self) -> None:
        super()._prepare()
        shrinkage = self._setting(self._shrinkage, "l2_shrinkage_regularization_strength")
        if self._shrinkage:
            self._settings["l2_shrinkage"] = shrinkage
        self._settings["lr_power"] = self._setting(self._learning_rate_power, "learning_rate_power")

    def _step(self, var: Variable, **gradient: Tensor) -> Operation:
        state = {name: self._slot(var, name) for name in ("accum", "linear")}
        rule = "FtrlV2" if self._shrinkage else "Ftrl"
        return self._apply_rule(rule, var, state, self._settings, **gradient)
