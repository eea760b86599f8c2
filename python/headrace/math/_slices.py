"""Applying a function to the elements of a tensor that may be IndexedSlices."""

from __future__ import annotations

from typing import Any

from headrace._framework import IndexedSlices, Tensor, TensorLike


def values_of(x: TensorLike) -> TensorLike:
    """The rows that IndexedSlices hold, or else x itself."""
    return x.values if isinstance(x, IndexedSlices) else x


def with_values(x: TensorLike, values: Tensor) -> Any:
    """The inverse of `values_of`: new values, as sparse as x is."""
    if isinstance(x, IndexedSlices):
        return IndexedSlices(values, x.indices, x.dense_shape)
    return values
