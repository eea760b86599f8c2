"""Operations whose only purpose is to wait for others."""

from collections.abc import Iterable, Sequence
from typing import Any

from headrace import raw_ops
from headrace._framework import (
    IndexedSlices,
    Operation,
    TensorLike,
    colocate_with,
    control_dependencies,
    convert_to_tensor,
    convert_to_tensor_or_indexed_slices,
    device,
    is_tensor,
    name_scope,
    nest,
)

__all__ = ["group", "no_op", "tuple", "with_dependencies"]


def no_op(name: str | None = None) -> Operation:
    """An operation that does nothing, but can carry control dependencies."""
    operation: Operation = raw_ops.NoOp(name=name)
    return operation


def _no_op_after(dependencies: Sequence[Any], on: str, name: str | None = None) -> Operation:
    with control_dependencies(dependencies), device(on):
        return no_op(name)


def group(*inputs: Any, **kwargs: str | None) -> Operation:
    """An operation that finishes once all of `inputs` have. The one keyword is `name`."""
    name = kwargs.pop("name", None)
    if kwargs:
        raise ValueError(f"Unknown keyword arguments: {', '.join(kwargs)}")
    members = nest.flatten(inputs)
    by_device: dict[str, list[Any]] = {}
    for member in members:
        if not hasattr(member, "device"):
            raise TypeError(f"group() takes tensors and operations, but got {member!r}")
        by_device.setdefault(member.device, []).append(member)

    with name_scope(name, "group_deps", members) as scope:
        if len(by_device) == 1:
            return _no_op_after(members, members[0].device, scope)
        # Each device then signals once, however many of the inputs it holds.
        parts = [_no_op_after(by_device[on], on) for on in sorted(by_device)]
        with control_dependencies(parts):
            return no_op(scope)


def with_dependencies(
    dependencies: Iterable[Any], output_tensor: TensorLike, name: str | None = None
) -> Any:
    """The value of `output_tensor`, available only after `dependencies` have run."""
    dependencies = list(dependencies)
    with (
        name_scope(name, "control_dependency", [*dependencies, output_tensor]) as scope,
        colocate_with(output_tensor),
        control_dependencies(dependencies),
    ):
        value = convert_to_tensor_or_indexed_slices(output_tensor)
        if isinstance(value, IndexedSlices):
            values = raw_ops.Identity(input=value.values, name=scope)
            return IndexedSlices(values, value.indices, value.dense_shape)
        return raw_ops.Identity(input=value, name=scope)


def _producer(value: Any) -> Operation:
    operation: Operation = value if isinstance(value, Operation) else value.op
    return operation


def tuple(
    tensors: Iterable[Any], name: str | None = None, control_inputs: Iterable[Any] | None = None
) -> list[Any]:
    """The same values, none available until all are and `control_inputs` have run."""
    tensors = list(tensors)
    with name_scope(name, "tuple", tensors):
        members = [
            t if t is None or isinstance(t, Operation) or is_tensor(t) else convert_to_tensor(t)
            for t in tensors
        ]
        awaited = [*(m for m in members if m is not None), *(control_inputs or ())]
        if not awaited:
            raise ValueError(f"Must have at least one Tensor: {tensors}")
        if not all(isinstance(a, Operation) or is_tensor(a) for a in awaited):
            raise TypeError(f"Control inputs must be tensors or operations: {control_inputs}")
        gate = group(*dict.fromkeys(map(_producer, awaited)))

        def gated(member: Any) -> Any:
            if isinstance(member, Operation):
                with control_dependencies([gate]):
                    return group(member)
            return None if member is None else with_dependencies([gate], member)

        return [gated(member) for member in members]
