"""Operators with nothing off the diagonal."""

from __future__ import annotations

from typing import Any

from headrace import _array, debugging, dtypes, math
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    convert_to_tensor,
)
from headrace.linalg import _diagonals
from headrace.linalg._operators.base import Hint
from headrace.linalg._operators.support import (
    Structured,
    at_least,
    log_abs_product,
    promised,
)
from headrace.math._casts import cast


class _Diagonal(Structured):
    def __init__(
        self,
        diag: Tensor,
        is_non_singular: Hint,
        is_self_adjoint: Hint,
        is_positive_definite: Hint,
        is_square: Hint,
        name: str,
    ) -> None:
        self.diag = diag
        is_self_adjoint = promised(
            is_self_adjoint, None if diag.dtype.is_complex else True, "self-adjoint"
        )
        is_square = promised(is_square, True, "square")
        super().__init__(
            diag.dtype,
            [diag],
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    def _shape(self) -> TensorShape:
        return self.diag.shape.concatenate(self.diag.shape[-1:])

    def _to_dense(self) -> Tensor:
        return _diagonals.diag(self.diag)

    def _diag_part(self) -> Tensor:
        return self.diag

    def _column(self, adjoint: bool) -> Tensor:
        return _array.expand_dims(math.conj(self.diag) if adjoint else self.diag, -1)

    def _matmul(self, x: Tensor, adjoint: bool = False) -> Tensor:
        return self._column(adjoint) * x

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        return rhs / self._column(adjoint)

    def _determinant(self) -> Tensor:
        return math.reduce_prod(self.diag, -1)

    def _log_abs_determinant(self) -> Tensor:
        return log_abs_product(self.diag, self.dtype)

    def _assert_non_singular(self) -> Any:
        return debugging.assert_positive(math.abs(self.diag), message="The matrix is singular")


def _shape_of(batch_shape: TensorLike, *sizes: TensorLike) -> Tensor:
    """A batch shape and then sizes. These are always checked, as `assert_proper_shapes` asks."""
    parts = [_array.stack([cast(size, dtypes.int32) for size in map(_integers, sizes)])]
    if batch_shape is not None:
        parts.insert(0, cast(_integers(batch_shape), dtypes.int32))
    for part in parts:
        part.shape.assert_has_rank(1)
    return _array.concat(parts, 0)


def _integers(value: TensorLike) -> Tensor:
    tensor = convert_to_tensor(value, preferred_dtype=dtypes.int32)
    if not tensor.dtype.is_integer:
        raise TypeError(f"Sizes must be integers, but got {tensor!r}")
    return tensor


class LinearOperatorDiag(_Diagonal):
    """Diagonal matrices, given as vectors."""

    def __init__(
        self,
        diag: TensorLike,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorDiag",
    ) -> None:
        self._given = diag
        super().__init__(
            at_least(1, diag),
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )


class LinearOperatorIdentity(_Diagonal):
    """Identity matrices."""

    def __init__(
        self,
        num_rows: TensorLike,
        batch_shape: TensorLike = None,
        dtype: Any = None,
        is_non_singular: Hint = True,
        is_self_adjoint: Hint = True,
        is_positive_definite: Hint = True,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorIdentity",
    ) -> None:
        super().__init__(
            _array.ones(_shape_of(batch_shape, num_rows), dtype or dtypes.float32),
            is_non_singular,
            promised(is_self_adjoint, True, "self-adjoint"),
            promised(is_positive_definite, True, "positive definite"),
            is_square,
            name,
        )


class LinearOperatorScaledIdentity(_Diagonal):
    """An identity matrix times each element of `multiplier`."""

    def __init__(
        self,
        num_rows: TensorLike,
        multiplier: TensorLike,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorScaledIdentity",
    ) -> None:
        self._given = multiplier
        self.multiplier = convert_to_tensor(multiplier)
        ones = _array.ones(_shape_of(None, num_rows), self.multiplier.dtype.base_dtype)
        super().__init__(
            self.multiplier[..., None] * ones,
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )


class LinearOperatorZeros(Structured):
    """Matrices of zeros."""

    def __init__(
        self,
        num_rows: TensorLike,
        num_columns: TensorLike = None,
        batch_shape: TensorLike = None,
        dtype: Any = None,
        is_non_singular: Hint = False,
        is_self_adjoint: Hint = True,
        is_positive_definite: Hint = False,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorZeros",
    ) -> None:
        shape = _shape_of(batch_shape, num_rows, num_rows if num_columns is None else num_columns)
        self._zeros = _array.zeros(shape, dtype or dtypes.float32)
        super().__init__(
            self._zeros.dtype,
            [self._zeros],
            promised(is_non_singular, False, "invertible"),
            is_self_adjoint,
            promised(is_positive_definite, False, "positive definite"),
            is_square,
            name,
        )
        promised(self.is_square, self.range_dimension == self.domain_dimension, "square")

    def _shape(self) -> TensorShape:
        return self._zeros.shape

    def _to_dense(self) -> Tensor:
        return self._zeros

    def _matmul(self, x: Tensor, adjoint: bool = False) -> Tensor:
        column = math.reduce_sum(self._zeros, -2 if adjoint else -1)[..., None]
        return column + _array.zeros_like(math.reduce_sum(x, -2, keepdims=True))
