"""Linear algebra. A tensor holds matrices on its last two axes, and the others are a batch."""

from headrace.linalg._decompositions import cholesky, eigh, eigvalsh, lu, matrix_rank, pinv, qr, svd
from headrace.linalg._diagonals import (
    adjoint,
    band_part,
    diag,
    diag_part,
    eye,
    matrix_transpose,
    set_diag,
    tensor_diag,
    tensor_diag_part,
    trace,
)
from headrace.linalg._einsum import einsum
from headrace.linalg._operators.base import LinearOperator
from headrace.linalg._operators.circulant import (
    LinearOperatorCirculant,
    LinearOperatorCirculant2D,
    LinearOperatorCirculant3D,
)
from headrace.linalg._operators.combined import (
    LinearOperatorBlockDiag,
    LinearOperatorComposition,
    LinearOperatorKronecker,
)
from headrace.linalg._operators.derived import (
    LinearOperatorAdjoint,
    LinearOperatorInversion,
    LinearOperatorLowRankUpdate,
)
from headrace.linalg._operators.diagonal import (
    LinearOperatorDiag,
    LinearOperatorIdentity,
    LinearOperatorScaledIdentity,
    LinearOperatorZeros,
)
from headrace.linalg._operators.matrices import (
    LinearOperatorFullMatrix,
    LinearOperatorHouseholder,
    LinearOperatorLowerTriangular,
    LinearOperatorToeplitz,
)
from headrace.linalg._products import cross, matvec, tensordot
from headrace.linalg._solvers import (
    cholesky_solve,
    det,
    expm,
    inv,
    logdet,
    logm,
    lstsq,
    slogdet,
    solve,
    sqrtm,
    triangular_solve,
)
from headrace.linalg._tridiagonal import tridiagonal_matmul, tridiagonal_solve
from headrace.math._matmul import matmul
from headrace.math._norms import global_norm, l2_normalize, norm, normalize

transpose = matrix_transpose

__all__ = [
    "LinearOperator",
    "LinearOperatorAdjoint",
    "LinearOperatorBlockDiag",
    "LinearOperatorCirculant",
    "LinearOperatorCirculant2D",
    "LinearOperatorCirculant3D",
    "LinearOperatorComposition",
    "LinearOperatorDiag",
    "LinearOperatorFullMatrix",
    "LinearOperatorHouseholder",
    "LinearOperatorIdentity",
    "LinearOperatorInversion",
    "LinearOperatorKronecker",
    "LinearOperatorLowRankUpdate",
    "LinearOperatorLowerTriangular",
    "LinearOperatorScaledIdentity",
    "LinearOperatorToeplitz",
    "LinearOperatorZeros",
    "adjoint",
    "band_part",
    "cholesky",
    "cholesky_solve",
    "cross",
    "det",
    "diag",
    "diag_part",
    "eigh",
    "eigvalsh",
    "einsum",
    "expm",
    "eye",
    "global_norm",
    "inv",
    "l2_normalize",
    "logdet",
    "logm",
    "lstsq",
    "lu",
    "matmul",
    "matrix_rank",
    "matrix_transpose",
    "matvec",
    "norm",
    "normalize",
    "pinv",
    "qr",
    "set_diag",
    "slogdet",
    "solve",
    "sqrtm",
    "svd",
    "tensor_diag",
    "tensor_diag_part",
    "tensordot",
    "trace",
    "transpose",
    "triangular_solve",
    "tridiagonal_matmul",
    "tridiagonal_solve",
]
