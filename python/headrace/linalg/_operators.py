"""Batches of matrices as objects, which use their structure to multiply and to solve."""

from __future__ import annotations

import abc

from headrace import _array, math
from headrace._framework import (
    Dimension,
    Tensor,
    TensorLike,
    TensorShape,
    convert_to_tensor,
    name_scope,
)
from headrace.linalg import _diagonals, _solvers
from headrace.math._casts import cast
from headrace.math._matmul import matmul


def _broadcast_batches(a: Tensor, b: Tensor) -> list[Tensor]:
    if a.shape[:-2].is_fully_defined() and a.shape[:-2].as_list() == b.shape[:-2]:
        return [a, b]
    batch = _array.broadcast_dynamic_shape(_array.shape(a)[:-2], _array.shape(b)[:-2])
    return [_array.broadcast_to(x, _array.concat([batch, _array.shape(x)[-2:]], 0)) for x in (a, b)]


class _Operator(abc.ABC):
    """What the operators share. The `is_` arguments are promises, or None for what is not known."""

    _always_square = True

    def __init__(
        self,
        values: TensorLike,
        is_non_singular: bool | None,
        is_self_adjoint: bool | None,
        is_positive_definite: bool | None,
        is_square: bool | None,
        name: str,
    ) -> None:
        if is_positive_definite and is_non_singular is False:
            raise ValueError("A positive definite matrix is not singular")
        self.is_non_singular = is_positive_definite or is_non_singular
        must_be_square = self._always_square or self.is_non_singular or is_self_adjoint
        if must_be_square and is_square is False:
            raise ValueError(f"{name} must be square")
        self.is_square = must_be_square or is_square
        self.is_self_adjoint = is_self_adjoint
        self.is_positive_definite = is_positive_definite
        self.name = name
        with name_scope(name, name, [values]):
            self._values = convert_to_tensor(values, name="values")
        self.dtype = self._values.dtype.base_dtype
        self.graph_parents = [self._values]
        rows, columns = self.shape.with_rank_at_least(2)[-2], self.shape[-1]
        if self.is_square is None:
            self.is_square = rows == columns

    @abc.abstractmethod
    def _dense(self) -> Tensor: ...

    def _product(self, x: Tensor, adjoint: bool) -> Tensor:
        return matmul(self._dense(), x, adjoint_a=adjoint)

    @abc.abstractmethod
    def _solution(self, rhs: Tensor, adjoint: bool) -> Tensor: ...

    def _determinant(self) -> Tensor:
        return math.reduce_prod(self.diag_part(), -1)

    def _log_abs_determinant(self) -> Tensor:
        total: Tensor = cast(math.reduce_sum(math.log(math.abs(self.diag_part())), -1), self.dtype)
        return total

    def _operand(self, x: TensorLike, adjoint_arg: bool) -> Tensor:
        matrix = convert_to_tensor(x, self.dtype, name="x")
        return _diagonals.adjoint(matrix) if adjoint_arg else matrix

    @property
    def shape(self) -> TensorShape:
        """The static shape of the dense matrices."""
        return self._values.shape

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
        return _array.shape(self._dense(), name)

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        """The shape without its last two axes."""
        return _array.identity(self.shape_tensor()[:-2], name)

    def to_dense(self, name: str = "to_dense") -> Tensor:
        """The matrices as a tensor."""
        with name_scope(name):
            return self._dense()

    def diag_part(self, name: str = "diag_part") -> Tensor:
        """The main diagonals."""
        return _diagonals.diag_part(self._values, name)

    def trace(self, name: str = "trace") -> Tensor:
        """The sums of the main diagonals."""
        return math.reduce_sum(self.diag_part(), -1, name=name)

    def add_to_tensor(self, x: TensorLike, name: str = "add_to_tensor") -> Tensor:
        """The dense matrices plus x."""
        return math.add(self._dense(), x, name)

    def matmul(
        self, x: TensorLike, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul"
    ) -> Tensor:
        """The operator times the matrices x. Either may be replaced by its adjoint."""
        with name_scope(name):
            return self._product(self._operand(x, adjoint_arg), adjoint)

    def matvec(self, x: TensorLike, adjoint: bool = False, name: str = "matvec") -> Tensor:
        """Like `matmul`, for vectors."""
        columns = _array.expand_dims(self._operand(x, False), -1)
        return _array.squeeze(self.matmul(columns, adjoint), -1, name)

    def solve(
        self, rhs: TensorLike, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve"
    ) -> Tensor:
        """The inverse of `matmul`."""
        with name_scope(name):
            return self._solution(self._operand(rhs, adjoint_arg), adjoint)

    def solvevec(self, rhs: TensorLike, adjoint: bool = False, name: str = "solve") -> Tensor:
        """The inverse of `matvec`."""
        columns = _array.expand_dims(self._operand(rhs, False), -1)
        return _array.squeeze(self.solve(columns, adjoint), -1, name)

    def determinant(self, name: str = "det") -> Tensor:
        """The determinants."""
        with name_scope(name):
            return self._determinant()

    def log_abs_determinant(self, name: str = "log_abs_det") -> Tensor:
        """The logarithms of the determinants' magnitudes."""
        with name_scope(name):
            return self._log_abs_determinant()


class LinearOperatorFullMatrix(_Operator):
    """Matrices with no structure."""

    _always_square = False

    def __init__(
        self,
        matrix: TensorLike,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorFullMatrix",
    ) -> None:
        super().__init__(
            matrix, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _dense(self) -> Tensor:
        return self._values

    def _solution(self, rhs: Tensor, adjoint: bool) -> Tensor:
        matrix, rhs = _broadcast_batches(self._values, rhs)
        return _solvers.solve(matrix, rhs, adjoint)

    def _determinant(self) -> Tensor:
        return _solvers.det(self._values)

    def _log_abs_determinant(self) -> Tensor:
        result: Tensor = _solvers.slogdet(self._values).log_abs_determinant
        return result


class LinearOperatorLowerTriangular(_Operator):
    """The lower triangles of the matrices in `tril`."""

    def __init__(
        self,
        tril: TensorLike,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorLowerTriangular",
    ) -> None:
        super().__init__(
            tril, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _dense(self) -> Tensor:
        return _diagonals.band_part(self._values, -1, 0)

    def _solution(self, rhs: Tensor, adjoint: bool) -> Tensor:
        matrix, rhs = _broadcast_batches(self._values, rhs)
        return _solvers.triangular_solve(matrix, rhs, adjoint=adjoint)


class LinearOperatorDiag(_Operator):
    """Diagonal matrices, given as vectors."""

    def __init__(
        self,
        diag: TensorLike,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorDiag",
    ) -> None:
        super().__init__(
            diag, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    @property
    def shape(self) -> TensorShape:
        """The static shape of the dense matrices."""
        return self._values.shape.with_rank_at_least(1).concatenate(self._values.shape[-1:])

    def diag_part(self, name: str = "diag_part") -> Tensor:
        """The main diagonals."""
        return self._values

    def _dense(self) -> Tensor:
        return _diagonals.diag(self._values)

    def _column(self, adjoint: bool) -> Tensor:
        return _array.expand_dims(math.conj(self._values) if adjoint else self._values, -1)

    def _product(self, x: Tensor, adjoint: bool) -> Tensor:
        self.domain_dimension.assert_is_compatible_with(x.shape[-2])
        return math.multiply(self._column(adjoint), x)

    def _solution(self, rhs: Tensor, adjoint: bool) -> Tensor:
        self.range_dimension.assert_is_compatible_with(rhs.shape[-2])
        return math.truediv(rhs, self._column(adjoint))
