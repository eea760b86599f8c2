"""Functions of a sequence of tensors, or of a tensor read as one sequence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from headrace import _array, raw_ops
from headrace._framework import DType, Tensor, TensorLike, as_shape, convert_to_tensor, name_scope
from headrace.math._logic import less, less_equal
from headrace.math._reductions import reduce_all

__all__ = ["accumulate_n", "is_non_decreasing", "is_strictly_increasing", "polyval"]


def accumulate_n(
    inputs: Sequence[TensorLike],
    shape: Any = None,
    tensor_dtype: DType | None = None,
    name: str | None = None,
) -> Tensor:
    """`add_n`, which also checks that the inputs have the shape and the dtype given."""
    if not isinstance(inputs, list | tuple) or not inputs:
        raise ValueError("inputs must be a list of at least one tensor")
    terms = [convert_to_tensor(x) for x in inputs]
    dtype = terms[0].dtype.base_dtype
    if any(term.dtype.base_dtype != dtype for term in terms):
        raise ValueError(f"inputs must have one dtype, but are {terms}")
    if tensor_dtype is not None and dtype != tensor_dtype:
        raise TypeError(f"tensor_dtype is {tensor_dtype}, but the inputs are {dtype.name}")
    return raw_ops.AccumulateNV2(inputs=terms, shape=as_shape(shape), name=name)


def polyval(coeffs: Sequence[TensorLike], x: TensorLike, name: str | None = None) -> Tensor:
    """A polynomial in x, by Horner's rule. The coefficient of the highest power comes first."""
    with name_scope(name, "polyval", [*coeffs, x]) as scope:
        x = convert_to_tensor(x, name="x")
        if len(coeffs) == 0:
            return _array.zeros_like(x, name=scope)
        value, *rest = (
            convert_to_tensor(coeff, name=f"coeff_{i}", preferred_dtype=x.dtype.base_dtype)
            for i, coeff in enumerate(coeffs)
        )
        for coeff in rest:
            value = coeff + value * x
        return value


def _holds_for_neighbours(compare: Callable[[Tensor, Tensor], Tensor], x: TensorLike) -> Tensor:
    elements = _array.reshape(x, [-1])
    return reduce_all(compare(elements[:-1], elements[1:]))


def is_non_decreasing(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether each element, in row-major order, is at most the next."""
    with name_scope(name, "is_non_decreasing", [x]):
        return _holds_for_neighbours(less_equal, x)


def is_strictly_increasing(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether each element, in row-major order, is less than the next."""
    with name_scope(name, "is_strictly_increasing", [x]):
        return _holds_for_neighbours(less, x)
