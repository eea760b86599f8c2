"""Losses for predictions of classes. `compute_weighted_loss` explains the shared arguments."""

from __future__ import annotations

from headrace import _array, math, nn
from headrace._framework import GraphKeys, Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.losses._reduction import Reduction, compute_weighted_loss, float_pair, require
from headrace.losses._weights import may_end_in_one, remove_squeezable_dimensions, squeezed_if
from headrace.math._casts import cast_dense


def hinge_terms(labels: TensorLike, logits: TensorLike) -> Tensor:
    """`hinge_loss` for each element."""
    labels, logits = float_pair(labels, logits)
    ones = _array.ones_like(labels)
    signs = math.subtract(2 * labels, ones)
    return nn.relu(math.subtract(ones, math.multiply(signs, logits)))


def log_terms(labels: TensorLike, predictions: TensorLike, epsilon: TensorLike) -> Tensor:
    """`log_loss` for each element."""
    labels, chances = float_pair(labels, predictions)
    if_set = -math.multiply(labels, math.log(chances + epsilon))
    terms: Tensor = if_set - math.multiply(1 - labels, math.log(1 - chances + epsilon))
    return terms


def _like_logits(labels: TensorLike, logits: TensorLike) -> tuple[Tensor, Tensor]:
    require(labels=labels, logits=logits)
    logits = convert_to_tensor(logits)
    labels = cast_dense(labels, logits.dtype)
    logits.shape.assert_is_compatible_with(labels.shape)
    return labels, logits


def sigmoid_terms(labels: TensorLike, logits: TensorLike, smoothing: float) -> Tensor:
    """`sigmoid_cross_entropy` for each element."""
    labels, logits = _like_logits(labels, logits)
    if smoothing > 0:
        labels = labels * (1 - smoothing) + 0.5 * smoothing
    return nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")


def softmax_terms(labels: TensorLike, logits: TensorLike, smoothing: float) -> Tensor:
    """`softmax_cross_entropy` for each example."""
    labels, logits = _like_logits(labels, logits)
    if smoothing > 0:
        floor = smoothing / cast_dense(_array.shape(labels)[-1], logits.dtype)
        labels = labels * (1.0 - smoothing) + floor
    labels = _array.stop_gradient(labels, name="labels_stop_gradient")
    return nn.softmax_cross_entropy_with_logits_v2(labels=labels, logits=logits, name="xentropy")


def hinge_loss(
    labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """How far each logit falls short of 1 where its label is 1, or of -1 where that is 0."""
    with name_scope(scope, "hinge_loss", [logits, labels, weights]) as scope:
        terms = hinge_terms(labels, logits)
        return compute_weighted_loss(terms, weights, scope, loss_collection, reduction)


def log_loss(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    epsilon: TensorLike = 1e-7,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy of probabilities, to which `epsilon` is added under the logarithm."""
    with name_scope(scope, "log_loss", [predictions, labels, weights]) as scope:
        terms = log_terms(labels, predictions, epsilon)
        return compute_weighted_loss(terms, weights, scope, loss_collection, reduction)


def sigmoid_cross_entropy(
    multi_class_labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy of independent classes. Smoothing moves the labels towards a half."""
    inputs = [logits, multi_class_labels, weights]
    with name_scope(scope, "sigmoid_cross_entropy_loss", inputs) as scope:
        terms = sigmoid_terms(multi_class_labels, logits, label_smoothing)
        return compute_weighted_loss(terms, weights, scope, loss_collection, reduction)


def softmax_cross_entropy(
    onehot_labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy of exclusive classes. Smoothing moves the labels towards uniform."""
    with name_scope(scope, "softmax_cross_entropy_loss", [logits, onehot_labels, weights]) as scope:
        terms = softmax_terms(onehot_labels, logits, label_smoothing)
        return compute_weighted_loss(terms, weights, scope, loss_collection, reduction)


def _squeezed_like(labels: Tensor, weights: Tensor) -> Tensor:
    if labels.shape.ndims is not None and weights.shape.ndims is not None:
        has_extra_axis = weights.shape.ndims == labels.shape.ndims + 1
        return _array.squeeze(weights, [-1]) if has_extra_axis else weights
    excess = _array.rank(weights) - _array.rank(labels)
    return squeezed_if(math.equal(1, excess), weights) if may_end_in_one(weights) else weights


def sparse_softmax_cross_entropy(
    labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """`softmax_cross_entropy` for labels that are the numbers of classes."""
    require(labels=labels, logits=logits)
    inputs = [logits, labels, weights]
    with name_scope(scope, "sparse_softmax_cross_entropy_loss", inputs) as scope:
        labels, logits = remove_squeezable_dimensions(labels, logits, expected_rank_diff=1)
        weights = _squeezed_like(labels, convert_to_tensor(weights))
        terms = nn.sparse_softmax_cross_entropy_with_logits(
            labels=labels, logits=logits, name="xentropy"
        )
        return compute_weighted_loss(terms, weights, scope, loss_collection, reduction)
