"""Cells that are made of other cells."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import headrace as tf
from headrace import _array
from headrace._framework import TensorLike, device, nest
from headrace._rnn.cell import RNNCell, Step, assert_like_rnncell, zero_state_scope
from headrace._variables import variable_scope


class Wrapper(RNNCell):
    """A cell with the state and the output size of the one that it wraps."""

    def __init__(self, cell: Any, **kwargs: Any) -> None:
        assert_like_rnncell("cell", cell)
        super().__init__(**kwargs)
        self.cell = self._cell = cell  # programs reach for both

    @property
    def state_size(self) -> Any:
        return self._cell.state_size

    @property
    def output_size(self) -> Any:
        return self._cell.output_size

    def zero_state(self, batch_size: TensorLike, dtype: Any) -> Any:
        with zero_state_scope(self, batch_size):
            return self._cell.zero_state(batch_size, dtype)


class DescribedWrapper(Wrapper):
    """A wrapper whose configuration includes that of its cell."""

    def get_config(self) -> dict[str, Any]:
        cell = {"class_name": type(self._cell).__name__, "config": self._cell.get_config()}
        return {**super().get_config(), "cell": cell}

    @classmethod
    def from_config(
        cls, config: dict[str, Any], custom_objects: Mapping[str, Any] | None = None
    ) -> Any:
        """`custom_objects` has the classes, by name, of cells that are not in `nn.rnn_cell`."""
        name = config["cell"]["class_name"]
        kind = (custom_objects or {}).get(name) or getattr(tf.nn.rnn_cell, name, None)
        if kind is None:
            raise ValueError(f"Unknown layer: {name}. Pass its class in custom_objects.")
        passed_on = [custom_objects] if issubclass(kind, DescribedWrapper) else []
        return cls(**config | {"cell": kind.from_config(config["cell"]["config"], *passed_on)})


class ResidualWrapper(DescribedWrapper):
    """Adds a cell's inputs to its outputs, or combines them by `residual_fn(inputs, outputs)`."""

    def __init__(
        self, cell: Any, residual_fn: Callable[[Any, Any], Any] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(cell, **kwargs)
        self._residual_fn = residual_fn

    def get_config(self) -> dict[str, Any]:
        own = {} if self._residual_fn is None else {"residual_fn": self._residual_fn}
        return super().get_config() | own

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Step:
        outputs, state = self._cell(inputs, state, scope=scope)
        if self._residual_fn is not None:
            return self._residual_fn(inputs, outputs), state
        assert_same_shapes(inputs, outputs)
        return nest.map_structure(lambda x, y: x + y, inputs, outputs), state


def assert_same_shapes(inputs: Any, outputs: Any) -> None:
    """Raises unless a cell's outputs could stand in for its inputs."""
    nest.map_structure(lambda x, y: x.shape.assert_is_compatible_with(y.shape), inputs, outputs)


class DeviceWrapper(DescribedWrapper):
    """Places a cell on a device."""

    def __init__(self, cell: Any, device: Any, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._device = device

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "device": self._device}

    def zero_state(self, batch_size: TensorLike, dtype: Any) -> Any:
        with device(self._device):
            return super().zero_state(batch_size, dtype)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        with device(self._device):
            return self._cell(inputs, state, scope=scope)


class MultiRNNCell(RNNCell):
    """A stack of cells, each of which takes the output of the one before.

    Its state is a tuple of theirs or, without `state_is_tuple`, all of them side by side.
    """

    def __init__(self, cells: Sequence[Any], state_is_tuple: bool = True) -> None:
        super().__init__()
        if not cells:
            raise ValueError("Must specify at least one cell for MultiRNNCell")
        if not nest.is_nested(cells):
            raise TypeError(f"cells must be a list or tuple, but is {cells!r}")
        if not state_is_tuple and any(nest.is_nested(cell.state_size) for cell in cells):
            sizes = [cell.state_size for cell in cells]
            raise ValueError(f"The cells' states {sizes} are nested, so state_is_tuple must be set")
        self._cells = cells
        self._state_is_tuple = state_is_tuple

    @property
    def state_size(self) -> Any:
        sizes = tuple(cell.state_size for cell in self._cells)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._cells[-1].output_size

    def _checkpoint_children(self) -> dict[str, Any]:
        cells = {f"cell-{i}": cell for i, cell in enumerate(self._cells)}
        return cells | super()._checkpoint_children()

    def _of_cells(self, kind: str) -> list[Any]:
        """The cells may have made their variables before they were stacked."""
        return [weight for cell in self._cells for weight in getattr(cell, kind, ())]

    @property
    def trainable_weights(self) -> list[Any]:
        return self._of_cells("trainable_weights") if self.trainable else []

    @property
    def non_trainable_weights(self) -> list[Any]:
        return self._of_cells("non_trainable_weights" if self.trainable else "weights")

    def zero_state(self, batch_size: TensorLike, dtype: Any) -> Any:
        with zero_state_scope(self, batch_size):
            if self._state_is_tuple:
                return tuple(cell.zero_state(batch_size, dtype) for cell in self._cells)
            return super().zero_state(batch_size, dtype)

    def call(self, inputs: Any, state: Any) -> Step:
        if self._state_is_tuple and not nest.is_nested(state):
            raise ValueError(
                f"Expected state to be a tuple of length {len(self._cells)}, but got {state!r}"
            )
        states = []
        column = 0
        for i, cell in enumerate(self._cells):
            with variable_scope(f"cell_{i}"):
                if self._state_is_tuple:
                    own = state[i]
                else:
                    own = _array.slice(state, [0, column], [-1, cell.state_size])
                    column += cell.state_size
                inputs, own = cell(inputs, own)
            states.append(own)
        return inputs, tuple(states) if self._state_is_tuple else _array.concat(states, 1)
