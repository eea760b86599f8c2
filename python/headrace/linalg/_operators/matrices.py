"""Operators that are given by their elements, or by a few vectors."""

from __future__ import annotations

from headrace import _array, math
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
)
from headrace.linalg import _diagonals, _solvers
from headrace.linalg._operators.base import Hint, broadcast_batches, joint_batch
from headrace.linalg._operators.support import (
    Structured,
    at_least,
    log_abs_product,
    promised,
)
from headrace.math._matmul import matmul


class LinearOperatorFullMatrix(Structured):
    """Matrices with no structure."""

    def __init__(
        self,
        matrix: TensorLike,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorFullMatrix",
    ) -> None:
        self._given = matrix
        self._matrix = at_least(2, matrix)
        super().__init__(
            self._matrix.dtype,
            [self._matrix],
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    def _shape(self) -> TensorShape:
        return self._matrix.shape

    def _to_dense(self) -> Tensor:
        return self._matrix


class LinearOperatorLowerTriangular(Structured):
    """The lower triangles of the matrices in `tril`."""

    def __init__(
        self,
        tril: TensorLike,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorLowerTriangular",
    ) -> None:
        self._given = tril
        self._tril = at_least(2, tril)
        is_square = promised(is_square, True, "square")
        super().__init__(
            self._tril.dtype,
            [self._tril],
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    def _shape(self) -> TensorShape:
        return self._tril.shape

    def _to_dense(self) -> Tensor:
        return _diagonals.band_part(self._tril, -1, 0)

    def _diag_part(self) -> Tensor:
        return _diagonals.diag_part(self._tril)

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        matrix, rhs = broadcast_batches(self._tril, rhs)
        return _solvers.triangular_solve(matrix, rhs, adjoint=adjoint)

    def _determinant(self) -> Tensor:
        return math.reduce_prod(self._diag_part(), -1)

    def _log_abs_determinant(self) -> Tensor:
        return log_abs_product(self._diag_part(), self.dtype)


class LinearOperatorHouseholder(Structured):
    """Reflections in the hyperplanes that are normal to the vectors in `reflection_axis`."""

    def __init__(
        self,
        reflection_axis: TensorLike,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorHouseholder",
    ) -> None:
        self._given = reflection_axis
        self.reflection_axis = axis = at_least(1, reflection_axis)
        super().__init__(
            axis.dtype,
            [axis],
            promised(is_non_singular, True, "invertible"),
            promised(is_self_adjoint, True, "self-adjoint"),
            promised(is_positive_definite, False, "positive definite"),
            is_square,
            name,
        )

    def _shape(self) -> TensorShape:
        return self.reflection_axis.shape.concatenate(self.reflection_axis.shape[-1:])

    def _to_dense(self) -> Tensor:
        size = _array.shape(self.reflection_axis)[-1]
        dense: Tensor = self.matmul(_diagonals.eye(size, dtype=self.dtype))
        return dense

    def _matmul(self, x: Tensor, adjoint: bool = False) -> Tensor:
        axis = _array.expand_dims(self.reflection_axis, -1)
        return x - 2 * axis * matmul(axis, x, adjoint_a=True) / matmul(axis, axis, adjoint_a=True)

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        return self._matmul(rhs)

    def _determinant(self) -> Tensor:
        return -_array.ones_like(self.reflection_axis[..., 0])

    def _log_abs_determinant(self) -> Tensor:
        return _array.zeros_like(self.reflection_axis[..., 0])


class LinearOperatorToeplitz(Structured):
    """Matrices with constant diagonals, from their first columns and rows. `col` has the corner."""

    def __init__(
        self,
        col: TensorLike,
        row: TensorLike,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorToeplitz",
    ) -> None:
        self._given = (col, row)
        self.col = at_least(1, col)
        self.row = at_least(1, row, self.col.dtype.base_dtype)
        self.col.shape[-1].assert_is_compatible_with(self.row.shape[-1])
        is_square = promised(is_square, True, "square")
        super().__init__(
            self.col.dtype,
            [self.col, self.row],
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    def _shape(self) -> TensorShape:
        vectors = joint_batch(self.col.shape, self.row.shape)
        return vectors.concatenate(vectors[-1:])

    def _to_dense(self) -> Tensor:
        col, row = broadcast_batches(self.col[..., None], self.row[..., None])
        diagonals = _array.concat([row[..., :0:-1, 0], col[..., 0]], -1)
        positions = _array.range(_array.shape(self.col)[-1])
        dense: Tensor = _array.gather(diagonals, positions[:, None] + positions[::-1], axis=-1)
        dense.set_shape(self.shape)
        return dense
