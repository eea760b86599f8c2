"""The sparse form of a gradient."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from headrace._framework.operand import Symbolic
from headrace._framework.tensor import Tensor
from headrace.nest import _Composite

if TYPE_CHECKING:
    from headrace._framework.graph import Graph
    from headrace._framework.operation import Operation
    from headrace.dtypes import DType

__all__ = ["IndexedSlices"]


class IndexedSlicesValue(NamedTuple):
    """What fetching IndexedSlices gives."""

    values: Any
    indices: Any
    dense_shape: Any


class IndexedSlices(Symbolic, _Composite):
    """Some rows of a tensor whose others are zero: `values[i]` adds to the row `indices[i]`."""

    def __init__(self, values: Tensor, indices: Tensor, dense_shape: Tensor | None = None) -> None:
        self._values = values
        self._indices = indices
        self._dense_shape = dense_shape

    @property
    def values(self) -> Tensor:
        """The rows."""
        return self._values

    @property
    def indices(self) -> Tensor:
        """Where each row belongs. An index may repeat."""
        return self._indices

    @property
    def dense_shape(self) -> Tensor | None:
        """The shape of the whole tensor, if it was given."""
        return self._dense_shape

    @property
    def name(self) -> str:
        """The name of `values`."""
        return self._values.name

    @property
    def op(self) -> Operation:
        """The operation that computes `values`."""
        return self._values.op

    @property
    def graph(self) -> Graph:
        """The graph of `values`."""
        return self._values.graph

    @property
    def device(self) -> str:
        """The device of `values`."""
        return self._values.device

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._values.dtype

    def consumers(self) -> list[Operation]:
        """Return the operations that take any of the tensors that this is made of."""
        return list(dict.fromkeys(op for part in self._components() for op in part.consumers()))

    def _components(self) -> list[Any]:
        parts = [self._values, self._indices]
        return parts if self._dense_shape is None else [*parts, self._dense_shape]

    def _with_components(self, components: list[Any]) -> IndexedSlices:
        return IndexedSlices(*components)

    def _value_of(self, arrays: list[Any]) -> IndexedSlicesValue:
        values, indices, *dense_shape = arrays
        return IndexedSlicesValue(values, indices, dense_shape[0] if dense_shape else None)

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self._values, self._indices, self._dense_shape)

    def __repr__(self) -> str:
        shape = "" if self._dense_shape is None else f", dense_shape={self._dense_shape}"
        return f"IndexedSlices(indices={self._indices}, values={self._values}{shape})"
