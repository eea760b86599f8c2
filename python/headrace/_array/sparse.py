"""Feeding sparse tensors, and making them dense."""

from __future__ import annotations

from typing import Any

from headrace import dtypes
from headrace._array.filling import zeros
from headrace._array.placeholders import placeholder
from headrace._array.sparse_tensor import SparseTensor, SparseTensorValue
from headrace._array.support import call
from headrace._framework import (
    Tensor,
    TensorLike,
    as_dtype,
    as_shape,
    convert_to_tensor,
)


def convert_to_tensor_or_sparse_tensor(
    value: TensorLike, dtype: Any = None, name: str | None = None
) -> Tensor | SparseTensor:
    """Convert what is sparse to a SparseTensor, and anything else to a tensor."""
    if isinstance(value, SparseTensorValue):
        value = SparseTensor.from_value(value)
    if not isinstance(value, SparseTensor):
        return convert_to_tensor(value, dtype, name)
    if dtype is not None and as_dtype(dtype).base_dtype != value.dtype.base_dtype:
        raise RuntimeError(f"Expected a SparseTensor of {as_dtype(dtype).name}, got {value!r}")
    return value


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    """A SparseTensor that must be fed, with a SparseTensorValue or a tuple of its three parts."""

    def named(part: str) -> str | None:
        return name and f"{name}/{part}"

    if isinstance(shape, Tensor):
        rank = shape.shape.with_rank(1).as_list()[0]
    else:
        shape = as_shape(shape)
        rank = shape.ndims
        if shape.is_fully_defined():
            shape = convert_to_tensor(shape, dtypes.int64, named("shape"))
        else:
            shape = placeholder(dtypes.int64, [rank], named("shape"))
    values = placeholder(dtype, [None], named("values"))
    return SparseTensor(placeholder(dtypes.int64, [None, rank], named("indices")), values, shape)


def sparse_to_dense(
    sparse_indices: TensorLike,
    output_shape: TensorLike,
    sparse_values: TensorLike,
    default_value: TensorLike = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """A tensor that has `sparse_values` at `sparse_indices`, and `default_value` elsewhere.

    With `validate_indices`, the indices must be in row-major order, and none may repeat.
    """
    return call(
        "SparseToDense",
        sparse_indices=sparse_indices,
        output_shape=output_shape,
        sparse_values=sparse_values,
        default_value=default_value,
        validate_indices=validate_indices,
        name=name,
    )


def sparse_tensor_to_dense(
    sp_input: SparseTensor | SparseTensorValue,
    default_value: TensorLike = None,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """The whole of a sparse tensor, with `default_value` or else zero for what it leaves out."""
    if not isinstance(sp_input, SparseTensor):
        sp_input = SparseTensor.from_value(sp_input)
    if default_value is None:
        with sp_input.graph.as_default():
            default_value = zeros([], sp_input.dtype)
    indices, values, dense_shape = sp_input._components()
    return sparse_to_dense(indices, dense_shape, values, default_value, validate_indices, name)
