"""The loss of a batch of sequences."""

from collections.abc import Callable

from headrace import _array, math, nn
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math._casts import cast


def sequence_loss(
    logits: TensorLike,
    targets: TensorLike,
    weights: TensorLike,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Callable[..., Tensor] | None = None,
    name: str | None = None,
) -> Tensor:
    """The weighted cross entropy of logits of [batch, time, classes], reduced along some axes.

    An average is divided by the sum of the weights, and a sum by how many of them are not zero.
    `softmax_loss_function(labels, logits)` stands in for the cross entropy.
    """
    averaged = [average_across_batch, average_across_timesteps]
    summed = [sum_over_batch, sum_over_timesteps]
    if any(a and s for a, s in zip(averaged, summed, strict=True)):
        raise ValueError("An axis cannot be both averaged across and summed over")
    with name_scope(name, "sequence_loss", [logits, targets, weights]):
        logits, targets, weights = map(convert_to_tensor, (logits, targets, weights))
        if (logits.shape.rank, targets.shape.rank, weights.shape.rank) != (3, 2, 2):
            raise ValueError(
                "Logits must be [batch, time, classes], and targets and weights [batch, time], but "
                f"they are {logits.shape}, {targets.shape} and {weights.shape}"
            )
        rows = _array.reshape(logits, [-1, _array.shape(logits)[2]])
        measure = softmax_loss_function or nn.sparse_softmax_cross_entropy_with_logits
        losses = measure(labels=_array.reshape(targets, [-1]), logits=rows)
        losses *= _array.reshape(weights, [-1])

        def reduced(axes: list[int] | None, is_average: bool) -> Tensor:
            total = math.reduce_sum(losses, axes)
            if is_average:
                return math.divide_no_nan(total, math.reduce_sum(weights, axes))
            return math.divide_no_nan(total, cast(math.count_nonzero(weights, axes), total.dtype))

        if all(averaged) or all(summed):
            return reduced(None, all(averaged))
        losses = _array.reshape(losses, _array.shape(logits)[0:2])
        for is_average, chosen in ((True, averaged), (False, summed)):
            if any(chosen):
                return reduced([chosen.index(True)], is_average)
        return losses
