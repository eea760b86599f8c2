"""Joining tensors along an axis, and taking one apart."""

from __future__ import annotations

import contextlib
import numbers
from collections.abc import Sequence
from typing import Any

from headrace import dtypes, nest, raw_ops
from headrace._array.placeholders import identity
from headrace._array.support import call, cast
from headrace._framework import (
    Dimension,
    DType,
    Operand,
    Tensor,
    TensorLike,
    constant,
    convert_to_tensor,
    name_scope,
    register_tensor_conversion_function,
)
from headrace._framework.defaults import graph_of

_LISTS = (list, tuple)


def _first_operand(values: Sequence[Any]) -> Any:
    """The first tensor or variable in nested lists, or None."""
    # Long lists of numbers are common, and this passes over them at the speed of C.
    if not any(issubclass(cls, (Operand, *_LISTS)) for cls in set(map(type, values))):
        return None
    for value in values:
        found = _first_operand(value) if isinstance(value, _LISTS) else value
        if isinstance(found, Operand):
            return found
    return None


def _pack_nested(values: Sequence[Any], dtype: DType, name: str) -> Any:
    """Stack nested lists. One that holds no tensor comes back as it is."""
    with name_scope(name, values=values) as scope:
        parts = [
            _pack_nested(value, dtype, str(i)) if isinstance(value, _LISTS) else value
            for i, value in enumerate(values)
        ]
        if not any(isinstance(part, Operand) for part in parts):
            return values
        parts = [
            part if isinstance(part, Operand) else constant(part, dtype, name=str(i))
            for i, part in enumerate(parts)
        ]
        return call("Pack", values=parts, name=scope)


def _pack_list(values: Sequence[Any], dtype: DType | None, name: str | None, as_ref: bool) -> Any:
    """Let a list that holds tensors stand for one tensor."""
    first = None if as_ref else _first_operand(values)
    if first is None:
        return NotImplemented
    wanted = (first.dtype if dtype is None else dtype).base_dtype
    if wanted != first.dtype.base_dtype:
        values = nest.map_structure(
            lambda value: cast(value, wanted) if isinstance(value, Operand) else value, values
        )
    with first.graph.as_default():
        return _pack_nested(values, wanted, name or "packed")


register_tensor_conversion_function(_LISTS, _pack_list, priority=99)


def _holds_plain_dimensions(values: TensorLike) -> bool:
    """Whether a list has Dimensions and no tensor. TensorFlow makes no constant of such a list."""
    return (
        isinstance(values, _LISTS)
        and Dimension in set(map(type, values))
        and _first_operand(values) is None
    )


def stack(values: TensorLike, axis: int = 0, name: str | None = "stack") -> Tensor:
    """Join tensors of one shape along a new axis."""
    if axis == 0 and not _holds_plain_dimensions(values):
        # A list that makes no one tensor has its items converted one by one.
        with contextlib.suppress(TypeError, ValueError):
            return convert_to_tensor(values, name=name)
    convert_to_tensor(values[0], name=name)  # TensorFlow adds this node, and seeds count it
    return call("Pack", values=values, axis=axis, name=name)


def parallel_stack(values: Sequence[TensorLike], name: str | None = "parallel_stack") -> Tensor:
    """`stack` along axis 0, for tensors of a known shape. It has no gradient."""
    with name_scope(name, "parallel_stack", values):
        whole = [len(values), *convert_to_tensor(values[0]).shape]
        rows = [call("ExpandDims", input=value, axis=0) for value in values]
        return call("ParallelConcat", values=rows, shape=whole)


def unstack(
    value: TensorLike, num: int | None = None, axis: int = 0, name: str | None = "unstack"
) -> list[Tensor]:
    """The slices of `value` along an axis, whose size `num` gives if it is not known."""
    if num is None:
        value = convert_to_tensor(value)
        rank = value.shape.ndims
        if rank is not None and not -rank <= axis < rank:
            raise ValueError(f"Axis {axis} is out of range for a tensor of rank {rank}")
        num = None if rank is None else value.shape.as_list()[axis]
        if num is None:
            raise ValueError(f"Cannot tell how many tensors shape {value.shape} holds: pass num")
    parts: list[Tensor] = raw_ops.Unpack(value=value, num=num, axis=axis, name=name)
    return parts


def concat(values: TensorLike, axis: TensorLike, name: str | None = "concat") -> Tensor:
    """Join tensors along one of their axes."""
    if not isinstance(values, _LISTS):
        values = [values]
    if len(values) != 1:
        return call("ConcatV2", values=values, axis=axis, name=name)
    with name_scope(name, "concat", values):
        shape = convert_to_tensor(axis, dtypes.int32, "concat_dim").shape
        if shape.rank not in (None, 0):
            raise ValueError(
                f"concat takes values and then a scalar axis, not one of shape {shape}"
            )
        return identity(values[0], name)


def split(
    value: TensorLike,
    num_or_size_splits: TensorLike,
    axis: TensorLike = 0,
    num: int | None = None,
    name: str | None = "split",
) -> list[Tensor]:
    """Cut `value` into a number of equal parts, or into parts of given sizes.

    One size may be -1, to take what is left. `num` counts sizes whose own shape is not known.
    """
    parts: list[Tensor]
    with graph_of([value, num_or_size_splits, axis]).as_default():
        sizes = convert_to_tensor(num_or_size_splits)
    if isinstance(num_or_size_splits, (numbers.Integral, Dimension)):
        parts = raw_ops.Split(axis=axis, value=value, num_split=num_or_size_splits, name=name)
        return parts
    if sizes.shape.ndims == 0:
        raise ValueError(f"The number of parts must be a Python integer, not {sizes!r}")
    if num is None:
        num = sizes.shape.with_rank(1).as_list()[0]
        if num is None:
            raise ValueError(f"Cannot tell how many sizes {sizes!r} holds: pass num")
    parts = raw_ops.SplitV(value=value, size_splits=sizes, axis=axis, num_split=num, name=name)
    return parts
