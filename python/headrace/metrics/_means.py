"""Metrics that are the weighted mean of something."""

from __future__ import annotations

from headrace import _array, dtypes, math
from headrace._framework import TensorLike, control_dependencies
from headrace._variables import assign_add, variable_scope
from headrace.losses._weights import broadcast_weights, remove_squeezable_dimensions
from headrace.math._casts import cast_dense
from headrace.metrics._streaming import (
    Collections,
    Metric,
    accumulator,
    aligned,
    aligned_weights,
    publish,
    ratio,
)


def _running_mean(
    values: TensorLike, weights: TensorLike, name: str | None, by_element: bool
) -> Metric:
    with variable_scope(name, "mean", [values, weights]):
        values = cast_dense(values, dtypes.float32)
        suffix, shape = ("_tensor", values.shape) if by_element else ("", ())
        total, count = accumulator(f"total{suffix}", shape), accumulator(f"count{suffix}", shape)
        if weights is not None:
            weights = cast_dense(aligned_weights(weights, values), dtypes.float32)
            weights = broadcast_weights(weights, values)
            values = math.multiply(values, weights)
            seen = weights if by_element else math.reduce_sum(weights)
        elif by_element:
            seen = _array.ones_like(values)
        else:
            seen = cast_dense(_array.size(values), dtypes.float32)
        new_total = assign_add(total, values if by_element else math.reduce_sum(values))
        with control_dependencies([values]):  # a batch that fails must not be counted
            new_count = assign_add(count, seen)
        return ratio(total, count, "value"), ratio(new_total, new_count, "update_op")


def mean(
    values: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of all elements of all batches."""
    return publish(
        *_running_mean(values, weights, name, False), metrics_collections, updates_collections
    )


def mean_tensor(
    values: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of each element over the batches, whose shape must be known."""
    return publish(
        *_running_mean(values, weights, name, True), metrics_collections, updates_collections
    )


def percentage_below(
    values: TensorLike,
    threshold: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The fraction of the values that are less than `threshold`."""
    below = cast_dense(math.less(values, threshold), dtypes.float32)
    name = name or "percentage_below_threshold"
    return mean(below, weights, metrics_collections, updates_collections, name)


def accuracy(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The fraction of the predictions that equal their labels."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    right = cast_dense(math.equal(cast_dense(predictions, labels.dtype), labels), dtypes.float32)
    return mean(right, weights, metrics_collections, updates_collections, name or "accuracy")


def mean_absolute_error(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of |predictions - labels|."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    errors = math.abs(predictions - labels)
    name = name or "mean_absolute_error"
    return mean(errors, weights, metrics_collections, updates_collections, name)


def mean_squared_error(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of (predictions - labels) ** 2."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    squares = math.squared_difference(labels, predictions)
    name = name or "mean_squared_error"
    return mean(squares, weights, metrics_collections, updates_collections, name)


def root_mean_squared_error(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The square root of `mean_squared_error`."""
    name = name or "root_mean_squared_error"
    value, update = mean_squared_error(labels, predictions, weights, name=name)
    return publish(math.sqrt(value), math.sqrt(update), metrics_collections, updates_collections)


def mean_relative_error(
    labels: TensorLike,
    predictions: TensorLike,
    normalizer: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of |predictions - labels| / normalizer, which is zero where that is."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    predictions, normalizer = remove_squeezable_dimensions(predictions, normalizer)
    predictions.shape.assert_is_compatible_with(normalizer.shape)
    errors = math.divide_no_nan(math.abs(labels - predictions), normalizer)
    name = name or "mean_relative_error"
    return mean(errors, weights, metrics_collections, updates_collections, name)


def mean_cosine_distance(
    labels: TensorLike,
    predictions: TensorLike,
    dim: int,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """One less the mean dot product along `dim`, of vectors that already have unit length."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    cosines = math.reduce_sum(math.multiply(predictions, labels), [dim], keepdims=True)
    value, update = mean(cosines, weights, name=name or "mean_cosine_distance")
    return publish(1.0 - value, 1.0 - update, metrics_collections, updates_collections)
