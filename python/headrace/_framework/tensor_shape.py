"""What is known of a tensor's shape while the graph is built."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, overload

from headrace import _protos
from headrace._framework.dimension import Dimension, as_size

__all__ = ["TensorShape", "dimension_at_index"]

# None stands for an unknown size, or in place of the tuple for an unknown rank.
Sizes = tuple[int | None, ...] | None


def _as_sizes(dims: Any) -> Sizes:
    if dims is None:
        return None
    if isinstance(dims, TensorShape):
        return dims._sizes
    if isinstance(dims, (list, tuple)):
        return tuple(map(as_size, dims))
    if isinstance(dims, (str, bytes)):
        raise TypeError(f"Cannot make a TensorShape from the string {dims!r}")
    if hasattr(dims, "unknown_rank"):  # a TensorShapeProto
        if dims.unknown_rank:
            return None
        return tuple(None if dim.size == -1 else as_size(dim.size) for dim in dims.dim)
    try:
        items = iter(dims)
    except TypeError:
        return (as_size(dims),)
    return tuple(map(as_size, items))


class TensorShape:
    """A list of dimensions, any of which may be unknown, as may their number."""

    __slots__ = ("_sizes",)

    def __init__(self, dims: Any) -> None:
        """Take a list of sizes, one size, a TensorShapeProto, or None for an unknown rank."""
        self._sizes: Sizes = _as_sizes(dims)

    @staticmethod
    def _of(sizes: Sizes) -> TensorShape:
        """Wrap sizes that need no checking."""
        shape = object.__new__(TensorShape)
        shape._sizes = sizes
        return shape

    @property
    def rank(self) -> int | None:
        """The number of dimensions, or None if it is unknown."""
        return None if self._sizes is None else len(self._sizes)

    @property
    def ndims(self) -> int | None:
        """The same as `rank`."""
        return self.rank

    @property
    def dims(self) -> list[Dimension] | None:
        """The dimensions, or None if the rank is unknown."""
        return None if self._sizes is None else list(self)

    def as_list(self) -> list[Any]:
        """Return each size as an int, or None if it is unknown. The rank must be known."""
        return list(self._ranked())

    def as_proto(self) -> Any:
        """Return the shape as a TensorShapeProto."""
        if self._sizes is None:
            return _protos.TensorShapeProto(unknown_rank=True)
        return _protos.TensorShapeProto(dim=[{"size": -1 if n is None else n} for n in self._sizes])

    def is_fully_defined(self) -> bool:
        """Whether the rank and every size are known."""
        return self._sizes is not None and None not in self._sizes

    def num_elements(self) -> int | None:
        """Return the product of the sizes, or None if one is unknown."""
        return math.prod(self.as_list()) if self.is_fully_defined() else None

    def is_compatible_with(self, other: Any) -> bool:
        """Whether one tensor could have both shapes."""
        mine, theirs = self._sizes, _as_sizes(other)
        if mine is None or theirs is None:
            return True
        return len(mine) == len(theirs) and all(
            a == b or a is None or b is None for a, b in zip(mine, theirs, strict=True)
        )

    def merge_with(self, other: Any) -> TensorShape:
        """Return what is known of a tensor that has both shapes."""
        other = as_shape(other)
        self.assert_is_compatible_with(other)
        if self._sizes is None or other._sizes is None:
            return as_shape(other) if self._sizes is None else self
        pairs = zip(self._sizes, other._sizes, strict=True)
        return self._of(tuple(b if a is None else a for a, b in pairs))

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        """Return what is known of a tensor that has either shape."""
        mine, theirs = self._sizes, _as_sizes(other)
        if mine is None or theirs is None or len(mine) != len(theirs):
            return unknown_shape()
        return self._of(tuple(a if a == b else None for a, b in zip(mine, theirs, strict=True)))

    def concatenate(self, other: Any) -> TensorShape:
        """Return this shape's dimensions followed by those of `other`."""
        mine, theirs = self._sizes, _as_sizes(other)
        return self._of(None if mine is None or theirs is None else mine + theirs)

    def with_rank(self, rank: int | None) -> TensorShape:
        """Return this shape, given that it has the rank."""
        self.assert_has_rank(rank)
        return unknown_shape(rank) if self._sizes is None else self

    def with_rank_at_least(self, rank: int) -> TensorShape:
        """Return this shape, unless its rank is known to be lower."""
        if self._sizes is not None and len(self._sizes) < rank:
            raise ValueError(f"Shape {self} must have rank at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        """Return this shape, unless its rank is known to be higher."""
        if self._sizes is not None and len(self._sizes) > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}")
        return self

    def assert_has_rank(self, rank: int | None) -> None:
        """Raise ValueError if the rank is known to be another."""
        if rank is not None and self.rank not in (None, rank):
            raise ValueError(f"Shape {self} must have rank {rank}")

    def assert_same_rank(self, other: Any) -> None:
        """Raise ValueError if the two ranks are known to differ."""
        other = as_shape(other)
        if other.rank is not None and self.rank not in (None, other.rank):
            raise ValueError(f"Shapes {self} and {other} must have the same rank")

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raise ValueError unless one tensor could have both shapes."""
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {as_shape(other)} are incompatible")

    def assert_is_fully_defined(self) -> None:
        """Raise ValueError unless the rank and every size are known."""
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined")

    def _ranked(self) -> tuple[int | None, ...]:
        if self._sizes is None:
            raise ValueError("A shape of unknown rank has no list of dimensions")
        return self._sizes

    @overload
    def __getitem__(self, key: int) -> Dimension: ...
    @overload
    def __getitem__(self, key: slice) -> TensorShape: ...
    def __getitem__(self, key: int | slice) -> Dimension | TensorShape:
        if not isinstance(key, slice):
            return Dimension(None if self._sizes is None else self._sizes[key])
        if self._sizes is not None:
            return self._of(self._sizes[key])
        if key.step is not None:
            raise ValueError("A shape of unknown rank cannot be sliced with a step")
        start = key.start or 0
        if key.stop is None or start < 0 or key.stop < 0:
            return unknown_shape()
        return unknown_shape(key.stop - start)

    def __len__(self) -> int:
        return len(self._ranked())

    def __iter__(self) -> Iterator[Dimension]:
        return map(Dimension, self._ranked())

    def __bool__(self) -> bool:
        return self._sizes is not None

    def __add__(self, other: Any) -> TensorShape:
        return self.concatenate(other)

    def __radd__(self, other: Any) -> TensorShape:
        return as_shape(other).concatenate(self)

    def __eq__(self, other: object) -> bool:
        try:
            sizes = _as_sizes(other)
        except TypeError:
            return NotImplemented
        # An unknown size equals nothing, not even another unknown one.
        return self._sizes == sizes and None not in (sizes or ())

    def __ne__(self, other: object) -> bool:
        try:
            sizes = _as_sizes(other)
        except TypeError:
            return NotImplemented
        if self._sizes is None or sizes is None:
            raise ValueError("Whether a shape of unknown rank differs from another is undefined")
        return self._sizes != sizes or None in sizes

    __hash__ = None  # type: ignore[assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self._sizes,)

    def __str__(self) -> str:
        return "<unknown>" if self._sizes is None else str(self._sizes).replace("None", "?")

    def __repr__(self) -> str:
        return f"TensorShape({self.dims})"


def as_shape(shape: Any) -> TensorShape:
    """Return a TensorShape as it is, and make one of anything else."""
    return shape if isinstance(shape, TensorShape) else TensorShape(shape)


def unknown_shape(rank: int | None = None) -> TensorShape:
    """Return a shape of which at most the rank is known."""
    return TensorShape._of(None if rank is None else (None,) * rank)


def dimension_at_index(shape: TensorShape, index: int) -> Dimension:
    """Return one dimension of a shape. It is unknown if the rank is."""
    return shape[index]
