"""Cross entropies, which take logits so as to stay accurate, and the L2 penalty."""

from __future__ import annotations

from math import tau

from headrace import _array, _control_flow, dtypes, math, raw_ops
from headrace._framework import (
    Tensor,
    TensorLike,
    control_dependencies,
    convert_to_tensor,
    name_scope,
    renamed,
)
from headrace.math._casts import cast_dense
from headrace.nn._activations import relu


def l2_loss(t: TensorLike, name: str | None = None) -> Tensor:
    """sum(t ** 2) / 2."""
    return raw_ops.L2Loss(t=t, name=name)


def _require_named(sentinel: object, labels: TensorLike, logits: TensorLike) -> None:
    """Labels and logits once came in the other order, so positions would be taken wrongly."""
    if sentinel is not None or labels is None or logits is None:
        raise ValueError("Pass both labels and logits, by name: labels=..., logits=...")


def _same_shape(labels: TensorLike, logits: TensorLike) -> tuple[Tensor, Tensor]:
    logits = convert_to_tensor(logits, name="logits")
    labels = convert_to_tensor(labels, name="labels")
    if not labels.shape.is_compatible_with(logits.shape):
        raise ValueError(
            f"logits and labels must have one shape, but have {logits.shape} and {labels.shape}"
        )
    return labels, logits


def sigmoid_cross_entropy_with_logits(
    _sentinel: None = None,
    labels: TensorLike = None,
    logits: TensorLike = None,
    name: str | None = None,
) -> Tensor:
    """The cross entropy between each label, a probability, and the sigmoid of its logit."""
    _require_named(_sentinel, labels, logits)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        labels, logits = _same_shape(labels, logits)
        # relu and abs would together give the wrong gradient at zero.
        zeros = _array.zeros_like(logits, logits.dtype)
        is_positive = logits >= zeros
        rectified = _array.where(is_positive, logits, zeros)
        minus_abs = _array.where(is_positive, -logits, logits)
        return math.add(rectified - logits * labels, math.log1p(math.exp(minus_abs)), name=scope)


def weighted_cross_entropy_with_logits(
    labels: TensorLike = None,
    logits: TensorLike = None,
    pos_weight: TensorLike = None,
    name: str | None = None,
    targets: TensorLike = None,
) -> Tensor:
    """The sigmoid cross entropy, with the term of the positive class scaled by `pos_weight`."""
    labels = renamed("labels", labels, "targets", targets)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        labels, logits = _same_shape(labels, logits)
        weight = 1 + (pos_weight - 1) * labels
        linear = (1 - labels) * logits
        minus_log_sigmoid = math.log1p(math.exp(-math.abs(logits))) + relu(-logits)
        return math.add(linear, weight * minus_log_sigmoid, name=scope)


def log_poisson_loss(
    targets: TensorLike,
    log_input: TensorLike,
    compute_full_loss: bool = False,
    name: str | None = None,
) -> Tensor:
    """-log of the chance of `targets` under Poisson rates of exp(log_input).

    Only the full loss has the term log(targets!), by Stirling's formula.
    """
    with name_scope(name, "log_poisson_loss", [log_input, targets]):
        targets, log_input = _same_shape(targets, log_input)
        loss: Tensor = math.exp(log_input) - log_input * targets
        if not compute_full_loss:
            return loss
        stirling = targets * math.log(targets) - targets + 0.5 * math.log(tau * targets)
        zeros = _array.zeros_like(targets)
        is_small = (targets >= zeros) & (targets <= _array.ones_like(targets))
        return loss + _array.where(is_small, zeros, stirling)


def compute_average_loss(
    per_example_loss: TensorLike,
    sample_weight: TensorLike = None,
    global_batch_size: TensorLike = None,
) -> Tensor:
    """The sum of the weighted losses, over `global_batch_size` or else the size of axis 0."""
    losses = convert_to_tensor(per_example_loss)
    if sample_weight is not None:
        weights = cast_dense(sample_weight, losses.dtype)
        # Either may have a last axis of size 1 that the other lacks.
        if weights.shape.ndims and losses.shape.ndims is not None:
            if weights.shape.ndims == losses.shape.ndims + 1:
                weights = _array.squeeze(weights, -1)
            elif weights.shape.ndims == losses.shape.ndims - 1:
                weights = _array.expand_dims(weights, -1)
        losses = losses * _array.broadcast_to(weights, _array.shape(losses))
    if global_batch_size is None:
        global_batch_size = _array.shape(losses)[0]
    return math.reduce_sum(losses) / cast_dense(global_batch_size, losses.dtype)


def scale_regularization_loss(regularization_loss: TensorLike) -> Tensor:
    """The sum of the losses, over the number of replicas, which is one."""
    return math.reduce_sum(regularization_loss) / 1


