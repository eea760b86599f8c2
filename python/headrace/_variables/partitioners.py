"""Rules for cutting a variable into parts. Each gives the number of parts along every axis."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from headrace import dtypes
from headrace._framework import DType, TensorShape
from headrace._variables.scope import Function, default_store
from headrace._variables.sharing import variable_scope
from headrace._variables.variable import Variable


def _along(axis: int, count: Callable[[int, int], int], string_bytes: int = 0) -> Function:
    """A partitioner that cuts `axis` into `count(its length, the variable's bytes)` parts."""

    def partitioner(shape: TensorShape, dtype: DType) -> list[int]:
        sizes = TensorShape(shape).as_list()
        if not -len(sizes) <= axis < len(sizes):
            raise ValueError(f"Cannot partition a variable of shape {shape} along axis {axis}")
        element = string_bytes if dtype.base_dtype == dtypes.string else dtype.size
        counts = [1] * len(sizes)
        counts[axis] = max(1, min(sizes[axis], count(sizes[axis], math.prod(sizes) * element)))
        return counts

    return partitioner


def fixed_size_partitioner(num_shards: int, axis: int = 0) -> Function:
    """Cuts `axis` into `num_shards` parts, or into as many as it is long."""
    if num_shards < 1:
        raise ValueError(f"num_shards must be positive, not {num_shards}")
    return _along(axis, lambda length, size: num_shards)


def variable_axis_size_partitioner(
    max_shard_bytes: int,
    axis: int = 0,
    bytes_per_string_element: int = 16,
    max_shards: int | None = None,
) -> Function:
    """Cuts `axis` into as few parts as keep each within `max_shard_bytes`, where that can be."""
    if max_shard_bytes < 1 or bytes_per_string_element < 1 or (max_shards or 1) < 1:
        raise ValueError(
            "max_shard_bytes, bytes_per_string_element and max_shards must be positive"
        )

    def count(length: int, size: int) -> int:
        slices_in_each = max(1, max_shard_bytes * length // max(size, 1))
        return min(math.ceil(length / slices_in_each), max_shards or length)

    return _along(axis, count, bytes_per_string_element)


def min_max_variable_partitioner(
    max_partitions: int = 1,
    axis: int = 0,
    min_slice_size: int = 256 << 10,
    bytes_per_string_element: int = 16,
) -> Function:
    """Cuts `axis` into up to `max_partitions` parts, of about `min_slice_size` bytes or more."""

    def count(length: int, size: int) -> int:
        return min(max_partitions, math.ceil(size / min_slice_size))

    return _along(axis, count, bytes_per_string_element)


def create_partitioned_variables(
    shape: Sequence[int],
    slicing: Sequence[int],
    initializer: Any,
    dtype: Any = dtypes.float32,
    trainable: bool = True,
    collections: Any = None,
    name: str | None = None,
    reuse: bool | None = None,
) -> list[Variable]:
    """The parts of a new variable, whose axes are cut into as many as `slicing` says."""
    with variable_scope(name, "PartitionedVariable", reuse=reuse) as scope:
        whole = default_store().get_variable(
            scope.name,
            shape=shape,
            dtype=dtype,
            initializer=initializer,
            regularizer=scope.regularizer,
            reuse=scope.reuse,
            trainable=trainable,
            collections=collections,
            caching_device=scope.caching_device,
            partitioner=lambda shape, dtype: slicing,
            use_resource=scope.use_resource,
        )
    return list(whole)
