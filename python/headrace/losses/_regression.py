"""Losses for predictions of numbers. `compute_weighted_loss` explains the shared arguments."""

from __future__ import annotations

from headrace import _array, dtypes, math
from headrace._framework import (
    GraphKeys,
    Tensor,
    TensorLike,
    constant,
    control_dependencies,
    name_scope,
    renamed,
)
from headrace.losses._collection import add_loss
from headrace.losses._reduction import (
    Reduction,
    compute_weighted_loss,
    count_weighted,
    float_pair,
    inner_axes,
)
from headrace.losses._weights import assert_broadcastable
from headrace.math._casts import cast_dense


def absolute_difference(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """|predictions - labels|."""
    with name_scope(scope, "absolute_difference", [predictions, labels, weights]) as scope:
        labels, predictions = float_pair(labels, predictions)
        distances = math.abs(math.subtract(predictions, labels))
        return compute_weighted_loss(distances, weights, scope, loss_collection, reduction)


def mean_squared_error(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """(predictions - labels) ** 2."""
    with name_scope(scope, "mean_squared_error", [predictions, labels, weights]) as scope:
        labels, predictions = float_pair(labels, predictions)
        squares = math.squared_difference(predictions, labels)
        return compute_weighted_loss(squares, weights, scope, loss_collection, reduction)


def huber_loss(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    delta: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Half the square of an error up to `delta`, and linear beyond."""
    with name_scope(scope, "huber_loss", [predictions, labels, weights]) as scope:
        labels, predictions = float_pair(labels, predictions)
        distance = math.abs(math.subtract(predictions, labels))
        within = math.minimum(distance, delta)
        beyond = math.subtract(distance, within)
        curved = math.multiply(constant(0.5), math.multiply(within, within))
        losses = math.add(curved, math.multiply(delta, beyond))
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def cosine_distance(
    labels: TensorLike,
    predictions: TensorLike,
    axis: int | None = None,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
    dim: int | None = None,
) -> Tensor:
    """One less the dot product along `axis`, of vectors that already have unit length."""
    axis = renamed("axis", axis, "dim", dim)
    if axis is None:
        raise ValueError("You must specify 'axis'.")
    with name_scope(scope, "cosine_distance_loss", [predictions, labels, weights]) as scope:
        labels, predictions = float_pair(labels, predictions)
        distances = 1 - math.reduce_sum(math.multiply(predictions, labels), [axis], keepdims=True)
        return compute_weighted_loss(distances, weights, scope, loss_collection, reduction)


def mean_pairwise_squared_error(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
) -> Tensor:
    """The squared error in the difference of two elements of an example.

    It is averaged over each example's pairs, and summed over the batch.
    """
    with name_scope(scope, "mean_pairwise_squared_error", [predictions, labels, weights]):
        weights = cast_dense(weights, dtypes.float32)
        labels, predictions = float_pair(labels, predictions)
        with control_dependencies([assert_broadcastable(weights, labels)]):
            errors = math.subtract(predictions, labels)
            axes = inner_axes(errors)
            squares = math.reduce_sum(math.square(errors), axes, keepdims=True)
            count = count_weighted(errors, weights, by_example=True)
            own = 2.0 * math.divide_no_nan(squares, math.maximum(count - 1, 0))
            products = math.square(math.reduce_sum(errors, axes, keepdims=True))
            crossed = 2.0 * math.divide_no_nan(products, math.maximum(count * (count - 1), 0))
            total = math.reduce_sum((own - crossed) * weights)
            loss = _array.where(math.reduce_sum(count) > 0, total, _array.zeros_like(total))
            add_loss(loss, loss_collection)
            return loss
