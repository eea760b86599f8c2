"""Inverses, determinants, the solutions of linear systems, and functions of a matrix."""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, math, raw_ops
from headrace._control_flow import cond
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.linalg._decompositions import cholesky
from headrace.linalg._diagonals import diag_part, set_diag
from headrace.math._casts import cast
from headrace.math._matmul import matmul


def inv(input: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverses of the matrices, or of their adjoints."""
    return raw_ops.MatrixInverse(input=input, adjoint=adjoint, name=name)


def det(input: TensorLike, name: str | None = None) -> Tensor:
    """The determinants."""
    return raw_ops.MatrixDeterminant(input=input, name=name)


def slogdet(input: TensorLike, name: str | None = None) -> Any:
    """The `sign` of each determinant, and `log_abs_determinant`."""
    return raw_ops.LogMatrixDeterminant(input=input, name=name)


def logdet(matrix: TensorLike, name: str | None = None) -> Tensor:
    """The logarithms of the determinants of positive definite matrices."""
    with name_scope(name, "logdet", [matrix]):
        half = math.reduce_sum(math.log(math.real(diag_part(cholesky(matrix)))), [-1])
        result: Tensor = 2.0 * half
        return result


def solve(
    matrix: TensorLike, rhs: TensorLike, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """The x for which the matrix, or its adjoint, times x is `rhs`."""
    return raw_ops.MatrixSolve(matrix=matrix, rhs=rhs, adjoint=adjoint, name=name)


def triangular_solve(
    matrix: TensorLike,
    rhs: TensorLike,
    lower: bool = True,
    adjoint: bool = False,
    name: str | None = None,
) -> Tensor:
    """Like `solve`, but only the lower or the upper triangle of the matrix is read."""
    return raw_ops.MatrixTriangularSolve(
        matrix=matrix, rhs=rhs, lower=lower, adjoint=adjoint, name=name
    )


def cholesky_solve(chol: TensorLike, rhs: TensorLike, name: str | None = None) -> Tensor:
    """Like `solve`, given the Cholesky factor of the matrix."""
    with name_scope(name, "cholesky_solve", [chol, rhs]):
        return triangular_solve(chol, triangular_solve(chol, rhs), adjoint=True)


def _least_squares_of_any_shape(a: Tensor, b: Tensor, ridge: Tensor) -> Tensor:
    """The gradient of MatrixSolveLs depends on the shape. This one chooses when it runs."""

    def solve_normal(gram: Tensor, rhs: Tensor) -> Tensor:
        return cholesky_solve(cholesky(set_diag(gram, diag_part(gram) + ridge)), rhs)

    shape = _array.shape(a)
    x: Tensor = cond(
        shape[-2] >= shape[-1],
        lambda: solve_normal(matmul(a, a, adjoint_a=True), matmul(a, b, adjoint_a=True)),
        lambda: matmul(a, solve_normal(matmul(a, a, adjoint_b=True), b), adjoint_a=True),
    )
    return x


def lstsq(
    matrix: TensorLike,
    rhs: TensorLike,
    l2_regularizer: TensorLike = 0.0,
    fast: bool = True,
    name: str | None = None,
) -> Tensor:
    """The least x that minimizes |matrix x - rhs|^2 + l2_regularizer |x|^2.

    The fast method needs a matrix of full rank, or a regularizer. The other takes any matrix, but
    has no gradient and, as in TensorFlow, no regularizer.
    """
    with name_scope(name, "matrix_solve_ls", [matrix, rhs, l2_regularizer]) as scope:
        matrix = convert_to_tensor(matrix, name="matrix")
        rhs = convert_to_tensor(rhs, matrix.dtype, name="rhs")
        ridge = convert_to_tensor(l2_regularizer, None, "l2_regularizer", dtypes.float64)
        if fast and not matrix.shape[-2:].is_fully_defined():
            return _least_squares_of_any_shape(matrix, rhs, cast(ridge, matrix.dtype))
        ridge = cast(ridge, dtypes.float64)
        return raw_ops.MatrixSolveLs(
            matrix=matrix, rhs=rhs, l2_regularizer=ridge, fast=fast, name=scope
        )


def expm(input: TensorLike, name: str | None = None) -> Tensor:
    """The matrix exponentials."""
    return raw_ops.MatrixExponential(input=input, name=name or "matrix_exponential")


def logm(input: TensorLike, name: str | None = None) -> Tensor:
    """The principal logarithms of complex matrices."""
    return raw_ops.MatrixLogarithm(input=input, name=name)


def sqrtm(input: TensorLike, name: str | None = None) -> Tensor:
    """The principal square roots. A real matrix that has no real one gives NaN."""
    return raw_ops.MatrixSquareRoot(input=input, name=name)
