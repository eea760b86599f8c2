"""Metrics of probabilities, each of which counts as true above a threshold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from headrace import _array, debugging, dtypes, math
from headrace._framework import Tensor, TensorLike, constant, control_dependencies
from headrace._variables import assign_add, variable_scope
from headrace.losses._weights import broadcast_weights
from headrace.math._casts import cast_dense
from headrace.metrics._outcomes import OUTCOMES
from headrace.metrics._streaming import Collections, Metric, accumulator, aligned, publish

EPSILON = 1e-7

Counts = dict[str, Any]  # by outcome, a vector with an element for each threshold


class ThresholdMetric(Protocol):
    """A metric with a value for each threshold."""

    def __call__(
        self,
        labels: TensorLike,
        predictions: TensorLike,
        thresholds: Sequence[float],
        weights: TensorLike = None,
        metrics_collections: Collections = None,
        updates_collections: Collections = None,
        name: str | None = None,
    ) -> Metric: ...


def _in_unit_range(predictions: TensorLike) -> list[Any]:
    bounds = {0.0: debugging.assert_greater_equal, 1.0: debugging.assert_less_equal}
    dtype = getattr(predictions, "dtype", dtypes.float32)
    return [
        check(predictions, cast_dense(bound, dtype), message="predictions must be in [0, 1]")
        for bound, check in bounds.items()
    ]


def _by_truth(flags: Tensor, needed: Iterable[bool]) -> dict[bool, Tensor]:
    """Where the flags are true, and where they are false, as far as either is needed."""
    return {truth: flags if truth else math.logical_not(flags) for truth in set(needed)}


def count_outcomes(
    labels: TensorLike,
    predictions: TensorLike,
    thresholds: Sequence[float],
    weights: TensorLike,
    outcomes: Sequence[str] = tuple(OUTCOMES),
) -> tuple[Counts, Counts]:
    """The counts so far, and those after taking in a batch."""
    with control_dependencies(_in_unit_range(predictions)):
        predictions = cast_dense(predictions, dtypes.float32)
        labels, predictions, weights = aligned(
            cast_dense(labels, dtypes.bool), predictions, weights
        )

        # Tiles add the nodes that seeds depend on, and the compiler turns them into broadcasts.
        def repeated(row: Tensor) -> Tensor:
            return _array.tile(row, [len(thresholds), 1])

        column, labels = _array.reshape(predictions, [-1, 1]), _array.reshape(labels, [1, -1])
        size = column.shape[0].value
        length = _array.shape(column)[0] if size is None else size
        levels = _array.expand_dims(constant(thresholds, dtypes.float32), [1])
        levels = _array.tile(levels, _array.stack([1, length]))
        above = math.greater(repeated(_array.transpose(column)), levels)
    wanted = {outcome: pair for outcome, pair in OUTCOMES.items() if outcome in outcomes}
    predicted = _by_truth(above, [prediction for _, prediction in wanted.values()])
    actual = _by_truth(repeated(labels), [label for label, _ in wanted.values()])
    if weights is not None:
        weights = broadcast_weights(cast_dense(weights, dtypes.float32), predictions)
        weights = repeated(_array.reshape(weights, [1, -1]))
    counts, updated = {}, {}
    for outcome, (label, prediction) in wanted.items():
        counts[outcome] = accumulator(outcome, [len(thresholds)])
        amounts = cast_dense(math.logical_and(actual[label], predicted[prediction]), dtypes.float32)
        amounts = amounts if weights is None else amounts * weights
        updated[outcome] = assign_add(counts[outcome], math.reduce_sum(amounts, 1))
    return counts, updated


def share(counts: Counts, outcome: str, other: str, name: str | None = None) -> Tensor:
    """outcome / (outcome + other), which is zero until either has happened."""
    return math.truediv(counts[outcome], EPSILON + counts[outcome] + counts[other], name)


def _counter(outcome: str) -> ThresholdMetric:
    def metric(
        labels: TensorLike,
        predictions: TensorLike,
        thresholds: Sequence[float],
        weights: TensorLike = None,
        metrics_collections: Collections = None,
        updates_collections: Collections = None,
        name: str | None = None,
    ) -> Metric:
        with variable_scope(name, outcome, [predictions, labels, weights]):
            counts, updated = count_outcomes(labels, predictions, thresholds, weights, [outcome])
            value = _array.identity(counts[outcome])
            return publish(value, updated[outcome], metrics_collections, updates_collections)

    metric.__name__ = metric.__qualname__ = f"{outcome}_at_thresholds"
    metric.__doc__ = f"The total weight of the {outcome.replace('_', ' ')}, at each threshold."
    return metric


def share_at_thresholds(outcome: str, other: str, title: str) -> ThresholdMetric:
    """The metric outcome / (outcome + other)."""

    def metric(
        labels: TensorLike,
        predictions: TensorLike,
        thresholds: Sequence[float],
        weights: TensorLike = None,
        metrics_collections: Collections = None,
        updates_collections: Collections = None,
        name: str | None = None,
    ) -> Metric:
        with variable_scope(name, f"{title}_at_thresholds", [predictions, labels, weights]):
            old, new = count_outcomes(labels, predictions, thresholds, weights, [outcome, other])
            value = share(old, outcome, other, f"{title}_value")
            update = share(new, outcome, other, f"{title}_update_op")
            return publish(value, update, metrics_collections, updates_collections)

    metric.__name__ = metric.__qualname__ = f"{title}_at_thresholds"
    metric.__doc__ = f"{outcome} / ({outcome} + {other}), at each threshold."
    return metric


true_positives_at_thresholds = _counter("true_positives")
false_negatives_at_thresholds = _counter("false_negatives")
true_negatives_at_thresholds = _counter("true_negatives")
false_positives_at_thresholds = _counter("false_positives")
precision_at_thresholds = share_at_thresholds("true_positives", "false_positives", "precision")
recall_at_thresholds = share_at_thresholds("true_positives", "false_negatives", "recall")
