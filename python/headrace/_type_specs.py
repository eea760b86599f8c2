"""Descriptions of the values that are made of several tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from headrace import dtypes
from headrace._array.sparse_tensor import SparseTensor, SparseTensorValue
from headrace._control_flow.tensor_array import TensorArray
from headrace._framework import DType, IndexedSlices, TensorShape, TypeSpec, as_dtype, as_shape

__all__ = ["IndexedSlicesSpec", "SparseTensorSpec", "TensorArraySpec"]


class SparseTensorSpec(TypeSpec):
    """The dense shape and the dtype of a SparseTensor."""

    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self._shape = as_shape(shape)
        self._dtype = as_dtype(dtype)

    @classmethod
    def from_value(cls, value: SparseTensor | SparseTensorValue) -> SparseTensorSpec:
        """Describe a SparseTensor or a SparseTensorValue."""
        if isinstance(value, SparseTensor):
            return cls(value.shape, value.dtype)
        if isinstance(value, SparseTensorValue):
            return cls(list(value.dense_shape), np.asarray(value.values).dtype)
        raise TypeError(f"Expected a SparseTensor or a SparseTensorValue, got {value!r}")

    @property
    def shape(self) -> TensorShape:
        """What is known of the dense shape."""
        return self._shape

    @property
    def dtype(self) -> DType:
        """The type of the values."""
        return self._dtype

    @property
    def value_type(self) -> type:
        return SparseTensor

    def _fields(self) -> tuple[Any, ...]:
        return self._shape, self._dtype


class IndexedSlicesSpec(TypeSpec):
    """Describes IndexedSlices. `dense_shape_dtype` is None if they have no dense shape."""

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        indices_dtype: Any = dtypes.int64,
        dense_shape_dtype: Any = None,
        indices_shape: Any = None,
    ) -> None:
        self._values = (
            as_shape(shape),
            as_dtype(dtype),
            as_dtype(indices_dtype),
            None if dense_shape_dtype is None else as_dtype(dense_shape_dtype),
            as_shape(indices_shape).with_rank(1),
        )

    @classmethod
    def from_value(cls, value: IndexedSlices) -> IndexedSlicesSpec:
        """Describe `value`."""
        shape = TensorShape([None]).concatenate(value.values.shape[1:])
        dense_shape_dtype = None if value.dense_shape is None else value.dense_shape.dtype
        return cls(shape, value.dtype, value.indices.dtype, dense_shape_dtype, value.indices.shape)

    @property
    def value_type(self) -> type:
        return IndexedSlices

    def _fields(self) -> tuple[Any, ...]:
        return self._values


class TensorArraySpec(TypeSpec):
    """Describes a TensorArray."""

    def __init__(
        self,
        element_shape: Any = None,
        dtype: Any = dtypes.float32,
        dynamic_size: bool = False,
        infer_shape: bool = True,
    ) -> None:
        self._values = (as_shape(element_shape), as_dtype(dtype), dynamic_size, infer_shape)

    @classmethod
    def from_value(cls, value: TensorArray) -> TensorArraySpec:
        """Describe `value`."""
        if not isinstance(value, TensorArray):
            raise TypeError(f"Expected a TensorArray, got {value!r}")
        shape = value._learned.element_shape
        return cls(shape, value.dtype, value._dynamic_size, value._infer_shape)

    @property
    def value_type(self) -> type:
        return TensorArray

    def _fields(self) -> tuple[Any, ...]:
        return self._values
