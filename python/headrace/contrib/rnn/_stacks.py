"""Stacks of bidirectional layers, each of which sees both directions of the one below."""

from collections.abc import Callable, Sequence
from typing import Any

from headrace import _array, nn
from headrace._framework import TensorLike
from headrace._variables import variable_scope

# The last layer's outputs, and the last states of the forward and of the backward cells.
Stacked = tuple[Any, tuple[Any, ...], tuple[Any, ...]]


def _stack(
    run_layer: Callable[..., Any], inputs: Any, scope: Any, fw: Any, bw: Any, *first_states: Any
) -> Stacked:
    if not isinstance(fw, list | tuple) or not fw:
        raise ValueError(f"cells_fw must be a list with a cell for each layer, but is {fw!r}")
    columns = [fw, bw, *(given or [None] * len(fw) for given in first_states)]
    if any(not isinstance(column, list | tuple) or len(column) != len(fw) for column in columns):
        raise ValueError(f"The cells and initial states must all be lists of {len(fw)} layers")
    states = []
    with variable_scope(scope or "stack_bidirectional_rnn"):
        for i, layer in enumerate(zip(*columns, strict=True)):
            with variable_scope(f"cell_{i}") as own_scope:
                inputs, *both = run_layer(inputs, own_scope, *layer)
            states.append(both)
    forward, backward = zip(*states, strict=True)
    return inputs, forward, backward


def stack_bidirectional_rnn(
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: Sequence[Any],
    initial_states_fw: Sequence[Any] | None = None,
    initial_states_bw: Sequence[Any] | None = None,
    dtype: Any = None,
    sequence_length: TensorLike = None,
    scope: Any = None,
) -> Stacked:
    """A `static_bidirectional_rnn` for each pair of cells."""

    def run_layer(inputs: Any, scope: Any, fw: Any, bw: Any, state_fw: Any, state_bw: Any) -> Any:
        return nn.static_bidirectional_rnn(
            fw, bw, inputs, state_fw, state_bw, dtype, sequence_length, scope
        )

    return _stack(
        run_layer, inputs, scope, cells_fw, cells_bw, initial_states_fw, initial_states_bw
    )


def stack_bidirectional_dynamic_rnn(
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: Any,
    initial_states_fw: Sequence[Any] | None = None,
    initial_states_bw: Sequence[Any] | None = None,
    dtype: Any = None,
    sequence_length: TensorLike = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> Stacked:
    """A `bidirectional_dynamic_rnn` for each pair of cells."""

    def run_layer(inputs: Any, _: Any, fw: Any, bw: Any, state_fw: Any, state_bw: Any) -> Any:
        options = (dtype, parallel_iterations, swap_memory, time_major)
        outputs, states = nn.bidirectional_dynamic_rnn(
            fw, bw, inputs, sequence_length, state_fw, state_bw, *options
        )
        return _array.concat(outputs, 2), *states

    return _stack(
        run_layer, inputs, scope, cells_fw, cells_bw, initial_states_fw, initial_states_bw
    )
