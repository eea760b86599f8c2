"""Einstein summation, as transposes and matrix products of the operands from left to right."""

from __future__ import annotations

import re
import string
from math import prod
from typing import Any, NamedTuple

from headrace import _array, math
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.linalg._diagonals import trace
from headrace.math._matmul import matmul

_SUBSCRIPTS = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")


class _Labeled(NamedTuple):
    """A tensor, and a letter for each of its axes."""

    tensor: Tensor
    labels: str

    def arranged(self, labels: str) -> Tensor:
        if labels == self.labels:
            return self.tensor
        return _array.transpose(self.tensor, [self.labels.index(label) for label in labels])


def _parse(equation: str, tensors: list[Tensor]) -> tuple[list[_Labeled], str]:
    """Label the operands and the result, with spare letters in place of each ellipsis."""
    left, arrow, output = equation.partition("->")
    terms = left.split(",")
    if not all(map(_SUBSCRIPTS.fullmatch, [*terms, output])):
        raise ValueError(f"{equation!r} is not an einsum equation")
    if len(terms) != len(tensors):
        raise ValueError(f"{equation!r} takes {len(terms)} operands, but has {len(tensors)}")
    spare = "".join(letter for letter in string.ascii_letters if letter not in equation)
    operands, widest = [], ""
    for term, tensor in zip(terms, tensors, strict=True):
        hidden = spare[len(spare) - len(tensor.shape) + len(term.replace("...", "")) :]
        labels = term.replace("...", hidden)
        if len(labels) != len(tensor.shape):
            raise ValueError(f"The subscripts {term!r} do not fit the shape {tensor.shape}")
        operands.append(_Labeled(tensor, labels))
        widest = max(widest, hidden, key=len)
    if not arrow:
        output = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    output = output.replace("...", widest)
    all_labels = [operand.labels for operand in operands]
    if any(len(set(labels)) < len(labels) for labels in [*all_labels, output]):
        raise ValueError(f"A subscript is repeated within one term of {equation!r}")
    if not set(output) <= set().union(*all_labels):
        raise ValueError(f"The result of {equation!r} has a subscript that no operand has")
    return operands, output


def _sizes(x: Tensor) -> list[Any]:
    """An integer for each axis whose size is known, and a tensor for each other."""
    if x.shape.is_fully_defined():
        return x.shape.as_list()
    shape = _array.shape(x)
    return [shape[i] if size is None else size for i, size in enumerate(x.shape.as_list())]


def _reshaped(x: Tensor, sizes: list[Any]) -> Tensor:
    is_static = all(isinstance(size, int) for size in sizes)
    return x if is_static and sizes == x.shape.as_list() else _array.reshape(x, sizes)


def _contract(a: _Labeled, b: _Labeled, needed: set[str]) -> _Labeled:
    """Multiply two operands, and sum over the labels that both have and nothing else needs."""
    in_a, in_b = set(a.labels), set(b.labels)
    batch, summed, rows, columns = (
        "".join(sorted(labels))
        for labels in (in_a & in_b & needed, in_a & in_b - needed, in_a - in_b, in_b - in_a)
    )
    left, right = a.arranged(batch + rows + summed), b.arranged(batch + summed + columns)
    if not summed:
        for _ in columns:
            left = _array.expand_dims(left, -1)
        for _ in rows:
            right = _array.expand_dims(right, len(batch))
        return _Labeled(math.multiply(left, right), batch + rows + columns)

    start, left_sizes = len(batch), _sizes(left)
    kept_sizes = left_sizes[: -len(summed)]
    height, depth = prod(kept_sizes[start:]), prod(left_sizes[-len(summed) :])
    left = _reshaped(left, [*left_sizes[:start], height, depth])
    right_sizes = _sizes(right)
    column_sizes = right_sizes[start + len(summed) :]
    right = _reshaped(right, [*right_sizes[:start], depth, prod(column_sizes)])
    product = matmul(left, right)
    for axis, size in enumerate(product.shape.as_list()[:start]):
        if isinstance(kept_sizes[axis], int) and kept_sizes[axis] == 1:  # it may broadcast
            kept_sizes[axis] = right_sizes[axis] if size is None else size
    return _Labeled(_reshaped(product, kept_sizes + column_sizes), batch + rows + columns)


def einsum(equation: str, *inputs: TensorLike, name: str | None = None) -> Tensor:
    """Sum products of the inputs' elements as the equation says: "ij,jk->ik" multiplies matrices.

    The ranks of the inputs must be known.
    """
    equation = equation.replace(" ", "")
    with name_scope(name, "einsum", inputs):
        tensors = [convert_to_tensor(x) for x in inputs]
        if re.fullmatch(r"([a-zA-Z])\1(->)?", equation) and len(tensors) == 1:
            tensors[0].shape.assert_has_rank(2)
            return trace(tensors[0])
        (result, *rest), output = _parse(equation, tensors)
        while rest:
            operand = rest.pop(0)
            result = _contract(result, operand, set(output).union(*(x.labels for x in rest)))
        if axes := [axis for axis, label in enumerate(result.labels) if label not in output]:
            kept = "".join(label for label in result.labels if label in output)
            result = _Labeled(math.reduce_sum(result.tensor, axes), kept)
        return result.arranged(output)
