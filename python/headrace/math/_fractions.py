"""How much of a tensor is zero."""

from __future__ import annotations

from headrace import _array, _control_flow, dtypes
from headrace._framework import DType, Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math._casts import cast_dense
from headrace.math._logic import not_equal
from headrace.math._reductions import reduce_sum


def zero_fraction(value: TensorLike, name: str | None = None) -> Tensor:
    """The share of the elements that are zero, as float32. It is NaN if there are none."""
    with name_scope(name, "zero_fraction", [value]):
        value = convert_to_tensor(value, name="value")

        def count_in(dtype: DType) -> Tensor:
            is_set = not_equal(value, _array.zeros([], value.dtype))
            return cast_dense(reduce_sum(cast_dense(is_set, dtype)), dtypes.int64)

        size = _array.size(value, out_type=dtypes.int64)
        nonzero = _control_flow.cond(
            size <= dtypes.int32.max, lambda: count_in(dtypes.int32), lambda: count_in(dtypes.int64)
        )
        fraction = cast_dense(size - nonzero, dtypes.float32) / cast_dense(size, dtypes.float32)
        return _array.identity(fraction, "fraction")
