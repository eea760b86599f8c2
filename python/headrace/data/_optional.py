"""An element that may be absent."""

from __future__ import annotations

from typing import Any

from headrace import raw_ops
from headrace._framework import Tensor, name_scope
from headrace.data import _structure


class Optional(_structure.Opaque):
    """Whether it has a value is known only when the graph runs."""

    _value_spec: Any

    @staticmethod
    def from_value(value: Any) -> Optional:
        """An optional that has `value`."""
        with name_scope("optional") as scope:
            value = _structure.normalize(value)
            variant = raw_ops.OptionalFromValue(components=_structure.encode(value), name=scope)
        return OptionalSpec(_structure.spec_of(value))._wrap(variant)

    @staticmethod
    def none_from_structure(value_structure: Any) -> Optional:
        """An optional that has no value."""
        return OptionalSpec(value_structure)._wrap(raw_ops.OptionalNone())

    @property
    def value_structure(self) -> Any:
        """A TypeSpec for each component of the value."""
        return self._value_spec

    def has_value(self, name: str | None = None) -> Tensor:
        """A boolean scalar."""
        return raw_ops.OptionalHasValue(optional=self._variant_tensor, name=name)

    def get_value(self, name: str | None = None) -> Any:
        """The value. Computing it is an InvalidArgumentError if there is none."""
        attrs = _structure.output_attrs(self._value_spec)
        tensors = raw_ops.OptionalGetValue(optional=self._variant_tensor, **attrs, name=name)
        return _structure.decode(self._value_spec, tensors)

    @property
    def _type_spec(self) -> OptionalSpec:
        return OptionalSpec(self._value_spec)


class OptionalSpec(_structure.OpaqueSpec):
    """Describes an Optional."""

    def __init__(self, value_structure: Any) -> None:
        self._value_spec = value_structure

    @property
    def value_type(self) -> type:
        return Optional

    def _fields(self) -> tuple[Any, ...]:
        return (self._value_spec,)

    def _wrap(self, variant: Tensor) -> Optional:
        optional = Optional()
        optional._variant_tensor, optional._value_spec = variant, self._value_spec
        return optional
