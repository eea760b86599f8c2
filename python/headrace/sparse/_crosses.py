"""Every combination of the features of each example."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import dtypes, raw_ops
from headrace._array import SparseTensor
from headrace._framework import Tensor, TensorLike
from headrace.math._casts import cast_dense

_DEFAULT_HASH_KEY = 0xDECAFCAFFE


def _features(x: Tensor) -> Tensor:
    return x if x.dtype == dtypes.string else cast_dense(x, dtypes.int64)


def _cross(inputs: Sequence[TensorLike], is_hashed: bool, **rest: Any) -> SparseTensor:
    if not isinstance(inputs, list | tuple) or not all(
        isinstance(x, SparseTensor | Tensor) for x in inputs
    ):
        raise TypeError(f"Expected a list of tensors and sparse tensors, got {inputs!r}")
    sparse = [x for x in inputs if isinstance(x, SparseTensor)]
    all_strings = all(x.dtype == dtypes.string for x in inputs)
    crossed = raw_ops.SparseCross(
        indices=[x.indices for x in sparse],
        values=[_features(x.values) for x in sparse],
        shapes=[x.dense_shape for x in sparse],
        dense_inputs=[_features(x) for x in inputs if isinstance(x, Tensor)],
        hashed_output=is_hashed,
        out_type=dtypes.int64 if is_hashed else dtypes.string,
        internal_type=dtypes.string if all_strings else dtypes.int64,
        **rest,
    )
    return SparseTensor(*crossed)


def cross(inputs: Sequence[TensorLike], name: str | None = None) -> SparseTensor:
    """For each row, every choice of a feature from each matrix, joined by "_X_": sparse first."""
    return _cross(inputs, False, num_buckets=0, hash_key=_DEFAULT_HASH_KEY, name=name)


def cross_hashed(
    inputs: Sequence[TensorLike],
    num_buckets: int = 0,
    hash_key: int | None = None,
    name: str | None = None,
) -> SparseTensor:
    """`cross` with an int64 hash of each choice, which is below `num_buckets` unless that is 0."""
    return _cross(
        inputs, True, num_buckets=num_buckets, hash_key=hash_key or _DEFAULT_HASH_KEY, name=name
    )
