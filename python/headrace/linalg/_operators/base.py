"""The interface of a linear operator, and what follows from its shape and its product."""

from __future__ import annotations

import abc
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from headrace import _array, debugging, linalg, math
from headrace._framework import (
    Dimension,
    Tensor,
    TensorLike,
    TensorShape,
    as_dtype,
    convert_to_tensor,
    name_scope,
)
from headrace._module import Module
from headrace.linalg import _decompositions, _diagonals, _solvers
from headrace.math._casts import cast

# A promise about the matrices, or None for what is not known.
Hint = bool | None


def joint_batch(*batches: TensorShape) -> TensorShape:
    """The static shape that these broadcast to."""
    return functools.reduce(_array.broadcast_static_shape, batches)


def broadcast_batches(*matrices: Tensor) -> list[Tensor]:
    """The matrices, with one batch shape."""
    first = matrices[0].shape[:-2]
    if first.is_fully_defined() and all(first.as_list() == x.shape[:-2] for x in matrices):
        return list(matrices)
    batch = functools.reduce(
        _array.broadcast_dynamic_shape, [_array.shape(x)[:-2] for x in matrices]
    )
    return [
        _array.broadcast_to(x, _array.concat([batch, _array.shape(x)[-2:]], 0)) for x in matrices
    ]


