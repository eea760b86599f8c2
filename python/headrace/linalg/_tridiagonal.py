"""Matrices that are zero but for the main diagonal and its two neighbours.

They come in one of three formats. A "sequence" has the upper, main and lower diagonal, "compact"
stacks those on the second last axis, and "matrix" is dense. The last element of the upper diagonal
and the first of the lower are unused, and a sequence may leave them out.
"""

from __future__ import annotations

from headrace import _array, math, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.linalg._diagonals import diag_part, matrix_transpose


def _from_sequence(above: Tensor, main: Tensor, below: Tensor) -> Tensor:
    size = main.shape[-1].value
    is_short = [size is not None and x.shape[-1].value == size - 1 for x in (above, below)]
    unused = _array.zeros_like(main[..., :1])
    above = _array.concat([above, unused], -1) if is_short[0] else above
    below = _array.concat([unused, below], -1) if is_short[1] else below
    return _array.stack([above, main, below], -2)


def _from_matrix(matrix: Tensor) -> Tensor:
    matrix.shape[-2].assert_is_compatible_with(matrix.shape[-1])
    main = diag_part(matrix)
    unused = _array.zeros_like(main[..., :1])
    above = _array.concat([diag_part(matrix[..., 1:]), unused], -1)
    below = _array.concat([unused, diag_part(matrix[..., 1:, :])], -1)
    return _array.stack([above, main, below], -2)


def _compact(diagonals: TensorLike, diagonals_format: str) -> Tensor:
    if diagonals_format == "compact":
        return convert_to_tensor(diagonals)
    if diagonals_format == "matrix":
        return _from_matrix(convert_to_tensor(diagonals))
    if diagonals_format != "sequence":
        raise ValueError(f"{diagonals_format!r} is not 'compact', 'matrix' or 'sequence'")
    if not isinstance(diagonals, (list, tuple)) or len(diagonals) != 3:
        raise ValueError("A sequence of diagonals is a list or a tuple of three")
    return _from_sequence(*map(convert_to_tensor, diagonals))


def tridiagonal_solve(
    diagonals: TensorLike,
    rhs: TensorLike,
    diagonals_format: str = "compact",
    transpose_rhs: bool = False,
    conjugate_rhs: bool = False,
    name: str | None = None,
    partial_pivoting: bool = True,
) -> Tensor:
    """Solve tridiagonal systems in linear time. `rhs` has a vector or a matrix for each.

    With `transpose_rhs`, the right-hand sides and the solutions are rows.
    """
    with name_scope(name, "TridiagonalSolve", [rhs]) as scope:
        diagonals = _compact(diagonals, diagonals_format)
        rhs = convert_to_tensor(rhs, diagonals.dtype)
        is_vector = rhs.shape.ndims is not None and rhs.shape.ndims + 1 == diagonals.shape.ndims
        if is_vector:
            rhs = _array.expand_dims(rhs, -1)
        elif transpose_rhs:
            rhs = matrix_transpose(rhs)
        x: Tensor = raw_ops.TridiagonalSolve(
            diagonals=diagonals,
            rhs=math.conj(rhs) if conjugate_rhs else rhs,
            partial_pivoting=partial_pivoting,
            name=scope,
        )
        if is_vector:
            return _array.squeeze(x, -1)
        return matrix_transpose(x) if transpose_rhs else x


def tridiagonal_matmul(
    diagonals: TensorLike,
    rhs: TensorLike,
    diagonals_format: str = "compact",
    name: str | None = None,
) -> Tensor:
    """The products of tridiagonal matrices and dense ones."""
    with name_scope(name, "TridiagonalMatMul", [rhs]) as scope:
        above, main, below = _array.split(_compact(diagonals, diagonals_format), 3, -2)
        return raw_ops.TridiagonalMatMul(
            superdiag=above, maindiag=main, subdiag=below, rhs=rhs, name=scope
        )
