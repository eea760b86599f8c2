"""Checks for NaN and infinity."""

from headrace import dtypes, raw_ops
from headrace._control_flow import group, with_dependencies
from headrace._framework import (
    Operation,
    Tensor,
    TensorLike,
    colocate_with,
    control_dependencies,
    convert_to_tensor,
    get_default_graph,
    name_scope,
    renamed,
)


def check_numerics(tensor: TensorLike, message: str, name: str | None = None) -> Tensor:
    """The same values. Raises InvalidArgumentError if one, or its gradient, is not finite."""
    checked: Tensor = raw_ops.CheckNumerics(tensor=tensor, message=message, name=name)
    return checked


def assert_all_finite(
    t: TensorLike = None,
    msg: str | None = None,
    name: str | None = None,
    x: TensorLike = None,
    message: str | None = None,
) -> Tensor:
    """Like `check_numerics`, but the gradient goes unchecked."""
    x, text = renamed("x", x, "t", t), renamed("message", message, "msg", msg)
    with name_scope(name, "VerifyFinite", [x]):
        x = convert_to_tensor(x, name="x")
        with colocate_with(x):
            checked: Tensor = with_dependencies([check_numerics(x, text)], x)
            return checked


def add_check_numerics_ops() -> Operation:
    """An operation that checks every float tensor of the graph, and names the first bad one."""
    last: list[Tensor] = []
    for op in get_default_graph().get_operations():
        for output in op.outputs:
            if output.dtype not in (dtypes.float16, dtypes.float32, dtypes.float64):
                continue
            if op._is_in_control_flow():
                raise ValueError(f"Cannot check {op.name}, which is inside a conditional or a loop")
            with control_dependencies(last):
                last = [check_numerics(output, output.name)]
    return group(*last)
