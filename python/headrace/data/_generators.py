"""The functions by which a GeneratorDataset runs a Python generator."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from headrace import dtypes
from headrace._client.host_functions import py_func
from headrace._framework import Tensor, TensorSpec
from headrace.data import _structure
from headrace.data._functions import Function


class _Passes:
    """The passes over a generator that are under way, by number."""

    def __init__(self, generator: Callable[..., Iterable[Any]], spec: Any) -> None:
        self._generator = generator
        self._types = _structure.map_leaves(lambda leaf: leaf.dtype, spec)
        self._leaves = _structure.flatten(spec)
        self._numbers = itertools.count()
        self._iterators: dict[int, Iterator[Any]] = {}

    def begin(self, *args: Any) -> np.int64:
        number = next(self._numbers)
        self._iterators[number] = iter(self._generator(*args))
        return np.int64(number)

    def advance(self, number: int) -> list[Any]:
        element = next(self._iterators[number])
        try:
            values = _structure.flatten_like(self._types, element)
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"`generator` yielded an element that did not match the expected structure: {error}"
            ) from None
        return list(map(_converted, values, self._leaves))

    def end(self, number: int) -> int:
        del self._iterators[number]
        return number


def _converted(value: Any, spec: TensorSpec) -> Any:
    try:
        array = np.asarray(value, spec.dtype.as_numpy_dtype)
    except (TypeError, ValueError, OverflowError):
        raise TypeError(
            "`generator` yielded an element that could not be converted to the expected type, "
            f"{spec.dtype.name}: {value!r}"
        ) from None
    if array.shape != spec.shape._sizes and not spec.shape.is_compatible_with(array.shape):
        raise ValueError(
            f"`generator` yielded an element of shape {array.shape} where an element of shape "
            f"{spec.shape} was expected"
        )
    return array


def generator_keywords(
    generator: Callable[..., Iterable[Any]], spec: Any, args: Sequence[Tensor]
) -> dict[str, Any]:
    """The functions of a GeneratorDataset. Its state is the number of a pass."""
    passes = _Passes(generator, spec)
    types = _structure.output_attrs(spec)["output_types"]
    state = [TensorSpec(None, dtypes.int64)]
    functions = {
        "init_func": (lambda: py_func(passes.begin, args, dtypes.int64), []),
        "next_func": (lambda number: py_func(passes.advance, [number], types), state),
        "finalize_func": (lambda number: py_func(passes.end, [number], dtypes.int64), state),
    }
    keywords: dict[str, Any] = {}
    for attr, (function, specs) in functions.items():
        keywords |= Function(function, "from_generator", specs).keywords(attr, f"{attr}_other_args")  # type: ignore[arg-type]
    return keywords
