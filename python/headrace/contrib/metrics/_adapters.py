"""The metrics of `tf.metrics` under their first names, which take predictions before labels."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from headrace import dtypes, metrics, nn
from headrace._framework import TensorLike, name_scope
from headrace.math._casts import cast_dense
from headrace.metrics._outcomes import share_of
from headrace.metrics._rankings import average_precision
from headrace.metrics._streaming import Collections, Metric, publish
from headrace.metrics._thresholds import share_at_thresholds


def _predictions_first(metric: Callable[..., Metric]) -> Callable[..., Metric]:
    def streaming(predictions: TensorLike, labels: TensorLike, *args: Any, **kwargs: Any) -> Metric:
        return metric(labels, predictions, *args, **kwargs)

    signature = inspect.signature(metric)
    labels, predictions, *others = signature.parameters.values()
    vars(streaming)["__signature__"] = signature.replace(parameters=[predictions, labels, *others])
    streaming.__name__ = streaming.__qualname__ = f"streaming_{metric.__name__}"
    streaming.__doc__ = metric.__doc__
    return streaming


_MISSES = "false_negatives", "true_positives", "false_negative_rate"
_ALARMS = "false_positives", "true_negatives", "false_positive_rate"

streaming_accuracy = _predictions_first(metrics.accuracy)
streaming_auc = _predictions_first(metrics.auc)
streaming_false_negatives = _predictions_first(metrics.false_negatives)
streaming_false_negatives_at_thresholds = _predictions_first(metrics.false_negatives_at_thresholds)
streaming_false_positives = _predictions_first(metrics.false_positives)
streaming_false_positives_at_thresholds = _predictions_first(metrics.false_positives_at_thresholds)
streaming_mean_absolute_error = _predictions_first(metrics.mean_absolute_error)
streaming_mean_cosine_distance = _predictions_first(metrics.mean_cosine_distance)
streaming_mean_iou = _predictions_first(metrics.mean_iou)
streaming_mean_relative_error = _predictions_first(metrics.mean_relative_error)
streaming_mean_squared_error = _predictions_first(metrics.mean_squared_error)
streaming_precision = _predictions_first(metrics.precision)
streaming_precision_at_thresholds = _predictions_first(metrics.precision_at_thresholds)
streaming_recall = _predictions_first(metrics.recall)
streaming_recall_at_thresholds = _predictions_first(metrics.recall_at_thresholds)
streaming_root_mean_squared_error = _predictions_first(metrics.root_mean_squared_error)
streaming_sensitivity_at_specificity = _predictions_first(metrics.sensitivity_at_specificity)
streaming_specificity_at_sensitivity = _predictions_first(metrics.specificity_at_sensitivity)
streaming_true_negatives = _predictions_first(metrics.true_negatives)
streaming_true_negatives_at_thresholds = _predictions_first(metrics.true_negatives_at_thresholds)
streaming_true_positives = _predictions_first(metrics.true_positives)
streaming_true_positives_at_thresholds = _predictions_first(metrics.true_positives_at_thresholds)
streaming_false_negative_rate = _predictions_first(share_of(*_MISSES))
streaming_false_negative_rate_at_thresholds = _predictions_first(share_at_thresholds(*_MISSES))
streaming_false_positive_rate = _predictions_first(share_of(*_ALARMS))
streaming_false_positive_rate_at_thresholds = _predictions_first(share_at_thresholds(*_ALARMS))
streaming_sparse_average_precision_at_k = _predictions_first(metrics.average_precision_at_k)
streaming_sparse_precision_at_k = _predictions_first(metrics.precision_at_k)
streaming_sparse_recall_at_k = _predictions_first(metrics.recall_at_k)
streaming_mean = metrics.mean
streaming_mean_tensor = metrics.mean_tensor
streaming_percentage_less = metrics.percentage_below


def streaming_recall_at_k(
    predictions: TensorLike,
    labels: TensorLike,
    k: int,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """How often the one label of an example is among its k highest scores."""
    found = cast_dense(nn.in_top_k(predictions, labels, k), dtypes.float32)
    name = name or f"recall_at_{k}"
    return metrics.mean(found, weights, metrics_collections, updates_collections, name)


def streaming_sparse_precision_at_top_k(
    top_k_predictions: TensorLike,
    labels: TensorLike,
    class_id: int | None = None,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The share of the guessed classes, or of the guesses of `class_id`, that are labels."""
    collections = metrics_collections, updates_collections
    return metrics.precision_at_top_k(
        labels, top_k_predictions, None, class_id, weights, *collections, name
    )


def streaming_sparse_average_precision_at_top_k(
    top_k_predictions: TensorLike,
    labels: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """`tf.metrics.average_precision_at_k`, for classes that are already ranked."""
    with name_scope(name, "average_precision_at_top_k", [top_k_predictions, labels, weights]):
        metric = average_precision(labels, top_k_predictions, None, weights, "max")
        return publish(*metric, metrics_collections, updates_collections)
