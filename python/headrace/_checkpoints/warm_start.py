"""Starting some of a model's variables from another model's checkpoint."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from headrace import logging
from headrace._checkpoints.initializing import init_from_checkpoint
from headrace._checkpoints.reader import resolve_prefix
from headrace._checkpoints.saveables import op_list_to_dict
from headrace._checkpoints.vocabularies import VocabInfo, initialize_by_words
from headrace._file_system import Path
from headrace._variables.collections import global_variables, trainable_variables
from headrace._variables.variable import Variable


class _Fields(NamedTuple):
    ckpt_to_initialize_from: Any
    vars_to_warm_start: Any
    var_name_to_vocab_info: Mapping[str, VocabInfo]
    var_name_to_prev_var_name: Mapping[str, str]


class WarmStartSettings(_Fields):
    """The arguments of `warm_start`, for an Estimator."""

    __slots__ = ()

    def __new__(
        cls,
        ckpt_to_initialize_from: Path,
        vars_to_warm_start: Any = ".*",
        var_name_to_vocab_info: Mapping[str, VocabInfo] | None = None,
        var_name_to_prev_var_name: Mapping[str, str] | None = None,
    ) -> WarmStartSettings:
        if not ckpt_to_initialize_from:
            raise ValueError("ckpt_to_initialize_from must name a checkpoint or its folder")
        maps = var_name_to_vocab_info or {}, var_name_to_prev_var_name or {}
        return super().__new__(cls, ckpt_to_initialize_from, vars_to_warm_start, *maps)


def warm_start(
    ckpt_to_initialize_from: Path,
    vars_to_warm_start: Any = ".*",
    var_name_to_vocab_info: Mapping[str, VocabInfo] | None = None,
    var_name_to_prev_var_name: Mapping[str, str] | None = None,
) -> None:
    """Make variables take their initial values from a checkpoint, or from a folder's latest.

    `vars_to_warm_start` is a pattern for the start of trainable variables' names, a list of
    patterns for any global variables, a list of variables, or None for those with a VocabInfo.
    """
    logging.info("Warm-starting from: %s", ckpt_to_initialize_from)
    vocabularies, old_names = var_name_to_vocab_info or {}, var_name_to_prev_var_name or {}
    chosen = op_list_to_dict(list(dict.fromkeys(_chosen(vars_to_warm_start))))
    if vars_to_warm_start is None:
        chosen = {name: variable for name, variable in chosen.items() if name in vocabularies}
    if unused := sorted({*vocabularies, *old_names} - chosen.keys()):
        raise ValueError(
            f"These variables have a vocabulary or an old name, but are not chosen: {unused}"
        )
    prefix = resolve_prefix(ckpt_to_initialize_from)
    assignments: dict[str, list[Any]] = {}
    for name, variable in chosen.items():
        parts = variable if isinstance(variable, list) else [variable]
        old_name = old_names.get(name, name)
        if name in vocabularies:
            initialize_by_words(parts, prefix, old_name, vocabularies[name])
        else:
            assignments.setdefault(old_name, []).extend(parts)
    init_from_checkpoint(prefix, assignments)


def _chosen(choice: Any) -> list[Variable]:
    if isinstance(choice, str | None):
        return trainable_variables(choice)
    if isinstance(choice, list) and all(isinstance(item, str) for item in choice):
        return [variable for pattern in choice for variable in global_variables(pattern)]
    if isinstance(choice, list) and all(isinstance(item, Variable) for item in choice):
        return choice
    raise ValueError(
        f"vars_to_warm_start must be a string, or a list of strings or of variables: {choice!r}"
    )
