"""`ops.resources`: state other than variables that must be created before it is used."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from headrace import _lazy, dtypes, raw_ops
from headrace._array import boolean_mask, stack
from headrace._control_flow import group
from headrace._framework import (
    GraphKeys,
    Operation,
    Tensor,
    add_to_collection,
    constant,
    get_collection,
    name_scope,
)

__all__ = [
    "initialize_resources",
    "local_resources",
    "register_resource",
    "report_uninitialized_resources",
    "shared_resources",
]
__dir__ = _lazy.directory(__all__)


class _Resource(NamedTuple):
    handle: Tensor
    create: Operation
    is_initialized: Tensor


def register_resource(
    handle: Tensor, create_op: Operation, is_initialized_op: Tensor, is_shared: bool = True
) -> None:
    """Add a resource to those that every worker shares, or to those of this one."""
    key = GraphKeys.RESOURCES if is_shared else GraphKeys.LOCAL_RESOURCES
    add_to_collection(key, _Resource(handle, create_op, is_initialized_op))


def shared_resources() -> list[Any]:
    """Return the resources that every worker shares."""
    return get_collection(GraphKeys.RESOURCES)


def local_resources() -> list[Any]:
    """Return the resources of this worker alone."""
    return get_collection(GraphKeys.LOCAL_RESOURCES)


def initialize_resources(resource_list: Iterable[Any], name: str = "init") -> Operation:
    """An operation that creates the resources."""
    return group(*(resource.create for resource in resource_list), name=name)


def report_uninitialized_resources(
    resource_list: Iterable[Any] | None = None, name: str = "report_uninitialized_resources"
) -> Tensor:
    """The names of the resources, by default all, that have not been created yet."""
    every = shared_resources() + local_resources() if resource_list is None else [*resource_list]
    with name_scope(name):
        if not every:
            return constant([], dtypes.string)
        missing = raw_ops.LogicalNot(x=stack([resource.is_initialized for resource in every]))
        return boolean_mask(constant([resource.handle.name for resource in every]), missing)
