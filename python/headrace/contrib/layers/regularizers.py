"""Functions that make a penalty of a tensor of weights, or None for no penalty."""

import numbers
from collections.abc import Callable, Iterable
from typing import Any

import headrace as tf
from headrace import _lazy

__all__ = [
    "apply_regularization",
    "l1_l2_regularizer",
    "l1_regularizer",
    "l2_regularizer",
    "sum_regularizer",
]
__dir__ = _lazy.directory(__all__)

Regularizer = Callable[[Any], Any]


def _is_off(scale: Any) -> bool:
    if isinstance(scale, numbers.Integral):
        raise ValueError(f"scale cannot be an integer: {scale}")
    if isinstance(scale, numbers.Real) and scale < 0:
        raise ValueError(f"Setting a scale less than 0 on a regularizer: {scale}")
    return isinstance(scale, numbers.Real) and scale == 0


def _scaled(measure: Regularizer, scale: Any, scope: str | None, default_name: str) -> Regularizer:
    if _is_off(scale):
        return tf.no_regularizer

    def penalty(weights: Any) -> Any:
        with tf.name_scope(scope, default_name, [weights]) as name:
            factor = tf.convert_to_tensor(scale, weights.dtype.base_dtype, name="scale")
            return tf.multiply(factor, measure(weights), name=name)

    return penalty


def l1_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    """`scale` times the sum of the magnitudes."""
    return _scaled(lambda weights: tf.reduce_sum(tf.abs(weights)), scale, scope, "l1_regularizer")


def l2_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    """`scale` times half the sum of the squares."""
    return _scaled(tf.nn.l2_loss, scale, scope, "l2_regularizer")


def l1_l2_regularizer(
    scale_l1: Any = 1.0, scale_l2: Any = 1.0, scope: str | None = None
) -> Regularizer:
    """The sum of `l1_regularizer` and `l2_regularizer`."""
    scope = scope or "l1_l2_regularizer"
    l1_is_off, l2_is_off = _is_off(scale_l1), _is_off(scale_l2)
    if l1_is_off or l2_is_off:
        return l2_regularizer(scale_l2, scope) if l1_is_off else l1_regularizer(scale_l1, scope)
    both: Regularizer = sum_regularizer([l1_regularizer(scale_l1), l2_regularizer(scale_l2)], scope)
    return both


def sum_regularizer(regularizer_list: Iterable[Any], scope: str | None = None) -> Any:
    """The sum of those regularizers that are not None, or None if all are."""
    regularizers = [each for each in regularizer_list if each is not None]

    def penalty(weights: Any) -> Any:
        with tf.name_scope(scope, "sum_regularizer", [weights]) as name:
            terms = [term for each in regularizers if (term := each(weights)) is not None]
            return tf.add_n(terms, name=name) if terms else None

    return penalty if regularizers else None


def apply_regularization(regularizer: Regularizer, weights_list: Any = None) -> Any:
    """The total penalty of these weights, or of WEIGHTS. It joins REGULARIZATION_LOSSES."""
    weights_list = weights_list or tf.get_collection(tf.GraphKeys.WEIGHTS)
    if not weights_list:
        raise ValueError("No weights to regularize.")
    with tf.name_scope("get_regularization_penalty", values=weights_list) as name:
        terms = [regularizer(weights) for weights in weights_list]
        terms = [tf.constant(0.0) if term is None else term for term in terms]
        if any(term.shape.ndims != 0 for term in terms):
            raise ValueError(f"A regularizer must return a scalar Tensor, but these are {terms}")
        total = tf.add_n(terms, name=name)
    tf.add_to_collection(tf.GraphKeys.REGULARIZATION_LOSSES, total)
    return total
