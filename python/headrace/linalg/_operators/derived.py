"""Operators that are made from one other."""

from __future__ import annotations

from collections.abc import Sequence

from headrace import _array, math
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
)
from headrace.linalg import _diagonals
from headrace.linalg._operators.base import Hint, LinearOperator, joint_batch
from headrace.linalg._operators.diagonal import LinearOperatorDiag
from headrace.linalg._operators.matrices import LinearOperatorFullMatrix
from headrace.linalg._operators.support import (
    Structured,
    at_least,
    promised,
)
from headrace.math._matmul import matmul


class _Relative(LinearOperator):
    """Has all the properties that its operator has."""

    def __init__(self, operator: LinearOperator, hints: Sequence[Hint], name: str) -> None:
        self.operator = operator
        is_non_singular, is_self_adjoint, is_positive_definite, is_square = hints
        super().__init__(
            operator.dtype,
            operator.graph_parents,
            promised(is_non_singular, operator.is_non_singular, "invertible"),
            promised(is_self_adjoint, operator.is_self_adjoint, "self-adjoint"),
            promised(is_positive_definite, operator.is_positive_definite, "positive definite"),
            promised(is_square, operator.is_square, "square"),
            name,
        )

    def _shape(self) -> TensorShape:
        return self.operator.batch_shape.concatenate(
            [self.operator.domain_dimension, self.operator.range_dimension]
        )

    def _shape_tensor(self) -> Tensor:
        shape = self.operator.shape_tensor()
        return _array.concat([shape[:-2], shape[:-3:-1]], 0)


class LinearOperatorAdjoint(_Relative):
    """The conjugate transposes of an operator's matrices."""

    def __init__(
        self,
        operator: LinearOperator,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        hints = (is_non_singular, is_self_adjoint, is_positive_definite, is_square)
        super().__init__(operator, hints, name or operator.name + "_adjoint")

    def _to_dense(self) -> Tensor:
        return _diagonals.adjoint(self.operator.to_dense())

    def _matmul(self, x: Tensor, adjoint: bool = False) -> Tensor:
        result: Tensor = self.operator.matmul(x, not adjoint)
        return result

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        result: Tensor = self.operator.solve(rhs, not adjoint)
        return result

    def _determinant(self) -> Tensor:
        return math.conj(self.operator.determinant())

    def _log_abs_determinant(self) -> Tensor:
        return self.operator.log_abs_determinant()


class LinearOperatorInversion(_Relative):
    """The inverses of an operator's matrices."""

    def __init__(
        self,
        operator: LinearOperator,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        is_non_singular = promised(is_non_singular, True, "invertible")
        hints = (is_non_singular, is_self_adjoint, is_positive_definite, is_square)
        super().__init__(operator, hints, name or operator.name + "_inv")

    def _matmul(self, x: Tensor, adjoint: bool = False) -> Tensor:
        result: Tensor = self.operator.solve(x, adjoint)
        return result

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        result: Tensor = self.operator.matmul(rhs, adjoint)
        return result

    def _determinant(self) -> Tensor:
        return 1 / self.operator.determinant()

    def _log_abs_determinant(self) -> Tensor:
        return -self.operator.log_abs_determinant()


class LinearOperatorLowRankUpdate(Structured):
    """`base_operator + u @ diag(diag_update) @ adjoint(v)`. v defaults to u, and the other to 1."""

    def __init__(
        self,
        base_operator: LinearOperator,
        u: TensorLike,
        diag_update: TensorLike = None,
        v: TensorLike = None,
        is_diag_update_positive: Hint = None,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorLowRankUpdate",
    ) -> None:
        self._given = (u, diag_update, v)
        dtype = base_operator.dtype
        self.base_operator = base_operator
        self.u = at_least(2, u, dtype)
        self.v = self.u if v is None else at_least(2, v, dtype)
        self.diag_update = None if diag_update is None else at_least(1, diag_update, dtype)
        self.is_diag_update_positive = promised(
            is_diag_update_positive, diag_update is None or None, "updated by a positive diagonal"
        )
        self.diag_operator = LinearOperatorDiag(
            _array.ones(_array.shape(self.u)[-1:], dtype)
            if diag_update is None
            else self.diag_update,
            is_positive_definite=self.is_diag_update_positive,
        )
        base_operator.range_dimension.assert_is_compatible_with(self.u.shape[-2])
        base_operator.domain_dimension.assert_is_compatible_with(self.v.shape[-2])
        self.u.shape[-1].merge_with(self.v.shape[-1]).merge_with(self.diag_operator.shape[-1])
        parents = [*base_operator.graph_parents, self.u, self.v, self.diag_operator.diag]
        super().__init__(
            dtype, parents, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _shape(self) -> TensorShape:
        base = self.base_operator
        batch = joint_batch(
            base.batch_shape, self.diag_operator.batch_shape, self.u.shape[:-2], self.v.shape[:-2]
        )
        return batch.concatenate([base.range_dimension, base.domain_dimension])

    def _factors(self, adjoint: bool = False) -> tuple[Tensor, Tensor]:
        """The two matrices whose product is the update."""
        left, right = (self.v, self.u) if adjoint else (self.u, self.v)
        return left, self.diag_operator.matmul(right, adjoint, adjoint_arg=True)

    def _capacitance(self, adjoint: bool = False) -> LinearOperator:
        """The small matrices of Woodbury's identity."""
        left, right = self._factors(adjoint)
        product = matmul(right, self.base_operator.solve(left, adjoint))
        return LinearOperatorFullMatrix(
            product + _diagonals.eye(_array.shape(left)[-1], dtype=self.dtype)
        )

    def _to_dense(self) -> Tensor:
        return self.base_operator.add_to_tensor(matmul(*self._factors()))

    def _matmul(self, x: Tensor, adjoint: bool = False) -> Tensor:
        left, right = self._factors(adjoint)
        return math.add(self.base_operator.matmul(x, adjoint), matmul(left, matmul(right, x)))

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        left, right = self._factors(adjoint)
        guess: Tensor = self.base_operator.solve(rhs, adjoint)
        weights = self._capacitance(adjoint).solve(matmul(right, guess))
        return math.subtract(guess, self.base_operator.solve(matmul(left, weights), adjoint))

    def _determinant(self) -> Tensor:
        return self.base_operator.determinant() * self._capacitance().determinant()

    def _log_abs_determinant(self) -> Tensor:
        return self.base_operator.log_abs_determinant() + self._capacitance().log_abs_determinant()
