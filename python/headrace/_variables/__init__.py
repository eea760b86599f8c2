"""Variables of the ref and the resource kind, their updates and their collections."""

from headrace._variables.collections import (
    all_variables,
    global_variables,
    global_variables_initializer,
    initialize_all_variables,
    initialize_local_variables,
    initialize_variables,
    local_variables,
    local_variables_initializer,
    model_variables,
    moving_average_variables,
    report_uninitialized_variables,
    trainable_variables,
    variables_initializer,
)
from headrace._variables.ref import RefVariable as RefVariable
from headrace._variables.resource import ResourceVariable as ResourceVariable
from headrace._variables.updates import assign, assign_add, assign_sub, is_variable_initialized
from headrace._variables.variable import Variable, VariableAggregation, VariableSynchronization

__all__ = [
    "Variable",
    "VariableAggregation",
    "VariableSynchronization",
    "all_variables",
    "assign",
    "assign_add",
    "assign_sub",
    "global_variables",
    "global_variables_initializer",
    "initialize_all_variables",
    "initialize_local_variables",
    "initialize_variables",
    "is_variable_initialized",
    "local_variables",
    "local_variables_initializer",
    "model_variables",
    "moving_average_variables",
    "report_uninitialized_variables",
    "trainable_variables",
    "variables_initializer",
]
