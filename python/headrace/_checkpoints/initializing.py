"""Giving variables a checkpoint's tensors for their initial values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from headrace._checkpoints.reader import CheckpointReader, resolve_prefix
from headrace._checkpoints.saveables import op_list_to_dict, variable_saveable
from headrace._checkpoints.saver_ops import restored
from headrace._file_system import Path
from headrace._framework import TensorShape, device
from headrace._variables.collections import global_variables, trainable_variables
from headrace._variables.partitioned import PartitionedVariable
from headrace._variables.scope import default_store
from headrace._variables.variable import Variable


def init_from_checkpoint(ckpt_dir_or_file: Path, assignment_map: Mapping[str, Any]) -> None:
    """Replace variables' initializers with ones that read a checkpoint when they run.

    The map goes from a tensor's name in the checkpoint to a variable, its name or its parts, or
    from a "scope/" there to a "scope/" here, where "/" is the top one.
    """
    _initialize(ckpt_dir_or_file, assignment_map.items())


def _initialize(ckpt_dir_or_file: Path, assignments: Iterable[tuple[str, Any]]) -> None:
    prefix = resolve_prefix(ckpt_dir_or_file)
    shapes = CheckpointReader(prefix).get_variable_to_shape_map()
    for source, target in sorted(assignments, key=lambda item: item[0]):
        for name, variable in _pairs(source, target):
            if name not in shapes:
                raise ValueError(f"Tensor {name} is not found in {prefix} checkpoint")
            _initialize_from(variable, prefix, name, shapes[name])


def warm_start(
    ckpt_to_initialize_from: Path,
    vars_to_warm_start: Any = ".*",
    var_name_to_vocab_info: Mapping[str, Any] | None = None,
    var_name_to_prev_var_name: Mapping[str, str] | None = None,
) -> None:
    """`init_from_checkpoint` for variables that have the same names there, or those given.

    `vars_to_warm_start` is a pattern for trainable variables, or a list of variables or of
    patterns for global ones.
    """
    if var_name_to_vocab_info:
        raise NotImplementedError("Warm-starting from another vocabulary is not supported")
    if isinstance(vars_to_warm_start, str):
        variables = trainable_variables(vars_to_warm_start)
    else:
        variables = [
            variable
            for item in vars_to_warm_start or ()
            for variable in (global_variables(item) if isinstance(item, str) else [item])
        ]
    by_name = op_list_to_dict(list(dict.fromkeys(variables)))
    renames = var_name_to_prev_var_name or {}
    if unused := sorted(renames.keys() - by_name.keys()):
        raise ValueError(f"var_name_to_prev_var_name has names that are not warm-started: {unused}")
    _initialize(ckpt_to_initialize_from, [(renames.get(n, n), v) for n, v in by_name.items()])


def _whole_name(variable: Variable) -> str:
    part = variable._save_slice_info
    return part.full_name if part and part.full_name else variable.op.name


def _pairs(source: str, target: Any) -> Iterator[tuple[str, Variable]]:
    """Each variable or part that `target` stands for, with the name of its tensor."""
    if not isinstance(target, str):
        for variable in (
            target if isinstance(target, list | tuple | PartitionedVariable) else [target]
        ):
            if not isinstance(variable, Variable):
                raise ValueError(f"assignment_map must lead to variables or names, not {target!r}")
            yield source, variable
        return
    known = [v for v in default_store()._vars.values() if isinstance(v, Variable)]
    named = [
        v
        for v in dict.fromkeys(known + global_variables())
        if target in (_whole_name(v), v.op.name)
    ]
    if named:
        yield from ((source, variable) for variable in named)
        return
    if not source.endswith("/"):
        raise ValueError(
            f"Assignment map with scope only name {target} should map to scope only {source}: "
            "there is no such variable, and a scope is written as 'scope/': 'other_scope/'"
        )
    scope = target[: target.rfind("/") + 1].lstrip("/")
    for variable in sorted(known, key=_whole_name):
        if (name := _whole_name(variable)).startswith(scope):
            yield source.lstrip("/") + name.removeprefix(scope), variable


def _initialize_from(variable: Variable, prefix: str, name: str, stored_shape: list[int]) -> None:
    part = variable._save_slice_info
    shape = TensorShape(part.full_shape) if part else variable.shape
    if not shape.is_compatible_with(stored_shape):
        raise ValueError(
            f"Shape of variable {variable.name} ({shape}) doesn't match with shape of tensor "
            f"{name} ({stored_shape}) from checkpoint {prefix}"
        )
    saveable = variable_saveable(variable, name)
    with device(variable.device), device("/cpu:0"):
        (value,) = restored(prefix, saveable.specs, "checkpoint_initializer")
    assign = saveable.restore([value], None)
    value.set_shape(variable.shape)
    variable._initializer = getattr(assign, "op", assign)
    variable._initial_value = value
