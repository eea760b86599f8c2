"""Starting some of a model's variables from another model's checkpoint."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from headrace import logging
from headrace._checkpoints.initializing import init_from_checkpoint
from headrace._checkpoints.saveables import op_list_to_dict
from headrace._file_system import Path
from headrace._variables.collections import global_variables, trainable_variables
from headrace._variables.variable import Variable


class WarmStartSettings(NamedTuple):
    """The arguments of `warm_start`, for an Estimator."""

    ckpt_to_initialize_from: Any
    vars_to_warm_start: Any = ".*"
    var_name_to_vocab_info: Any = None
    var_name_to_prev_var_name: Any = None


def warm_start(
    ckpt_to_initialize_from: Path,
    vars_to_warm_start: Any = ".*",
    var_name_to_vocab_info: Mapping[str, Any] | None = None,
    var_name_to_prev_var_name: Mapping[str, str] | None = None,
) -> None:
    """Make variables take their initial values from a checkpoint, or from a folder's latest.

    `vars_to_warm_start` is a pattern for the start of trainable variables' names, a list of
    patterns for any global variables, or a list of variables.
    """
    if var_name_to_vocab_info:
        raise NotImplementedError("warm_start cannot remap the rows of a vocabulary")
    logging.info("Warm-starting from: %s", ckpt_to_initialize_from)
    chosen = op_list_to_dict(list(dict.fromkeys(_chosen(vars_to_warm_start))))
    old_names = var_name_to_prev_var_name or {}
    if unused := sorted(old_names.keys() - chosen.keys()):
        raise ValueError(f"var_name_to_prev_var_name has variables that are not chosen: {unused}")
    assignments: dict[str, list[Any]] = {}
    for name, variable in chosen.items():
        parts = variable if isinstance(variable, list) else [variable]
        assignments.setdefault(old_names.get(name, name), []).extend(parts)
    init_from_checkpoint(ckpt_to_initialize_from, assignments)


def _chosen(choice: Any) -> list[Variable]:
    if choice is None:
        return []
    if isinstance(choice, str):
        return trainable_variables(choice)
    if isinstance(choice, list) and all(isinstance(item, str) for item in choice):
        return [variable for pattern in choice for variable in global_variables(pattern)]
    if isinstance(choice, list) and all(isinstance(item, Variable) for item in choice):
        return choice
    raise ValueError(
        f"vars_to_warm_start must be a string, or a list of strings or of variables: {choice!r}"
    )
