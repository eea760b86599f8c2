"""The default graph's variables, by collection, and the operations that initialize them."""

from collections.abc import Iterable

from headrace import dtypes, raw_ops
from headrace._array import boolean_mask, stack
from headrace._control_flow import group
from headrace._framework import (
    GraphKeys,
    Operation,
    Tensor,
    colocate_with,
    constant,
    device,
    get_collection,
    name_scope,
)
from headrace._variables.variable import Variable


def global_variables(scope: str | None = None) -> list[Variable]:
    """The variables that make up a model's saved state. `scope` matches the start of a name."""
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Variable]:
    """The variables that are not saved, such as counters and metrics."""
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Variable]:
    """The variables that optimizers update by default."""
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def model_variables(scope: str | None = None) -> list[Variable]:
    """The collection MODEL_VARIABLES."""
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Variable]:
    """The variables of which an ExponentialMovingAverage keeps an average."""
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


def variables_initializer(var_list: Iterable[Variable], name: str = "init") -> Operation:
    """An operation that gives each of the variables its initial value."""
    return group(*(variable.initializer for variable in var_list), name=name)


def global_variables_initializer() -> Operation:
    """An operation that initializes the global variables that exist now."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Operation:
    """An operation that initializes the local variables that exist now."""
    return variables_initializer(local_variables())


def report_uninitialized_variables(
    var_list: Iterable[Variable] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """The names of the variables, by default all, that have no value yet."""
    variables = global_variables() + local_variables() if var_list is None else list(var_list)
    with name_scope(name):
        flags = [variable._is_initialized() for variable in variables]
        with device("/cpu:0"):
            if not variables:
                return constant([], dtypes.string)
            missing = raw_ops.LogicalNot(x=stack(flags))
            return boolean_mask(constant([variable.op.name for variable in variables]), missing)


def assert_variables_initialized(var_list: Iterable[Variable] | None = None) -> Tensor | None:
    """A tensor that cannot be computed until the variables, by default all, have values."""
    ranks = []
    for variable in list(var_list or ()) or global_variables() + local_variables():
        with colocate_with(variable):
            ranks.append(raw_ops.Rank(input=variable))
    return stack(ranks) if len(ranks) > 1 else next(iter(ranks), None)


def all_variables() -> list[Variable]:
    """The old name of `global_variables`."""
    return global_variables()


initialize_variables = variables_initializer
initialize_all_variables = global_variables_initializer
initialize_local_variables = local_variables_initializer
