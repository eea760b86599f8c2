"""What all optimizers share. Subclasses override the hooks, which keep TensorFlow's names."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from headrace import dtypes, raw_ops
from headrace._array import shape as shape_of
from headrace._control_flow import group
from headrace._control_flow import tuple as gate_all
from headrace._framework import (
    DType,
    Graph,
    GraphKeys,
    IndexedSlices,
    Operation,
    Tensor,
    TensorLike,
    TensorShape,
    colocate_with,
    control_dependencies,
    convert_to_tensor_or_indexed_slices,
    get_collection,
    get_default_graph,
    init_scope,
    name_scope,
    nest,
)
from headrace._gradients import Gradient, gradients
from headrace._variables import ResourceVariable, Variable, assign_add, trainable_variables
from headrace.train._slots import create_filled_slot, create_slot


def _summed_by_row(values: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
    """The same sparse gradient with each row once: its values and its indices."""
    rows, positions = raw_ops.Unique(x=indices)
    count = shape_of(rows)[0]
    return raw_ops.UnsortedSegmentSum(data=values, segment_ids=positions, num_segments=count), rows


class Optimizer:
    """Adds the operations that move variables against the gradient of a loss.

    A subclass makes its state in `_create_slots`, turns its settings into tensors in `_prepare`,
    and updates one variable in `_apply_dense` and `_apply_sparse` or, for a resource variable,
    `_resource_apply_dense` and `_resource_apply_sparse`.
    """

    GATE_NONE = 0
    GATE_OP = 1
    GATE_GRAPH = 2

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("An optimizer needs a name")
        self._use_locking = use_locking
        self._name = name
        self._slots: dict[str, dict[Operation, Variable]] = {}
        self._non_slot_dict: dict[tuple[str, Graph | None], Variable] = {}

    def get_name(self) -> str:
        """The name under which its operations and slots are made."""
        return self._name

    def minimize(
        self,
        loss: TensorLike,
        global_step: Variable | None = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: TensorLike = None,
    ) -> Operation:
        """One training step: `compute_gradients`, then `apply_gradients`."""
        pairs = self.compute_gradients(
            loss,
            var_list=var_list,
            gate_gradients=gate_gradients,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            grad_loss=grad_loss,
        )
        if all(gradient is None for gradient, _ in pairs):
            names = [variable.name for _, variable in pairs]
            raise ValueError(
                f"No gradients provided for any variable: no differentiable path leads from "
                f"{names} to the loss {loss}"
            )
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    def compute_gradients(
        self,
        loss: TensorLike,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: TensorLike = None,
    ) -> list[tuple[Gradient | None, Variable]]:
        """(gradient, variable) for each of `var_list`, by default the trainable variables."""
        if callable(loss):
            raise NotImplementedError("A callable loss needs eager execution: pass a tensor")
        if gate_gradients not in (self.GATE_NONE, self.GATE_OP, self.GATE_GRAPH):
            raise ValueError(
                f"gate_gradients must be GATE_NONE, GATE_OP or GATE_GRAPH, not {gate_gradients!r}"
            )
        self._assert_valid_dtypes([loss] if grad_loss is None else [loss, grad_loss])
        if var_list is None:
            var_list = trainable_variables()
            var_list += get_collection(GraphKeys.TRAINABLE_RESOURCE_VARIABLES)
        variables = nest.flatten(var_list)
        if not variables:
            raise ValueError("No variables to optimize.")
        found = gradients(
            loss,
            variables,
            grad_ys=grad_loss,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            gate_gradients=gate_gradients == self.GATE_OP,
            aggregation_method=aggregation_method,
        )
        if gate_gradients == self.GATE_GRAPH:
            found = gate_all(found)
        pairs = list(zip(found, variables, strict=True))
        self._assert_valid_dtypes([v for gradient, v in pairs if gradient is not None])
        return pairs

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[TensorLike, Variable]],
        global_step: Variable | None = None,
        name: str | None = None,
    ) -> Operation:
        """Updates each variable that has a gradient, and then adds one to `global_step`."""
        given = list(grads_and_vars)
        if not given:
            raise ValueError("No variables provided.")
        pairs = [(convert_to_tensor_or_indexed_slices(g), v) for g, v in given if g is not None]
        if not pairs:
            raise ValueError(f"No gradients provided for any variable: {[v for _, v in given]}")
        for _, variable in pairs:
            if not isinstance(variable, Variable):
                raise NotImplementedError(f"Only a variable can be updated, not {variable!r}")

        with init_scope():
            self._create_slots([variable for _, variable in pairs])
        with name_scope(name, self._name) as scope:
            self._prepare()
            updates = []
            for gradient, variable in pairs:
                with name_scope(f"update_{variable.op.name}"), colocate_with(variable):
                    updates.append(self._update(gradient, variable))
            if global_step is None:
                step = self._finish(updates, scope)
            else:
                step = _counted(self._finish(updates, "update"), global_step, scope)
        operation: Operation = step.op if isinstance(step, Tensor) else step
        known = get_default_graph().get_collection_ref(GraphKeys.TRAIN_OP)
        if operation not in known:
            known.append(operation)
        return operation

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        """The slot of that name for `var`, if there is one."""
        return self._slots.get(name, {}).get(var.op)

    def get_slot_names(self) -> list[str]:
        """The names that `get_slot` knows."""
        return sorted(self._slots)

    def variables(self) -> list[Variable]:
        """The optimizer's own state in the default graph, by name."""
        slots = [slot for named in self._slots.values() for slot in named.values()]
        graph = get_default_graph()
        state = [v for v in (*self._non_slot_dict.values(), *slots) if v.graph is graph]
        return sorted(state, key=lambda variable: variable.name)

    def _checkpoint_children(self) -> dict[str, Variable]:
        """Its state apart from the slots, which a Checkpoint keeps with their variables."""
        default = get_default_graph()
        named = {name: v for (name, graph), v in self._non_slot_dict.items() if graph is default}
        return dict(sorted(named.items()))

    def _update(self, gradient: Gradient, variable: Variable) -> Any:
        on_resource = isinstance(variable, ResourceVariable)
        if isinstance(gradient, IndexedSlices):
            if variable.constraint is not None:
                raise RuntimeError("A variable with a constraint cannot take sparse gradients")
            if on_resource:
                return self._resource_apply_sparse_duplicate_indices(
                    gradient.values, variable, gradient.indices
                )
            return self._apply_sparse_duplicate_indices(gradient, variable)
        update = (self._resource_apply_dense if on_resource else self._apply_dense)(
            gradient, variable
        )
        if variable.constraint is None:
            return update
        with control_dependencies([update]):
            return variable.assign(variable.constraint(variable))

    # Hooks.

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        """Makes the state that the updates of `var_list` need."""

    def _prepare(self) -> None:
        """Makes the tensors that all updates share."""

    def _apply_dense(self, grad: Tensor, var: Variable) -> Any:
        raise self._unsupported("dense gradients of ref variables")

    def _resource_apply_dense(self, grad: Tensor, handle: Variable) -> Any:
        raise self._unsupported("dense gradients of resource variables")

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Any:
        """Applies a sparse gradient in which no row repeats."""
        raise self._unsupported("sparse gradients (convert_to_tensor makes them dense)")

    def _resource_apply_sparse(self, grad: Tensor, handle: Variable, indices: Tensor) -> Any:
        raise self._unsupported("sparse gradients (convert_to_tensor makes them dense)")

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Variable) -> Any:
        """Override this in place of `_apply_sparse` if repeated rows need no summing first."""
        values, rows = _summed_by_row(grad.values, grad.indices)
        return self._apply_sparse(IndexedSlices(values, rows, grad.dense_shape), var)

    def _resource_apply_sparse_duplicate_indices(
        self, grad: Tensor, handle: Variable, indices: Tensor
    ) -> Any:
        values, rows = _summed_by_row(grad, indices)
        return self._resource_apply_sparse(values, handle, rows)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        """The operation that stands for all the updates."""
        return group(*update_ops, name=name_scope)

    def _valid_dtypes(self) -> set[DType]:
        return {dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64}

    # Tools for subclasses.

    def _unsupported(self, what: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} does not support {what}")

    def _assert_valid_dtypes(self, tensors: Iterable[TensorLike]) -> None:
        valid = self._valid_dtypes()
        for tensor in tensors:
            if tensor.dtype.base_dtype not in valid:
                expected = ", ".join(sorted(dtype.name for dtype in valid))
                raise ValueError(
                    f"Invalid type {tensor.dtype.name} for {tensor.name}, expected: {expected}"
                )

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param

    def _ensure_slot(self, var: Variable, name: str, create: Callable[[], Variable]) -> Variable:
        named = self._slots.setdefault(name, {})
        if var.op not in named:
            named[var.op] = create()
        return named[var.op]

    def _get_or_make_slot(
        self, var: Variable, val: TensorLike, slot_name: str, op_name: str
    ) -> Variable:
        return self._ensure_slot(var, slot_name, lambda: create_slot(var, val, op_name))

    def _get_or_make_slot_with_initializer(
        self,
        var: Variable,
        initializer: TensorLike,
        shape: TensorShape,
        dtype: DType,
        slot_name: str,
        op_name: str,
    ) -> Variable:
        create = partial(create_slot, var, initializer, op_name, shape, dtype)
        return self._ensure_slot(var, slot_name, create)

    def _zeros_slot(self, var: Variable, slot_name: str, op_name: str) -> Variable:
        return self._ensure_slot(var, slot_name, lambda: create_filled_slot(var, op_name))

    def _create_non_slot_variable(
        self, initial_value: TensorLike, name: str, colocate_with: Variable
    ) -> Variable:
        """State that belongs to no one variable. Each graph has its own."""
        graph = colocate_with.graph
        if (name, graph) not in self._non_slot_dict:
            with graph.colocate_with(colocate_with):
                self._non_slot_dict[name, graph] = Variable(
                    initial_value,
                    trainable=False,
                    name=name,
                    use_resource=isinstance(colocate_with, ResourceVariable),
                )
        return self._non_slot_dict[name, graph]

    def _get_non_slot_variable(self, name: str, graph: Graph | None = None) -> Variable | None:
        return self._non_slot_dict.get((name, graph))


def _counted(step: Any, global_step: Variable, name: str) -> Any:
    """Adds one to `global_step` after `step`."""
    with control_dependencies([step]), colocate_with(global_step):
        if isinstance(global_step, ResourceVariable):
            return global_step.assign_add(1, name=name, read_value=False)
        return assign_add(global_step, 1, name=name)
