"""Reducing the rows that share a segment id, which is the number of their row in the result.

The ids must be sorted, but for the `unsorted_` functions. Those drop rows whose id is negative.
"""

from __future__ import annotations

from headrace import _array, dtypes, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math._arithmetic import maximum
from headrace.math._elementary import sqrt

__all__ = [
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_prod",
    "segment_sum",
    "sparse_segment_mean",
    "sparse_segment_sqrt_n",
    "sparse_segment_sum",
    "unsorted_segment_max",
    "unsorted_segment_mean",
    "unsorted_segment_min",
    "unsorted_segment_prod",
    "unsorted_segment_sqrt_n",
]


def segment_sum(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """The sum of each segment."""
    return raw_ops.SegmentSum(data=data, segment_ids=segment_ids, name=name)


def segment_mean(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """The mean of each segment, or zero if it is empty."""
    return raw_ops.SegmentMean(data=data, segment_ids=segment_ids, name=name)


def segment_prod(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """The product of each segment."""
    return raw_ops.SegmentProd(data=data, segment_ids=segment_ids, name=name)


def segment_max(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """The greatest of each segment, or zero if it is empty."""
    return raw_ops.SegmentMax(data=data, segment_ids=segment_ids, name=name)


def segment_min(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """The least of each segment, or zero if it is empty."""
    return raw_ops.SegmentMin(data=data, segment_ids=segment_ids, name=name)


def unsorted_segment_prod(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """The product of each segment."""
    return raw_ops.UnsortedSegmentProd(
        data=data, segment_ids=segment_ids, num_segments=num_segments, name=name
    )


def unsorted_segment_max(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """The greatest of each segment, or the lowest finite number if it is empty."""
    return raw_ops.UnsortedSegmentMax(
        data=data, segment_ids=segment_ids, num_segments=num_segments, name=name
    )


def unsorted_segment_min(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """The least of each segment, or the highest finite number if it is empty."""
    return raw_ops.UnsortedSegmentMin(
        data=data, segment_ids=segment_ids, num_segments=num_segments, name=name
    )


def _sums_and_sizes(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike
) -> tuple[Tensor, Tensor]:
    """The sizes are at least one, and broadcast against the sums."""
    data, segment_ids = convert_to_tensor(data), convert_to_tensor(segment_ids)
    row_axes = _array.ones([_array.rank(data) - _array.rank(segment_ids)], dtypes.int32)
    ones = _array.ones(_array.concat([_array.shape(segment_ids), row_axes], 0), data.dtype)
    sums = _array.unsorted_segment_sum(data, segment_ids, num_segments)
    return sums, maximum(_array.unsorted_segment_sum(ones, segment_ids, num_segments), 1)


def unsorted_segment_mean(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """The mean of each segment, or zero if it is empty."""
    with name_scope(name, "UnsortedSegmentMean", [data, segment_ids]):
        sums, sizes = _sums_and_sizes(data, segment_ids, num_segments)
        return sums / sizes


def unsorted_segment_sqrt_n(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """The sum of each segment over the square root of its size, or zero if it is empty."""
    with name_scope(name, "UnsortedSegmentSqrtN", [data, segment_ids]):
        sums, sizes = _sums_and_sizes(data, segment_ids, num_segments)
        return sums / sqrt(sizes)


def _sparse(op: str, num_segments: TensorLike, **arguments: TensorLike) -> Tensor:
    if num_segments is not None:
        op += "WithNumSegments"
        arguments["num_segments"] = num_segments
    result: Tensor = getattr(raw_ops, op)(**arguments)
    return result


def sparse_segment_sum(
    data: TensorLike,
    indices: TensorLike,
    segment_ids: TensorLike,
    name: str | None = None,
    num_segments: TensorLike = None,
) -> Tensor:
    """`segment_sum` of the rows that `indices` names."""
    return _sparse(
        "SparseSegmentSum",
        num_segments,
        data=data,
        indices=indices,
        segment_ids=segment_ids,
        name=name,
    )


def sparse_segment_mean(
    data: TensorLike,
    indices: TensorLike,
    segment_ids: TensorLike,
    name: str | None = None,
    num_segments: TensorLike = None,
) -> Tensor:
    """`segment_mean` of the rows that `indices` names."""
    return _sparse(
        "SparseSegmentMean",
        num_segments,
        data=data,
        indices=indices,
        segment_ids=segment_ids,
        name=name,
    )


def sparse_segment_sqrt_n(
    data: TensorLike,
    indices: TensorLike,
    segment_ids: TensorLike,
    name: str | None = None,
    num_segments: TensorLike = None,
) -> Tensor:
    """`sparse_segment_sum`, over the square root of each segment's size."""
    return _sparse(
        "SparseSegmentSqrtN",
        num_segments,
        data=data,
        indices=indices,
        segment_ids=segment_ids,
        name=name,
    )
