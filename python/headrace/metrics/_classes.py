"""Metrics that are worked out for each class, and then averaged."""

from __future__ import annotations

from headrace import _array, dtypes, linalg, math
from headrace._framework import Tensor, TensorLike
from headrace._variables import assign_add, scatter_add, variable_scope
from headrace.math._casts import cast_dense
from headrace.metrics._streaming import Collections, Metric, accumulator, publish, ratio


def _flat(x: Tensor) -> Tensor:
    return x if x.shape.ndims == 1 else _array.reshape(x, [-1])


def batch_confusion(
    labels: TensorLike, predictions: TensorLike, num_classes: int, weights: TensorLike
) -> Tensor:
    """The confusion matrix of one batch, as float64. The inputs are compared flattened."""
    labels, predictions = (_flat(cast_dense(x, dtypes.int64)) for x in (labels, predictions))
    predictions.shape.assert_is_compatible_with(labels.shape)
    if weights is not None:
        weights = _array.broadcast_to(_array.reshape(weights, [-1]), _array.shape(labels))
    matrix: Tensor = math.confusion_matrix(
        labels, predictions, num_classes, dtypes.float64, weights=weights
    )
    return matrix


def mean_iou(
    labels: TensorLike,
    predictions: TensorLike,
    num_classes: int,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """Intersection over union, averaged over the classes that occur.

    The update yields the confusion matrix.
    """
    with variable_scope(name, "mean_iou", [predictions, labels, weights]):
        matrix = accumulator("total_confusion_matrix", [num_classes] * 2, dtypes.float64)
        update = assign_add(matrix, batch_confusion(labels, predictions, num_classes, weights))
        predicted, labelled, shared = (
            cast_dense(counts, dtypes.float32)
            for counts in (
                math.reduce_sum(matrix, 0),
                math.reduce_sum(matrix, 1),
                linalg.diag_part(matrix),
            )
        )
        either = predicted + labelled - shared
        occurring = math.reduce_sum(cast_dense(math.not_equal(either, 0), dtypes.float32))
        each = shared / _array.where(either > 0, either, _array.ones_like(either))
        value = _array.where(occurring > 0, math.reduce_sum(each, name="mean_iou") / occurring, 0)
        return publish(value, update, metrics_collections, updates_collections)


def mean_per_class_accuracy(
    labels: TensorLike,
    predictions: TensorLike,
    num_classes: int,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of each class's recall, zero if it never occurs. The update yields the recalls."""
    with variable_scope(name, "mean_accuracy", [predictions, labels, weights]):
        total, count = accumulator("total", [num_classes]), accumulator("count", [num_classes])
        labels, predictions = (_flat(cast_dense(x, dtypes.int64)) for x in (labels, predictions))
        predictions.shape.assert_is_compatible_with(labels.shape)
        seen = _array.ones_like(labels, dtypes.float32)
        if weights is not None:
            seen *= _array.reshape(cast_dense(weights, dtypes.float32), [-1])
        right = seen * cast_dense(math.equal(predictions, labels), dtypes.float32)
        new_total, new_count = scatter_add(total, labels, seen), scatter_add(count, labels, right)
        value = math.reduce_mean(ratio(count, total), name="mean_accuracy")
        update = ratio(new_count, new_total, "update_op")
        return publish(value, update, metrics_collections, updates_collections)