def _widened(logits: Tensor) -> Tensor:
    is_half = logits.dtype.base_dtype in (dtypes.float16, dtypes.bfloat16)
    return cast_dense(logits, dtypes.float32) if is_half else logits


def _move_to_last(x: Tensor, axis: int, rank: Tensor) -> Tensor:
    order = _array.concat([_array.range(axis), _array.range(axis + 1, rank), [axis]], 0)
    return _array.transpose(x, order)


def _as_matrix(x: Tensor) -> Tensor:
    """x with all but its last axis flattened."""
    rank = _array.rank(x)
    columns = _array.slice(_array.shape(x), [math.subtract(rank, 1)], [1])
    matrix = _array.reshape(x, _array.concat([[-1], columns], 0))
    if x.shape.ndims and x.shape[:-1].is_fully_defined():
        matrix.set_shape([x.shape[:-1].num_elements(), x.shape[-1]])
    return matrix


def softmax_cross_entropy_with_logits_v2(
    labels: TensorLike,
    logits: TensorLike,
    axis: int | None = None,
    name: str | None = None,
    dim: int | None = None,
) -> Tensor:
    """The cross entropy between the labels and softmax(logits) along `axis`, the last by default.

    The labels along that axis must sum to 1. The gradient reaches them as well as the logits.
    """
    axis = renamed("axis", axis, "dim", dim)
    with name_scope(name, "softmax_cross_entropy_with_logits", [logits, labels]) as scope:
        logits = convert_to_tensor(logits, name="logits")
        labels = convert_to_tensor(labels, name="labels")
        scores = _widened(logits)
        labels = cast_dense(labels, scores.dtype)
        rank = _array.rank(scores)
        if axis is not None and axis != -1:
            if axis < 0:
                axis += rank if logits.shape.ndims is None else logits.shape.ndims
            scores, labels = _move_to_last(scores, axis, rank), _move_to_last(labels, axis, rank)
        shape = _array.shape(scores)
        losses, _ = raw_ops.SoftmaxCrossEntropyWithLogits(
            features=_as_matrix(scores), labels=_as_matrix(labels), name=scope
        )
        losses = _array.reshape(losses, _array.slice(shape, [0], [math.subtract(rank, 1)]))
        losses.set_shape(scores.shape[:-1])
        return cast_dense(losses, logits.dtype)


def softmax_cross_entropy_with_logits(
    _sentinel: None = None,
    labels: TensorLike = None,
    logits: TensorLike = None,
    dim: int = -1,
    name: str | None = None,
    axis: int | None = None,
) -> Tensor:
    """Like `softmax_cross_entropy_with_logits_v2`, but no gradient reaches the labels."""
    _require_named(_sentinel, labels, logits)
    axis = renamed("axis", axis, "dim", None if dim == -1 else dim)
    with name_scope(name, "softmax_cross_entropy_with_logits_sg", [logits, labels]) as scope:
        labels = _array.stop_gradient(labels, name="labels_stop_gradient")
    return softmax_cross_entropy_with_logits_v2(labels, logits, axis, name=scope)


def _sparse_losses_of_any_rank(labels: Tensor, logits: Tensor, name: str | None) -> Tensor:
    """The losses as a vector. Flattening would hide shapes that differ, so they are checked."""
    checks = []
    if not (labels.shape.is_fully_defined() and logits.shape[:-1].is_fully_defined()):
        checks.append(_control_flow.assert_equal(_array.shape(labels), _array.shape(logits)[:-1]))
    with control_dependencies(checks):
        classes = _array.shape(logits)[_array.rank(logits) - 1]
        losses: Tensor = raw_ops.SparseSoftmaxCrossEntropyWithLogits(
            features=_array.reshape(logits, [-1, classes]),
            labels=_array.reshape(labels, [-1]),
            name=name,
        )[0]
        return losses


def sparse_softmax_cross_entropy_with_logits(
    _sentinel: None = None,
    labels: TensorLike = None,
    logits: TensorLike = None,
    name: str | None = None,
) -> Tensor:
    """-log(softmax(logits)) at each label, which is an index into the last axis of the logits."""
    _require_named(_sentinel, labels, logits)
    with name_scope(name, "SparseSoftmaxCrossEntropyWithLogits", [labels, logits]):
        labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
        if logits.shape.ndims == 0 or not labels.shape.is_compatible_with(logits.shape[:-1]):
            raise ValueError(
                "labels must have the shape of the logits without their last axis, "
                f"but the shapes are {labels.shape} and {logits.shape}"
            )
        scores = _widened(logits)
        shape = _array.shape(labels)
        if logits.shape.ndims == 2:
            losses, _ = raw_ops.SparseSoftmaxCrossEntropyWithLogits(
                features=scores, labels=labels, name=name
            )
        else:
            losses = _array.reshape(_sparse_losses_of_any_rank(labels, scores, name), shape)
            losses.set_shape(labels.shape)
        return cast_dense(losses, logits.dtype)
