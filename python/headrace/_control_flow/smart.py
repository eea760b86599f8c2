"""Conditionals that build only one branch where the predicate is already known."""

from collections.abc import Callable
from typing import Any

import numpy as np

from headrace._control_flow.conditionals import cond
from headrace._framework import Symbolic, get_static_value


def smart_constant_value(pred: Any) -> bool | None:
    """The truth of a bool, of 0 or 1, or of a tensor; None if only a run can tell."""
    if isinstance(pred, Symbolic):
        value = get_static_value(pred)
        return None if value is None else bool(value)
    if not isinstance(pred, int | float | np.bool_ | np.number) or pred not in (0, 1):
        raise TypeError(f"`pred` must be a Tensor, a Variable, a bool, or 1 or 0, not {pred!r}")
    return bool(pred)


def smart_cond(
    pred: Any,
    true_fn: Callable[[], Any] | None = None,
    false_fn: Callable[[], Any] | None = None,
    name: str | None = None,
) -> Any:
    """Like `tf.cond`, but if `pred` is known now, only its branch is called."""
    if not callable(true_fn) or not callable(false_fn):
        raise TypeError("`true_fn` and `false_fn` must be callable")
    known = smart_constant_value(pred)
    if known is None:
        return cond(pred, true_fn, false_fn, name=name)
    return true_fn() if known else false_fn()