class LinearOperator(Module, abc.ABC):
    """A batch of matrices that need not be stored. The `is_` arguments are unchecked promises.

    A subclass defines `_shape` and `_matmul`, and `_shape_tensor` unless the shape is static. It
    may override the other underscored methods, which otherwise work on the dense matrices.
    """

    def __init__(
        self,
        dtype: Any,
        graph_parents: Sequence[Any] | None = None,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        if is_positive_definite and is_non_singular is False:
            raise ValueError("A positive definite matrix is not singular")
        self.is_non_singular = is_positive_definite or is_non_singular
        must_be_square = self.is_non_singular or is_self_adjoint
        if must_be_square and is_square is False:
            raise ValueError("A matrix that is self-adjoint or not singular is square")
        self._is_square = must_be_square or is_square
        self.is_self_adjoint = is_self_adjoint
        self.is_positive_definite = is_positive_definite
        self.dtype: Any = None if dtype is None else as_dtype(dtype).base_dtype
        self.graph_parents = list(graph_parents or ())
        # Unlike other modules, an operator opens a new scope for each call.
        self._name = self._scope_name = name or type(self).__name__

    @abc.abstractmethod
    def _shape(self) -> TensorShape: ...

    @abc.abstractmethod
    def _matmul(self, x: Tensor, adjoint: bool = False) -> Tensor: ...

    def _shape_tensor(self) -> Tensor:
        raise NotImplementedError(f"{self.name} has no static shape, so it needs _shape_tensor")

    def _to_dense(self) -> Tensor:
        size, batch = self.domain_dimension_tensor(), self.batch_shape_tensor()
        dense: Tensor = self.matmul(_diagonals.eye(size, batch_shape=batch, dtype=self.dtype))
        dense.set_shape(self.shape)
        return dense

    def _matvec(self, x: Tensor, adjoint: bool = False) -> Tensor:
        return _array.squeeze(self.matmul(_array.expand_dims(x, -1), adjoint), -1)

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        matrix, rhs = broadcast_batches(self._to_dense(), rhs)
        return _solvers.solve(matrix, rhs, adjoint)

    def _solvevec(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        return _array.squeeze(self.solve(_array.expand_dims(rhs, -1), adjoint), -1)

    def _determinant(self) -> Tensor:
        return _solvers.det(self._to_dense())

    def _log_abs_determinant(self) -> Tensor:
        result: Tensor = _solvers.slogdet(self._to_dense()).log_abs_determinant
        return result

    def _diag_part(self) -> Tensor:
        return _diagonals.diag_part(self._to_dense())

    def _trace(self) -> Tensor:
        return math.reduce_sum(self._diag_part(), -1)

    def _add_to_tensor(self, x: Tensor) -> Tensor:
        return self._to_dense() + x

    def _assert_non_singular(self) -> Any:
        values = _decompositions.svd(self._to_dense(), compute_uv=False)
        size = math.maximum(cast(_array.shape(values)[-1], values.dtype), 100)
        noise = values[..., 0] * size * np.finfo(values.dtype.as_numpy_dtype).eps
        return debugging.assert_greater(values[..., -1], noise, message="The matrix is singular")

    def _assert_positive_definite(self) -> Any:
        dense = self._to_dense()
        values = math.real(_decompositions.eigvalsh(dense + _diagonals.adjoint(dense)))
        return debugging.assert_positive(values, message="The matrix is not positive definite")

    def _assert_self_adjoint(self) -> Any:
        dense = self._to_dense()
        error = math.abs(dense - _diagonals.adjoint(dense))
        return debugging.assert_non_positive(error, message="The matrix is not self-adjoint")

    def _scope(self, name: str) -> name_scope:
        return name_scope(f"{self.name}/{name}", values=self.graph_parents)

    def _require_square(self, use: str) -> None:
        if self.is_square is False:
            raise NotImplementedError(f"{self.name} is not square, so it has no {use}")

    def _operand(self, x: TensorLike) -> Tensor:
        tensor = convert_to_tensor(x, name="x", preferred_dtype=self.dtype)
        if self.dtype is not None and tensor.dtype.base_dtype != self.dtype:
            raise TypeError(f"{self.name} has dtype {self.dtype.name}, but got {tensor!r}")
        return tensor

    def _apply(
        self, method: Callable[..., Tensor], x: TensorLike, adjoint: bool, adjoint_arg: bool
    ) -> Tensor:
        """Calls `_matmul` or `_solve`, and relates the static shapes."""
        matrix = _diagonals.adjoint(self._operand(x)) if adjoint_arg else self._operand(x)
        rows, depth = self.range_dimension, self.domain_dimension
        if adjoint:
            rows, depth = depth, rows
        depth.assert_is_compatible_with(matrix.shape.with_rank_at_least(2)[-2])
        result = convert_to_tensor(method(matrix, adjoint=adjoint))
        result.set_shape(result.shape[:-2].concatenate([rows, matrix.shape[-1]]))
        return result

    @property
    def is_square(self) -> Hint:
        """Whether there are as many rows as columns, or None if that is not known."""
        if self._is_square is None:
            rows, columns = self.range_dimension.value, self.domain_dimension.value
            return None if rows is None or columns is None else rows == columns
        return self._is_square

    @property
    def shape(self) -> TensorShape:
        """The static shape of the dense matrices."""
        return TensorShape(self._shape())

    @property
    def batch_shape(self) -> TensorShape:
        """The static shape without its last two axes."""
        return self.shape[:-2]

    @property
    def tensor_rank(self) -> int | None:
        """The rank of the dense matrices."""
        return self.shape.ndims

    @property
    def range_dimension(self) -> Dimension:
        """The number of rows."""
        return self.shape[-2]

    @property
    def domain_dimension(self) -> Dimension:
        """The number of columns."""
        return self.shape[-1]

    def shape_tensor(self, name: str = "shape_tensor") -> Tensor:
        """The shape of the dense matrices."""
        with self._scope(name):
            if self.shape.is_fully_defined():
                return convert_to_tensor(self.shape.as_list(), "int32")
            return convert_to_tensor(self._shape_tensor())

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        """The shape without its last two axes."""
        return self.shape_tensor(name)[:-2]

    def tensor_rank_tensor(self, name: str = "tensor_rank_tensor") -> Tensor:
        """The rank of the dense matrices."""
        return _array.size(self.shape_tensor(name))

    def range_dimension_tensor(self, name: str = "range_dimension_tensor") -> Tensor:
        """The number of rows."""
        return self.shape_tensor(name)[-2]

    def domain_dimension_tensor(self, name: str = "domain_dimension_tensor") -> Tensor:
        """The number of columns."""
        return self.shape_tensor(name)[-1]

    def matmul(
        self, x: TensorLike, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul"
    ) -> Any:
        """The operator times x: matrices, or an operator. Either may be replaced by its adjoint."""
        if isinstance(x, LinearOperator):
            factors = [self.H if adjoint else self, x.H if adjoint_arg else x]
            return linalg.LinearOperatorComposition(factors)
        with self._scope(name):
            return self._apply(self._matmul, x, adjoint, adjoint_arg)

    def matvec(self, x: TensorLike, adjoint: bool = False, name: str = "matvec") -> Tensor:
        """Like `matmul`, for vectors."""
        with self._scope(name):
            return self._matvec(self._operand(x), adjoint=adjoint)

    def solve(
        self, rhs: TensorLike, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve"
    ) -> Any:
        """The inverse of `matmul`."""
        self._require_square("solutions")
        if self.is_non_singular is False:
            raise NotImplementedError(f"{self.name} is singular, so it has no solutions")
        if isinstance(rhs, LinearOperator):
            return self.inverse().matmul(rhs, adjoint, adjoint_arg)
        with self._scope(name):
            return self._apply(self._solve, rhs, adjoint, adjoint_arg)

    def solvevec(self, rhs: TensorLike, adjoint: bool = False, name: str = "solve") -> Tensor:
        """The inverse of `matvec`."""
        with self._scope(name):
            return self._solvevec(self._operand(rhs), adjoint=adjoint)

    def add_to_tensor(self, x: TensorLike, name: str = "add_to_tensor") -> Tensor:
        """The dense matrices plus x."""
        with self._scope(name):
            return self._add_to_tensor(self._operand(x))

    def to_dense(self, name: str = "to_dense") -> Tensor:
        """The matrices as a tensor."""
        with self._scope(name):
            return self._to_dense()

    def diag_part(self, name: str = "diag_part") -> Tensor:
        """The main diagonals."""
        with self._scope(name):
            return self._diag_part()

    def trace(self, name: str = "trace") -> Tensor:
        """The sums of the main diagonals."""
        with self._scope(name):
            return self._trace()

    def determinant(self, name: str = "det") -> Tensor:
        """The determinants."""
        self._require_square("determinant")
        with self._scope(name):
            return self._determinant()

    def log_abs_determinant(self, name: str = "log_abs_det") -> Tensor:
        """The logarithms of the determinants' magnitudes."""
        self._require_square("determinant")
        with self._scope(name):
            return self._log_abs_determinant()

    def assert_non_singular(self, name: str = "assert_non_singular") -> Any:
        """An operation that fails if a matrix is singular, to working precision."""
        with self._scope(name):
            return self._assert_non_singular()

    def assert_positive_definite(self, name: str = "assert_positive_definite") -> Any:
        """An operation that fails unless the real part of each quadratic form is positive."""
        with self._scope(name):
            return self._assert_positive_definite()

    def assert_self_adjoint(self, name: str = "assert_self_adjoint") -> Any:
        """An operation that fails unless each matrix equals its adjoint."""
        with self._scope(name):
            return self._assert_self_adjoint()

    def adjoint(self, name: str = "adjoint") -> LinearOperator:
        """The operator of the conjugate transposes."""
        return self if self.is_self_adjoint else linalg.LinearOperatorAdjoint(self, name=name)

    @property
    def H(self) -> LinearOperator:
        """The same as `adjoint()`."""
        return self.adjoint()

    def inverse(self, name: str = "inverse") -> LinearOperator:
        """The operator of the inverses."""
        return linalg.LinearOperatorInversion(self, name=name)

    def cholesky(self, name: str = "cholesky") -> LinearOperator:
        """The operator of the lower Cholesky factors."""
        if not (self.is_self_adjoint and self.is_positive_definite):
            raise ValueError(f"{self.name} is not known to be self-adjoint and positive definite")
        factors = _decompositions.cholesky(self.to_dense(name))
        return linalg.LinearOperatorLowerTriangular(factors, is_non_singular=True)
