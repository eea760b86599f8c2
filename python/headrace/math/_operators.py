"""What Python's operators do to tensors and variables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from headrace import dtypes, raw_ops
from headrace._framework import Operand, Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math import _arithmetic, _elementary, _logic, _matmul


def _add(x: Tensor, y: Tensor, name: str) -> Tensor:
    op = raw_ops.Add if x.dtype.base_dtype == dtypes.string else raw_ops.AddV2
    return op(x=x, y=y, name=name)


_UNARY: dict[str, Callable[[Tensor], Tensor]] = {
    "neg": _elementary.negative,
    "abs": _elementary.abs,
    "invert": _logic.logical_not,
}
# These name their nodes after the op, and Python reflects them by itself.
_COMPARISONS: dict[str, Callable[[Tensor, TensorLike], Tensor]] = {
    "lt": _logic.less,
    "le": _logic.less_equal,
    "gt": _logic.greater,
    "ge": _logic.greater_equal,
}
# These name their nodes after the operator.
_BINARY: dict[str, Callable[..., Tensor]] = {
    "add": _add,
    "sub": _arithmetic.subtract,
    "mul": _arithmetic.multiply,
    "truediv": _arithmetic.truediv,
    "div": _arithmetic.div,
    "floordiv": _arithmetic.floor_div,
    "mod": _arithmetic.floormod,
    "pow": _arithmetic.pow,
    "matmul": _matmul.matmul,
    "and": _logic.logical_and,
    "or": _logic.logical_or,
    "xor": _logic.logical_xor,
}


def unary(name: str, x: Operand) -> Tensor:
    """Applies the operator whose method is `__<name>__`."""
    return _UNARY[name](convert_to_tensor(x))


def binary(name: str, x: TensorLike, y: TensorLike) -> Any:
    """Applies the operator whose method is `__<name>__`. One side at least is an Operand."""
    if name in _COMPARISONS:
        return _COMPARISONS[name](convert_to_tensor(x), y)
    if not isinstance(x, Operand):
        y = convert_to_tensor(y)
        with name_scope(None, name, [y]) as scope:
            return _BINARY[name](convert_to_tensor(x, y.dtype.base_dtype, "x"), y, name=scope)
    x = convert_to_tensor(x)
    with name_scope(None, name, [x, y]) as scope:
        try:
            y = convert_to_tensor(y, name="y", preferred_dtype=x.dtype.base_dtype)
        except TypeError:
            if hasattr(type(y), f"__r{name}__"):
                return NotImplemented
            raise
        return _BINARY[name](x, y, name=scope)
