"""Making a training step of a loss, and running it."""

from collections.abc import Mapping
from typing import Any

import headrace as tf
from headrace import _lazy
from headrace.contrib.slim._loop import DEFAULT, train, train_step
from headrace.contrib.training import _steps
from headrace.contrib.training._steps import Pairs, clip_gradient_norms, multiply_gradients
from headrace.math._slices import values_of

__all__ = [
    "add_gradients_summaries",
    "clip_gradient_norms",
    "create_train_op",
    "multiply_gradients",
    "train",
    "train_step",
]
__dir__ = _lazy.directory(__all__)


def add_gradients_summaries(grads_and_vars: Pairs) -> list[Any]:
    """A histogram and the norm of each gradient, in a scope named after its variable."""
    return [
        summary
        for g, variable in grads_and_vars
        if g is not None
        for summary in (
            tf.summary.histogram(f"{variable.op.name}/gradient", values_of(g)),
            tf.summary.scalar(f"{variable.op.name}/gradient_norm", tf.global_norm([values_of(g)])),
        )
    ]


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

    def transformed(pairs: Pairs) -> Pairs:
        if gradient_multipliers:
            with tf.name_scope("multiply_grads"):
                pairs = multiply_gradients(pairs, gradient_multipliers)
        if clip_gradient_norm > 0:
            with tf.name_scope("clip_grads"):
                pairs = clip_gradient_norms(pairs, clip_gradient_norm)
        return pairs

    return _steps.create_train_op(
        total_loss,
        optimizer,
        global_step,
        update_ops,
        variables_to_train,
        transformed,
        summarize_gradients,
        gate_gradients,
        aggregation_method,
        colocate_gradients_with_ops,
        check_numerics,
    )
