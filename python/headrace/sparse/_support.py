"""What the functions of sparse tensors share."""

from __future__ import annotations

from headrace import _array, dtypes
from headrace._array import SparseTensor, SparseTensorValue
from headrace._framework import Tensor, TensorShape, constant

Sparse = SparseTensor | SparseTensorValue


def as_sparse(x: Sparse) -> SparseTensor:
    """A SparseTensor, from one or from its value."""
    return x if isinstance(x, SparseTensor) else SparseTensor.from_value(x)


def parts(x: Sparse, prefix: str) -> dict[str, Tensor]:
    """The keywords by which a raw op takes a sparse tensor."""
    x = as_sparse(x)
    return {
        f"{prefix}indices": x.indices,
        f"{prefix}values": x.values,
        f"{prefix}shape": x.dense_shape,
    }


def with_shape(indices: Tensor, values: Tensor, shape: Tensor, known: TensorShape) -> SparseTensor:
    """A sparse tensor whose dense shape is a constant, if `known` has all of it."""
    if known.is_fully_defined():
        shape = constant(known.as_list(), dtypes.int64)
    return SparseTensor(indices, values, shape)


def copied_shape(x: SparseTensor) -> Tensor:
    """The dense shape, in a node of its own."""
    if x.shape.is_fully_defined():
        return constant(x.shape.as_list(), dtypes.int64)
    return _array.identity(x.dense_shape)
