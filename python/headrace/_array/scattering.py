"""Writing to a new tensor at indices which are themselves tensors."""

from __future__ import annotations

from collections.abc import Sequence

from headrace._array.support import call
from headrace._framework import (
    DType,
    IndexedSlices,
    Tensor,
    TensorLike,
    register_tensor_conversion_function,
)


def dynamic_stitch(
    indices: Sequence[TensorLike], data: Sequence[TensorLike], name: str | None = None
) -> Tensor:
    """A tensor that has each `data[m][i]` at the row `indices[m][i]`. Later ones win."""
    return call("DynamicStitch", indices=indices, data=data, name=name)


def scatter_nd(
    indices: TensorLike, updates: TensorLike, shape: TensorLike, name: str | None = None
) -> Tensor:
    """Zeros of `shape`, plus `updates` at the coordinates in the last axis of `indices`."""
    return call("ScatterNd", indices=indices, updates=updates, shape=shape, name=name)


def tensor_scatter_nd_update(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` put at the coordinates in the last axis of `indices`."""
    return call("TensorScatterUpdate", tensor=tensor, indices=indices, updates=updates, name=name)


def tensor_scatter_nd_add(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` added at the coordinates in the last axis of `indices`."""
    return call("TensorScatterAdd", tensor=tensor, indices=indices, updates=updates, name=name)


def tensor_scatter_nd_sub(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` taken from the places in the last axis of `indices`."""
    return call("TensorScatterSub", tensor=tensor, indices=indices, updates=updates, name=name)


tensor_scatter_update = tensor_scatter_nd_update
tensor_scatter_add = tensor_scatter_nd_add
tensor_scatter_sub = tensor_scatter_nd_sub


def unsorted_segment_sum(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """Row i is the sum of the slices of `data` whose id is i. Negative ids are dropped."""
    return call(
        "UnsortedSegmentSum",
        data=data,
        segment_ids=segment_ids,
        num_segments=num_segments,
        name=name,
    )


def _slices_to_tensor(
    value: IndexedSlices, dtype: DType | None, name: str | None, as_ref: bool
) -> Tensor:
    if dtype is not None and dtype.base_dtype != value.dtype.base_dtype:
        raise ValueError(f"Expected a tensor of dtype {dtype.name}, got {value!r}")
    if value.dense_shape is None:
        raise ValueError(f"Cannot convert IndexedSlices that have no dense_shape: {value!r}")
    return unsorted_segment_sum(value.values, value.indices, value.dense_shape[0], name)


register_tensor_conversion_function(IndexedSlices, _slices_to_tensor)
