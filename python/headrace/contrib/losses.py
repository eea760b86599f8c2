"""The forerunner of `tf.losses`. Predictions come first, and weights match the leading axes."""

from __future__ import annotations

from headrace import _array, _lazy, dtypes, math, nn
from headrace import losses as core
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope, renamed
from headrace.losses import add_loss, get_losses, get_regularization_losses
from headrace.losses._classification import hinge_terms, log_terms, sigmoid_terms, softmax_terms
from headrace.losses._reduction import float_pair
from headrace.losses._weights import may_end_in_one
from headrace.math._casts import cast_dense

__all__ = [
    "absolute_difference",
    "add_loss",
    "compute_weighted_loss",
    "cosine_distance",
    "get_losses",
    "get_regularization_losses",
    "get_total_loss",
    "hinge_loss",
    "log_loss",
    "mean_pairwise_squared_error",
    "mean_squared_error",
    "sigmoid_cross_entropy",
    "softmax_cross_entropy",
    "sparse_softmax_cross_entropy",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__)


def _rank(x: Tensor) -> int:
    if x.shape.ndims is None:
        raise ValueError(f"The rank of {x.name} must be known")
    return x.shape.ndims


def _float(x: TensorLike) -> Tensor:
    return cast_dense(convert_to_tensor(x), dtypes.float32)


def _sum_from(axis: int, x: Tensor) -> Tensor:
    return math.reduce_sum(x, list(range(axis, _rank(x))))


def _weighted_sum(losses: Tensor, weights: Tensor) -> Tensor:
    return math.reduce_sum(math.multiply(_sum_from(_rank(weights), losses), weights))


def _counts(losses: Tensor, weights: Tensor) -> Tensor:
    """How many of each example's losses have a weight other than zero."""
    if _rank(weights) > 0:
        present = _sum_from(1, _float(math.not_equal(weights, 0)))
        covered = math.reduce_prod(_array.slice(_array.shape(losses), [_rank(weights)], [-1]))
        return math.multiply(present, _float(covered))
    batch = _array.reshape(_array.slice(_array.shape(losses), [0], [1]), [])
    each = _float(_array.size(losses)) / _float(batch)
    each = _array.where(math.equal(weights, 0), 0.0, each)
    return math.multiply(_array.ones(_array.reshape(batch, [1])), each)


def compute_weighted_loss(
    losses: TensorLike, weights: TensorLike = 1.0, scope: str | None = None
) -> Tensor:
    """The weighted sum over the number of losses that have a weight. It joins the collection."""
    with name_scope(scope, "weighted_loss", [losses, weights]):
        given = convert_to_tensor(losses)
        losses, weights = _float(given), _float(weights)
        if _rank(weights) > 1 and may_end_in_one(weights):
            weights = _array.squeeze(weights, [-1])
        total, count = _weighted_sum(losses, weights), math.reduce_sum(_counts(losses, weights))
        # The second sum changes nothing, but seeds depend on its nodes.
        loss = cast_dense(math.divide_no_nan(math.reduce_sum(total), count, "value"), given.dtype)
        add_loss(loss)
        return loss


def get_total_loss(add_regularization_losses: bool = True, name: str = "total_loss") -> Tensor:
    """The sum of the losses, of which there must be one."""
    return core.get_total_loss(add_regularization_losses, name)


def absolute_difference(
    predictions: TensorLike,
    labels: TensorLike = None,
    weights: TensorLike = 1.0,
    scope: str | None = None,
) -> Tensor:
    """|predictions - labels|."""
    with name_scope(scope, "absolute_difference", [predictions, labels, weights]) as scope:
        labels, predictions = float_pair(labels, predictions)
        return compute_weighted_loss(math.abs(predictions - labels), weights, scope)


def mean_squared_error(
    predictions: TensorLike,
    labels: TensorLike = None,
    weights: TensorLike = 1.0,
    scope: str | None = None,
) -> Tensor:
    """(predictions - labels) ** 2."""
    with name_scope(scope, "mean_squared_error", [predictions, labels, weights]) as scope:
        labels, predictions = float_pair(labels, predictions)
        return compute_weighted_loss(math.squared_difference(predictions, labels), weights, scope)


