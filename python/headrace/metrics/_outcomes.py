"""Metrics of predictions that are true or false."""

from __future__ import annotations

from typing import Protocol

from headrace import _array, debugging, dtypes, math
from headrace._framework import Tensor, TensorLike, control_dependencies
from headrace._variables import assign_add, variable_scope
from headrace.math._casts import cast_dense
from headrace.metrics._streaming import Collections, Metric, accumulator, aligned, publish

# The label and the prediction that make each outcome.
OUTCOMES = {
    "true_positives": (True, True),
    "false_negatives": (True, False),
    "true_negatives": (False, False),
    "false_positives": (False, True),
}


class PairMetric(Protocol):
    """A metric that needs only labels and predictions."""

    def __call__(
        self,
        labels: TensorLike,
        predictions: TensorLike,
        weights: TensorLike = None,
        metrics_collections: Collections = None,
        updates_collections: Collections = None,
        name: str | None = None,
    ) -> Metric: ...


def _flags(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike
) -> tuple[Tensor, Tensor, Tensor | None]:
    predictions = cast_dense(predictions, dtypes.bool)
    return aligned(cast_dense(labels, dtypes.bool), predictions, weights)


def _count(
    outcome: str, name: str | None, labels: TensorLike, predictions: TensorLike, weights: TensorLike
) -> Metric:
    with variable_scope(name, outcome, [predictions, labels, weights]):
        labels, predictions, weights = _flags(labels, predictions, weights)
        label, prediction = OUTCOMES[outcome]
        happened = math.logical_and(math.equal(labels, label), math.equal(predictions, prediction))
        debugging.assert_type(happened, dtypes.bool)  # seeds depend on its node
        count = accumulator("count")
        amounts = cast_dense(happened, dtypes.float32)
        if weights is not None:
            fits = debugging.assert_rank_in(weights, (0, _array.rank(amounts)))
            with control_dependencies([fits]):
                amounts = math.multiply(amounts, cast_dense(weights, dtypes.float32))
        return _array.identity(count), assign_add(count, math.reduce_sum(amounts))


def _counter(outcome: str) -> PairMetric:
    def metric(
        labels: TensorLike,
        predictions: TensorLike,
        weights: TensorLike = None,
        metrics_collections: Collections = None,
        updates_collections: Collections = None,
        name: str | None = None,
    ) -> Metric:
        count = _count(outcome, name, labels, predictions, weights)
        return publish(*count, metrics_collections, updates_collections)

    metric.__name__ = metric.__qualname__ = outcome
    metric.__doc__ = f"The total weight of the {outcome.replace('_', ' ')}. Nonzero means true."
    return metric


def _share(part: Tensor, rest: Tensor, name: str) -> Tensor:
    return _array.where(math.greater(part + rest, 0), part / (part + rest), 0, name)


def share_of(outcome: str, other: str, default_name: str) -> PairMetric:
    """The metric outcome / (outcome + other), which is zero until either has happened."""

    def metric(
        labels: TensorLike,
        predictions: TensorLike,
        weights: TensorLike = None,
        metrics_collections: Collections = None,
        updates_collections: Collections = None,
        name: str | None = None,
    ) -> Metric:
        with variable_scope(name, default_name, [predictions, labels, weights]):
            inputs = _flags(labels, predictions, weights)
            part, new_part = _count(outcome, None, *inputs)
            rest, new_rest = _count(other, None, *inputs)
            value, update = _share(part, rest, "value"), _share(new_part, new_rest, "update_op")
            return publish(value, update, metrics_collections, updates_collections)

    metric.__name__ = metric.__qualname__ = default_name
    metric.__doc__ = f"{outcome} / ({outcome} + {other}). Nonzero means true."
    return metric


true_positives = _counter("true_positives")
false_negatives = _counter("false_negatives")
true_negatives = _counter("true_negatives")
false_positives = _counter("false_positives")
precision = share_of("true_positives", "false_positives", "precision")
recall = share_of("true_positives", "false_negatives", "recall")
