"""What every recurrent cell is."""

from collections.abc import Callable
from typing import Any, NamedTuple

from headrace import _array
from headrace._framework import Tensor, TensorLike, as_dtype, convert_to_tensor, name_scope, nest
from headrace._rnn.batches import dimension, zero_batches
from headrace._variables import PartitionedVariable, get_variable_scope, variable_scope
from headrace.layers import Layer

Activation = Callable[..., Any]
# A cell's output and its next state, either of which may be nested.
Step = tuple[Any, Any]


class LSTMStateTuple(NamedTuple):
    """An LSTM's memory `c` and its last output `h`."""

    c: Any
    h: Any

    @property
    def dtype(self) -> Any:
        """The dtype that both have."""
        if self.c.dtype != self.h.dtype:
            raise TypeError(f"Inconsistent internal state: {self.c.dtype} vs {self.h.dtype}")
        return self.c.dtype


class RNNCell(Layer):
    """A layer that maps an input and a state to an output and the next state.

    A subclass gives `state_size`, `output_size` and either `call(inputs, state)`, in which
    `get_variable` makes the cell's weights, or the whole of `__call__(inputs, state, scope)`.
    """

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        outer = get_variable_scope() if scope is None else scope
        with variable_scope(outer, custom_getter=self._get_own_variable) as entered:
            return super().__call__(inputs, state, scope=None if scope is None else entered)

    def _get_own_variable(self, getter: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        variable = getter(*args, **kwargs)
        first = next(iter(variable)) if isinstance(variable, PartitionedVariable) else variable
        # An outer custom getter may have returned a tensor.
        is_trainable = getattr(first, "trainable", False)
        weights = self._trainable_weights if is_trainable else self._non_trainable_weights
        if not any(weight is variable for weight in weights):
            weights.append(variable)
        return variable

    @property
    def state_size(self) -> Any:
        """The size of each part of the state, nested as the state is."""
        raise NotImplementedError(f"{type(self).__name__} must define state_size")

    @property
    def output_size(self) -> Any:
        """The size of each part of the output."""
        raise NotImplementedError(f"{type(self).__name__} must define output_size")

    def zero_state(self, batch_size: TensorLike, dtype: Any) -> Any:
        """A state of zeros."""
        with zero_state_scope(self, batch_size):
            return zero_batches(self.state_size, batch_size, dtype)

    def get_initial_state(
        self, inputs: TensorLike = None, batch_size: TensorLike = None, dtype: Any = None
    ) -> Any:
        """The `zero_state` for a batch like `inputs`, or for a given size and dtype."""
        if inputs is not None:
            inputs = convert_to_tensor(inputs, name="inputs")
            if not isinstance(batch_size, Tensor):
                inputs.shape[0].assert_is_compatible_with(batch_size)
            if dtype is not None and inputs.dtype != dtype:
                raise ValueError(f"The inputs are {inputs.dtype}, but dtype is {dtype}")
            batch_size, dtype = dimension(inputs, 0), inputs.dtype
        if batch_size is None or dtype is None:
            raise ValueError("An initial state needs inputs, or else batch_size and dtype")
        return self.zero_state(batch_size, dtype)


class LayerRNNCell(RNNCell):
    """A cell that makes its variables in `build`, as other layers do."""

    def __call__(
        self, inputs: Any, state: Any, scope: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        return Layer.__call__(self, inputs, state, *args, scope=scope, **kwargs)


class Sized(RNNCell):
    """A cell whose state and output both have `_num_units` columns."""

    _num_units: int

    @property
    def state_size(self) -> Any:
        return self._num_units

    @property
    def output_size(self) -> Any:
        return self._num_units


class WithMemory(Sized):
    """A cell with an LSTM's state: a pair, or both parts side by side in one matrix."""

    _num_proj: int | None = None
    _state_is_tuple = True

    @property
    def state_size(self) -> Any:
        sizes = LSTMStateTuple(self._num_units, self.output_size)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._num_proj or self._num_units

    def _state_parts(self, state: Any) -> Any:
        if self._state_is_tuple:
            return state
        return column_blocks(state, [self._num_units, self.output_size])

    def _state_of(self, c: Tensor, h: Tensor) -> Any:
        return LSTMStateTuple(c, h) if self._state_is_tuple else _array.concat([c, h], 1)


def column_blocks(matrix: Tensor, widths: list[int]) -> list[Tensor]:
    """Consecutive blocks of a matrix's columns."""
    return [
        _array.slice(matrix, [0, sum(widths[:i])], [-1, width]) for i, width in enumerate(widths)
    ]


def zero_state_scope(cell: Any, batch_size: TensorLike) -> name_scope:
    """The name scope of a cell's zero state."""
    return name_scope(type(cell).__name__ + "ZeroState", values=[batch_size])


def assert_like_rnncell(cell_name: str, cell: Any) -> None:
    """Raises TypeError unless `cell` has what a cell has. It need not derive from RNNCell."""

    def has(name: str) -> bool:
        return hasattr(type(cell), name) or hasattr(cell, name)

    missing = [name for name in ("output_size", "state_size") if not has(name)]
    if not (has("zero_state") or has("get_initial_state")):
        missing.append("zero_state")
    if not callable(cell):
        missing.append("__call__")
    if missing:
        raise TypeError(
            f"The argument {cell_name!r} ({cell!r}) is not an RNNCell: it lacks {missing}"
        )


def first_state(cell: Any, initial_state: Any, batch_size: TensorLike, dtype: Any) -> Any:
    """The state that an unrolled cell starts from."""
    if initial_state is not None:
        return initial_state
    if not dtype:
        raise ValueError("If there is no initial_state, you must give a dtype")
    if getattr(cell, "get_initial_state", None) is not None:
        return cell.get_initial_state(inputs=None, batch_size=batch_size, dtype=dtype)
    return cell.zero_state(batch_size, dtype)


def output_dtype(dtype: Any, state: Any) -> Any:
    """`dtype` if it is given, and otherwise the one that every part of `state` has."""
    if dtype is not None:
        return dtype
    found = {as_dtype(part.dtype).base_dtype for part in nest.flatten(state)}
    if len(found) != 1:
        raise ValueError(f"Give a dtype, since the state does not have a single one: {state!r}")
    return found.pop()
