"""Linear algebra under the names that it has in the top-level namespace."""

from headrace import linalg as _linalg

cholesky = _linalg.cholesky
cholesky_solve = _linalg.cholesky_solve
cross = _linalg.cross
diag = _linalg.tensor_diag
diag_part = _linalg.tensor_diag_part
einsum = _linalg.einsum
eye = _linalg.eye
matrix_band_part = _linalg.band_part
matrix_determinant = _linalg.det
matrix_diag = _linalg.diag
matrix_diag_part = _linalg.diag_part
matrix_inverse = _linalg.inv
matrix_set_diag = _linalg.set_diag
matrix_solve = _linalg.solve
matrix_solve_ls = _linalg.lstsq
matrix_square_root = _linalg.sqrtm
matrix_transpose = _linalg.matrix_transpose
matrix_triangular_solve = _linalg.triangular_solve
qr = _linalg.qr
self_adjoint_eig = _linalg.eigh
self_adjoint_eigvals = _linalg.eigvalsh
svd = _linalg.svd
tensordot = _linalg.tensordot
trace = _linalg.trace
