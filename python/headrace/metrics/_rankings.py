"""Metrics of the k best guesses, against one label or several for each example.

Labels are dense or sparse, with the labels of an example along the last axis.
"""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, math, nn, sets, sparse
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace._variables import assign_add
from headrace.losses._weights import broadcast_weights
from headrace.math._casts import cast, cast_dense
from headrace.metrics._streaming import Collections, Metric, accumulator, publish, ratio


def _title(stem: str, k: int | None, class_id: int | None = None) -> str:
    return f"{stem}_at_{'k' if k is None else k}" + (
        "" if class_id is None else f"_class{class_id}"
    )


def _label_sets(labels: TensorLike, guesses: Tensor) -> Any:
    """The labels as int64, with a last axis even if there is one for each example."""
    labels = cast(_array.convert_to_tensor_or_sparse_tensor(labels), dtypes.int64)
    if guesses.shape.ndims is not None and labels.shape.ndims == guesses.shape.ndims:
        return labels
    shape = _array.concat([_array.shape(guesses, out_type=dtypes.int64)[:-1], [-1]], 0)
    is_sparse = isinstance(labels, _array.SparseTensor)
    return sparse.reshape(labels, shape) if is_sparse else _array.reshape(labels, shape)


def _weighted_total(name: str, amounts: Tensor, weights: TensorLike) -> tuple[Any, Tensor]:
    """A variable, and the update that adds a batch to it."""
    amounts = cast_dense(amounts, dtypes.float64)
    if weights is not None:
        amounts *= broadcast_weights(cast_dense(weights, dtypes.float64), amounts)
    total = accumulator(name, dtype=dtypes.float64)
    return total, assign_add(total, math.reduce_sum(amounts))


def _share_of_hits(
    kind: str,
    labels: TensorLike,
    guesses: TensorLike,
    k: int | None,
    class_id: int | None,
    weights: TensorLike,
    name: str | None,
) -> Metric:
    """The share of the guesses ("precision") or of the labels ("recall") that are in both."""
    with name_scope(name, _title(kind, k, class_id), [guesses, labels, weights]) as scope:
        guesses = cast_dense(guesses, dtypes.int64)
        labels = _label_sets(labels, guesses)
        of_guesses = kind == "precision"
        if class_id is None:
            hits = sets.size(sets.intersection(guesses, labels))
            misses = sets.size(sets.difference(guesses, labels, aminusb=of_guesses))
        else:
            wanted = _array.zeros_like(guesses[..., :1]) + class_id
            guessed, labelled = (sets.size(sets.intersection(wanted, x)) for x in (guesses, labels))
            hits = guessed * labelled
            misses = (guessed if of_guesses else labelled) - hits
        miss = "false_positive" if of_guesses else "false_negative"
        right, new_right = _weighted_total(_title("true_positive", k, class_id), hits, weights)
        wrong, new_wrong = _weighted_total(_title(miss, k, class_id), misses, weights)
        value = math.divide(right, right + wrong, scope)
        return value, math.divide(new_right, new_right + new_wrong, "update")


def precision_at_top_k(
    labels: TensorLike,
    predictions_idx: TensorLike,
    k: int | None = None,
    class_id: int | None = None,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The share of the guessed classes, or of the guesses of `class_id`, that are labels."""
    metric = _share_of_hits("precision", labels, predictions_idx, k, class_id, weights, name)
    return publish(*metric, metrics_collections, updates_collections)


def recall_at_top_k(
    labels: TensorLike,
    predictions_idx: TensorLike,
    k: int | None = None,
    class_id: int | None = None,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The share of the labels, or of those that are `class_id`, that were guessed."""
    metric = _share_of_hits("recall", labels, predictions_idx, k, class_id, weights, name)
    return publish(*metric, metrics_collections, updates_collections)


def precision_at_k(
    labels: TensorLike,
    predictions: TensorLike,
    k: int,
    class_id: int | None = None,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """`precision_at_top_k`, for the k classes with the highest scores."""
    guesses = nn.top_k(predictions, k)[1]
    return precision_at_top_k(
        labels, guesses, k, class_id, weights, metrics_collections, updates_collections, name
    )


def recall_at_k(
    labels: TensorLike,
    predictions: TensorLike,
    k: int,
    class_id: int | None = None,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """`recall_at_top_k`, for the k classes with the highest scores."""
    guesses = nn.top_k(predictions, k)[1]
    return recall_at_top_k(
        labels, guesses, k, class_id, weights, metrics_collections, updates_collections, name
    )


def average_precision(
    labels: TensorLike,
    guesses: TensorLike,
    class_count: TensorLike,
    weights: TensorLike,
    count_name: str,
) -> Metric:
    """The mean average precision of ranked guesses. Labels beyond `class_count` are padding."""
    guesses = cast_dense(guesses, dtypes.int64)
    labels = _label_sets(labels, guesses)
    if isinstance(labels, _array.SparseTensor):
        labels = sparse.to_dense(labels, -1)
    is_class = labels >= 0
    if class_count is not None:
        is_class &= labels < class_count
    is_hit = math.reduce_any(math.equal(guesses[..., None], labels[..., None, :]), -1)
    hits = cast_dense(is_hit, dtypes.float64)
    ranks = math.cumsum(_array.ones_like(hits), -1)
    possible = math.minimum(math.count_nonzero(is_class, -1, dtype=hits.dtype), ranks[..., -1])
    averages = math.reduce_sum(hits * math.cumsum(hits, -1) / ranks, -1) / possible
    count, new_count = _weighted_total(count_name, _array.ones_like(averages), weights)
    total, new_total = _weighted_total("total", averages, weights)
    return ratio(total, count, "mean"), ratio(new_total, new_count, "update")


def average_precision_at_k(
    labels: TensorLike,
    predictions: TensorLike,
    k: int,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The precision at the rank of each label among the best k, averaged over each example."""
    if k < 1:
        raise ValueError(f"Invalid k={k}: it must be at least 1")
    with name_scope(name, _title("average_precision", k), [predictions, labels, weights]):
        predictions = convert_to_tensor(predictions)
        class_count = _array.shape(predictions, out_type=dtypes.int64)[-1]
        metric = average_precision(
            labels, nn.top_k(predictions, k)[1], class_count, weights, "max_1"
        )
        return publish(*metric, metrics_collections, updates_collections)


sparse_average_precision_at_k = average_precision_at_k
sparse_precision_at_k = precision_at_k
