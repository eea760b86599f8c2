"""Operators that are made from a list of others."""

from __future__ import annotations

import abc
import functools
import itertools
from collections.abc import Callable, Iterable
from typing import Any

from headrace import _array, math
from headrace._framework import (
    Dimension,
    Tensor,
    TensorLike,
    TensorShape,
)
from headrace.linalg import _diagonals
from headrace.linalg._operators.base import Hint, LinearOperator, broadcast_batches, joint_batch
from headrace.linalg._operators.support import (
    Structured,
    promised,
    reshape_matrices,
)
from headrace.math._casts import cast
from headrace.math._matmul import matmul


def _fold(function: Callable[[Any, Any], Tensor], values: Iterable[Tensor]) -> Tensor:
    return functools.reduce(function, values)


class _Combination(Structured):
    # Joins the names of the operators.
    _separator: str
    # Whether it is self-adjoint or positive definite when all of them are.
    _keeps_symmetry = True

    def __init__(
        self,
        operators: Iterable[LinearOperator],
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        self.operators = parts = list(operators)
        if not parts:
            raise ValueError("operators must not be empty")
        if any(part.dtype != parts[0].dtype for part in parts):
            raise TypeError(f"The operators have several dtypes: {[part.dtype for part in parts]}")

        def shared(hint: str) -> Hint:
            return all(getattr(part, hint) for part in parts) or None

        is_non_singular = promised(is_non_singular, shared("is_non_singular"), "invertible")
        if self._keeps_symmetry:
            is_self_adjoint = promised(is_self_adjoint, shared("is_self_adjoint"), "self-adjoint")
            is_positive_definite = promised(
                is_positive_definite, shared("is_positive_definite"), "positive definite"
            )
        parents = [parent for part in parts for parent in part.graph_parents]
        name = name or self._separator.join(part.name for part in parts)
        super().__init__(
            parts[0].dtype,
            parents,
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )
        self._static_shape = joint_batch(*(part.batch_shape for part in parts)).concatenate(
            self._matrix_shape()
        )

    @abc.abstractmethod
    def _matrix_shape(self) -> list[Dimension]: ...

    @abc.abstractmethod
    def _through(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        """Passes x through that method of each operator: `matmul` or `solve`."""

    def _shape(self) -> TensorShape:
        return self._static_shape

    def _matmul(self, x: Tensor, adjoint: bool = False) -> Tensor:
        return self._through("matmul", x, adjoint)

    def _has_square_parts(self) -> bool:
        return all(part.is_square for part in self.operators)

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        if not self._has_square_parts():
            return super()._solve(rhs, adjoint)
        return self._through("solve", rhs, adjoint)

    def _repeats(self, part: LinearOperator) -> TensorLike:
        """The power of an operator's determinant in that of the whole."""
        return 1

    def _determinant(self) -> Tensor:
        if not self._has_square_parts():
            return super()._determinant()
        return _fold(math.multiply, (p.determinant() ** self._repeats(p) for p in self.operators))

    def _log_abs_determinant(self) -> Tensor:
        if not self._has_square_parts():
            return super()._log_abs_determinant()
        return _fold(math.add, (p.log_abs_determinant() * self._repeats(p) for p in self.operators))


class LinearOperatorComposition(_Combination):
    """The product of operators. The last acts first."""

    _separator = "_o_"
    _keeps_symmetry = False

    def _matrix_shape(self) -> list[Dimension]:
        for left, right in itertools.pairwise(self.operators):
            left.domain_dimension.assert_is_compatible_with(right.range_dimension)
        return [self.operators[0].range_dimension, self.operators[-1].domain_dimension]

    def _to_dense(self) -> Tensor:
        return _fold(matmul, (part.to_dense() for part in self.operators))

    def _through(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        for part in self.operators[:: 1 if (method == "solve") != bool(adjoint) else -1]:
            x = getattr(part, method)(x, adjoint)
        return x


class LinearOperatorBlockDiag(_Combination):
    """Square operators along the diagonal."""

    _separator = "_ds_"

    def _matrix_shape(self) -> list[Dimension]:
        if not self._has_square_parts():
            raise ValueError("The blocks must be known to be square")
        self._is_square = promised(self._is_square, True, "square")
        return [sum((part.domain_dimension for part in self.operators), Dimension(0))] * 2

    def _sizes(self) -> Tensor:
        return _array.stack([part.domain_dimension_tensor() for part in self.operators])

    def _to_dense(self) -> Tensor:
        dense: Tensor = self.matmul(
            _diagonals.eye(math.reduce_sum(self._sizes()), dtype=self.dtype)
        )
        dense.set_shape(self.shape)
        return dense

    def _through(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        pieces = _array.split(x, self._sizes(), -2, len(self.operators))
        results = [
            getattr(part, method)(piece, adjoint)
            for part, piece in zip(self.operators, pieces, strict=True)
        ]
        result = _array.concat(broadcast_batches(*results), -2)
        result.set_shape(joint_batch(self.batch_shape, x.shape[:-2]).concatenate([None, None]))
        return result


class LinearOperatorKronecker(_Combination):
    """The Kronecker product of operators."""

    _separator = "_x_"

    def _matrix_shape(self) -> list[Dimension]:
        rows = columns = Dimension(1)
        for part in self.operators:
            rows, columns = rows * part.range_dimension, columns * part.domain_dimension
        return [rows, columns]

    def _columns(self) -> Tensor:
        return _fold(math.multiply, (part.domain_dimension_tensor() for part in self.operators))

    def _repeats(self, part: LinearOperator) -> TensorLike:
        return cast(self._columns() // part.domain_dimension_tensor(), self.dtype)

    def _to_dense(self) -> Tensor:
        dense: Tensor = self.matmul(_diagonals.eye(self._columns(), dtype=self.dtype))
        dense.set_shape(self.shape)
        return dense

    def _through(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        # The rows have an axis for each operator, which acts on the first and then moves it last.
        batch, columns = joint_batch(self.batch_shape, x.shape[:-2]), _array.shape(x)[-1]
        for part in self.operators:
            x = reshape_matrices(x, part.shape_tensor()[-2 if adjoint else -1], -1)
            x = _diagonals.matrix_transpose(getattr(part, method)(x, adjoint))
        x = _diagonals.matrix_transpose(reshape_matrices(x, columns, -1))
        x.set_shape(batch.concatenate([None, None]))
        return x
