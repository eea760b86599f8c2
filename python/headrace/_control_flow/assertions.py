"""Checks that stop a run."""

import operator
from collections.abc import Iterable

import numpy as np

from headrace import dtypes, errors, raw_ops
from headrace._control_flow.conditionals import cond
from headrace._control_flow.ordering import no_op
from headrace._framework import (
    Operation,
    TensorLike,
    constant_value,
    convert_n_to_tensor,
    convert_to_tensor,
    name_scope,
)
from headrace.math import reduce_all

__all__ = ["Assert", "assert_equal"]

_COMPARISONS = {
    "==": ("assert_equal", "Equal", operator.eq),
    "!=": ("assert_none_equal", "NotEqual", operator.ne),
    "<": ("assert_less", "Less", operator.lt),
    "<=": ("assert_less_equal", "LessEqual", operator.le),
    ">": ("assert_greater", "Greater", operator.gt),
    ">=": ("assert_greater_equal", "GreaterEqual", operator.ge),
}


def Assert(
    condition: TensorLike,
    data: Iterable[TensorLike],
    summarize: int | None = None,
    name: str | None = None,
) -> Operation:
    """An operation that raises InvalidArgumentError if `condition` is false.

    The message shows the first `summarize` elements of each of `data`.
    """
    data = list(data)
    with name_scope(name, "Assert", [condition, *data]):

        def check() -> Operation:
            operation: Operation = raw_ops.Assert(
                condition=condition, data=data, summarize=summarize, name="Assert"
            )
            return operation

        # These types always live on the host. A guard saves copying the others there needlessly.
        if all(t.dtype in (dtypes.string, dtypes.int32) for t in convert_n_to_tensor(data)):
            return check()
        condition = convert_to_tensor(condition, name="Condition")
        guarded: Operation = cond(condition, no_op, check, name="AssertGuard").op
        return guarded


def assert_equal(
    x: TensorLike,
    y: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """An operation that raises InvalidArgumentError unless `x == y` in every element.

    If both are constants, the error is raised at once.
    """
    with name_scope(name, "assert_equal", [x, y]):
        if x is y:
            return no_op()
    return assert_comparison("==", x, y, data, summarize, message, name)


def assert_comparison(
    symbol: str,
    x: TensorLike,
    y: TensorLike,
    data: Iterable[TensorLike] | None,
    summarize: int | None,
    message: str | None,
    name: str | None,
) -> Operation:
    """Like `assert_equal`, for the comparison that Python writes as `symbol`."""
    default_name, op_type, holds = _COMPARISONS[symbol]
    with name_scope(name, default_name, [x, y]):
        x = convert_to_tensor(x, name="x")
        y = convert_to_tensor(y, name="y")
        if data is None:
            heading = f"Condition x {symbol} y did not hold element-wise:"
            data = [heading, f"x ({x.name}) = ", x, f"y ({y.name}) = ", y]
        data = list(data) if message is None else [message, *data]
        condition = reduce_all(getattr(raw_ops, op_type)(x=x, y=y))
        known_x, known_y = constant_value(x), constant_value(y)
        if known_x is not None and known_y is not None and not np.all(holds(known_x, known_y)):
            shown = [known_x if item is x else known_y if item is y else item for item in data]
            raise errors.InvalidArgumentError(None, None, "\n".join(map(str, shown)))
        return Assert(condition, data, summarize)
