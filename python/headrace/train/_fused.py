"""The base of optimizers whose update is a single op."""

from collections.abc import Mapping
from typing import Any

from headrace import raw_ops
from headrace._framework import IndexedSlices, Operation, Tensor, TensorLike, convert_to_tensor
from headrace._variables import ResourceVariable, Variable
from headrace.math._casts import cast
from headrace.train._optimizer import Optimizer


class FusedOptimizer(Optimizer):
    """Its `_step` calls `_apply_rule`, and so serves both kinds of variable and of gradient."""

    def _step(self, var: Variable, **gradient: Tensor) -> Operation:
        """Updates `var`. The keywords are `grad` and, if that is sparse, `indices`."""
        raise NotImplementedError

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        return self._step(var, grad=grad)

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Operation:
        return self._step(var, grad=grad.values, indices=grad.indices)

    def _resource_apply_sparse(self, grad: Tensor, handle: Variable, indices: Tensor) -> Operation:
        return self._step(handle, grad=grad, indices=indices)

    def _resource_apply_dense(self, grad: Tensor, handle: Variable) -> Any:
        return self._apply_dense(grad, handle)

    def _setting(self, value: TensorLike, name: str) -> Tensor:
        return convert_to_tensor(self._call_if_callable(value), name=name)

    def _slot(self, var: Variable, name: str) -> Variable:
        return self._slots[name][var.op]

    def _apply_rule(
        self,
        rule: str,
        var: Variable,
        state: Mapping[str, Variable],
        settings: Mapping[str, TensorLike],
        **others: Any,
    ) -> Operation:
        """Adds [Resource][Sparse]Apply<rule>, with `settings` in the variable's dtype."""
        written = {key: variable._variable for key, variable in {"var": var, **state}.items()}
        scalars = {key: cast(value, var.dtype.base_dtype) for key, value in settings.items()}
        on_resource = isinstance(var, ResourceVariable)
        op_type = f"SparseApply{rule}" if "indices" in others else f"Apply{rule}"
        add = getattr(raw_ops, f"Resource{op_type}" if on_resource else op_type)
        update = add(**written, **scalars, **others, use_locking=self._use_locking)
        operation: Operation = update if on_resource else update.op
        return operation
