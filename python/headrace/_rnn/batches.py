"""Batches of sequences: their sizes, their zeros and their order of axes.

A cell declares a *size* for each part of its state and output: an integer, a shape or a tensor that
holds either. It leaves out the batch.
"""

from collections.abc import Sequence
from typing import Any

from headrace import _array, dtypes
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    as_shape,
    constant,
    get_static_value,
    nest,
)


def _as_vector(size: Any) -> Tensor | None:
    """A size as a tensor. None if it is a shape that is known only in part."""
    if not isinstance(size, Tensor):
        shape = as_shape(size)
        return constant(shape.as_list(), dtypes.int32) if shape.is_fully_defined() else None
    if size.shape.rank not in (0, 1):
        raise ValueError(f"A size must be a scalar or a vector, but is {size!r}")
    return _array.expand_dims(size, 0) if size.shape.rank == 0 else size


def static_shape(size: Any) -> TensorShape:
    """What is known of the shape that a size stands for."""
    if not isinstance(size, Tensor):
        return as_shape(size)
    value = get_static_value(size)
    if value is not None:
        return TensorShape(value.reshape(-1).tolist())
    return TensorShape([None] if size.shape.rank == 0 else None)


def declare_shape(tensor: Tensor, leading: Any, size: Any) -> Tensor:
    """Returns `tensor`, now known to have the axes `leading` followed by those of `size`."""
    for part in (leading, size):
        _as_vector(part)  # unused, but TensorFlow adds these nodes, and seeds depend on the count
    tensor.set_shape(static_shape(leading).concatenate(static_shape(size)))
    return tensor


def zero_batch(batch_size: TensorLike, size: Any, dtype: Any) -> Tensor:
    """`batch_size` rows of zeros."""
    parts = [_as_vector(batch_size), _as_vector(size)]
    if any(part is None for part in parts):
        raise ValueError(f"Cannot make a batch of {batch_size} with the unknown size {size}")
    return _array.zeros(_array.concat(parts, 0), dtype)


def zero_batches(state_size: Any, batch_size: TensorLike, dtype: Any) -> Any:
    """A batch of zeros for each size in a structure."""
    return nest.map_structure(
        lambda size: declare_shape(zero_batch(batch_size, size, dtype), batch_size, size),
        state_size,
    )


def dimension(tensor: Tensor, axis: int) -> Any:
    """The size of an axis: an integer if it is known, and otherwise a tensor."""
    known = tensor.shape[axis].value
    return _array.shape(tensor)[axis] if known is None else known


def best_effort_input_batch_size(flat_input: Sequence[Tensor]) -> Any:
    """The batch size of time-major tensors: an integer if any knows it, and otherwise a tensor."""
    for tensor in flat_input:
        known = tensor.shape.with_rank_at_least(2)[1].value
        if known is not None:
            return known
    return _array.shape(flat_input[0])[1]


def transpose_batch_time(x: Tensor) -> Tensor:
    """Swaps the first two axes, if there are two."""
    shape = x.shape
    if shape.rank is not None and shape.rank < 2:
        return x
    order = _array.concat(([1, 0], _array.range(2, _array.rank(x))), 0)
    swapped = _array.transpose(x, order)
    swapped.set_shape(TensorShape([shape[1], shape[0]]).concatenate(shape[2:]))
    return swapped


def input_depth(shape: Any) -> int:
    """The last size of an input's shape, which decides the shapes of a cell's variables."""
    depth: int | None = as_shape(shape)[-1].value
    if depth is None:
        raise ValueError(f"Expected inputs.shape[-1] to be known, saw shape: {shape}")
    return depth
