"""Statistics of samples, and functions that make parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import isqrt
from typing import Any

import numpy as np

from headrace import _array, dtypes, linalg, math
from headrace._control_flow import Assert, with_dependencies
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math._casts import cast_dense
from headrace.math._clipping import clip_by_value

# Positions count down from the largest value, which decides the ties of "nearest".
_ROUNDINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "lower": math.ceil,
    "higher": math.floor,
    "nearest": math.round,
}


def percentile(
    x: TensorLike,
    q: TensorLike,
    axis: int | Sequence[int] | None = None,
    interpolation: str | None = None,
    keep_dims: bool = False,
    validate_args: bool = False,
    name: str | None = None,
) -> Tensor:
    """The element that q percent lie below: the "nearest", or the next "lower" or "higher"."""
    rounding = _ROUNDINGS.get(interpolation or "nearest")
    if rounding is None:
        raise ValueError(f"interpolation must be one of {list(_ROUNDINGS)}, not {interpolation!r}")
    with name_scope(name, "percentile", [x, q]):
        x, q = convert_to_tensor(x, name="x"), cast_dense(q, dtypes.float64)
        q.shape.assert_has_rank(0)
        if validate_args:
            q = with_dependencies([Assert((q >= 0) & (q <= 100), ["q must lie in [0, 100]", q])], q)
        reduced = math.reduce_max(x, axis, keep_dims)  # only for its shape
        rows = _array.reshape(x, [-1]) if axis is None else _rows(x, np.ravel(axis).tolist())
        last = _array.shape(rows)[-1] - 1
        place = rounding(cast_dense(last, dtypes.float64) * (1 - q / 100))
        place = clip_by_value(cast_dense(place, dtypes.int32), 0, last)
        chosen = _array.sort(rows, direction="DESCENDING")[..., place]
        return _array.reshape(chosen, _array.shape(reduced))


def _rows(x: Tensor, axes: list[int]) -> Tensor:
    """x with `axes` merged into one, at the end."""
    rank = x.shape.ndims
    if rank is None:
        raise ValueError("percentile along an axis needs an x of known rank")
    axes = [axis % rank for axis in axes]
    kept = [axis for axis in range(rank) if axis not in axes]
    moved = _array.transpose(x, kept + axes)
    return _array.reshape(moved, _array.concat([_array.shape(moved)[: len(kept)], [-1]], 0))


def fill_triangular(x: TensorLike, upper: bool = False, name: str | None = None) -> Tensor:
    """Winds each vector of n (n + 1) / 2 elements, a known number, into a triangular matrix."""
    with name_scope(name, "fill_triangular", [x]):
        x = convert_to_tensor(x, name="x")
        length = x.shape.with_rank_at_least(1)[-1].value
        side = isqrt(2 * (length or 0))
        if length != side * (side + 1) // 2:
            raise ValueError(f"A vector of length {length} does not fill a triangle")
        places = np.arange(length)
        parts = (places, places[side:][::-1]) if upper else (places[side:], places[::-1])
        square = _array.gather(x, np.concatenate(parts).reshape(side, side), axis=-1)
        return linalg.band_part(square, 0, -1) if upper else linalg.band_part(square, -1, 0)


def softplus_inverse(x: TensorLike, name: str | None = None) -> Any:
    """log(exp(x) - 1), in a form that does not overflow."""
    with name_scope(name, "softplus_inverse", [x]):
        x = convert_to_tensor(x, name="x")
        return x + math.log(-math.expm1(-x))
