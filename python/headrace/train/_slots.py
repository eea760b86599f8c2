"""Slots: variables that hold state about another variable or tensor, and are named after it."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from headrace._array import shape as shape_of
from headrace._array import zeros
from headrace._framework import Tensor, TensorLike, as_shape, colocate_with
from headrace._variables import ResourceVariable, Variable, get_variable, variable_scope

Primary = Variable | Tensor


def create_slot(
    primary: Primary, value: TensorLike, name: str, shape: Any = None, dtype: Any = None
) -> Variable:
    """A slot that starts as `value`: a tensor, or an initializer for that shape and dtype.

    That of a variable is of the same kind and on the same device.
    """
    known = as_shape(shape) if callable(value) else value.shape
    is_variable = isinstance(primary, Variable)
    beside = colocate_with(primary) if is_variable else nullcontext()
    with variable_scope(None, f"{primary.op.name}/{name}") as scope, beside:
        scope.set_partitioner(None)
        slot: Variable = get_variable(
            "",
            shape=known if callable(value) else None,
            dtype=dtype,
            initializer=value,
            trainable=False,
            validate_shape=known.is_fully_defined(),
            use_resource=isinstance(primary, ResourceVariable) if is_variable else None,
        )
    if isinstance(primary, Variable) and (part := primary._save_slice_info):
        full_name = f"{part.full_name}/{slot.op.name.rpartition(primary.op.name + '/')[2]}"
        slot._set_save_slice_info(
            Variable.SaveSliceInfo(full_name, part.full_shape, part.var_offset, part.var_shape)
        )
    return slot


def create_filled_slot(
    primary: Primary, name: str, fill: Callable[..., Any] = zeros, dtype: Any = None
) -> Variable:
    """A slot of the same shape as `primary`, which starts as `fill(shape, dtype)`."""
    dtype = dtype or primary.dtype.base_dtype
    if primary.shape.is_fully_defined():
        return create_slot(
            primary, lambda *_, **__: fill(primary.shape, dtype), name, primary.shape, dtype
        )
    value = primary.initialized_value() if isinstance(primary, Variable) else primary
    return create_slot(primary, fill(shape_of(value), dtype), name)
