"""Diagonals, bands and transposes of the matrices on the last two axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from headrace import _array, dtypes, math, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, is_tensor, name_scope


def _is_number(value: TensorLike, number: int) -> bool:
    return np.isscalar(value) and bool(value == number)


def _padding(value: TensorLike, like: Tensor) -> TensorLike:
    return _array.zeros([], like.dtype) if _is_number(value, 0) else value


def tensor_diag(diagonal: TensorLike, name: str | None = None) -> Tensor:
    """Zeros of twice the rank, but for result[i, j, i, j], which is diagonal[i, j]."""
    return raw_ops.Diag(diagonal=diagonal, name=name)


def tensor_diag_part(input: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `tensor_diag`."""
    return raw_ops.DiagPart(input=input, name=name)


def diag(
    diagonal: TensorLike,
    name: str | None = "diag",
    k: TensorLike = 0,
    num_rows: TensorLike = -1,
    num_cols: TensorLike = -1,
    padding_value: TensorLike = 0,
) -> Tensor:
    """Matrices that hold `diagonal` k places above the main diagonal, and padding elsewhere.

    For a band, `k` is its lowest and highest diagonal, and each is a row, the highest first.
    """
    if all(map(_is_number, (k, num_rows, num_cols, padding_value), (0, -1, -1, 0))):
        return raw_ops.MatrixDiag(diagonal=diagonal, name=name)
    diagonal = convert_to_tensor(diagonal)
    return raw_ops.MatrixDiagV2(
        diagonal=diagonal,
        k=k,
        num_rows=num_rows,
        num_cols=num_cols,
        padding_value=_padding(padding_value, diagonal),
        name=name,
    )


def diag_part(
    input: TensorLike,
    name: str | None = "diag_part",
    k: TensorLike = 0,
    padding_value: TensorLike = 0,
) -> Tensor:
    """The diagonals that `k` names, as for `diag`. Shorter ones are padded on the right."""
    if _is_number(k, 0):
        return raw_ops.MatrixDiagPart(input=input, name=name)
    input = convert_to_tensor(input)
    padding_value = _padding(padding_value, input)
    return raw_ops.MatrixDiagPartV2(input=input, k=k, padding_value=padding_value, name=name)


def set_diag(
    input: TensorLike, diagonal: TensorLike, name: str | None = "set_diag", k: TensorLike = 0
) -> Tensor:
    """`input`, with the diagonals that `k` names replaced."""
    if _is_number(k, 0):
        return raw_ops.MatrixSetDiag(input=input, diagonal=diagonal, name=name)
    return raw_ops.MatrixSetDiagV2(input=input, diagonal=diagonal, k=k, name=name)


def band_part(
    input: TensorLike, num_lower: TensorLike, num_upper: TensorLike, name: str | None = None
) -> Tensor:
    """Zero all but that many diagonals below and above the main one. A negative count keeps all."""
    return raw_ops.MatrixBandPart(input=input, num_lower=num_lower, num_upper=num_upper, name=name)


def trace(x: TensorLike, name: str | None = None) -> Tensor:
    """The sums of the main diagonals."""
    with name_scope(name, "Trace", [x]) as scope:
        return math.reduce_sum(diag_part(convert_to_tensor(x, name="x")), [-1], name=scope)


def eye(
    num_rows: TensorLike,
    num_columns: TensorLike = None,
    batch_shape: TensorLike = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Identity matrices, which need not be square."""
    with name_scope(name, "eye", [num_rows, num_columns, batch_shape]):
        is_square = num_columns is None
        sizes = [num_rows, num_rows if is_square else num_columns]
        batch = [] if batch_shape is None else batch_shape
        is_symbolic = any(map(is_tensor, sizes))
        if is_symbolic:
            length = math.minimum(*sizes)
        elif all(hasattr(size, "__index__") for size in sizes):
            sizes = [size.__index__() for size in sizes]
            length, is_square = min(sizes), sizes[0] == sizes[1]
        else:
            raise TypeError(f"num_rows and num_columns must be integers, but are {sizes}")
        is_symbolic = is_symbolic or is_tensor(batch)
        if is_symbolic:
            batch = convert_to_tensor(batch, dtypes.int32, name="shape")

        def batched(shape: list[Any]) -> TensorLike:
            return _array.concat([batch, shape], 0) if is_symbolic else [*batch, *shape]

        ones = _array.ones(batched([length]), dtype)
        return diag(ones) if is_square else set_diag(_array.zeros(batched(sizes), dtype), ones)


def matrix_transpose(
    a: TensorLike, name: str | None = "matrix_transpose", conjugate: bool = False
) -> Tensor:
    """Swap the last two axes."""
    with name_scope(name, "matrix_transpose", [a]):
        a = convert_to_tensor(a, name="a")
        rank: TensorLike = a.shape.ndims
        order: TensorLike
        if rank is None:
            rank = _array.rank(a)
            order = _array.concat([_array.range(0, rank - 2, 1), [rank - 1, rank - 2]], 0)
        elif rank >= 2:
            order = [*range(rank - 2), rank - 1, rank - 2]
        else:
            raise ValueError(f"Matrices have a rank of at least 2, but the shape is {a.shape}")
        return _array.transpose(a, order, conjugate=conjugate)


def adjoint(matrix: TensorLike, name: str | None = None) -> Tensor:
    """The conjugate transposes."""
    with name_scope(name, "adjoint", [matrix]):
        return matrix_transpose(convert_to_tensor(matrix, name="matrix"), conjugate=True)
