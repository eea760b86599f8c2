"""Tensors that are made out of a few scalars."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from headrace import dtypes
from headrace._array import shapes
from headrace._array.support import call, cast
from headrace._framework import (
    Dimension,
    DType,
    Operand,
    Tensor,
    TensorLike,
    TensorShape,
    as_dtype,
    constant,
    convert_to_tensor,
    name_scope,
)

# From this many elements on, zeros and ones fill a tensor rather than spell it out in a constant.
_SMALLEST_FILL = 1000
# Mixed arguments of `range` take the last of these that any of them has.
_RANGE_TYPES = [dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64]


def fill(dims: TensorLike, value: TensorLike, name: str | None = None) -> Tensor:
    """A tensor of shape `dims` whose every element is the scalar `value`."""
    return call("Fill", dims=dims, value=value, name=name)


def _element(number: int, dtype: DType) -> Any:
    if dtype is not dtypes.string:
        return np.full((), number, dtype.as_numpy_dtype)
    if number != 0:
        raise TypeError("A tensor of strings cannot be filled with ones")
    return b""


def _pack_sizes(sizes: list[Any]) -> Tensor:
    """Convert a shape that is partly symbolic."""
    sizes = [int(size) if isinstance(size, Dimension) else size for size in sizes]
    # TensorFlow leaves behind the nodes of this test, and the seeds of random ops count them.
    if len({size.dtype.base_dtype for size in sizes if isinstance(size, Operand)}) == 1:
        operator.lt(functools.reduce(operator.mul, sizes), _SMALLEST_FILL)
    return convert_to_tensor(sizes, dtypes.int32)


def _uniform(number: int, shape: TensorLike, dtype: Any, scope: str) -> Tensor:
    dtype = as_dtype(dtype).base_dtype
    element = _element(number, dtype)
    if isinstance(shape, Operand):
        shape = convert_to_tensor(shape)
    elif isinstance(shape, (list, tuple)) and any(isinstance(size, Operand) for size in shape):
        shape = _pack_sizes(list(shape))
    else:
        if shape is None or (isinstance(shape, (list, tuple)) and any(n is None for n in shape)):
            raise TypeError(f"A shape to fill cannot be or contain None, but is {shape}")
        static = TensorShape(shape)
        count = static.num_elements()
        if hasattr(shape, "__len__") and count is not None and count < _SMALLEST_FILL:
            return constant(element, dtype, static.as_list(), scope)
        shape = convert_to_tensor(static)
    if not shape.shape.ndims:
        shape = shapes.reshape(shape, [-1])
    return fill(shape, constant(element, dtype), scope)


def _values(shape: TensorLike) -> list[Any]:
    """What may tie a shape to a graph."""
    return list(shape) if isinstance(shape, (list, tuple)) else [shape]


def zeros(shape: TensorLike, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of zeros, of False, or of empty strings."""
    with name_scope(name, "zeros", _values(shape)) as scope:
        return _uniform(0, shape, dtype, scope)


