"""Diagonals, products, solvers and decompositions. test_linalg.py has the harder gradients."""

import numpy as np
from sample import Sample, signed

BOTH = (np.float64, np.complex128)
WIDE = signed(2, 3, 4)
M = np.arange(12.0).reshape(3, 4)
BAND = np.array([[2.0, 7, 9], [1, 6, 11], [0, 5, 10], [4, 9, 9]])  # of M, from 2 to -1


def adjoint(a):
    return np.conj(np.swapaxes(a, -1, -2))


def invertible(dtype):
    """Elimination has to swap its rows."""
    return (signed(2, 3, 3, dtype=dtype) + 5 * np.eye(3)[::-1]).astype(dtype)


def positive(dtype):
    return invertible(dtype) @ adjoint(invertible(dtype))


def main_diagonal(a):
    return np.diagonal(a, 0, -2, -1)


def ridge(a, b, weight):
    return np.linalg.solve(adjoint(a) @ a + weight * np.eye(a.shape[-1]), adjoint(a) @ b)


def of_eigenvalues(function):
    def apply(a):
        values, vectors = np.linalg.eig(a.astype(complex))
        return vectors * function(values)[..., None, :] @ np.linalg.inv(vectors)

    return apply


def tridiagonal(rows):
    above, main, below = (rows[..., i, :, None] for i in range(3))
    size = rows.shape[-1]
    return above * np.eye(size, k=1) + main * np.eye(size) + below * np.eye(size, k=-1)


def einsum(equation, *shapes):
    inputs = [signed(*shape, seed=i) for i, shape in enumerate(shapes)]
    return Sample("Einsum", np.einsum(equation, *inputs), inputs=inputs, equation=equation)


def with_old_names(prefix):
    yield Sample(prefix + "MatrixDiag", lambda d: d[..., None] * np.eye(4), diagonal=WIDE)
    yield Sample(prefix + "MatrixDiagPart", main_diagonal, input=WIDE)
    yield Sample(prefix + "MatrixDiagPart", main_diagonal, input=signed(3, 3))
    yield Sample(
        prefix + "MatrixSetDiag",
        lambda a, d: np.where(np.eye(3, 4), d[..., None], a),
        input=WIDE,
        diagonal=signed(2, 3),
    )
    yield Sample(
        prefix + "MatrixBandPart",
        np.triu(np.tril(WIDE, 1), 0),
        input=WIDE,
        num_lower=0,
        num_upper=1,
    )
    yield Sample(prefix + "MatrixBandPart", np.tril(M.T), input=M.T, num_lower=-1, num_upper=0)
    # The gradient of the logarithm of the determinant is the inverse.
    lower = np.linalg.cholesky(positive(np.float64))
    yield Sample(
        prefix + "CholeskyGrad",
        np.linalg.inv(positive(np.float64)),
        l=lower,
        grad=2 / lower[..., [0, 1, 2], [0, 1, 2], None] * np.eye(3),
    )
    yield Sample(prefix + "SelfAdjointEig", [[1, 2], [0, 1], [1, 0]], input=np.diag([2.0, 1]))
    for dtype in BOTH if not prefix else [np.float64]:
        a, b, gram = invertible(dtype), signed(2, 3, 2, dtype=dtype), positive(dtype)
        yield Sample(prefix + "Cholesky", np.linalg.cholesky(gram), input=np.tril(gram)).varying()
        yield Sample(prefix + "MatrixInverse", np.linalg.inv, input=a)
        yield Sample(prefix + "MatrixInverse", np.linalg.inv(adjoint(a)), input=a, adjoint=True)
        yield Sample(prefix + "MatrixDeterminant", np.linalg.det, input=a)
        for flag, turn in ((False, np.asarray), (True, adjoint)):
            yield Sample(
                prefix + "MatrixSolve", np.linalg.solve(turn(a), b), matrix=a, rhs=b, adjoint=flag
            )
            for cut in (np.tril, np.triu):
                yield Sample(
                    prefix + "MatrixTriangularSolve",
                    np.linalg.solve(turn(cut(gram)), b),
                    matrix=gram,
                    rhs=b,
                    lower=cut is np.tril,
                    adjoint=flag,
                )
        for columns in (2, 4):
            c = signed(2, 3, columns, dtype=dtype, seed=1)
            yield Sample(
                prefix + "MatrixSolveLs", ridge, matrix=c, rhs=b, l2_regularizer=0.5
            ).varying()
            yield Sample(
                prefix + "MatrixSolveLs",
                np.linalg.pinv(c) @ b,
                matrix=c,
                rhs=b,
                l2_regularizer=0.0,
                fast=False,
            ).varying()
            yield Sample(prefix + "Svd", (np.linalg.svd(c)[1], [], []), input=c, compute_uv=False)
        yield Sample(
            prefix + "SelfAdjointEigV2", (np.linalg.eigvalsh(a), []), input=a, compute_v=False
        ).varying(*["input"] * (dtype == np.float64))


