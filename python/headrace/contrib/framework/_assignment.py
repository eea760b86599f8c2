"""Giving variables the values of arrays or of a checkpoint."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import headrace as tf
from headrace.contrib.framework._variables import get_variable_full_name

Assignment = tuple[Any, dict[Any, Any]]


def _assignment(values: list[tuple[Any, Any]]) -> Assignment:
    """The values are fed, so that the graph does not grow by their size."""
    assignments, feed = [], {}
    for variable, value in values:
        name = f"placeholder/{variable.op.name}"
        hole = tf.placeholder(variable.dtype.base_dtype, variable.shape, name)
        assignments.append(variable.assign(hole))
        feed[hole] = np.reshape(value, variable.shape.as_list())
    return tf.group(*assignments), feed


def assign_from_values(var_names_to_values: Mapping[str, Any]) -> Assignment:
    """An operation that gives the named variables these values, and the feed to run it with."""
    variables = {v.op.name: v for v in tf.global_variables()}
    variables |= {v.name: v for v in variables.values()}
    if missing := [name for name in var_names_to_values if name not in variables]:
        raise ValueError(f"Variable {missing[0]} wasn't found")
    return _assignment([(variables[name], v) for name, v in var_names_to_values.items()])


def assign_from_values_fn(var_names_to_values: Mapping[str, Any]) -> Callable[[Any], Any]:
    """A function of a session that runs `assign_from_values`."""
    operation, feed = assign_from_values(var_names_to_values)
    return lambda session: session.run(operation, feed)


def _by_stored_name(var_list: Any) -> dict[str, list[Any]]:
    if isinstance(var_list, Mapping):
        return {name: tf.nest.flatten(parts) for name, parts in var_list.items()}
    groups: dict[str, list[Any]] = {}
    for variable in var_list:
        groups.setdefault(get_variable_full_name(variable), []).append(variable)
    return groups


def _is_stored(reader: Any, name: str, model_path: str) -> bool:
    if not reader.has_tensor(name):
        tf.logging.warning("Variable %s is missing in checkpoint %s", name, model_path)
        return False
    return True


def assign_from_checkpoint(
    model_path: str, var_list: Any, ignore_missing_vars: bool = False
) -> Assignment:
    """An operation that gives variables their values in a checkpoint, and the feed to run it with.

    `var_list` is a list, or a dict by the names in the checkpoint.
    """
    reader, values = tf.train.NewCheckpointReader(model_path), []
    for name, parts in _by_stored_name(var_list).items():
        if not (ignore_missing_vars or reader.has_tensor(name)):
            raise ValueError(f"Checkpoint is missing variable [{name}]")
        if not _is_stored(reader, name, model_path):
            continue
        whole = reader.get_tensor(name)
        for part in parts:
            value = whole
            if info := part._save_slice_info:
                spans = zip(info.var_offset, info.var_shape, strict=True)
                value = whole[tuple(slice(start, start + size) for start, size in spans)]
            if not part.shape.is_compatible_with(np.shape(value)):
                raise ValueError(f"{name} has shape {part.shape}, but {np.shape(value)} is stored")
            values.append((part, value))
    return _assignment(values)


def assign_from_checkpoint_fn(
    model_path: str,
    var_list: Any,
    ignore_missing_vars: bool = False,
    reshape_variables: bool = False,
) -> Callable[[Any], Any] | None:
    """A function of a session that restores these variables, or None if all are missing."""
    if not var_list:
        raise ValueError("var_list cannot be empty")
    if ignore_missing_vars:
        reader = tf.train.NewCheckpointReader(model_path)
        var_list = {
            name: parts[0] if len(parts) == 1 else parts
            for name, parts in _by_stored_name(var_list).items()
            if _is_stored(reader, name, model_path)
        }
        if not var_list:
            return None
    saver = tf.train.Saver(var_list, reshape=reshape_variables)
    return lambda session: saver.restore(session, model_path)


def load_checkpoint(filepattern: str) -> Any:
    """A reader of a checkpoint, or of the latest one in a directory."""
    return tf.train.load_checkpoint(filepattern)


def load_variable(checkpoint_dir: str, name: str) -> Any:
    """The value of one variable in a checkpoint."""
    return tf.train.load_variable(checkpoint_dir, name)


def list_variables(checkpoint_dir: str) -> Any:
    """The name and the shape of each variable in a checkpoint."""
    return tf.train.list_variables(checkpoint_dir)


def init_from_checkpoint(checkpoint_dir: str, assignment_map: Mapping[str, Any]) -> None:
    """Replaces the initializers of variables. See `tf.train.init_from_checkpoint`."""
    tf.train.init_from_checkpoint(checkpoint_dir, assignment_map)
