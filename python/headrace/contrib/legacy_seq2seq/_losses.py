"""Losses over a list with a tensor for each step."""

from collections.abc import Callable, Sequence
from typing import Any

from headrace import _array, math, nn
from headrace._framework import Tensor, TensorLike, name_scope
from headrace._variables import get_variable_scope, variable_scope
from headrace.math._casts import cast

Steps = Sequence[TensorLike]
LossFunction = Callable[..., Tensor]


def _cross_entropy(labels: TensorLike, logits: TensorLike) -> Tensor:
    labels = _array.reshape(labels, [-1])
    return nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)


def sequence_loss_by_example(
    logits: Steps,
    targets: Steps,
    weights: Steps,
    average_across_timesteps: bool = True,
    softmax_loss_function: LossFunction | None = None,
    name: str | None = None,
) -> Tensor:
    """Each row's weighted cross entropy, or `softmax_loss_function(labels, logits)`, over time."""
    counts = [len(logits), len(weights), len(targets)]
    if len(set(counts)) != 1:
        raise ValueError(f"Lengths of logits, weights, and targets must be the same: {counts}")
    measure = softmax_loss_function or _cross_entropy
    with name_scope(name, "sequence_loss_by_example", [*logits, *targets, *weights]):
        steps = zip(logits, targets, weights, strict=True)
        total: Tensor = math.add_n([measure(labels=y, logits=x) * w for x, y, w in steps])
        if average_across_timesteps:
            total /= math.add_n(weights) + 1e-12
        return total


def sequence_loss(
    logits: Steps,
    targets: Steps,
    weights: Steps,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: LossFunction | None = None,
    name: str | None = None,
) -> Tensor:
    """The mean or the sum of `sequence_loss_by_example`."""
    with name_scope(name, "sequence_loss", [*logits, *targets, *weights]):
        total = math.reduce_sum(
            sequence_loss_by_example(
                logits, targets, weights, average_across_timesteps, softmax_loss_function
            )
        )
        if average_across_batch:
            total /= cast(_array.shape(targets[0])[0], total.dtype)
        return total


def model_with_buckets(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    targets: Steps,
    weights: Steps,
    buckets: Sequence[tuple[int, int]],
    seq2seq: Callable[[Steps, Steps], Any],
    softmax_loss_function: LossFunction | None = None,
    per_example_loss: bool = False,
    name: str | None = None,
) -> tuple[list[Any], list[Tensor]]:
    """The outputs and the loss of `seq2seq` for each pair of lengths, with shared variables."""
    for label, steps, needed in (
        ("encoder_inputs", encoder_inputs, buckets[-1][0]),
        ("targets", targets, buckets[-1][1]),
        ("weights", weights, buckets[-1][1]),
    ):
        if len(steps) < needed:
            raise ValueError(f"The last bucket needs {needed} {label}, but there are {len(steps)}")
    measure = sequence_loss_by_example if per_example_loss else sequence_loss
    outputs: list[Any] = []
    losses = []
    with name_scope(name, "model_with_buckets", [*encoder_inputs, *decoder_inputs]):
        for read, written in buckets:
            with variable_scope(get_variable_scope(), reuse=bool(outputs)):
                outputs.append(seq2seq(encoder_inputs[:read], decoder_inputs[:written])[0])
                steps = (outputs[-1], targets[:written], weights[:written])
                losses.append(measure(*steps, softmax_loss_function=softmax_loss_function))
    return outputs, losses
