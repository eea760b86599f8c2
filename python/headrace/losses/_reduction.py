"""From a loss for each element to the one that is minimized."""

from __future__ import annotations

from headrace import _array, dtypes, math
from headrace._framework import (
    GraphKeys,
    Tensor,
    TensorLike,
    control_dependencies,
    convert_to_tensor,
    name_scope,
)
from headrace.losses._collection import add_loss
from headrace.losses._weights import assert_broadcastable, broadcast_weights
from headrace.math._casts import cast_dense


class Reduction:
    """What the sum of the weighted losses is divided by. NONE does not even sum them."""

    NONE = "none"
    SUM = "weighted_sum"
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"
    SUM_OVER_NONZERO_WEIGHTS = SUM_BY_NONZERO_WEIGHTS

    @classmethod
    def all(cls) -> tuple[str, ...]:
        """The value of each name."""
        by_count = cls.SUM_OVER_BATCH_SIZE, cls.SUM_OVER_NONZERO_WEIGHTS, cls.SUM_BY_NONZERO_WEIGHTS
        return cls.NONE, cls.SUM, cls.MEAN, *by_count

    @classmethod
    def validate(cls, key: str) -> None:
        """Raises ValueError unless `key` is a reduction."""
        if key not in cls.all():
            raise ValueError(f"Invalid Reduction Key {key!r}: expected one of {cls.all()}")


def require(**arguments: TensorLike) -> None:
    """Refuses None, naming the argument."""
    for name, value in arguments.items():
        if value is None:
            raise ValueError(f"{name} must not be None.")


def float_pair(labels: TensorLike, predictions: TensorLike) -> tuple[Tensor, Tensor]:
    """Labels and predictions of one shape, as float32."""
    require(labels=labels, predictions=predictions)
    predictions = cast_dense(predictions, dtypes.float32)
    labels = cast_dense(labels, dtypes.float32)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


def inner_axes(x: Tensor) -> Tensor:
    """All axes but that of the batch."""
    return _array.range(1, _array.rank(x))


def count_weighted(losses: Tensor, weights: Tensor, by_example: bool = False) -> Tensor:
    """How many of the losses have a weight other than zero."""
    with name_scope(None, "num_present", [losses, weights]) as scope:
        is_zero = math.equal(weights, 0.0)
        flags = _array.where(is_zero, _array.zeros_like(weights), _array.ones_like(weights))
        flags = broadcast_weights(flags, losses)
        return math.reduce_sum(flags, inner_axes(flags) if by_example else None, by_example, scope)


def _divisor(reduction: str, losses: Tensor, weights: Tensor) -> Tensor:
    if reduction == Reduction.MEAN:
        return math.reduce_sum(_array.ones_like(losses) * weights)
    if reduction == Reduction.SUM_BY_NONZERO_WEIGHTS:
        return count_weighted(losses, weights)
    return cast_dense(_array.size(losses, name="num_elements"), losses.dtype)


def compute_weighted_loss(
    losses: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Weights the losses, reduces them in float32, and adds the result to `loss_collection`.

    `weights` is a scalar, or has the rank of the losses and broadcasts to them.
    """
    Reduction.validate(reduction)
    with (
        name_scope(scope, "weighted_loss", [losses, weights]),
        control_dependencies([assert_broadcastable(weights, losses)]),
    ):
        given = convert_to_tensor(losses)
        losses, weights = cast_dense(given, dtypes.float32), cast_dense(weights, dtypes.float32)
        loss = math.multiply(losses, weights)
        if reduction != Reduction.NONE:
            loss = math.reduce_sum(loss)
        if reduction not in (Reduction.NONE, Reduction.SUM):
            divisor = _divisor(reduction, losses, weights)
            # The second sum changes nothing, but seeds depend on its nodes.
            loss = math.divide_no_nan(math.reduce_sum(loss), divisor, name="value")
        loss = cast_dense(loss, given.dtype)
        add_loss(loss, loss_collection)
        return loss
