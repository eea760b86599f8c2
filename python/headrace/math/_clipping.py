"""Limiting values and norms. IndexedSlices stay sparse."""

from __future__ import annotations

from collections.abc import Sequence
from math import nan
from typing import Any

from headrace import _array
from headrace._framework import (
    Tensor,
    TensorLike,
    colocate_with,
    constant,
    convert_to_tensor,
    name_scope,
)
from headrace.math._arithmetic import maximum, minimum
from headrace.math._casts import cast
from headrace.math._elementary import rsqrt, sqrt
from headrace.math._logic import is_finite
from headrace.math._norms import global_norm
from headrace.math._reductions import reduce_sum
from headrace.math._slices import values_of, with_values

__all__ = ["clip_by_average_norm", "clip_by_global_norm", "clip_by_norm", "clip_by_value"]


def clip_by_value(
    t: TensorLike, clip_value_min: TensorLike, clip_value_max: TensorLike, name: str | None = None
) -> Any:
    """Limits each element to a range. The bounds broadcast to the shape of t, but not beyond it."""
    with name_scope(name, "clip_by_value", [t, clip_value_min, clip_value_max]) as scope:
        values = convert_to_tensor(values_of(t), name="t")
        clipped = maximum(minimum(values, clip_value_max), clip_value_min, name=scope)
        values.shape.assert_is_compatible_with(clipped.shape)
        return with_values(t, clipped)


def clip_by_norm(
    t: TensorLike, clip_norm: TensorLike, axes: TensorLike = None, name: str | None = None
) -> Any:
    """Scales t down until its Euclidean norm along `axes` is at most `clip_norm`."""
    with name_scope(name, "clip_by_norm", [t, clip_norm]) as scope:
        values = convert_to_tensor(values_of(t), name="t")
        squared = reduce_sum(values * values, axes, keepdims=True)
        # The root of zero is never taken, because its gradient is infinite.
        is_positive = squared > 0
        root = sqrt(_array.where(is_positive, squared, _array.ones_like(squared)))
        norm = _array.where(is_positive, root, squared)
        scaled = values * clip_norm
        values.shape.assert_is_compatible_with(scaled.shape)
        return with_values(t, _array.identity(scaled / maximum(norm, clip_norm), name=scope))


def clip_by_average_norm(t: TensorLike, clip_norm: TensorLike, name: str | None = None) -> Tensor:
    """Scales t down until its Euclidean norm, over its size, is at most `clip_norm`."""
    with name_scope(name, "clip_by_average_norm", [t, clip_norm]) as scope:
        t = convert_to_tensor(t, name="t")
        count = cast(_array.size(t), t.dtype)
        inverse_average = rsqrt(reduce_sum(t * t, _array.range(_array.rank(t)))) * count
        scale = minimum(inverse_average, constant(1.0, t.dtype) / clip_norm)
        return _array.identity(t * clip_norm * scale, name=scope)


def clip_by_global_norm(
    t_list: Sequence[TensorLike],
    clip_norm: TensorLike,
    use_norm: TensorLike = None,
    name: str | None = None,
) -> tuple[list[Any], Tensor]:
    """Scales tensors down by one factor, until their global norm is at most `clip_norm`.

    Returns them, with None left in its place, and the norm that they had, which `use_norm` supplies
    if it is known. If that is not finite, every element becomes NaN.
    """
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError("t_list must be a sequence of tensors")
    norm = global_norm(t_list, name) if use_norm is None else convert_to_tensor(use_norm)
    with name_scope(name, "clip_by_global_norm", [*t_list, clip_norm]) as scope:
        scale = clip_norm * minimum(1.0 / norm, constant(1.0, norm.dtype) / clip_norm)
        scale = _array.where(is_finite(norm), scale, constant(nan, norm.dtype))

        def clipped(index: int, t: TensorLike) -> Any:
            values = convert_to_tensor(values_of(t), name=f"t_{index}")
            with colocate_with(values):
                return with_values(t, _array.identity(values * scale, name=f"{scope}_{index}"))

        return [None if t is None else clipped(i, t) for i, t in enumerate(t_list)], norm
