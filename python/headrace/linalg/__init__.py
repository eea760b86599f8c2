"""Linear algebra. A tensor holds matrices on its last two axes, and the others are a batch."""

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
from headrace.linalg._products import matvec, tensordot
from headrace.math._matmul import matmul
from headrace.math._norms import global_norm, l2_normalize, norm

transpose = matrix_transpose

__all__ = [
    "adjoint",
    "band_part",
    "diag",
    "diag_part",
    "einsum",
    "eye",
    "global_norm",
    "l2_normalize",
    "matmul",
    "matrix_transpose",
    "matvec",
    "norm",
    "set_diag",
    "tensor_diag",
    "tensor_diag_part",
    "tensordot",
    "trace",
    "transpose",
]
