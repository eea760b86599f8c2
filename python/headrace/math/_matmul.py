"""The matrix product, which the operator @ needs before the rest of `headrace.linalg`."""

from __future__ import annotations

from headrace import dtypes, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math._casts import cast
from headrace.math._complex import conj


def sparse_matmul(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    transpose_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The float32 product of two matrices, each of which is float32 or bfloat16."""
    return raw_ops.SparseMatMul(
        a=a,
        b=b,
        transpose_a=transpose_a,
        transpose_b=transpose_b,
        a_is_sparse=a_is_sparse,
        b_is_sparse=b_is_sparse,
        name=name,
    )


def matmul(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The products of the matrices on the last two axes. The other axes broadcast.

    `a_is_sparse` and `b_is_sparse` choose the op SparseMatMul, which is no faster here.
    """
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("An operand may be transposed or adjoint, but not both")
    flip_a, flip_b = bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b)
    with name_scope(name, "MatMul", [a, b]) as scope:
        a, b = convert_to_tensor(a, name="a"), convert_to_tensor(b, name="b")
        is_batch = any(x.shape.ndims not in (1, 2) for x in (a, b))
        # MatMul only transposes and BatchMatMulV2 only takes adjoints, which agree for reals.
        if transpose_a if is_batch else adjoint_a:
            a = conj(a)
        if transpose_b if is_batch else adjoint_b:
            b = conj(b)
        if is_batch:
            return raw_ops.BatchMatMulV2(x=a, y=b, adj_x=flip_a, adj_y=flip_b, name=scope)
        types = {a.dtype.base_dtype, b.dtype.base_dtype}
        if types <= {dtypes.float32, dtypes.bfloat16} and (
            a_is_sparse or b_is_sparse or len(types) > 1
        ):
            product = sparse_matmul(a, b, flip_a, flip_b, a_is_sparse, b_is_sparse, scope)
            return product if dtypes.float32 in types else cast(product, dtypes.bfloat16)
        return raw_ops.MatMul(a=a, b=b, transpose_a=flip_a, transpose_b=flip_b, name=scope)
