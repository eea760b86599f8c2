"""Assertions about ranks and sizes. What the static shapes rule out raises ValueError at once."""

import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from headrace import dtypes, raw_ops
from headrace._array import SparseTensor, concat
from headrace._array import rank as rank_of
from headrace._array import shape as shape_of
from headrace._control_flow import Assert, group, no_op, with_dependencies
from headrace._framework import (
    Operation,
    Tensor,
    TensorLike,
    constant_value,
    control_dependencies,
    convert_to_tensor,
    name_scope,
)
from headrace.debugging._types import assert_type


def _operand(x: TensorLike) -> Any:
    return x if isinstance(x, SparseTensor) else convert_to_tensor(x, name="x")


def _label(x: Any) -> str:
    return x.name if isinstance(x, Tensor) else ""


def _assert_ranks(
    x: TensorLike,
    ranks: Iterable[TensorLike],
    wording: str,
    data: Iterable[TensorLike] | None,
    summarize: int | None,
    message: str | None,
) -> Operation:
    """Checks that the rank of `x` is one of `ranks` or, if `wording` says so, at least that."""
    x = _operand(x)
    ranks = [convert_to_tensor(rank, name="rank") for rank in ranks]
    demand = f"Tensor {_label(x)} must have {wording}"
    if data is None:
        data = [message or "", demand, *ranks, "Received shape: ", shape_of(x)]
    for rank in ranks:
        assert_type(rank, dtypes.int32)
    known: list[Any] = [constant_value(rank) for rank in ranks]
    if any(value is not None and value.ndim for value in known):
        raise ValueError("Rank must be a scalar.")
    is_minimum = wording.endswith("at least")
    if x.shape.ndims is not None and all(value is not None for value in known):
        if any((operator.ge if is_minimum else operator.eq)(x.shape.ndims, n) for n in known):
            return no_op("static_checks_determined_all_ok")
        wanted = ", ".join(map(str, known))
        raise ValueError(f"{message or ''}.  {demand} {wanted}, but has shape {x.shape}")
    actual, compare = rank_of(x), raw_ops.GreaterEqual if is_minimum else raw_ops.Equal
    fits = [compare(x=actual, y=rank) for rank in ranks]
    condition = functools.reduce(lambda a, b: raw_ops.LogicalOr(x=a, y=b), fits) if fits else False
    for rank, value in zip(ranks, known, strict=True):
        if value is None:
            is_scalar = assert_rank(rank, 0, ["Rank must be a scalar, but is", rank])
            condition = with_dependencies([is_scalar], condition)
    return Assert(condition, data, summarize)


def assert_rank(
    x: TensorLike,
    rank: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `x` has `rank` axes."""
    with name_scope(name, "assert_rank", [x, rank]):
        return _assert_ranks(x, [rank], "rank", data, summarize, message)


def assert_rank_at_least(
    x: TensorLike,
    rank: TensorLike,
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that `x` has `rank` axes or more."""
    with name_scope(name, "assert_rank_at_least", [x, rank]):
        return _assert_ranks(x, [rank], "rank at least", data, summarize, message)


def assert_rank_in(
    x: TensorLike,
    ranks: Iterable[TensorLike],
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks that the number of axes of `x` is one of `ranks`."""
    with name_scope(name, "assert_rank_in", [x]):
        return _assert_ranks(x, ranks, "rank in", data, summarize, message)


def assert_scalar(
    tensor: TensorLike, name: str | None = None, message: str | None = None
) -> Tensor:
    """Returns `tensor`, having checked that its static shape is that of a scalar."""
    with name_scope(name, "assert_scalar", [tensor]) as scope:
        scalar = convert_to_tensor(tensor, name=scope)
    if scalar.shape.ndims != 0:
        raise ValueError(
            f"{message or ''}Expected scalar shape for {scalar.name}, not {scalar.shape}"
        )
    return scalar


def _size(x: Any, axis: int) -> int | Tensor:
    """The size of an axis that counts from the end. A scalar has one, of size 1."""
    if x.shape.ndims is not None:
        known: int | None = [1, *x.shape.as_list()][axis]
        if known is not None:
            return known
    size: Tensor = concat([[1], shape_of(x)], 0)[axis]
    return size


def _is_any(entry: Any, *spellings: Any) -> bool:
    return any(type(entry) is type(each) and entry == each for each in spellings)


def _checked_rank(x: Any, entries: Sequence[Any], **report: Any) -> tuple[Operation, list[Any]]:
    """The check of the rank that a shape's `entries` ask for, and those that stand for one axis."""
    if any(_is_any(entry, ..., "*") for entry in entries[1:]):
        raise ValueError(f"`...` or `*` may only come first in a shape, unlike in {entries}")
    if entries and _is_any(entries[0], ..., "*"):
        count = len(entries) - 1
        return assert_rank_at_least(x, count if count > 1 else 0, **report), list(entries[1:])
    if len(entries) > 1:
        return assert_rank(x, len(entries), **report), list(entries)
    return assert_rank_in(x, [0, 1], **report), list(entries) or [1]


def assert_shapes(
    shapes: Mapping[Any, Any] | Iterable[tuple[TensorLike, Any]],
    data: Iterable[TensorLike] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Checks pairs such as `(x, ("N", 3))`, in which a symbol has one size wherever it appears.

    None or "." allows any size, and a first entry of `...` or "*" any number of leading axes. A
    scalar counts as a vector of one element.
    """
    pairs = list(shapes.items() if isinstance(shapes, Mapping) else shapes)
    checks: list[Operation] = []
    sizes: dict[Any, int | Tensor] = {}

    def check(x: Any, axis: int, entry: Any) -> None:
        actual = _size(x, axis)
        wanted = int(entry) if str(entry).isdecimal() else sizes.setdefault(entry, actual)
        demand = f"Tensor {_label(x)} dimension {axis} must have size"
        if isinstance(actual, int) and isinstance(wanted, int):
            if actual != wanted:
                raise ValueError(f"{message or ''}.  {demand} {wanted}, but has shape {x.shape}")
        elif actual is not wanted:
            shown = data or [message or "", demand, wanted, "Received shape: ", shape_of(x)]
            checks.append(Assert(raw_ops.Equal(x=actual, y=wanted), shown, summarize))

    with name_scope(name, "assert_shapes", [x for x, _ in pairs]):
        for value, shape in pairs:
            if shape is None:
                continue
            if not isinstance(shape, Iterable):
                raise ValueError(f"A shape to assert must be iterable, unlike {shape!r}")
            x = _operand(value)
            has_rank, entries = _checked_rank(
                x, tuple(shape), data=data, summarize=summarize, message=message
            )
            checks.append(has_rank)
            with control_dependencies([has_rank]):
                for axis, entry in enumerate(entries, -len(entries)):
                    if not _is_any(entry, None, "."):
                        check(x, axis, entry)
        return group(checks)
