"""Giving variables a checkpoint's tensors for their initial values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from headrace._checkpoints.reader import CheckpointReader, resolve_prefix
from headrace._checkpoints.saveables import variable_saveable
from headrace._checkpoints.saver_ops import restored
from headrace._file_system import Path
from headrace._framework import Tensor, TensorShape, device
from headrace._variables.collections import global_variables
from headrace._variables.partitioned import PartitionedVariable
from headrace._variables.scope import default_store
from headrace._variables.variable import Variable


def init_from_checkpoint(ckpt_dir_or_file: Path, assignment_map: Mapping[str, Any]) -> None:
    """Replace variables' initializers with ones that read a checkpoint when they run.

    The map goes from a tensor's name in the checkpoint to a variable, its name or its parts, or
    from a "scope/" there to a "scope/" here, where "/" is the top one.
    """
    prefix = resolve_prefix(ckpt_dir_or_file)
    shapes = CheckpointReader(prefix).get_variable_to_shape_map()
    for source, target in sorted(assignment_map.items(), key=lambda item: item[0]):
        for name, variable in _pairs(source, target):
            if name not in shapes:
                raise ValueError(f"Tensor {name} is not found in {prefix} checkpoint")
            _initialize_from(variable, prefix, name, shapes[name])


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


def whole_shape(variable: Variable) -> TensorShape:
    """The shape of a variable, or of the one that it is a part of."""
    part = variable._save_slice_info
    return TensorShape(part.full_shape) if part else variable.shape


def _initialize_from(variable: Variable, prefix: str, name: str, stored_shape: list[int]) -> None:
    shape = whole_shape(variable)
    if not shape.is_compatible_with(stored_shape):
        raise ValueError(
            f"Shape of variable {variable.name} ({shape}) doesn't match with shape of tensor "
            f"{name} ({stored_shape}) from checkpoint {prefix}"
        )
    specs = variable_saveable(variable, name).specs
    with device(variable.device), device("/cpu:0"):
        (value,) = restored(prefix, specs, "checkpoint_initializer")
    set_initial_value(variable, value)


def set_initial_value(variable: Variable, value: Tensor) -> None:
    """Replace a variable's initializer with one that assigns `value`."""
    assign = variable_saveable(variable, "").restore([value], None)
    value.set_shape(variable.shape)
    variable._initializer = getattr(assign, "op", assign)
    variable._initial_value = value
