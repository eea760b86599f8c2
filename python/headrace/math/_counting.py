"""Counting values by bin."""

from __future__ import annotations

import headrace as tf
from headrace import _array, dtypes, raw_ops
from headrace._control_flow.ordering import with_dependencies
from headrace._framework import DType, Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math._arithmetic import maximum, minimum
from headrace.math._casts import cast_dense
from headrace.math._clipping import clip_by_value
from headrace.math._elementary import floor
from headrace.math._reductions import reduce_max

__all__ = ["bincount", "confusion_matrix", "histogram_fixed_width", "histogram_fixed_width_bins"]


def bincount(
    arr: TensorLike,
    weights: TensorLike = None,
    minlength: TensorLike = None,
    maxlength: TensorLike = None,
    dtype: DType = dtypes.int32,
) -> Tensor:
    """How often each of 0, 1, 2... occurs, as `dtype`, or else the sum of its `weights`."""
    with name_scope(None, "bincount", [arr, weights]):
        arr = convert_to_tensor(arr, dtypes.int32, name="arr")
        size = maximum(reduce_max(arr) + 1, minimum(_array.size(arr), 1))
        if minlength is not None:
            size = maximum(size, minlength)
        if maxlength is not None:
            size = minimum(size, maxlength)
        if weights is not None:
            return _array.unsorted_segment_sum(weights, arr, size)
        return raw_ops.Bincount(arr=arr, size=size, weights=_array.zeros([0], dtype))


def histogram_fixed_width(
    values: TensorLike,
    value_range: TensorLike,
    nbins: TensorLike = 100,
    dtype: DType = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How many values fall in each of equal bins. Those out of range count in the nearest."""
    with name_scope(name, "histogram_fixed_width", [values, value_range, nbins]) as scope:
        return raw_ops.HistogramFixedWidth(
            values=values, value_range=value_range, nbins=nbins, dtype=dtype, name=scope
        )


def histogram_fixed_width_bins(
    values: TensorLike,
    value_range: TensorLike,
    nbins: TensorLike = 100,
    dtype: DType = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """The bin of each value, among those of `histogram_fixed_width`."""
    with name_scope(name, "histogram_fixed_width_bins", [values, value_range, nbins]):
        values = convert_to_tensor(values, name="values")
        value_range = convert_to_tensor(value_range, values.dtype.base_dtype, name="value_range")
        fractions = (values - value_range[0]) / (value_range[1] - value_range[0])
        bins = cast_dense(nbins, fractions.dtype)
        return cast_dense(clip_by_value(floor(bins * fractions), 0, bins - 1), dtype)


def confusion_matrix(
    labels: TensorLike,
    predictions: TensorLike,
    num_classes: TensorLike = None,
    dtype: DType = dtypes.int32,
    name: str | None = None,
    weights: TensorLike = None,
) -> Tensor:
    """How often each label, a row, met each prediction, a column. Or the sum of their weights."""
    with name_scope(name, "confusion_matrix", [labels, predictions, num_classes, weights]):
        # The losses are built on this package.
        from headrace.losses._weights import remove_squeezable_dimensions

        given = remove_squeezable_dimensions(labels, convert_to_tensor(predictions))
        classes = {
            role: cast_dense(x, dtypes.int64)
            for role, x in zip(("labels", "predictions"), given, strict=True)
        }
        for role, x in classes.items():
            check = tf.assert_non_negative(x, message=f"`{role}` contains negative values")
            classes[role] = with_dependencies([check], x)
        if num_classes is None:
            highest_label, highest_prediction = map(reduce_max, classes.values())
            num_classes = maximum(highest_label, highest_prediction) + 1
        else:
            limit = cast_dense(num_classes, dtypes.int64)
            for role, x in classes.items():
                check = tf.assert_less(x, limit, message=f"`{role}` out of bound")
                classes[role] = with_dependencies([check], x)
        shape = _array.stack([num_classes, num_classes])
        pairs = _array.stack(list(classes.values()), 1)
        if weights is None:
            amounts = _array.ones_like(classes["predictions"], dtype)
        else:
            amounts = cast_dense(weights, dtype)
            amounts.shape.assert_is_compatible_with(classes["predictions"].shape)
        counts = _array.SparseTensor(pairs, amounts, cast_dense(shape, dtypes.int64))
        matrix: Tensor = tf.sparse_add(_array.zeros(cast_dense(shape, dtypes.int32), dtype), counts)
        return matrix
