"""Making a training step of a loss, and running it."""

from collections.abc import Mapping
from typing import Any

import headrace as tf
from headrace import _lazy
from headrace._control_flow import with_dependencies
from headrace.contrib.layers.optimizers import Pairs
from headrace.contrib.slim._loop import DEFAULT, train, train_step
from headrace.math._slices import values_of, with_values

__all__ = [
    "add_gradients_summaries",
    "clip_gradient_norms",
    "create_train_op",
    "multiply_gradients",
    "train",
    "train_step",
]
__dir__ = _lazy.directory(__all__)


def clip_gradient_norms(gradients_to_variables: Pairs, max_norm: Any) -> Pairs:
    """Scales each gradient down to a norm of at most `max_norm`."""
    return [
        (None if g is None else with_values(g, tf.clip_by_norm(values_of(g), max_norm)), variable)
        for g, variable in gradients_to_variables
    ]


def multiply_gradients(grads_and_vars: Pairs, gradient_multipliers: Mapping[Any, Any]) -> Pairs:
    """Multiplies gradients by the factors given for their variables, or for their names."""
    if not isinstance(gradient_multipliers, Mapping) or not gradient_multipliers:
        raise ValueError("`gradient_multipliers` must be a dict that is not empty")

    def multiplied(gradient: Any, variable: Any) -> Any:
        factor = gradient_multipliers.get(variable, gradient_multipliers.get(variable.op.name))
        if factor is None:
            return gradient
        if gradient is None:
            raise ValueError(f"There is a multiplier for {variable.op.name}, but no gradient")
        factor = tf.convert_to_tensor(factor, gradient.dtype)
        return with_values(gradient, values_of(gradient) * factor)

    return [(multiplied(gradient, variable), variable) for gradient, variable in grads_and_vars]


def add_gradients_summaries(grads_and_vars: Pairs) -> list[Any]:
    """A histogram of each gradient, and a summary of its norm."""
    return _summaries(grads_and_vars, "/")


def _summaries(pairs: Pairs, separator: str) -> list[Any]:
    summaries = []
    for gradient, variable in pairs:
        if gradient is not None:
            tag, values = f"{variable.op.name}{separator}gradient", values_of(gradient)
            summaries.append(tf.summary.histogram(tag, values))
            summaries.append(tf.summary.scalar(f"{tag}_norm", tf.global_norm([values])))
    return summaries


def create_train_op(
    total_loss: Any,
    optimizer: Any,
    global_step: Any = DEFAULT,
    update_ops: Any = None,
    variables_to_train: Any = None,
    clip_gradient_norm: float = 0,
    summarize_gradients: bool = False,
    gate_gradients: int = tf.train.Optimizer.GATE_OP,
    aggregation_method: Any = None,
    colocate_gradients_with_ops: bool = False,
    gradient_multipliers: Mapping[Any, Any] | None = None,
    check_numerics: bool = True,
) -> Any:
    """The loss, as a tensor that runs `update_ops` (by default UPDATE_OPS) and a training step."""
    if global_step is DEFAULT:
        global_step = tf.train.get_or_create_global_step()
    updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS) if update_ops is None else update_ops
    if updates:
        with tf.control_dependencies(list(updates)):
            barrier = tf.no_op("update_barrier")
        total_loss = with_dependencies([barrier], total_loss)
    pairs = optimizer.compute_gradients(
        total_loss,
        variables_to_train,
        gate_gradients=gate_gradients,
        aggregation_method=aggregation_method,
        colocate_gradients_with_ops=colocate_gradients_with_ops,
    )
    if gradient_multipliers:
        with tf.name_scope("multiply_grads"):
            pairs = multiply_gradients(pairs, gradient_multipliers)
    if clip_gradient_norm > 0:
        with tf.name_scope("clip_grads"):
            pairs = clip_gradient_norms(pairs, clip_gradient_norm)
    if summarize_gradients:
        with tf.name_scope("summarize_grads"):
            _summaries(pairs, "_")
    step = optimizer.apply_gradients(pairs, global_step=global_step)
    with tf.name_scope("train_op"):
        if check_numerics:
            total_loss = tf.check_numerics(total_loss, "LossTensor is inf or nan")
        train_op = with_dependencies([step], total_loss)
    tf.add_to_collection(tf.GraphKeys.TRAIN_OP, train_op)
    return train_op
