"""Moving averages of variables and tensors."""

from collections.abc import Iterable
from typing import Any

from headrace import dtypes
from headrace._control_flow import group
from headrace._framework import (
    GraphKeys,
    Operation,
    Tensor,
    TensorLike,
    add_to_collection,
    colocate_with,
    convert_to_tensor,
    get_default_graph,
    init_scope,
    name_scope,
)
from headrace._variables import (
    Variable,
    assign,
    assign_add,
    assign_sub,
    global_variables,
    moving_average_variables,
    trainable_variables,
    zeros_initializer,
)
from headrace.math import minimum
from headrace.math import pow as power
from headrace.math._casts import cast
from headrace.train._slots import Primary, create_filled_slot, create_slot


class ExponentialMovingAverage:
    """Keeps, in a variable of its own, a decaying average of each value that it is applied to.

    With `num_updates` the decay is at most (1 + n) / (10 + n). The average of a variable starts at
    its initial value. That of a tensor starts at zero, which `zero_debias` corrects for.
    """

    def __init__(
        self,
        decay: TensorLike,
        num_updates: TensorLike = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self._decay = decay
        self._num_updates = num_updates
        self._zero_debias = zero_debias
        self._name = name
        self._averages: dict[Primary, Variable] = {}

    @property
    def name(self) -> str:
        """The name under which its operations and variables are made."""
        return self._name

    def apply(self, var_list: Iterable[Primary] | None = None) -> Operation:
        """An operation that updates the averages, by default of the trainable variables."""
        values = trainable_variables() if var_list is None else list(var_list)
        debiased = set()
        for value in values:
            if not value.dtype.base_dtype.is_floating:
                raise TypeError(f"Cannot average {value.name}, of type {value.dtype.name}")
            if value not in self._averages:
                self._averages[value] = self._create_average(value)
                if self._zero_debias and not isinstance(value, Variable):
                    debiased.add(value)

        with name_scope(self._name) as scope:
            decay = convert_to_tensor(self._decay, name="decay")
            if self._num_updates is not None:
                count = cast(self._num_updates, dtypes.float32, name="num_updates")
                decay = minimum(decay, (1.0 + count) / (10.0 + count))
            updates = [
                assign_moving_average(self._averages[v], v, decay, v in debiased) for v in values
            ]
            return group(*updates, name=scope)

    def average(self, var: Primary) -> Variable | None:
        """The variable that holds the average of `var`, if there is one."""
        return self._averages.get(var)

    def average_name(self, var: Primary) -> str:
        """The name that the average of `var` has, or would get."""
        if var in self._averages:
            return self._averages[var].op.name
        return get_default_graph().unique_name(f"{var.op.name}/{self._name}", mark_as_used=False)

    def variables_to_restore(
        self, moving_avg_variables: Iterable[Variable] | None = None
    ) -> dict[str, Variable]:
        """Checkpoint names and variables, such that the averaged ones load their averages."""
        if moving_avg_variables is None:
            moving_avg_variables = trainable_variables() + moving_average_variables()
        averaged = dict.fromkeys(moving_avg_variables)
        names = {self.average_name(variable): variable for variable in averaged}
        for variable in global_variables():
            if variable not in averaged:
                names.setdefault(variable.op.name, variable)
        return names

    def _create_average(self, value: Primary) -> Variable:
        with init_scope():
            if not isinstance(value, Variable):
                return create_filled_slot(value, self._name)
            add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, value)
            return create_slot(value, value.initialized_value(), self._name)


def assign_moving_average(
    variable: Variable,
    value: TensorLike,
    decay: TensorLike,
    zero_debias: bool = True,
    name: str | None = None,
) -> Any:
    """Moves `variable` towards `value` by the fraction 1 - decay, and returns its new value."""
    with name_scope(name, "AssignMovingAvg", [variable, value, decay]) as scope:
        rate = cast(convert_to_tensor(1.0 - decay, name="decay"), variable.dtype.base_dtype)
        if zero_debias:
            return assign(variable, _unbiased(variable, value, rate), name=scope)
        return assign_sub(variable, (variable - value) * rate, name=scope)


def _unbiased(average: Variable, value: TensorLike, rate: Tensor) -> TensorLike:
    """Updates an average that started at zero, and divides by the weight that it has gathered."""
    with init_scope(), colocate_with(average):
        biased = create_filled_slot(average, "biased")
        steps = create_slot(average, zeros_initializer(), "local_step", [], average.dtype)
    total = assign_sub(biased, (biased - value) * rate)
    count = assign_add(steps, 1)
    return total / (1 - power(1.0 - rate, count))
