"""What the fetches and the feed keys of a run stand for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from headrace import nest
from headrace._framework import Graph, Operation, Symbolic, Tensor
from headrace._framework.reach import needed_operations

# The picks that are not the position of an output.
_OPERATION = -1
_COMPOSITE = -2


class Request:
    """The leaves of `fetches` and the keys of `feed_dict`, as elements of a graph.

    The bindings read the public attributes once, and keep the request for later runs.
    """

    def __init__(self, graph: Graph, leaves: Sequence[Any], keys: Sequence[Any]) -> None:
        self._graph = graph
        # The bindings know these by their addresses, so they must stay alive.
        self._leaves = leaves
        self._keys = keys

        self._positions: dict[Tensor, int] = {}
        self._targets: dict[Operation, None] = {}
        self.picks = [self._add_fetch(leaf) for leaf in leaves]
        self.outputs = [tensor._output for tensor in self._positions]
        self.targets = [op._index for op in self._targets]

        self._fed = [self._as_feed(part) for part in nest.flatten(keys, expand_composites=True)]
        self._inputs = dict.fromkeys(self._fed)
        self.inputs = [tensor._output for tensor in self._inputs]
        self.input_types = [tensor.dtype.base_dtype.as_datatype_enum for tensor in self._inputs]
        self.output_is_fed = [tensor in self._inputs for tensor in self._positions]
        self.spreads_feeds = len(self._inputs) != len(keys) or any(
            isinstance(key, (tuple, nest._Composite)) for key in keys
        )

    def _add_fetch(self, leaf: Any) -> int:
        """Return the pick that gives the value of a leaf."""
        if isinstance(leaf, nest._Composite):
            for part in leaf._components():
                self._add_fetch(part)
            return _COMPOSITE
        element = self._as_fetch(leaf)
        if isinstance(element, Operation):
            self._targets[element] = None
            return _OPERATION
        return self._positions.setdefault(element, len(self._positions))

    def _as_fetch(self, leaf: Any) -> Tensor | Operation:
        try:
            element = self._graph.as_graph_element(leaf)
        except TypeError:
            raise TypeError(
                f"Fetch argument {leaf!r} has invalid type {type(leaf).__name__}: "
                "it must be a tensor, an operation or the name of one"
            ) from None
        except (KeyError, ValueError) as error:
            raise ValueError(
                f"Fetch argument {leaf!r} cannot be interpreted as a Tensor. {error.args[0]}"
            ) from None
        if not self._graph.is_fetchable(element):
            raise ValueError(f"{element.name!r} has been marked as not fetchable")
        return element

    def _as_feed(self, key: Any) -> Tensor:
        try:
            tensor = self._graph.as_graph_element(key, allow_operation=False)
        except (KeyError, TypeError, ValueError) as error:
            raise TypeError(f"Cannot interpret feed_dict key as Tensor: {error.args[0]}") from None
        assert isinstance(tensor, Tensor)
        if not self._graph.is_feedable(tensor):
            raise ValueError(f"Tensor {tensor.name!r} may not be fed{_created_at(tensor)}")
        return tensor

    def operations(self) -> set[Operation]:
        """Return those that the run needs."""
        return needed_operations([*self._positions, *self._targets], self._inputs)

    def spread(self, values: Sequence[Any]) -> list[Any]:
        """Return a value for each input, from one for each key. The last for a tensor counts."""
        by_tensor = dict(zip(self._fed, _split(self._keys, values), strict=True))
        return list(by_tensor.values())

    def combine(self, position: int, values: Sequence[Any]) -> Any:
        """Return the value of the composite leaf at `position`, from those of the outputs."""
        leaf = self._leaves[position]
        return leaf._value_of([values[self._add_fetch(part)] for part in leaf._components()])

    def mend_value(self, position: int, value: Any, error: BaseException) -> Any:
        """For a feed that NumPy could not convert: an array after all, a clearer error, or None."""
        tensor = list(self._inputs)[position]
        is_list = isinstance(value, list | tuple)
        if type(error) is ValueError and is_list and tensor.dtype.name != "string":
            # Old NumPy took an array of one element for a number, as in [1.0, prediction].
            with suppress(TypeError, ValueError, OverflowError, NotImplementedError):
                return np.array(nest.map_structure(_as_number, value), tensor.dtype.as_numpy_dtype)
        kind: type[Exception]
        if isinstance(value, Tensor):
            kind, problem = TypeError, f", with {value!r}: a feed is a value, not a tensor"
        elif isinstance(value, int) and isinstance(error, OverflowError):
            kind, problem = TypeError, f", with {value}, which it cannot hold"
        elif any(isinstance(leaf, Symbolic) for leaf in nest.flatten(value)):
            kind, problem = ValueError, ", with tensors or variables: a feed is a value"
        elif type(error) is TypeError or type(error) is ValueError:
            kind, problem = type(error), f": {error}"
        else:
            return None
        prefix = f"Cannot feed {tensor.name!r}, of type {tensor.dtype.base_dtype.name}"
        raise kind(prefix + problem + _created_at(tensor)) from None

    def refuse_shape(self, position: int, shape: tuple[int, ...]) -> NoReturn:
        """Raise the error for a feed that contradicts the static shape."""
        tensor = list(self._inputs)[position]
        raise ValueError(
            f"Cannot feed value of shape {shape} for Tensor {tensor.name!r}, "
            f"which has shape '{tensor.shape}'{_created_at(tensor)}"
        )


def _as_number(leaf: Any) -> Any:
    return leaf.item() if isinstance(leaf, np.ndarray) and leaf.size == 1 else leaf


def _created_at(tensor: Tensor) -> str:
    """Return the last line of an error about `tensor`, in the engine's form."""
    return "".join(f"\n  created at {file}:{line}" for file, line, _, _ in tensor.op.traceback)


def _split(key: Any, value: Any) -> Iterator[Any]:
    """Yield the part of `value` for each tensor in `key`."""
    if isinstance(key, nest._Composite):
        # A value may have a dense shape where the key has none.
        parts = tuple(key._components())
        yield from _split(parts, value[: len(parts)] if isinstance(value, tuple) else value)
    elif not isinstance(key, tuple):
        yield value
    elif isinstance(value, (list, tuple)) and len(value) == len(key):
        for key_part, value_part in zip(key, value, strict=True):
            yield from _split(key_part, value_part)
    else:
        raise ValueError(f"The feed for {key!r} must be a list or a tuple of {len(key)} values")
