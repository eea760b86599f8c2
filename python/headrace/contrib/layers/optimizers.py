"""A training step in one call."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import headrace as tf
from headrace import _lazy
from headrace._control_flow import with_dependencies
from headrace.contrib.framework._variables import assert_or_get_global_step
from headrace.math._slices import values_of, with_values

__all__ = ["OPTIMIZER_CLS_NAMES", "OPTIMIZER_SUMMARIES", "optimize_loss"]
__dir__ = _lazy.directory(__all__)

OPTIMIZER_CLS_NAMES: dict[str, Callable[..., Any]] = {
    "Adagrad": tf.train.AdagradOptimizer,
    "Adam": tf.train.AdamOptimizer,
    "Ftrl": tf.train.FtrlOptimizer,
    "Momentum": functools.partial(tf.train.MomentumOptimizer, momentum=0.9),
    "RMSProp": tf.train.RMSPropOptimizer,
    "SGD": tf.train.GradientDescentOptimizer,
}
OPTIMIZER_SUMMARIES = [
    "learning_rate",
    "loss",
    "gradients",
    "gradient_norm",
    "global_gradient_norm",
]

# Each gradient, or None, with its variable.
Pairs = list[tuple[Any, Any]]


def _rate(learning_rate: Any) -> Any:
    if learning_rate is None or (tf.is_tensor(learning_rate) and learning_rate.shape.ndims == 0):
        return learning_rate
    if not isinstance(learning_rate, float) or learning_rate < 0:
        raise ValueError(
            f"Learning rate should be a 0d Tensor or a float of at least 0: {learning_rate!r}"
        )
    start = tf.constant_initializer(learning_rate)
    return tf.get_variable("learning_rate", [], initializer=start, trainable=False)


def _optimizer(given: Any, rate: Any) -> Any:
    if isinstance(given, str) and given not in OPTIMIZER_CLS_NAMES:
        raise ValueError(f"Optimizer name should be one of {list(OPTIMIZER_CLS_NAMES)}: {given!r}")
    if isinstance(given, str | type):
        if rate is None:
            raise ValueError(f"Learning rate is None, but the optimizer {given!r} needs one")
        given = (OPTIMIZER_CLS_NAMES[given] if isinstance(given, str) else given)(
            learning_rate=rate
        )
    elif callable(given):
        given = given() if rate is None else given(rate)
    if not isinstance(given, tf.train.Optimizer):
        raise ValueError(f"Unrecognized optimizer: {given!r}")
    return given


def _noisy(gradient: Any, scale: Any) -> Any:
    if gradient is None:
        return None
    is_sparse = isinstance(gradient, tf.IndexedSlices)
    noise = tf.truncated_normal(gradient.dense_shape if is_sparse else gradient.shape) * scale
    return tf.convert_to_tensor(gradient) + noise


def _multiplied(gradient: Any, variable: Any, multipliers: Mapping[Any, Any]) -> Any:
    factor = multipliers.get(variable, multipliers.get(variable.name))
    if gradient is None or factor is None:
        return gradient
    return with_values(gradient, values_of(gradient) * tf.cast(factor, gradient.dtype))


def _clipped(pairs: Pairs, clip_gradients: Any) -> Pairs:
    if callable(clip_gradients):
        return list(clip_gradients(pairs))
    if not isinstance(clip_gradients, float):
        raise ValueError(f"clip_gradients must be a float or a function, not {clip_gradients!r}")
    gradients, _ = tf.clip_by_global_norm([gradient for gradient, _ in pairs], clip_gradients)
    return [(gradient, pair[1]) for gradient, pair in zip(gradients, pairs, strict=True)]


def _summarize_each(pairs: Pairs, summaries: Sequence[str]) -> None:
    for gradient, variable in pairs:
        name = variable.name.replace(":", "_")
        if gradient is not None and "gradients" in summaries:
            tf.summary.histogram(f"gradients/{name}", values_of(gradient))
        if gradient is not None and "gradient_norm" in summaries:
            tf.summary.scalar(f"gradient_norm/{name}", tf.global_norm([values_of(gradient)]))


def optimize_loss(
    loss: Any,
    global_step: Any,
    learning_rate: Any,
    optimizer: Any,
    gradient_noise_scale: Any = None,
    gradient_multipliers: Mapping[Any, Any] | None = None,
    clip_gradients: Any = None,
    learning_rate_decay_fn: Callable[[Any, Any], Any] | None = None,
    update_ops: Any = None,
    variables: Any = None,
    name: Any = None,
    summaries: Sequence[str] | None = None,
    colocate_gradients_with_ops: bool = False,
    increment_global_step: bool = True,
) -> Any:
    """The loss, as a tensor that runs `update_ops` (by default UPDATE_OPS) and a training step.

    `optimizer` is a name, a class, an instance, or a function of the learning rate.
    `clip_gradients` is a global norm, or a function of the pairs of gradient and variable.
    """
    loss = tf.convert_to_tensor(loss)
    tf.assert_scalar(loss)
    global_step = assert_or_get_global_step(None, global_step)
    if summaries is None:
        summaries = ["loss", "learning_rate", "global_gradient_norm"]
    if not set(summaries) <= set(OPTIMIZER_SUMMARIES):
        raise ValueError(f"Summaries should be among {OPTIMIZER_SUMMARIES}, not {summaries}")

    def summarize_norm(label: str) -> None:
        if {"global_gradient_norm", "gradient_norm"} & set(summaries):
            tf.summary.scalar(f"global_norm/{label}", tf.global_norm([g for g, _ in pairs]))

    with tf.variable_scope(name, "OptimizeLoss", [loss, global_step]):
        updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS) if update_ops is None else update_ops
        loss = with_dependencies(list(updates), loss) if updates else loss
        rate = _rate(learning_rate)
        if rate is not None and learning_rate_decay_fn is not None:
            if global_step is None:
                raise ValueError("global_step is required for learning_rate_decay_fn")
            rate = learning_rate_decay_fn(rate, global_step)
            if "learning_rate" in summaries:
                tf.summary.scalar("learning_rate", rate)
        optimizer = _optimizer(optimizer, rate)
        pairs: Pairs = optimizer.compute_gradients(
            loss, variables, colocate_gradients_with_ops=colocate_gradients_with_ops
        )
        if gradient_noise_scale is not None:
            pairs = [(_noisy(g, gradient_noise_scale), v) for g, v in pairs]
        if gradient_multipliers is not None:
            pairs = [(_multiplied(g, v, gradient_multipliers), v) for g, v in pairs]
        summarize_norm("gradient_norm")
        if clip_gradients is not None:
            pairs = _clipped(pairs, clip_gradients)
        if "loss" in summaries:
            tf.summary.scalar("loss", loss)
        _summarize_each(pairs, summaries)
        if clip_gradients is not None:
            summarize_norm("clipped_gradient_norm")
        step = global_step if increment_global_step else None
        return with_dependencies([optimizer.apply_gradients(pairs, step, "train")], loss)
