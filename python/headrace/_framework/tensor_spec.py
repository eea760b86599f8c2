"""Descriptions of tensors, and the base of those of other values."""

from __future__ import annotations

import abc
from typing import Any, Self

from headrace import dtypes, nest
from headrace._framework.tensor import Tensor
from headrace._framework.tensor_shape import TensorShape, as_shape

__all__ = ["TensorSpec", "TypeSpec"]


class TypeSpec(abc.ABC):
    """What is known of a value before it is computed."""

    @property
    @abc.abstractmethod
    def value_type(self) -> type:
        """The class of the values described."""

    @abc.abstractmethod
    def _fields(self) -> tuple[Any, ...]:
        """The arguments of the constructor."""

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether one value could fit both descriptions."""
        other = spec_or_value
        if isinstance(other, self.value_type):
            other = self.from_value(other)  # type: ignore[attr-defined]
        pairs = self._paired_leaves(other)
        return pairs is not None and all(
            a.is_compatible_with(b) if isinstance(a, TensorShape | TypeSpec) else a == b
            for a, b in pairs
        )

    def most_specific_compatible_type(self, other: Self) -> Self:
        """Return the narrowest description that covers both. Only the shapes may differ."""

        def cover(a: Any, b: Any) -> Any:
            if isinstance(a, TensorShape):
                return a.most_specific_compatible_shape(b)
            if isinstance(a, TypeSpec):
                return a.most_specific_compatible_type(b)
            if a != b:
                raise ValueError(f"No {type(self).__name__} covers both {self} and {other}")
            return a

        pairs = self._paired_leaves(other)
        if pairs is None:
            raise ValueError(f"No TypeSpec covers both {self} and {other}")
        return type(self)(*nest.pack_sequence_as(self._fields(), [cover(*pair) for pair in pairs]))

    def _paired_leaves(self, other: Any) -> list[tuple[Any, Any]] | None:
        """None if the two are of different kinds, or are nested differently."""
        if type(other) is not type(self):
            return None
        try:
            nest.assert_same_structure(self._fields(), other._fields())
        except (TypeError, ValueError):
            return None
        return list(zip(nest.flatten(self._fields()), nest.flatten(other._fields()), strict=True))

    def _key(self) -> tuple[Any, ...]:
        leaves = nest.flatten(self._fields())
        return tuple(leaf._sizes if isinstance(leaf, TensorShape) else leaf for leaf in leaves)

    def __eq__(self, other: Any) -> bool:
        return self._paired_leaves(other) is not None and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._fields()!r}"


class TensorSpec(TypeSpec):
    """A shape, a dtype and perhaps a name."""

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self._shape = as_shape(shape)
        self._dtype = dtypes.as_dtype(dtype)
        self._name = name

    @classmethod
    def from_spec(cls, spec: TensorSpec, name: str | None = None) -> TensorSpec:
        """Return a copy of `spec`, under a new name if one is given."""
        return cls(spec.shape, spec.dtype, name or spec.name)

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> TensorSpec:
        """Describe `tensor`, by default under the name of its operation."""
        if not isinstance(tensor, Tensor):
            raise ValueError(f"Expected a Tensor, got {tensor!r}")
        return cls(tensor.shape, tensor.dtype, name or tensor.op.name)

    @property
    def shape(self) -> TensorShape:
        """What is known of the shape."""
        return self._shape

    @property
    def dtype(self) -> dtypes.DType:
        """The type of the elements."""
        return self._dtype

    @property
    def name(self) -> str | None:
        """The name, if there is one."""
        return self._name

    @property
    def value_type(self) -> type[Tensor]:
        """The class of the values described."""
        return Tensor

    def is_compatible_with(self, spec_or_tensor: TensorSpec | Tensor) -> bool:
        """Whether the dtypes agree and one tensor could have both shapes."""
        return self._dtype.is_compatible_with(
            spec_or_tensor.dtype
        ) and self._shape.is_compatible_with(spec_or_tensor.shape)

    def _fields(self) -> tuple[Any, ...]:
        return self._shape, self._dtype, self._name

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self._shape}, dtype={self._dtype!r}, name={self._name!r})"
