"""Reading sequences in both directions."""

from collections.abc import Sequence
from typing import Any

from headrace import _array
from headrace._framework import Tensor, TensorLike, TensorShape, convert_to_tensor, nest
from headrace._rnn.cell import assert_like_rnncell
from headrace._rnn.dynamic import dynamic_rnn
from headrace._rnn.static import check_steps, static_rnn
from headrace._variables import variable_scope


def reversed_in_time(sequences: Any, lengths: TensorLike, time_axis: int = 0) -> Any:
    """Each row of some nested sequences backwards, with its padding left at the end."""

    def reverse(x: Tensor) -> Tensor:
        if lengths is None:
            return _array.reverse(x, [time_axis])
        return _array.reverse_sequence(x, lengths, seq_axis=time_axis, batch_axis=1 - time_axis)

    return nest.map_structure(reverse, sequences)


def reversed_steps(steps: Sequence[Any], lengths: TensorLike) -> list[Any]:
    """Like `reversed_in_time`, for a list with an entry for each step."""
    if lengths is None:
        return list(reversed(steps))
    columns = []
    for column in zip(*map(nest.flatten, steps), strict=True):
        shape = TensorShape(None)
        for x in column:
            shape = shape.merge_with(x.shape)
        lengths = convert_to_tensor(lengths)
        columns.append(_array.unstack(reversed_in_time(_array.stack(column), lengths)))
        for x in columns[-1]:
            x.set_shape(shape)
    return [nest.pack_sequence_as(steps[0], parts) for parts in zip(*columns, strict=True)]


def bidirectional_dynamic_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: TensorLike = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    """A `dynamic_rnn` each way. Returns the pair of their outputs, and the pair of their states."""
    assert_like_rnncell("cell_fw", cell_fw)
    assert_like_rnncell("cell_bw", cell_bw)
    time_axis = 0 if time_major else 1
    options = (dtype, parallel_iterations, swap_memory, time_major)
    with variable_scope(scope or "bidirectional_rnn"):
        with variable_scope("fw") as forward:
            outputs_fw, state_fw = dynamic_rnn(
                cell_fw, inputs, sequence_length, initial_state_fw, *options, forward
            )
        with variable_scope("bw") as backward:
            inputs = reversed_in_time(inputs, sequence_length, time_axis)
            outputs_bw, state_bw = dynamic_rnn(
                cell_bw, inputs, sequence_length, initial_state_bw, *options, backward
            )
    outputs_bw = reversed_in_time(outputs_bw, sequence_length, time_axis)
    return (outputs_fw, outputs_bw), (state_fw, state_bw)


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Sequence[Any],
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: TensorLike = None,
    scope: Any = None,
) -> tuple[list[Any], Any, Any]:
    """A `static_rnn` each way. Returns their outputs side by side, and each one's last state."""
    assert_like_rnncell("cell_fw", cell_fw)
    assert_like_rnncell("cell_bw", cell_bw)
    check_steps(inputs)
    with variable_scope(scope or "bidirectional_rnn"):
        with variable_scope("fw") as forward:
            outputs_fw, state_fw = static_rnn(
                cell_fw, inputs, initial_state_fw, dtype, sequence_length, forward
            )
        with variable_scope("bw") as backward:
            inputs = reversed_steps(inputs, sequence_length)
            outputs_bw, state_bw = static_rnn(
                cell_bw, inputs, initial_state_bw, dtype, sequence_length, backward
            )
    outputs_bw = reversed_steps(outputs_bw, sequence_length)
    outputs = nest.map_structure(lambda *both: _array.concat(both, 1), outputs_fw, outputs_bw)
    return outputs, state_fw, state_bw
