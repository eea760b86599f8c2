"""Weight decay that bypasses the gradient, and so the moments (Loshchilov and Hutter, 2019)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from headrace import _array
from headrace._framework import (
    IndexedSlices,
    Operation,
    TensorLike,
    control_dependencies,
    convert_to_tensor,
)
from headrace._gradients import Gradient
from headrace._variables import Variable
from headrace.math._casts import cast_dense
from headrace.train._adam import AdamOptimizer
from headrace.train._descent import MomentumOptimizer
from headrace.train._optimizer import Optimizer


class DecoupledWeightDecayExtension(Optimizer):
    """Put before an optimizer among a class's bases, this shrinks each variable before its step.

    `decay_var_list` limits that to some variables, and a sparse gradient to its rows.
    """

    def __init__(self, weight_decay: TensorLike, *args: Any, **kwargs: Any) -> None:
        self._weight_decay = weight_decay
        self._decay_var_list: set[Variable] = set()
        super().__init__(*args, **kwargs)

    def minimize(
        self,
        loss: TensorLike,
        global_step: Variable | None = None,
        var_list: Any = None,
        gate_gradients: int = Optimizer.GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: TensorLike = None,
        decay_var_list: Iterable[Variable] | None = None,
    ) -> Operation:
        """One training step: `compute_gradients`, then `apply_gradients`."""
        options = gate_gradients, aggregation_method, colocate_gradients_with_ops, grad_loss
        pairs = self.compute_gradients(loss, var_list, *options)
        return self.apply_gradients(pairs, global_step, name, decay_var_list)

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[TensorLike, Variable]],
        global_step: Variable | None = None,
        name: str | None = None,
        decay_var_list: Iterable[Variable] | None = None,
    ) -> Operation:
        """Decays and updates each variable that has a gradient."""
        self._decay_var_list = set(decay_var_list or ())
        return super().apply_gradients(grads_and_vars, global_step, name)

    def _prepare(self) -> None:
        self._decay_rate = self._call_if_callable(self._weight_decay)
        convert_to_tensor(self._decay_rate, name="weight_decay")  # seeds depend on its node
        super()._prepare()

    def _update(self, gradient: Gradient, variable: Variable) -> Any:
        if self._decay_var_list and variable not in self._decay_var_list:
            return super()._update(gradient, variable)
        rate = cast_dense(self._decay_rate, variable.dtype)
        if isinstance(gradient, IndexedSlices):
            rows = _array.unique(gradient.indices)[0]
            shrinkage = IndexedSlices(rate * _array.gather(variable, rows), rows)
            decayed = variable.scatter_sub(shrinkage, self._use_locking)
        else:
            decayed = variable.assign_sub(rate * variable, self._use_locking)
        with control_dependencies([decayed]):
            return super()._update(gradient, variable)


def extend_with_decoupled_weight_decay(base_optimizer: type[Optimizer]) -> type[Optimizer]:
    """A subclass whose constructor takes `weight_decay` before its other arguments."""
    bases = DecoupledWeightDecayExtension, base_optimizer
    return type("OptimizerWithDecoupledWeightDecay", bases, {})


class AdamWOptimizer(DecoupledWeightDecayExtension, AdamOptimizer):
    """Adam, after taking the fraction `weight_decay` off each variable."""

    def __init__(
        self,
        weight_decay: TensorLike,
        learning_rate: TensorLike = 0.001,
        beta1: TensorLike = 0.9,
        beta2: TensorLike = 0.999,
        epsilon: TensorLike = 1e-8,
        use_locking: bool = False,
        name: str = "AdamW",
    ) -> None:
        super().__init__(weight_decay, learning_rate, beta1, beta2, epsilon, use_locking, name)


class MomentumWOptimizer(DecoupledWeightDecayExtension, MomentumOptimizer):
    """Momentum, after taking the fraction `weight_decay` off each variable."""

    def __init__(
        self,
        weight_decay: TensorLike,
        learning_rate: TensorLike,
        momentum: TensorLike,
        use_locking: bool = False,
        name: str = "MomentumW",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(weight_decay, learning_rate, momentum, use_locking, name, use_nesterov)
