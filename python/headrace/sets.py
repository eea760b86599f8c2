"""Sets of integers or strings, which lie along the last axis of dense or sparse tensors."""

from __future__ import annotations

from headrace import _lazy, raw_ops
from headrace._array import SparseTensor, convert_to_tensor_or_sparse_tensor
from headrace._framework import Tensor, TensorLike
from headrace.sparse._support import Sparse, parts

__all__ = [
    "difference",
    "intersection",
    "set_difference",
    "set_intersection",
    "set_size",
    "set_union",
    "size",
    "union",
]
__dir__ = _lazy.directory(__all__)


def _apply(operation: str, a: TensorLike, b: TensorLike, validate_indices: bool) -> SparseTensor:
    a, b = convert_to_tensor_or_sparse_tensor(a), convert_to_tensor_or_sparse_tensor(b)
    if isinstance(a, SparseTensor) and not isinstance(b, SparseTensor):
        a, b, operation = b, a, {"a-b": "b-a", "b-a": "a-b"}.get(operation, operation)
    kinds = []
    operands: dict[str, Tensor] = {}
    for key, x in (("set1", a), ("set2", b)):
        kinds.append("Sparse" if isinstance(x, SparseTensor) else "Dense")
        operands.update(parts(x, f"{key}_") if isinstance(x, SparseTensor) else {key: x})
    op = getattr(raw_ops, "To".join(kinds) + "SetOperation")
    return SparseTensor(*op(**operands, set_operation=operation, validate_indices=validate_indices))


def size(a: Sparse, validate_indices: bool = True) -> Tensor:
    """How many distinct values each set has."""
    return raw_ops.SetSize(**parts(a, "set_"), validate_indices=validate_indices)


def union(a: TensorLike, b: TensorLike, validate_indices: bool = True) -> SparseTensor:
    """The values of either set, in order."""
    return _apply("union", a, b, validate_indices)


def intersection(a: TensorLike, b: TensorLike, validate_indices: bool = True) -> SparseTensor:
    """The values of both sets, in order."""
    return _apply("intersection", a, b, validate_indices)


def difference(
    a: TensorLike, b: TensorLike, aminusb: bool = True, validate_indices: bool = True
) -> SparseTensor:
    """The values of `a` that `b` lacks, in order; or, without `aminusb`, the reverse."""
    return _apply("a-b" if aminusb else "b-a", a, b, validate_indices)


set_difference = difference
set_intersection = intersection
set_size = size
set_union = union
