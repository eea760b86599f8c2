"""Making complex numbers, and taking them apart. A real number has no imaginary part."""

from __future__ import annotations

from headrace import _array, dtypes, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope

__all__ = ["angle", "conj", "imag", "real"]

_MADE_OF = {dtypes.float32: dtypes.complex64, dtypes.float64: dtypes.complex128}


def complex(real: TensorLike, imag: TensorLike, name: str | None = None) -> Tensor:
    """real + i * imag. The parts are both float32 or both float64, and broadcast."""
    real, imag = convert_to_tensor(real, name="real"), convert_to_tensor(imag, name="imag")
    return raw_ops.Complex(
        real=real, imag=imag, Tout=_MADE_OF.get(real.dtype.base_dtype), name=name
    )


def real(input: TensorLike, name: str | None = None) -> Tensor:
    """The real part."""
    with name_scope(name, "Real", [input]) as scope:
        z = convert_to_tensor(input, name="input")
        if not z.dtype.is_complex:
            return z
        return raw_ops.Real(input=z, Tout=z.dtype.real_dtype, name=scope)


def imag(input: TensorLike, name: str | None = None) -> Tensor:
    """The imaginary part."""
    with name_scope(name, "Imag", [input]) as scope:
        z = convert_to_tensor(input, name="input")
        if not z.dtype.is_complex:
            return _array.zeros_like(z)
        return raw_ops.Imag(input=z, Tout=z.dtype.real_dtype, name=scope)


def angle(input: TensorLike, name: str | None = None) -> Tensor:
    """The argument, in [-pi, pi]. For a real dtype it is zero, whatever the sign."""
    with name_scope(name, "Angle", [input]) as scope:
        z = convert_to_tensor(input, name="input")
        if not z.dtype.is_complex:
            return _array.zeros_like(z)
        return raw_ops.Angle(input=z, Tout=z.dtype.real_dtype, name=scope)


def conj(x: TensorLike, name: str | None = None) -> Tensor:
    """The complex conjugate."""
    if isinstance(x, Tensor) and (x.dtype.is_floating or x.dtype.is_integer):
        return x
    with name_scope(name, "Conj", [x]) as scope:
        z = convert_to_tensor(x, name="x")
        if z.dtype.is_floating or z.dtype.is_integer:
            return z
        return raw_ops.Conj(input=z, name=scope)
