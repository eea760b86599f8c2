"""Discrete Fourier transforms of any length.

`fft_length` has a length for each transformed axis of the real side. The input is cropped to fit,
or padded with zeros.
"""

from __future__ import annotations

from collections.abc import Sequence

from headrace import _array, dtypes, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math import maximum
from headrace.signal._sizes import size_along

__all__ = [
    "fft",
    "fft2d",
    "fft3d",
    "fftshift",
    "ifft",
    "ifft2d",
    "ifft3d",
    "ifftshift",
    "irfft",
    "irfft2d",
    "irfft3d",
    "rfft",
    "rfft2d",
    "rfft3d",
]


def fft(input: TensorLike, name: str | None = None) -> Tensor:
    """The Fourier transform over the last axis."""
    return raw_ops.FFT(input=input, name=name)


def ifft(input: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `fft`."""
    return raw_ops.IFFT(input=input, name=name)


def fft2d(input: TensorLike, name: str | None = None) -> Tensor:
    """The Fourier transform over the last two axes."""
    return raw_ops.FFT2D(input=input, name=name)


def ifft2d(input: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `fft2d`."""
    return raw_ops.IFFT2D(input=input, name=name)


def fft3d(input: TensorLike, name: str | None = None) -> Tensor:
    """The Fourier transform over the last three axes."""
    return raw_ops.FFT3D(input=input, name=name)


def ifft3d(input: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `fft3d`."""
    return raw_ops.IFFT3D(input=input, name=name)


def _real(op: str, axes: int, x: TensorLike, fft_length: TensorLike, name: str | None) -> Tensor:
    is_inverse = op.startswith("I")
    with name_scope(name, op.lower(), [x, fft_length]) as scope:
        x = convert_to_tensor(x, dtypes.complex64 if is_inverse else dtypes.float32)
        x.shape.with_rank_at_least(axes)
        if fft_length is None:
            *others, last = (size_along(x, axis) for axis in range(-axes, 0))
            fft_length = _array.stack([*others, maximum(2 * (last - 1), 0) if is_inverse else last])
        result: Tensor = getattr(raw_ops, op)(input=x, fft_length=fft_length, name=scope)
        return result


def rfft(
    input_tensor: TensorLike, fft_length: TensorLike = None, name: str | None = None
) -> Tensor:
    """`fft` of real numbers. The last axis keeps the first n // 2 + 1 frequencies."""
    return _real("RFFT", 1, input_tensor, fft_length, name)


def irfft(
    input_tensor: TensorLike, fft_length: TensorLike = None, name: str | None = None
) -> Tensor:
    """The inverse of `rfft`. By default the last length is even."""
    return _real("IRFFT", 1, input_tensor, fft_length, name)


def rfft2d(
    input_tensor: TensorLike, fft_length: TensorLike = None, name: str | None = None
) -> Tensor:
    """`fft2d` of real numbers. The last axis keeps the first n // 2 + 1 frequencies."""
    return _real("RFFT2D", 2, input_tensor, fft_length, name)


def irfft2d(
    input_tensor: TensorLike, fft_length: TensorLike = None, name: str | None = None
) -> Tensor:
    """The inverse of `rfft2d`. By default the last length is even."""
    return _real("IRFFT2D", 2, input_tensor, fft_length, name)


def rfft3d(
    input_tensor: TensorLike, fft_length: TensorLike = None, name: str | None = None
) -> Tensor:
    """`fft3d` of real numbers. The last axis keeps the first n // 2 + 1 frequencies."""
    return _real("RFFT3D", 3, input_tensor, fft_length, name)


def irfft3d(
    input_tensor: TensorLike, fft_length: TensorLike = None, name: str | None = None
) -> Tensor:
    """The inverse of `rfft3d`. By default the last length is even."""
    return _real("IRFFT3D", 3, input_tensor, fft_length, name)


def _roll_halves(x: TensorLike, axes: int | Sequence[int] | None, sign: int) -> Tensor:
    x = convert_to_tensor(x)
    rank = _array.rank(x)
    rolled = _array.range(rank) if axes is None else convert_to_tensor(axes, dtypes.int32)
    halves = _array.gather(_array.shape(x), rolled % rank) // 2
    return raw_ops.Roll(input=x, shift=sign * halves, axis=rolled)


def fftshift(
    x: TensorLike, axes: int | Sequence[int] | None = None, name: str | None = None
) -> Tensor:
    """Moves the zero frequency to the middle of some axes, or of all."""
    with name_scope(name, "fftshift", [x]):
        return _roll_halves(x, axes, 1)


def ifftshift(
    x: TensorLike, axes: int | Sequence[int] | None = None, name: str | None = None
) -> Tensor:
    """The inverse of `fftshift`."""
    with name_scope(name, "ifftshift", [x]):
        return _roll_halves(x, axes, -1)