def mean_pairwise_squared_error(
    predictions: TensorLike,
    labels: TensorLike = None,
    weights: TensorLike = 1.0,
    scope: str | None = None,
) -> Tensor:
    """Twice the variance of each example's errors, summed over the batch."""
    with name_scope(scope, "mean_pairwise_squared_error", [predictions, labels, weights]):
        labels, predictions = float_pair(labels, predictions)
        errors, weights = predictions - labels, _float(weights)
        counts = _counts(errors, weights)
        mean_square = math.divide_no_nan(_sum_from(1, math.square(errors)), counts)
        mean = math.divide_no_nan(_sum_from(1, errors), counts)
        loss = _weighted_sum(2.0 * (mean_square - math.square(mean)), weights)
        add_loss(loss)
        return loss


def cosine_distance(
    predictions: TensorLike,
    labels: TensorLike = None,
    axis: int | None = None,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    dim: int | None = None,
) -> Tensor:
    """One less the dot product along `axis`, of vectors that already have unit length."""
    axis = renamed("axis", axis, "dim", dim)
    if axis is None:
        raise ValueError("You must specify 'axis'.")
    with name_scope(scope, "cosine_distance_loss", [predictions, labels, weights]) as scope:
        labels, predictions = float_pair(labels, predictions)
        distances = 1 - math.reduce_sum(predictions * labels, [axis])
        return compute_weighted_loss(distances, weights, scope)


def hinge_loss(logits: TensorLike, labels: TensorLike = None, scope: str | None = None) -> Tensor:
    """The hinge loss of each element, which is neither reduced nor collected."""
    with name_scope(scope, "hinge_loss", [logits, labels]):
        return hinge_terms(labels, logits)


def log_loss(
    predictions: TensorLike,
    labels: TensorLike = None,
    weights: TensorLike = 1.0,
    epsilon: TensorLike = 1e-7,
    scope: str | None = None,
) -> Tensor:
    """The cross entropy of probabilities, to which `epsilon` is added under the logarithm."""
    with name_scope(scope, "log_loss", [predictions, labels, weights]) as scope:
        return compute_weighted_loss(log_terms(labels, predictions, epsilon), weights, scope)


def sigmoid_cross_entropy(
    logits: TensorLike,
    multi_class_labels: TensorLike,
    weights: TensorLike = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
) -> Tensor:
    """The cross entropy of independent classes. Smoothing moves the labels towards a half."""
    inputs = [logits, multi_class_labels, weights]
    with name_scope(scope, "sigmoid_cross_entropy_loss", inputs) as scope:
        terms = sigmoid_terms(multi_class_labels, logits, label_smoothing)
        return compute_weighted_loss(terms, weights, scope)


def softmax_cross_entropy(
    logits: TensorLike,
    onehot_labels: TensorLike,
    weights: TensorLike = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
) -> Tensor:
    """The cross entropy of exclusive classes. Smoothing moves the labels towards uniform."""
    with name_scope(scope, "softmax_cross_entropy_loss", [logits, onehot_labels, weights]) as scope:
        terms = softmax_terms(onehot_labels, logits, label_smoothing)
        return compute_weighted_loss(terms, weights, scope)


def sparse_softmax_cross_entropy(
    logits: TensorLike,
    labels: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
) -> Tensor:
    """`softmax_cross_entropy` for labels that are the numbers of classes."""
    inputs = [logits, labels, weights]
    with name_scope(scope, "sparse_softmax_cross_entropy_loss", inputs) as scope:
        labels = _array.reshape(labels, [_array.shape(labels)[0]])
        terms = nn.sparse_softmax_cross_entropy_with_logits(
            labels=labels, logits=logits, name="xentropy"
        )
        return compute_weighted_loss(terms, weights, scope)
