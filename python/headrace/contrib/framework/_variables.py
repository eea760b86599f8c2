"""Making the variables of a model, and finding them again by name."""

import contextlib
import functools
import itertools
import re
from collections.abc import Callable, Iterable
from typing import Any

import headrace as tf
from headrace._framework import GraphKeys
from headrace._variables import VariableAggregation, VariableSynchronization
from headrace.contrib.framework._arg_scope import add_arg_scope


@add_arg_scope
def variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Iterable[str] | None = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Callable[..., Any] | None = None,
    use_resource: bool | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """`tf.get_variable` on `device`. A `custom_getter` is called in its place."""
    options = {k: v for k, v in locals().items() if k not in ("name", "device", "custom_getter")}
    keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else collections
    options["collections"] = list(dict.fromkeys(keys))
    get: Callable[..., Any] = tf.get_variable
    if custom_getter is not None:
        get = functools.partial(custom_getter, reuse=tf.get_variable_scope().reuse)
    with tf.device(device) if device else contextlib.nullcontext():
        return get(name, **options)


@add_arg_scope
def model_variable(
    name: str,
    shape: Any = None,
    dtype: Any = tf.float32,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Iterable[str] | None = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Callable[..., Any] | None = None,
    use_resource: bool | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """A `variable` that also joins GLOBAL_VARIABLES and MODEL_VARIABLES."""
    collections = [*(collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]
    return variable(**locals())


def _untrained(key: str, initial_value: Any, **options: Any) -> Any:
    return tf.Variable(initial_value, trainable=False, collections=[key], **options)


def local_variable(
    initial_value: Any,
    validate_shape: bool = True,
    name: str | None = None,
    use_resource: bool | None = None,
) -> Any:
    """A variable in LOCAL_VARIABLES that is not trained."""
    return _untrained(GraphKeys.LOCAL_VARIABLES, **locals())


def global_variable(
    initial_value: Any,
    validate_shape: bool = True,
    name: str | None = None,
    use_resource: bool | None = None,
) -> Any:
    """A variable in GLOBAL_VARIABLES that is not trained."""
    return _untrained(GraphKeys.GLOBAL_VARIABLES, **locals())


def add_model_variable(var: Any) -> None:
    """Adds a variable to MODEL_VARIABLES, unless it is there."""
    if var not in tf.get_collection_ref(GraphKeys.MODEL_VARIABLES):
        tf.add_to_collection(GraphKeys.MODEL_VARIABLES, var)


def get_variables(
    scope: Any = None, suffix: str | None = None, collection: str = GraphKeys.GLOBAL_VARIABLES
) -> list[Any]:
    """The variables whose names start with `scope` and end with `suffix`, which are patterns."""
    pattern = scope.name if isinstance(scope, tf.VariableScope) else scope
    if suffix is not None:
        pattern = f"{pattern or ''}.*{suffix}{'' if ':' in suffix else ':'}"
    return tf.get_collection(collection, pattern)


def get_model_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """`get_variables` among MODEL_VARIABLES."""
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


def get_local_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """`get_variables` among LOCAL_VARIABLES."""
    return get_variables(scope, suffix, GraphKeys.LOCAL_VARIABLES)


def get_trainable_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """`get_variables` among TRAINABLE_VARIABLES."""
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


def get_variables_by_suffix(suffix: str, scope: Any = None) -> list[Any]:
    """The variables whose names end with `suffix`."""
    return get_variables(scope, suffix)


def get_variables_by_name(given_name: str, scope: Any = None) -> list[Any]:
    """The variables that have this name within their own scopes."""
    return [v for v in get_variables(scope) if re.search(f"(^|/){given_name}:", v.name)]


def get_unique_variable(var_op_name: str) -> Any:
    """The variable with this full name."""
    for found in get_variables():
        if found.op.name == var_op_name:
            return found
    raise ValueError(f"Couldn't find variable {var_op_name}")


def get_variables_to_restore(include: Any = None, exclude: Any = None) -> list[Any]:
    """The variables of the scopes in `include`, or all, less those of the scopes in `exclude`."""

    def inside(what: str, scopes: Any) -> list[Any]:
        if not isinstance(scopes, list | tuple):
            raise TypeError(f"{what} must be a list or a tuple of scopes, not {scopes!r}")
        return [found for scope in scopes for found in get_variables(scope)]

    excluded = set() if exclude is None else set(inside("exclude", exclude))
    included = get_variables() if include is None else inside("include", include)
    return [found for found in included if found not in excluded]


def filter_variables(
    var_list: Iterable[Any],
    include_patterns: Iterable[str] | None = None,
    exclude_patterns: Iterable[str] | None = None,
    reg_search: bool = True,
) -> list[Any]:
    """The variables whose names fit one of `include_patterns`, and none of `exclude_patterns`."""
    fits = re.search if reg_search else re.match
    include = [""] if include_patterns is None else list(include_patterns)
    exclude = list(exclude_patterns or ())
    return [
        v
        for v in var_list
        if any(fits(p, v.name) for p in include) and not any(fits(p, v.name) for p in exclude)
    ]


def get_variable_full_name(var: Any) -> str:
    """The name under which checkpoints hold a variable, or the whole that it is a part of."""
    return str(var._save_slice_info.full_name if var._save_slice_info else var.op.name)


def assert_or_get_global_step(graph: Any = None, global_step_tensor: Any = None) -> Any:
    """`global_step_tensor` once it is checked, or else the graph's global step."""
    if global_step_tensor is None:
        return tf.train.get_global_step(graph)
    tf.train.assert_global_step(global_step_tensor)
    return global_step_tensor


class VariableDeviceChooser:
    """A device function that deals variables out to `num_tasks` parameter servers in turn."""

    def __init__(
        self,
        num_tasks: int = 0,
        job_name: str = "ps",
        device_type: str = "CPU",
        device_index: int = 0,
        replica: int | None = None,
    ) -> None:
        job = job_name if num_tasks else None
        tasks: list[Any] = list(range(num_tasks)) or [None]
        self._devices = itertools.cycle(
            tf.DeviceSpec(job, replica, task, device_type, device_index).to_string()
            for task in tasks
        )

    def __call__(self, op: Any) -> str:
        return next(self._devices)


def zero_initializer(ref: Any, use_locking: bool = True, name: str = "zero_initializer") -> Any:
    """Gives zeros to a variable, which must have no value yet."""
    with tf.name_scope(name, values=[ref]) as scope:
        is_new = tf.logical_not(tf.is_variable_initialized(ref))
        with tf.control_dependencies([tf.Assert(is_new, ["input is already initialized"])]):
            zeros = tf.zeros(ref.shape, ref.dtype.base_dtype)
            return tf.assign(ref, zeros, use_locking=use_locking, name=scope)
