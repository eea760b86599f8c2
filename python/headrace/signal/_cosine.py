"""Discrete cosine transforms, by way of Fourier transforms of twice the length."""

from __future__ import annotations

from math import pi, sqrt

from headrace import _array, dtypes
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math import exp, real, rsqrt
from headrace.math._casts import cast_dense
from headrace.math._complex import complex
from headrace.signal._fourier import irfft, rfft
from headrace.signal._sizes import as_scalar, resized, size_along

__all__ = ["dct", "idct"]


def _check(type: int, n: int | None, axis: int, norm: str | None) -> None:
    if axis != -1:
        raise NotImplementedError(f"axis must be -1, but is {axis}")
    if n is not None and n < 1:
        raise ValueError(f"n must be positive or None, but is {n}")
    if type not in (1, 2, 3):
        raise ValueError(f"type must be 1, 2 or 3, but is {type}")
    if norm not in (None, "ortho") or (norm and type == 1):
        raise ValueError(f"A transform of type {type} has no normalization {norm!r}")


def _twiddles(size: Tensor, sign: int, first_weight: float, norm: str | None) -> Tensor:
    """Factors that move a spectrum by half a sample, and make the transform orthonormal."""
    length = cast_dense(size, dtypes.float32)
    frequencies = cast_dense(_array.range(size), dtypes.float32)
    factors = exp(complex(0.0, frequencies * (sign * pi / 2) / length))
    if norm is None:
        return factors
    weights = _array.one_hot(0, size, first_weight, 1.0) * rsqrt(2 * length)
    return factors * complex(weights, 0.0)


def dct(
    input: TensorLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The cosine transform of type 1, 2 or 3 over the last axis, cropped or padded to n.

    It is scaled as SciPy's is, and `norm="ortho"` makes types 2 and 3 orthonormal.
    """
    _check(type, n, axis, norm)
    with name_scope(name, "dct", [input]):
        x = convert_to_tensor(input, dtypes.float32)
        if n is not None:
            x = resized(x, as_scalar(n, "n"))
        if type == 1:
            if x.shape[-1:].num_elements() in (0, 1):
                raise ValueError(f"Type 1 needs at least two elements, but the shape is {x.shape}")
            return real(rfft(_array.concat([x, x[..., -2:0:-1]], -1)))
        size = size_along(x)
        if type == 2:
            return 2 * real(rfft(x, [2 * size])[..., :size] * _twiddles(size, -1, sqrt(0.5), norm))
        spectrum = complex(x, 0.0) * _twiddles(size, 1, sqrt(2), norm)
        return irfft(spectrum, [2 * size])[..., :size] * cast_dense(2 * size, x.dtype)


def idct(
    input: TensorLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The inverse of `dct`, but for a constant factor unless `norm` is "ortho"."""
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm, name)
