"""The form of the elements that queues and staging areas hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace._framework import DType, Tensor, TensorShape, as_dtype, as_shape


class Components:
    """An element is a tuple of tensors, its components. It is written as a list, as a bare tensor
    if there is only one, or as a dict if the components have names.
    """

    def __init__(
        self, dtypes: Sequence[DType], shapes: Sequence[Any] | None, names: Sequence[str] | None
    ) -> None:
        for what, given in (("shapes", shapes), ("names", names)):
            if given is not None and len(given) != len(dtypes):
                raise ValueError(f"There are {len(dtypes)} dtypes but {len(given)} {what}")
        self._dtypes = list(dtypes)
        self._shapes = [as_shape(s) for s in ([None] * len(dtypes) if shapes is None else shapes)]
        self._names = None if names is None else list(names)

    @property
    def dtypes(self) -> list[DType]:
        """The dtype of each component."""
        return self._dtypes

    @property
    def shapes(self) -> list[TensorShape]:
        """The shape of each component."""
        return self._shapes

    @property
    def names(self) -> list[str] | None:
        """The name of each component, if they have names."""
        return self._names

    def _components(self, element: Any) -> list[Any]:
        if self._names:
            if not isinstance(element, dict) or set(element) != set(self._names):
                raise ValueError(f"An element must be a dict with the keys {self._names}")
            return [element[name] for name in self._names]
        if isinstance(element, dict):
            raise ValueError("An element can be a dict only if its components have names")
        values = as_list(element)
        if len(values) != len(self._dtypes):
            raise ValueError(f"An element has {len(self._dtypes)} components, not {len(values)}")
        return values

    def _element(self, values: list[Tensor], batch: Sequence[int | None] = ()) -> Any:
        for value, shape in zip(values, self._shapes, strict=True):
            value.set_shape(TensorShape(batch).concatenate(shape))
        return dict(zip(self._names, values, strict=True)) if self._names else list(values)


def as_list(value: Any) -> list[Any]:
    """A list, from a sequence or from a single item."""
    return list(value) if isinstance(value, list | tuple) else [value]


def describe(
    dtypes: Any, shapes: Any, names: Any
) -> tuple[list[DType], list[TensorShape] | None, list[str] | None]:
    """The arguments of `Components`, from ones that may each be a single item."""
    if shapes is not None:
        if not isinstance(shapes, list | tuple | TensorShape):
            raise TypeError(f"shapes must be a shape or a list of shapes, not {shapes!r}")
        if isinstance(shapes, TensorShape) or all(s is None or isinstance(s, int) for s in shapes):
            shapes = [shapes]
        shapes = [as_shape(shape) for shape in shapes]
    return [as_dtype(d) for d in as_list(dtypes)], shapes, None if names is None else as_list(names)
