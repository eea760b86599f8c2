"""Decompositions, and what is computed from singular values."""

from __future__ import annotations

from typing import Any

import numpy as np

from headrace import _array, dtypes, math, raw_ops
from headrace._control_flow import Assert
from headrace._framework import (
    Tensor,
    TensorLike,
    control_dependencies,
    convert_to_tensor,
    name_scope,
)
from headrace.math._casts import cast
from headrace.math._matmul import matmul


def cholesky(input: TensorLike, name: str | None = None) -> Tensor:
    """The lower triangular L for which L L* is the input. Only its lower triangle is read."""
    return raw_ops.Cholesky(input=input, name=name)


def lu(input: TensorLike, output_idx_type: Any = dtypes.int32, name: str | None = None) -> Any:
    """`lu` and `p`, for which L U == gather(input, p). `lu` holds U, and L without its diagonal."""
    return raw_ops.Lu(input=input, output_idx_type=output_idx_type, name=name)


def qr(input: TensorLike, full_matrices: bool = False, name: str | None = None) -> Any:
    """`q`, with orthonormal columns, and the upper triangular `r`, whose product is the input."""
    return raw_ops.Qr(input=input, full_matrices=full_matrices, name=name)


def eigh(tensor: TensorLike, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The ascending eigenvalues of self-adjoint matrices, and their eigenvectors as columns."""
    values, vectors = raw_ops.SelfAdjointEigV2(input=tensor, name=name)
    return values, vectors


def eigvalsh(tensor: TensorLike, name: str | None = None) -> Tensor:
    """The ascending eigenvalues of self-adjoint matrices. Only the lower triangle is read."""
    values: Tensor = raw_ops.SelfAdjointEigV2(input=tensor, compute_v=False, name=name).e
    return values


def svd(
    tensor: TensorLike,
    full_matrices: bool = False,
    compute_uv: bool = True,
    name: str | None = None,
) -> Any:
    """The descending singular values s, or (s, u, v) for which u diag(s) v* is the tensor."""
    s, u, v = raw_ops.Svd(
        input=tensor, compute_uv=compute_uv, full_matrices=full_matrices, name=name
    )
    return (math.real(s), u, v) if compute_uv else math.real(s)


def _real_matrices(a: TensorLike, validate_args: bool) -> Tensor:
    a = convert_to_tensor(a, name="a")
    if not a.dtype.is_floating:
        raise TypeError(f"a must be of a floating-point dtype, but is {a.dtype.name}")
    if a.shape.with_rank_at_least(2).ndims is None and validate_args:
        with control_dependencies([Assert(_array.rank(a) >= 2, ["a must hold matrices"])]):
            return _array.identity(a)
    return convert_to_tensor(a)


def _rounding_error(a: Tensor) -> Tensor:
    """The size of the singular values that rounding can make up, relative to the greatest."""
    size = cast(math.reduce_max(_array.shape(a)[-2:]), a.dtype)
    error: Tensor = size * float(np.finfo(a.dtype.as_numpy_dtype).eps)
    return error


def matrix_rank(
    a: TensorLike, tol: TensorLike = None, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """How many singular values exceed `tol`, which by default is their rounding error."""
    with name_scope(name, "matrix_rank", [a]):
        a = _real_matrices(a, validate_args)
        s = svd(a, compute_uv=False)
        if tol is None:
            tol = _rounding_error(a) * math.reduce_max(s, -1, keepdims=True)
        return math.reduce_sum(cast(s > tol, dtypes.int32), -1)


def pinv(
    a: TensorLike, rcond: TensorLike = None, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """The pseudo-inverse. A singular value up to `rcond` times the greatest counts as zero."""
    with name_scope(name, "pinv", [a]):
        a = _real_matrices(a, validate_args)
        rcond = convert_to_tensor(10 * _rounding_error(a) if rcond is None else rcond, a.dtype)
        s, u, v = svd(a)
        cutoff = _array.expand_dims(rcond * math.reduce_max(s, -1), -1)
        divisors = _array.where_v2(s > cutoff, s, np.inf)
        return matmul(v / _array.expand_dims(divisors, -2), u, adjoint_b=True)
