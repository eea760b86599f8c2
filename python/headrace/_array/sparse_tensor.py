"""Tensors of which only some elements are stored."""

from __future__ import annotations

from typing import Any, NamedTuple

from headrace import dtypes
from headrace._array.support import call, cast
from headrace._framework import (
    DType,
    Graph,
    Operation,
    Symbolic,
    Tensor,
    TensorLike,
    TensorShape,
    constant_value_as_shape,
    convert_to_tensor,
    name_scope,
)
from headrace._framework.stacks import session_for
from headrace.nest import _Composite

# The dtypes in which integers are divided.
_QUOTIENTS = {
    **dict.fromkeys((dtypes.int8, dtypes.uint8, dtypes.int16, dtypes.uint16), dtypes.float32),
    **dict.fromkeys((dtypes.int32, dtypes.int64), dtypes.float64),
}


class SparseTensorValue(NamedTuple):
    """What fetching a SparseTensor gives, and what one can be fed."""

    indices: Any
    values: Any
    dense_shape: Any


class SparseTensor(Symbolic, _Composite):
    """A tensor of `dense_shape` that has `values[i]` at `indices[i]`, and zeros elsewhere."""

    def __init__(self, indices: TensorLike, values: TensorLike, dense_shape: TensorLike) -> None:
        with name_scope(None, "SparseTensor", [indices, values, dense_shape]):
            self._indices = convert_to_tensor(indices, dtypes.int64, "indices")
            self._values = convert_to_tensor(values, name="values")
            self._dense_shape = convert_to_tensor(dense_shape, dtypes.int64, "dense_shape")
        table = self._indices.shape.with_rank(2)
        table[:1].assert_is_compatible_with(self._values.shape)
        table[1:].assert_is_compatible_with(self._dense_shape.shape)

    @classmethod
    def from_value(cls, sparse_tensor_value: SparseTensor | SparseTensorValue) -> SparseTensor:
        """Make one from the parts of another, or of a SparseTensorValue."""
        value = sparse_tensor_value
        if not isinstance(value, (SparseTensor, SparseTensorValue)):
            raise TypeError(f"Expected a SparseTensor or a SparseTensorValue, got {value!r}")
        return cls(value.indices, value.values, value.dense_shape)

    @property
    def indices(self) -> Tensor:
        """A matrix with the coordinates of one element in each row."""
        return self._indices

    @property
    def values(self) -> Tensor:
        """A vector of the elements."""
        return self._values

    @property
    def dense_shape(self) -> Tensor:
        """The shape of the whole tensor, as a vector."""
        return self._dense_shape

    @property
    def shape(self) -> TensorShape:
        """What is known of `dense_shape` before the graph runs."""
        return constant_value_as_shape(self._dense_shape)

    def get_shape(self) -> TensorShape:
        """Return `shape`."""
        return self.shape

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._values.dtype

    @property
    def op(self) -> Operation:
        """The operation that computes `values`."""
        return self._values.op

    @property
    def graph(self) -> Graph:
        """The graph of its parts."""
        return self._values.graph

    def consumers(self) -> list[Operation]:
        """Return the operations that take any of the tensors that this is made of."""
        return list(dict.fromkeys(op for part in self._components() for op in part.consumers()))

    def eval(self, feed_dict: Any = None, session: Any = None) -> SparseTensorValue:
        """Compute the value in `session`, or else in the default session."""
        session = session_for(self.graph, session, self._values.name)
        value: SparseTensorValue = session.run(self, feed_dict)
        return value

    def __mul__(self, y: TensorLike) -> SparseTensor:
        return self._combined("mul", "SparseDenseCwiseMul", y)

    def __truediv__(self, y: TensorLike) -> SparseTensor:
        return self._combined("truediv", "SparseDenseCwiseDiv", y, _QUOTIENTS.get(self.dtype))

    def _combined(
        self, name: str, op_type: str, dense: TensorLike, dtype: DType | None = None
    ) -> SparseTensor:
        """Combine each stored element with the dense one that broadcasts to its place."""
        with name_scope(None, name, [self._values, dense]) as scope:
            operands = [self._values, convert_to_tensor(dense, self.dtype.base_dtype, "y")]
            x, y = operands if dtype is None else (cast(each, dtype) for each in operands)
            indices, shape = self._indices, self._dense_shape
            values = call(
                op_type, sp_indices=indices, sp_values=x, sp_shape=shape, dense=y, name=scope
            )
            return SparseTensor(indices, values, shape)

    def _components(self) -> list[Any]:
        return [self._indices, self._values, self._dense_shape]

    def _with_components(self, components: list[Any]) -> SparseTensor:
        return SparseTensor(*components)

    def _value_of(self, arrays: list[Any]) -> SparseTensorValue:
        return SparseTensorValue(*arrays)

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self._indices}, values={self._values}, "
            f"dense_shape={self._dense_shape})"
        )
