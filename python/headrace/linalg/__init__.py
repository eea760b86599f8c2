"""Linear algebra."""

from headrace.linalg._products import matmul, matvec
from headrace.math._norms import global_norm, l2_normalize, norm

__all__ = ["global_norm", "l2_normalize", "matmul", "matvec", "norm"]
