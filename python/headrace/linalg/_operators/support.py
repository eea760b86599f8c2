"""What the built-in operators share."""

from __future__ import annotations

import abc
from typing import Any

from headrace import _array, math
from headrace._framework import (
    Tensor,
    TensorLike,
    convert_to_tensor,
)
from headrace.linalg._operators.base import Hint, LinearOperator
from headrace.math._casts import cast
from headrace.math._matmul import matmul


class Structured(LinearOperator):
    """An operator that has a formula for its dense matrices."""

    @abc.abstractmethod
    def _to_dense(self) -> Tensor: ...

    def _shape_tensor(self) -> Tensor:
        return _array.shape(self._to_dense())

    def _matmul(self, x: Tensor, adjoint: bool = False) -> Tensor:
        return matmul(self._to_dense(), x, adjoint_a=adjoint)


def promised(given: Hint, known: Hint, what: str) -> Hint:
    """The caller's hint, completed by what the structure implies."""
    if given is not None and known is not None and bool(given) != known:
        raise ValueError(f"The operator is {'always' if known else 'never'} {what}")
    return given if known is None else known


def at_least(rank: int, value: TensorLike, dtype: Any = None) -> Tensor:
    """The value as a tensor, which must have that many axes."""
    tensor = convert_to_tensor(value, dtype)
    tensor.shape.with_rank_at_least(rank)
    return tensor


def reshape_matrices(x: Tensor, *sizes: TensorLike, axes: int = 2) -> Tensor:
    """Replaces the last axes of x by others."""
    return _array.reshape(x, _array.concat([_array.shape(x)[:-axes], _array.stack(sizes)], 0))


def log_abs_product(x: Tensor, dtype: Any) -> Tensor:
    """The logarithm of the magnitude of the product along the last axis."""
    total: Tensor = cast(math.reduce_sum(math.log(math.abs(x)), -1), dtype)
    return total
