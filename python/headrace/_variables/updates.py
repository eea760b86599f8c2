"""Functions that change a variable of either kind, or a tensor that refers to one."""

from typing import Any

from headrace import raw_ops
from headrace._framework import Tensor, TensorLike
from headrace._variables.variable import Variable


def _is_ref(target: TensorLike) -> bool:
    return bool(target.dtype != target.dtype.base_dtype)


def assign(
    ref: TensorLike,
    value: TensorLike,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Any:
    """Gives `ref` a new value, and yields it.

    With `validate_shape=False`, a ref variable also takes the value's shape.
    """
    if not _is_ref(ref):
        return ref.assign(value, name=name)
    return raw_ops.Assign(
        ref=ref, value=value, validate_shape=validate_shape, use_locking=use_locking, name=name
    )


def assign_add(
    ref: TensorLike, value: TensorLike, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """Adds `value` to `ref`, and yields the sum."""
    if not _is_ref(ref):
        return ref.assign_add(value)
    return raw_ops.AssignAdd(ref=ref, value=value, use_locking=use_locking, name=name)


def assign_sub(
    ref: TensorLike, value: TensorLike, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """Subtracts `value` from `ref`, and yields the difference."""
    if not _is_ref(ref):
        return ref.assign_sub(value)
    return raw_ops.AssignSub(ref=ref, value=value, use_locking=use_locking, name=name)


def is_variable_initialized(variable: Variable | Tensor) -> Tensor:
    """Whether the variable has been given a value."""
    if isinstance(variable, Variable):
        return variable._is_initialized()
    initialized: Tensor = raw_ops.IsVariableInitialized(ref=variable)
    return initialized


def count_up_to(ref: TensorLike, limit: int, name: str | None = None) -> Tensor:
    """Yields an integer scalar and then adds one to it, or raises OutOfRangeError at `limit`."""
    count: Tensor
    if _is_ref(ref):
        count = raw_ops.CountUpTo(ref=ref, limit=limit, name=name)
    else:
        count = raw_ops.ResourceCountUpTo(resource=ref.handle, limit=limit, T=ref.dtype, name=name)
    return count
