"""Dilating a windowed op, by running it on every phase of the input as a batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from headrace import _array, dtypes
from headrace._array import blocks
from headrace._framework import Tensor, TensorLike, constant_value, convert_to_tensor
from headrace.nn._windows import has_channels_first, spatial_axes


def _same_paddings(filter_shape: TensorLike, rates: TensorLike, count: int) -> Tensor:
    """What SAME padding adds for a dilated filter."""
    if filter_shape is None:
        raise ValueError("SAME padding needs filter_shape")
    filter_shape = convert_to_tensor(filter_shape, name="filter_shape")
    known = constant_value(filter_shape)
    total = ((filter_shape if known is None else known)[:count] - 1) * rates
    before = total // 2
    after = total - before
    return _array.stack([[before[i], after[i]] for i in range(count)])


def _on_every_axis(values: TensorLike, filler: int, axes: Sequence[int]) -> TensorLike:
    """Fill in the rows for the axes after the batch that `axes` skips."""
    known = constant_value(values)
    rows = values if known is None else known
    parts: list[TensorLike] = []
    start = 0
    for end, axis in enumerate(axes):
        skipped = axis - 1 - (axes[end - 1] if end else 0)
        if skipped:
            parts += [rows[start:end]] if end else []
            parts.append(np.full([skipped, *values.shape.as_list()[1:]], filler, np.int32))
            start = end
    parts.append(rows[start : len(axes)])
    return _array.concat(parts, 0) if known is None else np.concatenate(parts)


def with_space_to_batch(
    input: TensorLike,
    dilation_rate: TensorLike,
    padding: str,
    op: Callable[[Tensor, int, str], Tensor],
    filter_shape: TensorLike = None,
    spatial_dims: Sequence[int] | None = None,
    data_format: str | None = None,
) -> Tensor:
    """Calls `op(input, num_spatial_dims, padding)` as if its window were dilated."""
    input = convert_to_tensor(input, name="input")
    rates = convert_to_tensor(dilation_rate, dtypes.int32, name="dilation_rate")
    rates.shape.assert_is_fully_defined()
    (count,) = rates.shape.with_rank(1).as_list()
    assert count is not None
    axes = spatial_axes(count, data_format) if spatial_dims is None else list(spatial_dims)
    if axes != sorted(set(axes)) or axes[0] < 1:
        raise ValueError(f"spatial_dims must be positive and increasing, but is {axes}")
    input.shape.with_rank_at_least(axes[-1] + (0 if has_channels_first(data_format) else 1))
    known_rates = constant_value(rates)
    if known_rates is not None and np.any(known_rates < 1):
        raise ValueError(f"dilation_rate must be positive, but is {known_rates}")
    if known_rates is not None and np.all(known_rates == 1):
        return op(input, count, padding)

    base: TensorLike = np.zeros([count, 2], np.int32)
    if padding == "SAME":
        base = _same_paddings(filter_shape, rates if known_rates is None else known_rates, count)
    elif padding != "VALID":
        raise ValueError(f"padding must be 'SAME' or 'VALID', but is {padding!r}")
    sizes: Any = [input.shape[axis].value for axis in axes]
    if None in sizes:
        shape = _array.shape(input)
        sizes = _array.stack([shape[axis] for axis in axes])
    paddings, crops = blocks.required_space_to_batch_paddings(sizes, rates, base)
    block = _on_every_axis(rates, 1, axes)
    paddings, crops = _on_every_axis(paddings, 0, axes), _on_every_axis(crops, 0, axes)

    phases = op(blocks.space_to_batch_nd(input, block, paddings), count, "VALID")
    result = blocks.batch_to_space_nd(phases, block, crops)
    if has_channels_first(data_format) and phases.shape.rank is not None:
        result.set_shape([None, phases.shape[1], *[None] * (phases.shape.rank - 2)])
    return result
