"""Elements: tuples and dictionaries around leaves, each of which the engine holds as one tensor.

A list is a leaf here, since it converts to a tensor. A spec is nested like its element.
"""

from __future__ import annotations

import abc
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from headrace import dtypes, nest, raw_ops
from headrace._array.sparse_tensor import SparseTensor, SparseTensorValue
from headrace._framework import (
    Tensor,
    TensorShape,
    TensorSpec,
    TypeSpec,
    as_dtype,
    convert_to_tensor,
    name_scope,
)
from headrace._type_specs import SparseTensorSpec


class Opaque:
    """A leaf that is a scalar variant: a dataset or an optional."""

    _variant_tensor: Tensor

    @property
    def _type_spec(self) -> OpaqueSpec:
        raise NotImplementedError


class OpaqueSpec(TypeSpec):
    """Describes an `Opaque`."""

    @classmethod
    def from_value(cls, value: Opaque) -> OpaqueSpec:
        """Describe `value`."""
        return value._type_spec

    @abc.abstractmethod
    def _wrap(self, variant: Tensor) -> Opaque:
        """The value that a variant of this kind stands for."""


# Nesting.


def _children(value: Any) -> list[Any] | None:
    is_leaf = isinstance(value, list | range | SparseTensorValue)
    return None if is_leaf else nest._children(value, False)


def flatten(structure: Any) -> list[Any]:
    """The leaves, in order."""
    children = _children(structure)
    return [structure] if children is None else [x for child in children for x in flatten(child)]


def flatten_like(model: Any, value: Any) -> list[Any]:
    """The parts of `value` that lie where `model` has its leaves, be they nested or not."""
    children = _children(model)
    if children is None:
        return [value]
    parts = nest._children(value, False)
    is_mapping = isinstance(model, Mapping)
    if parts is None or is_mapping != isinstance(value, Mapping):
        raise TypeError(f"{value!r} is not nested like {model!r}")
    if len(parts) != len(children) or (is_mapping and set(model) != set(value)):
        raise ValueError(f"{value!r} is not nested like {model!r}")
    return [x for pair in zip(children, parts, strict=True) for x in flatten_like(*pair)]


def _pack(model: Any, leaves: Iterator[Any]) -> Any:
    children = _children(model)
    if children is None:
        return next(leaves)
    return nest._with_children(model, [_pack(child, leaves) for child in children])


def map_leaves(function: Callable[..., Any], structure: Any, *columns: Sequence[Any]) -> Any:
    """Calls `function` on each leaf and on its item of each flat column, and nests the results."""
    rows = zip(flatten(structure), *columns, strict=True)
    return _pack(structure, iter([function(*row) for row in rows]))


def paired(first: Any, second: Any) -> list[tuple[Any, Any]]:
    """The corresponding leaves of two structures, which must be nested alike."""
    flatten_like(second, first)
    return list(zip(flatten(first), flatten_like(first, second), strict=True))


# From values to tensors and back.


def normalize(element: Any) -> Any:
    """Converts every leaf that is not yet symbolic."""

    def convert(leaf: Any, position: int) -> Any:
        if isinstance(leaf, SparseTensorValue):
            return SparseTensor.from_value(leaf)
        if isinstance(leaf, SparseTensor | Opaque):
            return leaf
        return convert_to_tensor(leaf, name=f"component_{position}")

    with name_scope("normalize_element"):
        return map_leaves(convert, element, range(len(flatten(element))))


def spec_of(element: Any) -> Any:
    """The spec of a normalized element."""

    def describe(leaf: Any) -> TypeSpec:
        if isinstance(leaf, Opaque):
            return leaf._type_spec
        if isinstance(leaf, SparseTensor):
            return SparseTensorSpec.from_value(leaf)
        return TensorSpec(leaf.shape, leaf.dtype.base_dtype)

    return map_leaves(describe, element)


def encode(element: Any, by_rows: bool = False) -> list[Tensor]:
    """The tensors of a normalized element. With `by_rows`, they can be sliced along axis 0."""

    def as_tensor(leaf: Any) -> Any:
        if not isinstance(leaf, SparseTensor):
            return leaf._variant_tensor if isinstance(leaf, Opaque) else leaf
        return (raw_ops.SerializeManySparse if by_rows else raw_ops.SerializeSparse)(
            sparse_indices=leaf.indices,
            sparse_values=leaf.values,
            sparse_shape=leaf.dense_shape,
            out_type=dtypes.variant,
        )

    return [as_tensor(leaf) for leaf in flatten(element)]


