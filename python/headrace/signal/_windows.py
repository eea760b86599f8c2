"""Window functions.

A periodic window of even length is a symmetric one that is a sample longer, without its last. An
odd length is always symmetric, as in TensorFlow.
"""

from __future__ import annotations

from math import pi

from headrace import _array, dtypes
from headrace._framework import DType, Tensor, TensorLike, as_dtype, name_scope
from headrace.math import cos, equal
from headrace.math._casts import cast_dense
from headrace.signal._sizes import as_scalar

__all__ = ["hamming_window", "hann_window"]


def _raised_cosine(
    mean: float, window_length: TensorLike, periodic: TensorLike, dtype: DType
) -> Tensor:
    if not as_dtype(dtype).is_floating:
        raise ValueError(f"dtype must be floating-point, but is {dtype}")
    length = as_scalar(window_length, "window_length")
    period = length - 1 + cast_dense(periodic, dtypes.int32) * (1 - length % 2)
    angles = 2 * pi * cast_dense(_array.range(length), dtype) / cast_dense(period, dtype)
    window = mean - (1 - mean) * cos(angles)
    return _array.where_v2(equal(length, 1), _array.ones([], dtype), window)


def hann_window(
    window_length: TensorLike,
    periodic: TensorLike = True,
    dtype: DType = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """A cosine that rises from 0 to 1 and falls again."""
    with name_scope(name, "hann_window", [window_length]):
        return _raised_cosine(0.5, window_length, periodic, dtype)


def hamming_window(
    window_length: TensorLike,
    periodic: TensorLike = True,
    dtype: DType = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """A cosine that rises from 0.08 to 1 and falls again."""
    with name_scope(name, "hamming_window", [window_length]):
        return _raised_cosine(0.54, window_length, periodic, dtype)
