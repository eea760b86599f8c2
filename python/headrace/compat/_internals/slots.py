"""`training.slot_creator`. A variable's slot is always beside it, which changes no result."""

from __future__ import annotations

from typing import Any

from headrace import _lazy
from headrace._array import zeros
from headrace._framework import TensorLike
from headrace._variables import Variable
from headrace.train import _slots

__all__ = ["create_slot", "create_slot_with_initializer", "create_zeros_slot"]
__dir__ = _lazy.directory(__all__)


def create_slot(
    primary: _slots.Primary, val: TensorLike, name: str, colocate_with_primary: bool = True
) -> Variable:
    """A slot that starts as `val`."""
    return _slots.create_slot(primary, val, name)


def create_slot_with_initializer(
    primary: _slots.Primary,
    initializer: Any,
    shape: Any,
    dtype: Any,
    name: str,
    colocate_with_primary: bool = True,
) -> Variable:
    """A slot that `initializer` fills."""
    return _slots.create_slot(primary, initializer, name, shape, dtype)


def create_zeros_slot(
    primary: _slots.Primary, name: str, dtype: Any = None, colocate_with_primary: bool = True
) -> Variable:
    """A slot of the shape of `primary`, which starts at zero."""
    return _slots.create_filled_slot(primary, name, zeros, dtype)
