"""A buffer that carries tensors from one run to a later one."""

from __future__ import annotations

from typing import Any

from headrace import _lazy, raw_ops
from headrace._control_flow import no_op
from headrace._framework import (
    Operation,
    Tensor,
    TensorLike,
    colocate_with,
    convert_to_tensor,
    get_default_graph,
    name_scope,
)
from headrace._input.components import Components, describe

__all__ = ["StagingArea"]
__dir__ = _lazy.directory(__all__)


class StagingArea(Components):
    """A first-in, first-out buffer, on the device where it is made.

    `put` waits while it holds `capacity` elements or would pass `memory_limit` bytes. Zero is no
    limit.
    """

    def __init__(
        self,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        capacity: int = 0,
        memory_limit: int = 0,
    ) -> None:
        super().__init__(*describe(dtypes, shapes, names))
        self._name = shared_name or get_default_graph().unique_name(type(self).__name__)
        self._capacity = capacity
        self._memory_limit = memory_limit
        with name_scope(f"{self._name}_root"):
            self._anchor = no_op()

    @property
    def name(self) -> str:
        """The name by which its ops share it."""
        return self._name

    @property
    def capacity(self) -> int:
        """The most elements that it holds."""
        return self._capacity

    @property
    def memory_limit(self) -> int:
        """The most bytes that it holds."""
        return self._memory_limit

    def put(self, values: Any, name: str | None = None) -> Operation:
        """An op that adds an element, waiting for room."""
        tensors = []
        for value, dtype, shape in zip(
            self._components(values), self._dtypes, self._shapes, strict=True
        ):
            tensors.append(convert_to_tensor(value, dtype))
            tensors[-1].shape.assert_is_compatible_with(shape)
        op: Operation = self._add_op(raw_ops.Stage, name, "put", values=tensors)
        return op

    def get(self, name: str | None = None) -> Any:
        """The oldest element, once there is one, which it removes."""
        return self._fetch(raw_ops.Unstage, name, "get")

    def peek(self, index: TensorLike, name: str | None = None) -> Any:
        """The element at `index`, once there is one, which stays where it is."""
        return self._fetch(raw_ops.StagePeek, name, "peek", index=index)

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements."""
        size: Tensor = self._add_op(raw_ops.StageSize, name, "size", dtypes=self._dtypes)
        return size

    def clear(self, name: str | None = None) -> Operation:
        """An op that removes every element."""
        op: Operation = self._add_op(raw_ops.StageClear, name, "clear", dtypes=self._dtypes)
        return op

    def _fetch(self, op: Any, name: str | None, verb: str, **inputs: Any) -> Any:
        values = self._add_op(op, name, verb, dtypes=self._dtypes, **inputs)
        no_op()  # TensorFlow has a node here, and seeds depend on the count.
        return self._element(values)

    def _add_op(self, op: Any, name: str | None, verb: str, **arguments: Any) -> Any:
        with colocate_with(self._anchor):
            return op(
                shared_name=self._name,
                capacity=self._capacity,
                memory_limit=self._memory_limit,
                name=name or f"{self._name}_{verb}",
                **arguments,
            )