def without_old_names(dtype):
    a, rows, b = invertible(dtype), signed(2, 3, 4, dtype=dtype), signed(2, 4, 2, dtype=dtype)
    near_one = (np.eye(3) * 4 + signed(2, 3, 3, dtype=dtype)).astype(dtype)
    yield Sample("MatrixExponential", of_eigenvalues(np.exp), input=signed(2, 3, 3, dtype=dtype))
    yield Sample("MatrixSquareRoot", of_eigenvalues(np.sqrt), input=near_one)
    yield Sample("MatrixLogarithm", of_eigenvalues(np.log), input=near_one.astype(complex))
    yield Sample("LogMatrixDeterminant", np.linalg.slogdet, input=a).varying(
        *["input"] * (dtype == np.float64)
    )
    for pivots in (False, True):
        yield Sample(
            "TridiagonalSolve",
            np.linalg.solve(tridiagonal(rows), b),
            diagonals=rows,
            rhs=b,
            partial_pivoting=pivots,
        )
    above, main, below = np.split(rows, 3, -2)
    yield Sample(
        "TridiagonalMatMul",
        tridiagonal(rows) @ b,
        superdiag=above,
        maindiag=main,
        subdiag=below,
        rhs=b,
    )


SAMPLES = [
    Sample("Diag", np.diag(M.ravel()).reshape(3, 4, 3, 4), diagonal=M),
    Sample("DiagPart", lambda a: np.einsum("ijij->ij", a), input=signed(2, 3, 2, 3)),
    Sample("MatrixDiagPartV2", BAND, input=M, k=[-1, 2], padding_value=9.0),
    Sample("MatrixDiagPartV2", np.diagonal(WIDE, -1, 1, 2), input=WIDE, k=-1, padding_value=0.0),
    Sample(
        "MatrixDiagV2",
        np.triu(np.tril(M, 2), -1),
        diagonal=BAND,
        k=[-1, 2],
        num_rows=3,
        num_cols=4,
        padding_value=0.0,
    ),
    Sample(
        "MatrixDiagV2",
        [[9, 1, 9], [9, 9, 2], [9, 9, 9]],
        diagonal=np.float64([1, 2]),
        k=1,
        num_rows=-1,
        num_cols=-1,
        padding_value=9.0,
    ),
    Sample(
        "MatrixSetDiagV2",
        np.where(np.triu(np.tril(np.ones((3, 4)), 2), -1), -M, M),
        input=M,
        diagonal=-BAND,
        k=[-1, 2],
    ),
    Sample("BatchMatMul", lambda x, y: adjoint(x) @ y, x=WIDE, y=signed(2, 3, 2), adj_x=True),
    Sample(
        "SparseMatMul",
        lambda a, b: a @ b.T,
        a=signed(3, 4, dtype=np.float32),
        b=signed(2, 4, dtype=np.float32),
        transpose_b=True,
        a_is_sparse=True,
    ),
    Sample("Cross", np.cross, a=signed(2, 3), b=signed(2, 3, seed=1)),
    Sample("Cross", [0, 0, 1], a=np.int8([1, 0, 0]), b=np.int8([0, 1, 0])),
    einsum("ij,jk->ki", (2, 3), (3, 4)),
    einsum("...ij,j...k->...ik", (2, 1, 3, 4), (4, 5, 2)),
    einsum("iijx,jki->k", (2, 2, 3, 4), (3, 5, 2)),
    einsum("ijiki->kij", (2, 3, 2, 4, 2)),
    einsum(",i->", (), (3,)),
    Sample("Lu", ([[4, 8], [0.25, 1]], [1, 0]), input=np.float32([[1, 3], [4, 8]])),
    Sample("Qr", ([[-0.6], [-0.8]], [[-5]]), input=np.float32([[3], [4]])).varying(),
    Sample("MatrixInverse", [[1, -2], [0, 1]], input=np.float16([[1, 2], [0, 1]])),
    *with_old_names(""),
    *with_old_names("Batch"),
    *(sample for dtype in BOTH for sample in without_old_names(dtype)),
]
