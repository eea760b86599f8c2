"""A description of a tensor."""

from __future__ import annotations

from typing import Any

from headrace import dtypes
from headrace._framework.tensor import Tensor
from headrace._framework.tensor_shape import TensorShape, as_shape

__all__ = ["TensorSpec"]


class TensorSpec:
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

    def most_specific_compatible_type(self, other: TensorSpec) -> TensorSpec:
        """Return the narrowest description that covers both. Only the shapes may differ."""
        if not isinstance(other, TensorSpec) or (self.dtype, self.name) != (
            other.dtype,
            other.name,
        ):
            raise ValueError(f"No TensorSpec covers both {self} and {other}")
        shape = self._shape.most_specific_compatible_shape(other.shape)
        return TensorSpec(shape, self._dtype, self._name)

    def _key(self) -> tuple[Any, ...]:
        return self._shape._sizes, self._dtype, self._name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self._shape}, dtype={self._dtype!r}, name={self._name!r})"
