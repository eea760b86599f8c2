"""How a layer of `tf.layers` is dressed as one of these."""

from collections.abc import Callable, Mapping
from typing import Any

import headrace as tf
from headrace._variables.partitioned import PartitionedVariable
from headrace.contrib.framework._variables import model_variable
from headrace.contrib.layers import utils

Function = Callable[..., Any]

_NOT_FOR_MODEL_VARIABLE = ("reuse", "validate_shape", "constraint")


def layer_scope(
    scope: Any, default_name: str, inputs: Any, reuse: Any, renames: Mapping[str, str] | None = None
) -> tf.variable_scope:
    """A variable scope in which every variable is a model variable, and may get another name."""

    def get(getter: Function, name: str, **options: Any) -> Any:
        prefix, slash, last = name.rpartition("/")
        kept = {key: options.pop(key) for key in _NOT_FOR_MODEL_VARIABLE if key in options}
        return model_variable(
            prefix + slash + (renames or {}).get(last, last),
            custom_getter=lambda name, **given: getter(name, **(given | kept)),
            **options,
        )

    return tf.variable_scope(scope, default_name, [inputs], reuse=reuse, custom_getter=get)


def placed_in(scope: tf.VariableScope, reuse: Any, inputs: Any) -> dict[str, Any]:
    """The arguments that make a layer work directly in `scope`."""
    return {"name": scope.name, "dtype": inputs.dtype.base_dtype, "_scope": scope, "_reuse": reuse}


def collect_variable(variable: Any, variables_collections: Any, role: str) -> None:
    """Adds a variable, if there is one, to the collections that were asked for it."""
    if variable is None:
        return
    for key in utils.get_variable_collections(variables_collections, role) or ():
        for part in variable if isinstance(variable, PartitionedVariable) else [variable]:
            if part not in tf.get_collection_ref(key):
                tf.add_to_collection(key, part)


def parameter(role: str, shape: Any, dtype: Any, variables_collections: Any, **options: Any) -> Any:
    """A model variable named after its role, in the collections that were asked for it."""
    collections = utils.get_variable_collections(variables_collections, role)
    return model_variable(role, shape, dtype, collections=collections, **options)


def finished(outputs: Any, activation_fn: Function | None, collections: Any, alias: str) -> Any:
    """`outputs` after the activation, and collected under `alias`."""
    outputs = outputs if activation_fn is None else activation_fn(outputs)
    return utils.collect_named_outputs(collections, alias, outputs)


def layers_format(data_format: str | None, *known: str | None) -> str:
    """What `tf.layers` calls a format such as "NHWC", which must be one of the `known`."""
    if data_format not in known:
        raise ValueError(f"data_format must be one of {known}, not {data_format!r}")
    return "channels_first" if (data_format or "").startswith("NC") else "channels_last"
