"""Preparing the value that a variable's initializer assigns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from headrace._framework import (
    GraphKeys,
    Operation,
    Tensor,
    TensorLike,
    convert_to_tensor,
    get_default_graph,
    name_scope,
)


def built_for(scope: str, make: Callable[[], TensorLike], dtype: Any) -> Tensor:
    """Calls `make` such that its operations join the device of the coming variable `scope`."""
    state = get_default_graph()._state
    beside = state.colocated_with or (scope[:-1],)
    with (
        name_scope("Initializer"),
        state.override(colocated_with=beside, device="", device_functions=()),
    ):
        return convert_to_tensor(make(), dtype, name="initial_value")


def guarded(value: Tensor, scope: str) -> Tensor:
    """`value`, computed from the `initialized_value` of each ref variable that it reads.

    Initializers can then run in any order. The operations between such a variable and `value` are
    copied, under names that end in `scope`.
    """
    replacements: dict[Operation, Operation] = {}
    entered: set[Operation] = set()
    pending = [value.op]
    while pending:
        op = pending[-1]
        inputs = op.inputs if _may_be_copied(op) else []
        if op not in entered:
            entered.add(op)
            pending += [t.op for t in reversed(inputs) if t.op not in replacements]
            continue
        pending.pop()
        if op in replacements:
            continue
        safe = [replacements.get(t.op, t.op).outputs[t.value_index] for t in inputs]
        if op.type == "VariableV2":
            replacements[op] = _initialized(op)
        else:
            replacements[op] = op if safe == inputs else _copy(op, safe, scope)
    return replacements[value.op].outputs[value.value_index]


def _may_be_copied(op: Operation) -> bool:
    """False for an operation that needs a variable itself, not just its value, or ends a loop."""
    if op.type in ("IsVariableInitialized", "Exit"):
        return False
    return op.type == "RefSwitch" or all(t.dtype == t.dtype.base_dtype for t in op.outputs)


def _initialized(op: Operation) -> Operation:
    for key in (GraphKeys.GLOBAL_VARIABLES, GraphKeys.LOCAL_VARIABLES):
        for variable in op.graph.get_collection(key):
            if variable.op is op:
                initialized: Operation = variable.initialized_value().op
                return initialized
    return op


def _copy(op: Operation, inputs: list[Tensor], scope: str) -> Operation:
    op_type = "Switch" if op.type == "RefSwitch" else op.type
    return op.graph.create_op(op_type, inputs, name=f"{op.name}_{scope}", attrs=op.node_def.attr)
