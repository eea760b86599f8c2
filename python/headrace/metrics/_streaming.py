"""What all metrics share: their variables, the shapes of their inputs, and their collections."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from headrace import _array, dtypes, math
from headrace._control_flow import cond
from headrace._framework import (
    DType,
    GraphKeys,
    Tensor,
    TensorLike,
    add_to_collections,
    convert_to_tensor,
)
from headrace._variables import Variable
from headrace.losses._weights import may_end_in_one, remove_squeezable_dimensions

Collections = Iterable[str] | None
Metric = tuple[Tensor, Tensor]  # the value so far, and that after taking in a batch


def accumulator(name: str, shape: Any = (), dtype: DType = dtypes.float32) -> Variable:
    """A local variable that starts at zero."""
    return Variable(
        lambda: _array.zeros(shape, dtype),
        trainable=False,
        collections=[GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES],
        name=name,
    )


def publish(
    value: Tensor,
    update: Tensor,
    metrics_collections: Collections,
    updates_collections: Collections,
) -> Metric:
    """Adds the two halves of a metric to the collections that the caller named."""
    add_to_collections(metrics_collections or (), value)
    add_to_collections(updates_collections or (), update)
    return value, update


def ratio(total: TensorLike, count: TensorLike, name: str | None = None) -> Tensor:
    """total / count, or zero while the count is not positive."""
    return math.divide_no_nan(total, math.maximum(count, 0), name)


def aligned_weights(weights: TensorLike, values: Tensor) -> Tensor | None:
    """Adds or drops a last axis of size one, if that gives weights the rank of the values."""
    if weights is None:
        return None
    given: Tensor = convert_to_tensor(weights)
    if given.shape.ndims == 0:
        return given
    if given.shape.ndims is not None and values.shape.ndims is not None:
        excess = given.shape.ndims - values.shape.ndims
        if excess == 1:
            return _array.squeeze(given, [-1])
        return _array.expand_dims(given, [-1]) if excess == -1 else given
    rank = _array.rank(given)
    difference = rank - _array.rank(values)

    def widened() -> Any:
        return cond(
            math.equal(difference, -1), lambda: _array.expand_dims(given, -1), lambda: given
        )

    def narrowed() -> Tensor:
        return _array.squeeze(given, [-1]) if may_end_in_one(given) else given

    adjusted: Tensor = cond(
        math.equal(rank, 0),
        lambda: given,
        lambda: cond(math.equal(difference, 1), narrowed, widened),
    )
    return adjusted


def aligned(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike
) -> tuple[Tensor, Tensor, Tensor | None]:
    """The three at one rank, where they differ by a last axis of size one."""
    labels, predictions = remove_squeezable_dimensions(labels, convert_to_tensor(predictions))
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions, aligned_weights(weights, predictions)
