"""Measures of a classifier that `tf.metrics` lacks."""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, linalg, math
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace._variables import assign_add, variable_scope
from headrace.math._casts import cast_dense
from headrace.metrics._classes import batch_confusion
from headrace.metrics._curves import curve_points, sweep
from headrace.metrics._streaming import Collections, Metric, accumulator, publish
from headrace.metrics._thresholds import EPSILON, Counts, count_outcomes, share


def accuracy(
    predictions: TensorLike,
    labels: TensorLike,
    weights: TensorLike = None,
    name: str | None = None,
) -> Tensor:
    """The fraction of one batch's predictions that equal their labels."""
    with name_scope(name, "accuracy", [predictions, labels, weights]):
        predictions, labels = convert_to_tensor(predictions), convert_to_tensor(labels)
        if labels.dtype.is_floating or labels.dtype.is_complex:
            raise ValueError(f"Labels should be bool, integer or string, not {labels.dtype.name}")
        if labels.dtype.base_dtype != predictions.dtype.base_dtype:
            raise ValueError(
                f"Labels and predictions must have one dtype, but have {labels.dtype.name} "
                f"and {predictions.dtype.name}"
            )
        right = cast_dense(math.equal(predictions, labels), dtypes.float32)
        if weights is None:
            return math.reduce_mean(right)
        weights = cast_dense(weights, dtypes.float32) * _array.ones_like(right)
        return math.truediv(math.reduce_sum(right * weights), math.reduce_sum(weights))


def f1_score(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The harmonic mean of precision and recall, at the threshold where it is highest."""

    def best(counts: Counts, label: str) -> Tensor:
        precision = share(counts, "true_positives", "false_positives")
        recall = share(counts, "true_positives", "false_negatives")
        return math.reduce_max(2 * precision * recall / (precision + recall + EPSILON), name=label)

    with variable_scope(name, "f1", [labels, predictions, weights]):
        outcomes = "true_positives", "false_positives", "false_negatives"
        old, new = count_outcomes(labels, predictions, sweep(num_thresholds), weights, outcomes)
        value, update = best(old, "value"), best(new, "update")
        return publish(value, update, metrics_collections, updates_collections)


def streaming_curve_points(
    labels: TensorLike = None,
    predictions: TensorLike = None,
    weights: TensorLike = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    curve: str = "ROC",
    name: str | None = None,
) -> Metric:
    """The "ROC" or "PR" curve, as a row of x and y for each threshold."""
    with variable_scope(name, "curve_points", [labels, predictions, weights]):
        both = count_outcomes(labels, predictions, sweep(num_thresholds), weights)
        value, update = (_array.stack(curve_points(counts, curve), 1) for counts in both)
        return publish(value, update, metrics_collections, updates_collections)


def _kappa(tallies: list[Any], name: str) -> Tensor:
    agreed, by_label, by_guess = (cast_dense(x, dtypes.float64) for x in tallies)
    total = math.reduce_sum(by_label)
    by_chance = math.divide_no_nan(math.reduce_sum(by_label * by_guess), total)
    return math.divide_no_nan(math.reduce_sum(agreed) - by_chance, total - by_chance, name)


def cohen_kappa(
    labels: TensorLike,
    predictions_idx: TensorLike,
    num_classes: int,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """How far the agreement exceeds that of chance, as a share of how far it could."""
    if num_classes < 2:
        raise ValueError(f"num_classes must be at least 2, not {num_classes}")
    with variable_scope(name, "cohen_kappa", [labels, predictions_idx, weights]):
        matrix = batch_confusion(labels, predictions_idx, num_classes, weights)
        matrix = cast_dense(matrix, dtypes.int64 if weights is None else dtypes.float32)
        batch = {
            "po": linalg.diag_part(matrix),
            "pe_row": math.reduce_sum(matrix, 1),
            "pe_col": math.reduce_sum(matrix, 0),
        }
        old = [accumulator(key, [num_classes], matrix.dtype) for key in batch]
        new = list(map(assign_add, old, batch.values()))
        value, update = _kappa(old, "value"), _kappa(new, "update_op")
        return publish(value, update, metrics_collections, updates_collections)