def decode(spec: Any, tensors: Sequence[Tensor]) -> Any:
    """The element that `encode` made the tensors of."""

    def as_leaf(leaf: TypeSpec, tensor: Tensor) -> Any:
        if isinstance(leaf, OpaqueSpec):
            return leaf._wrap(tensor)
        if not isinstance(leaf, SparseTensorSpec):
            return tensor
        parts = raw_ops.DeserializeSparse(serialized_sparse=tensor, dtype=leaf.dtype)
        parts.sparse_indices.set_shape([None, leaf.shape.rank])
        parts.sparse_shape.set_shape([leaf.shape.rank])
        return SparseTensor(*parts)

    return map_leaves(as_leaf, spec, tensors)


def encoded_specs(spec: Any) -> list[TensorSpec]:
    """Describes what `encode` gives."""
    return [
        leaf
        if isinstance(leaf, TensorSpec)
        else TensorSpec([] if isinstance(leaf, OpaqueSpec) else None, dtypes.variant)
        for leaf in flatten(spec)
    ]


def output_attrs(spec: Any) -> dict[str, list[Any]]:
    """The attributes by which an op describes its elements."""
    specs = encoded_specs(spec)
    return {"output_types": [s.dtype for s in specs], "output_shapes": [s.shape for s in specs]}


# Specs.


def _reshaped(spec: Any, change: Callable[[TensorShape], TensorShape]) -> Any:
    def reshape(leaf: Any) -> Any:
        if isinstance(leaf, OpaqueSpec):
            raise TypeError(f"Cannot batch or slice a {leaf.value_type.__name__}: use flat_map")
        return type(leaf)(change(leaf.shape), leaf.dtype)

    return map_leaves(reshape, spec)


def batched(spec: Any, size: int | None) -> Any:
    """The spec of a batch of elements."""
    return _reshaped(spec, TensorShape([size]).concatenate)


def unbatched(spec: Any) -> Any:
    """The spec of a slice of an element."""

    def rest(shape: TensorShape) -> TensorShape:
        if shape.rank == 0:
            raise ValueError("A scalar has insufficient rank to be sliced or unbatched")
        return shape[1:]

    return _reshaped(spec, rest)


def covering(first: Any, second: Any, what: str) -> Any:
    """The narrowest spec that fits the elements of both. Raises TypeError if there is none."""
    try:
        leaves = [a.most_specific_compatible_type(b) for a, b in paired(first, second)]
    except (TypeError, ValueError):
        raise TypeError(f"{what} have different types: {first} and {second}") from None
    return _pack(first, iter(leaves))


def from_legacy(output_types: Any, output_shapes: Any = None, output_classes: Any = None) -> Any:
    """The spec that three structures of dtypes, shapes and classes describe."""

    def describe(dtype: Any, shape: Any, kind: Any) -> TypeSpec:
        if isinstance(dtype, TypeSpec):
            return dtype
        if kind not in (None, Tensor, SparseTensor):
            raise TypeError(f"An element cannot hold a {kind}")
        return (SparseTensorSpec if kind is SparseTensor else TensorSpec)(shape, as_dtype(dtype))

    absent = [None] * len(flatten(output_types))
    columns = (output_shapes, output_classes)
    return map_leaves(
        describe,
        output_types,
        *(absent if c is None else flatten_like(output_types, c) for c in columns),
    )


class Described:
    """What has an `element_spec`, with the older views of that."""

    _element_spec: Any

    @property
    def element_spec(self) -> Any:
        """A TypeSpec for each component of an element."""
        return self._element_spec

    @property
    def output_types(self) -> Any:
        """The dtype of each component of an element."""
        return self._view("dtype")

    @property
    def output_shapes(self) -> Any:
        """The shape of each component of an element."""
        return self._view("shape")

    @property
    def output_classes(self) -> Any:
        """Tensor or SparseTensor, for each component of an element."""
        return self._view("value_type")

    def _view(self, field: str) -> Any:
        return map_leaves(
            lambda leaf: leaf if isinstance(leaf, OpaqueSpec) else getattr(leaf, field),
            self._element_spec,
        )


def get_structure(dataset_or_iterator: Described) -> Any:
    """A TypeSpec for each component of an element."""
    return _described(dataset_or_iterator).element_spec


def get_output_types(dataset_or_iterator: Described) -> Any:
    """The dtype of each component of an element."""
    return _described(dataset_or_iterator).output_types


def get_output_shapes(dataset_or_iterator: Described) -> Any:
    """The shape of each component of an element."""
    return _described(dataset_or_iterator).output_shapes


def get_output_classes(dataset_or_iterator: Described) -> Any:
    """Tensor or SparseTensor, for each component of an element."""
    return _described(dataset_or_iterator).output_classes


def _described(value: Any) -> Described:
    if not isinstance(value, Described):
        raise TypeError(f"Expected a Dataset or an Iterator, got {value!r}")
    return value
