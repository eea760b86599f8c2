"""Linear algebra under the names that it has in the top-level namespace."""

from headrace import linalg as _linalg

diag = _linalg.tensor_diag
diag_part = _linalg.tensor_diag_part
einsum = _linalg.einsum
eye = _linalg.eye
matrix_band_part = _linalg.band_part
matrix_diag = _linalg.diag
matrix_diag_part = _linalg.diag_part
matrix_set_diag = _linalg.set_diag
matrix_transpose = _linalg.matrix_transpose
tensordot = _linalg.tensordot
trace = _linalg.trace
