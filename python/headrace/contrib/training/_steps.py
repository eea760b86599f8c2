"""A training step, and changes to its gradients."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from headrace import debugging, summary
from headrace._control_flow import no_op, with_dependencies
from headrace._framework import (
    GraphKeys,
    Tensor,
    TensorLike,
    control_dependencies,
    get_collection,
    get_collection_ref,
    name_scope,
)
from headrace._variables import Variable
from headrace.math._casts import cast_dense
from headrace.math._clipping import clip_by_norm
from headrace.math._norms import global_norm
from headrace.math._slices import values_of, with_values
from headrace.train._global_step import get_or_create_global_step
from headrace.train._optimizer import Optimizer

Pairs = list[tuple[Any, Variable]]  # a gradient, or None, and its variable

_DEFAULT_STEP = 0


def clip_gradient_norms(
    gradients_to_variables: Iterable[tuple[Any, Variable]], max_norm: TensorLike
) -> Pairs:
    """Scales down each gradient by itself, to a norm of at most `max_norm`."""
    return [
        (None if g is None else with_values(g, clip_by_norm(values_of(g), max_norm)), var)
        for g, var in gradients_to_variables
    ]


def clip_gradient_norms_fn(max_norm: TensorLike) -> Callable[[Pairs], Pairs]:
    """`clip_gradient_norms` as a `transform_grads_fn`."""
    return lambda pairs: clip_gradient_norms(pairs, max_norm)


def multiply_gradients(
    grads_and_vars: Pairs, gradient_multipliers: Mapping[Any, TensorLike]
) -> Pairs:
    """Scales the gradients of the variables that are listed, as themselves or by name."""
    if not gradient_multipliers:
        raise ValueError("gradient_multipliers is empty")
    scaled = []
    for gradient, var in grads_and_vars:
        factor = gradient_multipliers.get(var, gradient_multipliers.get(var.op.name))
        if factor is not None:
            if gradient is None:
                raise ValueError(f"{var.op.name} has no gradient to multiply")
            gradient = with_values(
                gradient, values_of(gradient) * cast_dense(factor, gradient.dtype)
            )
        scaled.append((gradient, var))
    return scaled


def add_gradients_summaries(grads_and_vars: Pairs) -> list[Tensor]:
    """A histogram and the norm of each gradient."""
    summaries = []
    for gradient, var in grads_and_vars:
        if gradient is not None:
            values = values_of(gradient)
            summaries.append(summary.histogram(f"{var.op.name}_gradient", values))
            summaries.append(summary.scalar(f"{var.op.name}_gradient_norm", global_norm([values])))
    return summaries


def create_train_op(
    total_loss: Tensor,
    optimizer: Optimizer,
    global_step: Any = _DEFAULT_STEP,
    update_ops: Iterable[Any] | None = None,
    variables_to_train: Iterable[Variable] | None = None,
    transform_grads_fn: Callable[[Pairs], Pairs] | None = None,
    summarize_gradients: bool = False,
    gate_gradients: int = Optimizer.GATE_OP,
    aggregation_method: int | None = None,
    colocate_gradients_with_ops: bool = False,
    check_numerics: bool = True,
) -> Tensor:
    """The loss, which when fetched also takes a step and runs `update_ops`.

    Those are by default the collection UPDATE_OPS. With a `global_step` of None nothing counts.
    """
    if global_step is _DEFAULT_STEP:
        global_step = get_or_create_global_step()
    updates = list(get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else update_ops)
    if updates:
        with control_dependencies(updates):
            barrier = no_op(name="update_barrier")
        total_loss = with_dependencies([barrier], total_loss)
    pairs = optimizer.compute_gradients(
        total_loss,
        None if variables_to_train is None else list(variables_to_train),
        gate_gradients=gate_gradients,
        aggregation_method=aggregation_method,
        colocate_gradients_with_ops=colocate_gradients_with_ops,
    )
    if transform_grads_fn is not None:
        pairs = transform_grads_fn(pairs)
    if summarize_gradients:
        with name_scope("summarize_grads"):
            add_gradients_summaries(pairs)
    step = optimizer.apply_gradients(pairs, global_step=global_step)
    with name_scope("train_op"):
        if check_numerics:
            total_loss = debugging.check_numerics(total_loss, "LossTensor is inf or nan")
        train_op: Tensor = with_dependencies([step], total_loss)
    get_collection_ref(GraphKeys.TRAIN_OP).append(train_op)
    return train_op