def ones(shape: TensorLike, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of ones, or of True."""
    with name_scope(name, "ones", _values(shape)) as scope:
        return _uniform(1, shape, dtype, scope)


def _uniform_like(number: int, tensor: Tensor, dtype: Any, optimize: bool, scope: str) -> Tensor:
    shape = shapes.shape(tensor) if optimize else call("Shape", input=tensor)
    result = _uniform(number, shape, dtype, scope)
    result.set_shape(tensor.shape)
    return result


def zeros_like(
    tensor: TensorLike, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    """Zeros in the shape of `tensor`. With `optimize`, a known shape is taken as a constant."""
    with name_scope(name, "zeros_like", [tensor]) as scope:
        tensor = convert_to_tensor(tensor, name="tensor")
        dtype = as_dtype(tensor.dtype if dtype is None else dtype).base_dtype
        if optimize and tensor.shape.is_fully_defined():
            return _uniform(0, tensor.shape, dtype, scope)
        if dtype != tensor.dtype.base_dtype:
            return _uniform_like(0, tensor, dtype, optimize, scope)
        return call("ZerosLike", x=tensor, name=scope)


def ones_like(
    tensor: TensorLike, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    """Ones in the shape of `tensor`. With `optimize`, a known shape is taken as a constant."""
    with name_scope(name, "ones_like", [tensor]) as scope:
        tensor = convert_to_tensor(tensor, name="tensor")
        return _uniform_like(1, tensor, tensor.dtype if dtype is None else dtype, optimize, scope)


def range(
    start: TensorLike,
    limit: TensorLike = None,
    delta: TensorLike = 1,
    dtype: Any = None,
    name: str | None = "range",
) -> Tensor:
    """The numbers from `start` up to `limit`, which is left out. `range(n)` starts at 0."""
    if limit is None:
        start, limit = 0, start
    given = {"start": start, "limit": limit, "delta": delta}
    with name_scope(name, "Range", given.values()) as scope:
        bounds = {key: convert_to_tensor(value, dtype, key) for key, value in given.items()}
        found = {bound.dtype.base_dtype for bound in bounds.values()}
        if found <= set(_RANGE_TYPES):
            widest = max(found, key=_RANGE_TYPES.index)
            bounds = {key: cast(bound, widest) for key, bound in bounds.items()}
        return call("Range", **bounds, name=scope)


def linspace(
    start: TensorLike, stop: TensorLike, num: TensorLike, name: str | None = None
) -> Tensor:
    """`num` evenly spaced numbers, from `start` to `stop` inclusive."""
    return call("LinSpace", start=start, stop=stop, num=num, name=name)


lin_space = linspace


def one_hot(
    indices: TensorLike,
    depth: TensorLike,
    on_value: TensorLike = None,
    off_value: TensorLike = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """Add an axis of size `depth` that has `on_value` (1) at each index, and else `off_value` (0).

    An index outside [0, depth) gives `off_value` throughout.
    """
    with name_scope(name, "one_hot", [indices, depth, on_value, off_value]) as scope:
        given = [value for value in (on_value, off_value) if value is not None]
        found = {convert_to_tensor(value).dtype.base_dtype for value in given}
        if dtype is not None:
            found.add(as_dtype(dtype).base_dtype)
        if len(found) > 1:
            names = " and ".join(sorted(each.name for each in found))
            raise TypeError(f"on_value, off_value and dtype must agree, but are {names}")
        dtype = found.pop() if found else dtypes.float32
        if on_value is None:
            on_value = convert_to_tensor(1, dtype, "on_value")
        if off_value is None:
            off_value = convert_to_tensor(0, dtype, "off_value")
        return call(
            "OneHot",
            indices=indices,
            depth=depth,
            on_value=on_value,
            off_value=off_value,
            axis=axis,
            name=scope,
        )


def _largest(lengths: Tensor) -> Tensor:
    """The largest length, or 0 if there are none."""
    if lengths.shape.ndims is None:
        axes = call("Range", limit=shapes.rank(lengths), start=0, delta=1)
    else:
        axes = constant(np.arange(lengths.shape.ndims), dtypes.int32)
    largest = call("Max", input=lengths, axis=axes)
    return call("Maximum", x=constant(0, largest.dtype), y=largest)


def sequence_mask(
    lengths: TensorLike,
    maxlen: TensorLike = None,
    dtype: Any = dtypes.bool,
    name: str | None = None,
) -> Tensor:
    """Add a last axis of size `maxlen`, or else the largest length, that is true up to each one."""
    with name_scope(name, "SequenceMask", [lengths, maxlen]):
        lengths = convert_to_tensor(lengths)
        maxlen = _largest(lengths) if maxlen is None else convert_to_tensor(maxlen)
        start, delta = constant(0, maxlen.dtype), constant(1, maxlen.dtype)
        positions = call("Range", start=start, limit=maxlen, delta=delta)
        mask = positions < call("Cast", x=shapes.expand_dims(lengths, -1), DstT=positions.dtype)
        result: Tensor = mask if dtype is None else cast(mask, as_dtype(dtype).base_dtype)
        return result
