"""Cutting a signal into frames that may overlap, and adding frames back together."""

from __future__ import annotations

from headrace import _array
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math import maximum, reduce_prod
from headrace.signal._sizes import as_scalar, padded, size_along

__all__ = ["frame", "overlap_and_add"]


def _positions(count: Tensor, length: Tensor, step: Tensor) -> Tensor:
    """For each frame, where its samples lie in the signal."""
    return _array.range(count)[:, None] * step + _array.range(length)


def frame(
    signal: TensorLike,
    frame_length: TensorLike,
    frame_step: TensorLike,
    pad_end: bool = False,
    pad_value: TensorLike = 0,
    axis: TensorLike = -1,
    name: str | None = None,
) -> Tensor:
    """Replaces an axis by two: frames that start `frame_step` apart, and their samples.

    Frames that run past the end are dropped or, with `pad_end`, filled with `pad_value`.
    """
    with name_scope(name, "frame", [signal, frame_length, frame_step, pad_value]):
        signal = convert_to_tensor(signal, name="signal")
        signal.shape.with_rank_at_least(1)
        length, step = as_scalar(frame_length, "frame_length"), as_scalar(frame_step, "frame_step")
        size = size_along(signal, axis)
        if pad_end:
            count = -(-size // step)
            signal = padded(signal, (count - 1) * step + length, axis, pad_value)
        else:
            count = maximum((size - length) // step + 1, 0)
        return _array.gather(signal, _positions(count, length, step), axis=axis)


def overlap_and_add(signal: TensorLike, frame_step: TensorLike, name: str | None = None) -> Tensor:
    """Adds up the frames on the last two axes, each `frame_step` later than the one before."""
    with name_scope(name, "overlap_and_add", [signal, frame_step]):
        signal = convert_to_tensor(signal, name="signal")
        signal.shape.with_rank_at_least(2)
        step = as_scalar(frame_step, "frame_step")
        count, length = size_along(signal, -2), size_along(signal, -1)
        size = maximum((count - 1) * step + length, 0)
        batch = _array.shape(signal)[:-2]
        frames = _array.reshape(signal, [reduce_prod(batch), count, length])
        sums = _array.unsorted_segment_sum(
            _array.transpose(frames, [1, 2, 0]), _positions(count, length, step), size
        )
        return _array.reshape(_array.transpose(sums), _array.concat([batch, [size]], 0))
