"""Circular convolutions, which the Fourier transform makes diagonal."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from headrace import _array, dtypes, math, signal
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
)
from headrace.linalg import _diagonals
from headrace.linalg._operators.base import Hint, LinearOperator, joint_batch
from headrace.linalg._operators.support import (
    at_least,
    log_abs_product,
    promised,
    reshape_matrices,
)
from headrace.math._casts import cast


class _Circulant(LinearOperator):
    block_depth: int
    _transforms: tuple[Callable[[Tensor], Tensor], Callable[[Tensor], Tensor]]

    def __init__(
        self,
        spectrum: TensorLike,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str | None = None,
    ) -> None:
        self._given = spectrum
        self.spectrum = given = at_least(self.block_depth, spectrum)
        is_wide = given.dtype.real_dtype == dtypes.float64
        self._gains = cast(given, dtypes.complex128 if is_wide else dtypes.complex64)
        is_self_adjoint = promised(
            is_self_adjoint, None if given.dtype.is_complex else True, "self-adjoint"
        )
        is_square = promised(is_square, True, "square")
        super().__init__(
            input_output_dtype,
            [given],
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    @property
    def block_shape(self) -> TensorShape:
        """The static shape of one spectrum."""
        return self.spectrum.shape[-self.block_depth :]

    def block_shape_tensor(self) -> Tensor:
        """The shape of one spectrum."""
        return _array.shape(self.spectrum)[-self.block_depth :]

    def convolution_kernel(self, name: str = "convolution_kernel") -> Tensor:
        """The inverse transform of the spectrum."""
        with self._scope(name):
            kernel: Tensor = cast(self._transforms[1](self._gains), self.dtype)
            return kernel

    def _flat(self, x: Tensor) -> Tensor:
        return reshape_matrices(
            x, math.reduce_prod(self.block_shape_tensor()), axes=self.block_depth
        )

    def _shape(self) -> TensorShape:
        return self.spectrum.shape[: -self.block_depth].concatenate(
            [self.block_shape.num_elements()] * 2
        )

    def _shape_tensor(self) -> Tensor:
        shape = _array.shape(self._flat(self._gains))
        return _array.concat([shape, shape[-1:]], 0)

    def _filter(self, gains: Tensor, x: Tensor, adjoint: bool) -> Tensor:
        forward, backward = self._transforms
        gains = _array.expand_dims(math.conj(gains) if adjoint else gains, -self.block_depth - 1)
        signals = _diagonals.matrix_transpose(cast(x, gains.dtype))
        signals = reshape_matrices(
            signals, *_array.unstack(self.block_shape_tensor(), self.block_depth), axes=1
        )
        filtered = self._flat(backward(gains * forward(signals)))
        result: Tensor = cast(_diagonals.matrix_transpose(filtered), self.dtype)
        result.set_shape(joint_batch(self.batch_shape, x.shape[:-2]).concatenate([None, None]))
        return result

    def _matmul(self, x: Tensor, adjoint: bool = False) -> Tensor:
        return self._filter(self._gains, x, adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        return self._filter(1 / self._gains, rhs, adjoint)

    def _determinant(self) -> Tensor:
        product: Tensor = cast(math.reduce_prod(self._flat(self._gains), -1), self.dtype)
        return product

    def _log_abs_determinant(self) -> Tensor:
        return log_abs_product(self._flat(self._gains), self.dtype)


class LinearOperatorCirculant(_Circulant):
    """Circulant matrices, given by their eigenvalues."""

    block_depth = 1
    _transforms = (signal.fft, signal.ifft)


class LinearOperatorCirculant2D(_Circulant):
    """Circular convolutions of flattened images, given by their spectra."""

    block_depth = 2
    _transforms = (signal.fft2d, signal.ifft2d)


class LinearOperatorCirculant3D(_Circulant):
    """Circular convolutions of flattened volumes, given by their spectra."""

    block_depth = 3
    _transforms = (signal.fft3d, signal.ifft3d)
