"""Activations and losses that never moved to `tf.nn`, or that had other arguments there."""

from typing import Any

import headrace as tf
from headrace import _lazy
from headrace._framework import TensorLike
from headrace.nn import conv1d_transpose

__all__ = [
    "alpha_dropout",
    "conv1d_transpose",
    "deprecated_flipped_sigmoid_cross_entropy_with_logits",
    "deprecated_flipped_softmax_cross_entropy_with_logits",
    "deprecated_flipped_sparse_softmax_cross_entropy_with_logits",
    "nth_element",
    "sampled_sparse_softmax_loss",
    "scaled_softplus",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, others="this part of contrib.nn")

# The limit of SELU far below zero.
_SATURATION = -1.7580993408473766


def alpha_dropout(
    x: TensorLike,
    keep_prob: TensorLike,
    noise_shape: TensorLike = None,
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    """Dropout for SELU, which keeps a zero mean and unit variance (Klambauer et al., 2017)."""
    with tf.name_scope(name, "alpha_dropout", [x]):
        x = tf.convert_to_tensor(x, name="x")
        if isinstance(keep_prob, int | float) and not 0 < keep_prob <= 1:
            raise ValueError(f"keep_prob must be in the range (0, 1], got {keep_prob}")
        keep = tf.convert_to_tensor(keep_prob, x.dtype.base_dtype, name="keep_prob")
        keep.shape.assert_has_rank(0)
        if tf.get_static_value(keep) == 1:
            return x
        shape = tf.shape(x) if noise_shape is None else noise_shape
        noise = tf.random_uniform(shape, dtype=keep.dtype, seed=seed)
        is_kept = tf.cast(noise >= 1 - keep, keep.dtype)
        saturated = x * is_kept + _SATURATION * (1 - is_kept)
        scale = (keep + keep * (1 - keep) * _SATURATION**2) ** -0.5
        shift = -scale * _SATURATION * (1 - keep)
        return scale * saturated + shift


def scaled_softplus(
    x: TensorLike, alpha: TensorLike, clip: TensorLike = None, name: str | None = None
) -> Any:
    """alpha * softplus(x / alpha), but at most `clip`. It nears ReLU as `alpha` nears zero."""
    with tf.name_scope(name, "scaled_softplus", [x, alpha, clip]):
        x = tf.convert_to_tensor(x, name="x")
        y = tf.nn.softplus(x / alpha) * alpha
        return y if clip is None else tf.minimum(y, clip)


def nth_element(
    input: TensorLike, n: TensorLike, reverse: bool = False, name: str | None = None
) -> Any:
    """The element that sorting would put at position `n` of the last axis."""
    with tf.name_scope(name, "NthElement", [input, n]):
        ordered = tf.sort(input, direction="DESCENDING" if reverse else "ASCENDING")
        return tf.gather(ordered, n, axis=-1)


def sampled_sparse_softmax_loss(
    weights: Any,
    biases: TensorLike,
    labels: TensorLike,
    inputs: TensorLike,
    num_sampled: int,
    num_classes: int,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str = "sampled_sparse_softmax_loss",
) -> Any:
    """`tf.nn.sampled_softmax_loss` with one true class for each example."""
    return tf.nn.sampled_softmax_loss(**locals())


def deprecated_flipped_sigmoid_cross_entropy_with_logits(
    logits: TensorLike, targets: TensorLike, name: str | None = None
) -> Any:
    """The loss of that name, with its arguments as they were before TensorFlow 1.0."""
    return tf.nn.sigmoid_cross_entropy_with_logits(labels=targets, logits=logits, name=name)


def deprecated_flipped_softmax_cross_entropy_with_logits(
    logits: TensorLike, labels: TensorLike, dim: int = -1, name: str | None = None
) -> Any:
    """The loss of that name, with its arguments as they were before TensorFlow 1.0."""
    return tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits, dim=dim, name=name)


def deprecated_flipped_sparse_softmax_cross_entropy_with_logits(
    logits: TensorLike, labels: TensorLike, name: str | None = None
) -> Any:
    """The loss of that name, with its arguments as they were before TensorFlow 1.0."""
    return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name=name)
