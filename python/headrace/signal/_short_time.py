"""The short-time Fourier transform.

A window function is called as `window_fn(frame_length, dtype=dtype)`, and None is no window.
`fft_length` is by default the first power of two that holds a frame.
"""

from __future__ import annotations

from collections.abc import Callable

from headrace import _array
from headrace._framework import DType, Tensor, TensorLike, name_scope
from headrace.math import reduce_sum, square
from headrace.math._casts import cast_dense
from headrace.signal._fourier import irfft, rfft
from headrace.signal._frames import frame, overlap_and_add
from headrace.signal._sizes import as_scalar, resized
from headrace.signal._windows import hann_window

__all__ = ["inverse_stft", "inverse_stft_window_fn", "stft"]


def _lengths(frame_length: TensorLike, fft_length: TensorLike) -> tuple[Tensor, Tensor]:
    length = as_scalar(frame_length, "frame_length")
    if fft_length is None:
        fft_length = 2 ** reduce_sum(cast_dense(length > [2**k for k in range(30)], length.dtype))
    return length, _array.stack([as_scalar(fft_length, "fft_length")])


def stft(
    signals: TensorLike,
    frame_length: TensorLike,
    frame_step: TensorLike,
    fft_length: TensorLike = None,
    window_fn: Callable[..., Tensor] | None = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Tensor:
    """The `rfft` of each windowed frame of the signals on the last axis."""
    with name_scope(name, "stft", [signals, frame_length, frame_step]):
        frame_length, fft_length = _lengths(frame_length, fft_length)
        frames = frame(signals, frame_length, frame_step, pad_end)
        if window_fn is not None:
            frames *= window_fn(frame_length, dtype=frames.dtype)
        return rfft(frames, fft_length)


def inverse_stft(
    stfts: TensorLike,
    frame_length: TensorLike,
    frame_step: TensorLike,
    fft_length: TensorLike = None,
    window_fn: Callable[..., Tensor] | None = hann_window,
    name: str | None = None,
) -> Tensor:
    """Adds up the windowed `irfft` of each frame. `inverse_stft_window_fn` makes it undo `stft`."""
    with name_scope(name, "inverse_stft", [stfts]):
        frame_length, fft_length = _lengths(frame_length, fft_length)
        frames = resized(irfft(stfts, fft_length), frame_length)
        if window_fn is not None:
            frames *= window_fn(frame_length, dtype=frames.dtype)
        return overlap_and_add(frames, frame_step)


def inverse_stft_window_fn(
    frame_step: TensorLike,
    forward_window_fn: Callable[..., Tensor] = hann_window,
    name: str | None = None,
) -> Callable[[TensorLike, DType], Tensor]:
    """The window function with which `inverse_stft` undoes an `stft` that used the forward one."""

    def window_fn(frame_length: TensorLike, dtype: DType) -> Tensor:
        with name_scope(name, "inverse_stft_window_fn", [frame_length, frame_step]):
            length = as_scalar(frame_length, "frame_length")
            step = as_scalar(frame_step, "frame_step")
            forward = forward_window_fn(length, dtype=dtype)
            # The positions in a frame that one sample takes, as the frames move past it.
            phases = _array.range(length) % step
            energy = _array.unsorted_segment_sum(square(forward), phases, step)
            return forward / _array.gather(energy, phases)

    return window_fn
