"""The size of one axis."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

__all__ = ["Dimension", "dimension_value"]


def as_size(value: Any) -> int | None:
    """Return a whole number or a Dimension as an int, or None if it is unknown."""
    if value is None:
        return None
    if isinstance(value, Dimension):
        return value._value
    size = int(value)
    if not isinstance(value, (str, bytes)) and size != value:
        raise ValueError(f"A dimension must be a whole number, not {value!r}")
    if size < 0:
        raise ValueError(f"Dimension {size} must be >= 0")
    if size >= 2**63:
        raise ValueError(f"Dimension {size} does not fit in 64 bits")
    return size


def _arithmetic(function: Callable[[int, int], int]) -> Callable[[Dimension, Any], Dimension]:
    def method(self: Dimension, other: Any) -> Dimension:
        try:
            size = as_size(other)
        except (TypeError, ValueError):
            return NotImplemented  # type: ignore[no-any-return]
        if self._value is None or size is None:
            return Dimension(None)
        return Dimension(function(self._value, size))

    return method


def _comparison(function: Callable[[int, int], bool]) -> Callable[[Dimension, Any], Any]:
    def method(self: Dimension, other: Any) -> Any:
        try:
            size = as_size(other)
        except (TypeError, ValueError):
            return NotImplemented
        return None if self._value is None or size is None else function(self._value, size)

    return method


class Dimension:
    """The size of an axis, which may be unknown.

    Arithmetic with an unknown size gives an unknown size, and a comparison with one gives None.
    """

    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value: int | None = as_size(value)

    @property
    def value(self) -> int | None:
        """The size, or None if it is unknown."""
        return self._value

    def is_compatible_with(self, other: Any) -> bool:
        """Whether the two sizes could be equal."""
        size = as_size(other)
        return self._value is None or size is None or self._value == size

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raise ValueError unless the two sizes could be equal."""
        if not self.is_compatible_with(other):
            raise ValueError(f"Dimensions {self} and {other} are not compatible")

    def merge_with(self, other: Any) -> Dimension:
        """Return what is known of a size that is both this one and `other`."""
        self.assert_is_compatible_with(other)
        return Dimension(other) if self._value is None else self

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(lambda a, b: b - a)
    __floordiv__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(lambda a, b: b // a)
    __mod__ = _arithmetic(operator.mod)
    __rmod__ = _arithmetic(lambda a, b: b % a)
    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
    __hash__ = None  # type: ignore[assignment]

    def __index__(self) -> int:
        if self._value is None:
            raise TypeError("An unknown Dimension has no integer value")
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return Dimension, (self._value,)

    def __str__(self) -> str:
        return "?" if self._value is None else str(self._value)

    def __repr__(self) -> str:
        return f"Dimension({self._value})"


def dimension_value(dimension: Dimension | int | None) -> int | None:
    """Return the size of a Dimension, and an int or None as it is."""
    return dimension.value if isinstance(dimension, Dimension) else dimension
