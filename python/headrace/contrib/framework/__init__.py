"""Argument scopes, the variables of models, and small tools. Each loads on first use."""

from headrace import _lazy

_SOURCES = {
    "headrace.contrib.framework._arg_scope": [
        "add_arg_scope",
        "arg_scope",
        "arg_scope_func_key",
        "arg_scoped_arguments",
        "current_arg_scope",
        "has_arg_scope",
    ],
    "headrace.contrib.framework._assignment": [
        "assign_from_checkpoint",
        "assign_from_checkpoint_fn",
        "assign_from_values",
        "assign_from_values_fn",
        "init_from_checkpoint",
        "list_variables",
        "load_checkpoint",
        "load_variable",
    ],
    "headrace.compat._internals.decorators": [
        "deprecated",
        "deprecated_arg_values",
        "deprecated_args",
    ],
    "headrace.contrib.framework._graphs": [
        "assert_scalar_int",
        "get_graph_from_inputs",
        "get_placeholders",
        "reduce_sum_n",
        "remove_squeezable_dimensions",
        "smart_case",
        "with_same_shape",
        "with_shape",
    ],
    "headrace.contrib.framework._variables": [
        "VariableDeviceChooser",
        "add_model_variable",
        "assert_or_get_global_step",
        "filter_variables",
        "get_local_variables",
        "get_model_variables",
        "get_trainable_variables",
        "get_unique_variable",
        "get_variable_full_name",
        "get_variables",
        "get_variables_by_name",
        "get_variables_by_suffix",
        "get_variables_to_restore",
        "global_variable",
        "local_variable",
        "model_variable",
        "variable",
        "zero_initializer",
    ],
    "headrace": [
        "TensorSpec",
        "argsort",
        "assert_same_float_dtype",
        "assert_scalar",
        "convert_to_tensor_or_sparse_tensor",
        "is_tensor",
        "nest",
        "sort",
    ],
    "headrace._control_flow.smart": ["smart_cond", "smart_constant_value"],
    "headrace.compat._internals.graphs": ["get_name_scope"],
    "headrace._framework.scoped_names": ["prepend_name_scope", "strip_name_scope"],
    "headrace.train": [
        "assert_global_step",
        "create_global_step",
        "get_global_step",
        "get_or_create_global_step",
    ],
}

__all__ = list(set().union(*_SOURCES.values()))
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, _SOURCES, others="this part of contrib")
