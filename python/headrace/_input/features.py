"""The features to parse from an Example, and the arguments of the ops that they become."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from headrace import _array, dtypes
from headrace._array import SparseTensor
from headrace._framework import (
    DType,
    Tensor,
    TensorShape,
    as_dtype,
    as_shape,
    constant,
    convert_to_tensor,
)
from headrace.sparse._conversions import merge


class FixedLenFeature(NamedTuple):
    """A dense feature of one shape. Without a default, every example must have it."""

    shape: Any
    dtype: Any
    default_value: Any = None


class FixedLenSequenceFeature(NamedTuple):
    """A dense feature with any number of items of one shape. `default_value` pads a batch."""

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """A feature of any length, which becomes a SparseTensor."""

    dtype: Any


class SparseFeature(NamedTuple):
    """A SparseTensor of `size`, with its indices under one key or more and its values under one."""

    index_key: Any
    value_key: str
    dtype: Any
    size: Any
    already_sorted: bool = False


class FeatureSet:
    """Features by key, sorted into the sparse and the dense ones that an op parses."""

    def __init__(self, features: Mapping[str, Any] | None, allowed: tuple[type, ...]) -> None:
        self._features = {key: features[key] for key in sorted(features)} if features else {}
        self.sparse: dict[str, DType] = {}
        self.dense: dict[str, Any] = {}
        for key, feature in self._features.items():
            if not isinstance(feature, allowed):
                kinds = ", ".join(kind.__name__ for kind in allowed)
                raise ValueError(f"Feature {key} must be one of {kinds}, not {feature!r}")
            self._add(key, feature)
        if both := self.sparse.keys() & self.dense.keys():
            raise ValueError(f"Feature {min(both)} cannot be both dense and sparse")

    @property
    def sparse_types(self) -> list[DType]:
        """The dtype of each sparse feature."""
        return list(self.sparse.values())

    def dense_shapes(self, is_list: bool = False) -> list[TensorShape]:
        """The shape of each dense feature of one example or, for a feature list, of one step."""
        return [
            TensorShape([None] if _is_sequence(f) and not is_list else []).concatenate(f.shape)
            for f in self.dense.values()
        ]

    def dense_defaults(self) -> list[Tensor]:
        """The default or the padding of each dense feature. An empty one makes it required."""
        return [_default(key, feature) for key, feature in self.dense.items()]

    def collect(self, outputs: Sequence[Sequence[Tensor]]) -> dict[str, Any]:
        """The tensors by key, from an op's sparse indices, values and shapes, and dense values."""
        *sparse, dense = outputs
        parsed: dict[str, Any] = {
            key: SparseTensor(*parts) for key, *parts in zip(self.sparse, *sparse, strict=True)
        }
        return parsed | dict(zip(self.dense, dense, strict=True))

    def merge_sparse(self, parsed: dict[str, Any]) -> dict[str, Any]:
        """`parsed`, with each SparseFeature in place of its parts."""
        merged = {key: value for key, value in parsed.items() if key in self._features}
        for key, feature in self._features.items():
            if isinstance(feature, SparseFeature):
                index = feature.index_key
                ids = parsed[index] if isinstance(index, str) else [parsed[k] for k in index]
                merged[key] = merge(
                    ids, parsed[feature.value_key], feature.size, None, feature.already_sorted
                )
        return merged

    def _add(self, key: str, feature: Any) -> None:
        if feature.dtype is None:
            raise ValueError(f"Feature {key} needs a dtype")
        if isinstance(feature, VarLenFeature):
            self._add_sparse(key, feature.dtype)
        elif isinstance(feature, SparseFeature):
            index = feature.index_key
            for index_key in [index] if isinstance(index, str) else sorted(index):
                self._add_sparse(index_key, dtypes.int64)
            self._add_sparse(feature.value_key, feature.dtype)
        elif as_shape(feature.shape).is_fully_defined():
            self.dense[key] = feature._replace(shape=as_shape(feature.shape))
        else:
            raise ValueError(
                f"The shape of feature {key} must be known, not {feature.shape}."
                " FixedLenSequenceFeature and VarLenFeature take any length"
            )

    def _add_sparse(self, key: str, dtype: Any) -> None:
        if self.sparse.setdefault(key, as_dtype(dtype)) != as_dtype(dtype):
            raise ValueError(f"Feature {key} cannot be both {self.sparse[key]} and {dtype}")


def _is_sequence(feature: Any) -> bool:
    return isinstance(feature, FixedLenSequenceFeature)


def _default(key: str, feature: Any) -> Tensor:
    value, dtype = feature.default_value, as_dtype(feature.dtype)
    is_padding = _is_sequence(feature)
    if is_padding and not feature.allow_missing:
        raise ValueError(f"Outside a feature list, feature {key} needs allow_missing=True")
    if value is None:
        zero = "" if dtype == dtypes.string else 0
        return constant(zero if is_padding else [], dtype)
    if isinstance(value, Tensor):
        return convert_to_tensor(value, dtype)
    name = ("padding_" if is_padding else "key_") + re.sub(r"[^\w./-]", "_", key, flags=re.ASCII)
    return _array.reshape(
        convert_to_tensor(value, dtype, name), [] if is_padding else feature.shape
    )
