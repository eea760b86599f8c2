"""Softmax along any axis."""

from __future__ import annotations

from collections.abc import Callable

from headrace import _array, errors, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, is_tensor, renamed
from headrace.math._arithmetic import subtract


def _swap_with_last(x: Tensor, axis: TensorLike, rank: Tensor, name: str | None = None) -> Tensor:
    last = subtract(rank, 1)
    order = _array.concat([_array.range(axis), [last], _array.range(axis + 1, last), [axis]], 0)
    return _array.transpose(x, order, name=name)


def _along(
    op: Callable[..., Tensor], logits: TensorLike, axis: TensorLike, name: str | None
) -> Tensor:
    """Applies an op that works on the last axis to any other."""
    logits = convert_to_tensor(logits)
    known_rank = logits.shape.ndims
    if not is_tensor(axis) and (axis is None or axis == -1 or axis + 1 == known_rank):
        return op(logits=logits, name=name)
    if known_rank is None:
        raise ValueError("The rank of the logits must be known, unless the axis is -1")
    if not is_tensor(axis) and not -known_rank <= axis < known_rank:
        message = f"Axis {axis} is out of range for logits of rank {known_rank}"
        raise errors.InvalidArgumentError(None, None, message)

    # The rank is taken twice, and the axis wrapped twice, to add as many nodes as TensorFlow does.
    rank = _array.rank(logits)
    if is_tensor(axis):
        axis = _array.where(axis < 0, axis + rank, axis)
    elif axis < 0:
        axis = axis + rank
    rank = _array.rank(logits)
    axis = axis % known_rank
    result = _swap_with_last(op(logits=_swap_with_last(logits, axis, rank)), axis, rank, name)
    result.set_shape(logits.shape)
    return result


def softmax(
    logits: TensorLike, axis: TensorLike = None, name: str | None = None, dim: TensorLike = None
) -> Tensor:
    """exp(logits), scaled to sum to 1 along `axis`, which is the last by default."""
    return _along(raw_ops.Softmax, logits, renamed("axis", axis, "dim", dim), name)


def log_softmax(
    logits: TensorLike, axis: TensorLike = None, name: str | None = None, dim: TensorLike = None
) -> Tensor:
    """log(softmax(logits)), without underflow."""
    return _along(raw_ops.LogSoftmax, logits, renamed("axis", axis, "dim", dim), name)
