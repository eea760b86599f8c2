"""The inputs of dataset ops, made of as many nodes as in TensorFlow."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from headrace import dtypes, random, raw_ops
from headrace._framework import (
    Dimension,
    Tensor,
    TensorLike,
    TensorSpec,
    as_shape,
    constant,
    constant_value,
    constant_value_as_shape,
    convert_to_tensor,
    name_scope,
)
from headrace.data import _structure

AUTOTUNE = -1


def int64s(**values: TensorLike) -> dict[str, Tensor]:
    """A tensor for each value, named by its keyword."""
    return {name: convert_to_tensor(x, dtypes.int64, name) for name, x in values.items()}


def flags(**values: TensorLike) -> dict[str, Tensor]:
    """The same for truth values."""
    return {name: convert_to_tensor(x, dtypes.bool, name) for name, x in values.items()}


def strings(**values: Any) -> dict[str, Tensor]:
    """The same for strings and paths."""
    return {name: paths(x, name) for name, x in values.items()}


def paths(value: Any, name: str | None = None) -> Tensor:
    """A string tensor. Path objects count as strings."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif isinstance(value, list | tuple):
        value = [os.fspath(x) if isinstance(x, os.PathLike) else x for x in value]
    return convert_to_tensor(value, dtypes.string, name)


def seeds(seed: TensorLike | None) -> dict[str, Tensor]:
    """The inputs `seed` and `seed2`, which are both zero only if nothing is seeded."""
    pair: tuple[Any, Any]
    if isinstance(seed, Tensor):
        pair = random.get_seed(0)[0], seed % random._SEED_MODULUS
    else:
        pair = random.get_seed(seed)
    if pair[0] is None:
        return int64s(seed=0, seed2=0)
    first = convert_to_tensor(pair[0], dtypes.int64, "seed")
    with name_scope("seed2") as scope:
        second = convert_to_tensor(pair[1], dtypes.int64)
        are_zero = raw_ops.LogicalAnd(x=raw_ops.Equal(x=first, y=0), y=raw_ops.Equal(x=second, y=0))
        stand_in = constant(random._SEED_MODULUS, dtypes.int64)
        second = raw_ops.Select(condition=are_zero, x=stand_in, y=second, name=scope)
    return {"seed": first, "seed2": second}


def static_batch_size(inputs: dict[str, Any]) -> int | None:
    """The size of every batch, if an op's inputs fix that."""
    size = constant_value(inputs["batch_size"])
    is_fixed = size is not None and size.ndim == 0 and size > 0
    return int(size) if is_fixed and constant_value(inputs["drop_remainder"]) else None


def shape_vector(shape: Any) -> Tensor:
    """A shape as an int64 vector, with -1 where a size is unknown."""
    if not isinstance(shape, Tensor):
        is_listed = isinstance(shape, list | tuple | np.ndarray)  # and may hold -1 or tensors
        sizes = shape if is_listed else as_shape(shape).as_list()
        sizes = [size.value if isinstance(size, Dimension) else size for size in sizes]
        shape = convert_to_tensor([-1 if size is None else size for size in sizes], dtypes.int64)
    if shape.dtype.base_dtype != dtypes.int64:
        raise TypeError(f"A padded shape must be an int64 vector, but is {shape!r}")
    shape.shape.assert_has_rank(1)
    return shape  # type: ignore[no-any-return]


def padding(spec: Any, shapes: Any, values: Any) -> tuple[dict[str, list[Tensor]], Any]:
    """The inputs that say how to pad elements, and the spec of a padded one."""
    leaves = _structure.flatten(spec)
    if not all(isinstance(leaf, TensorSpec) for leaf in leaves):
        raise TypeError(f"padded_batch takes only dense tensors, but the elements are {spec}")
    vectors = [shape_vector(shape) for shape in _structure.flatten_like(spec, shapes)]

    def padded(leaf: TensorSpec, vector: Tensor) -> TensorSpec:
        shape = constant_value_as_shape(vector)
        if shape.rank is not None and leaf.shape.rank is not None:
            pairs = zip(shape.as_list(), leaf.shape.as_list(), strict=False)
            if shape.rank != leaf.shape.rank or any(
                a is not None and a < (b or 0) for a, b in pairs
            ):
                raise ValueError(f"The padded shape {shape} is not compatible with {leaf.shape}")
        return TensorSpec(shape, leaf.dtype)

    padded_spec = _structure.map_leaves(padded, spec, vectors)
    given = [None] * len(leaves) if values is None else _structure.flatten_like(spec, values)
    scalars = [_padding_value(leaf, value) for leaf, value in zip(leaves, given, strict=True)]
    return {"padded_shapes": vectors, "padding_values": scalars}, padded_spec


def _padding_value(leaf: TensorSpec, value: TensorLike | None) -> Tensor:
    if value is None:
        value = "" if leaf.dtype == dtypes.string else np.zeros((), leaf.dtype.as_numpy_dtype)
    scalar = convert_to_tensor(value, name="padding_value", preferred_dtype=leaf.dtype)
    if not scalar.shape.is_compatible_with([]):
        raise ValueError(f"A padding value must be a scalar, but is {scalar!r}")
    if scalar.dtype.base_dtype != leaf.dtype:
        raise TypeError(f"The padding value {scalar!r} does not match the type {leaf.dtype!r}")
    return scalar
