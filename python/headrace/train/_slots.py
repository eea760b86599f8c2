"""Slots: variables that hold state about another variable or tensor, and are named after it."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from headrace._array import shape as shape_of
from headrace._array import zeros
from headrace._framework import Tensor, TensorLike, colocate_with, name_scope
from headrace._variables import ResourceVariable, Variable

Primary = Variable | Tensor


def create_slot(primary: Primary, value: TensorLike, name: str) -> Variable:
    """A slot that starts as `value`, a tensor or a function that makes one.

    That of a variable is of the same kind and on the same device.
    """
    known = primary.shape if callable(value) else value.shape
    beside = colocate_with(primary) if isinstance(primary, Variable) else nullcontext()
    with name_scope(None), beside:
        return Variable(
            value,
            trainable=False,
            validate_shape=known.is_fully_defined(),
            name=f"{primary.op.name}/{name}",
            use_resource=isinstance(primary, ResourceVariable),
        )


def create_filled_slot(primary: Primary, name: str, fill: Callable[..., Any] = zeros) -> Variable:
    """A slot of the same shape as `primary`, which starts as `fill(shape, dtype)`."""
    dtype = primary.dtype.base_dtype
    if primary.shape.is_fully_defined():
        return create_slot(primary, lambda: fill(primary.shape, dtype), name)
    value = primary.initialized_value() if isinstance(primary, Variable) else primary
    return create_slot(primary, fill(shape_of(value), dtype), name)
