"""Unrolling a cell into one copy of its operations for each step."""

from collections.abc import Sequence
from typing import Any

from headrace import _array, dtypes, math
from headrace._control_flow import TensorArray, cond
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    control_dependencies,
    convert_to_tensor,
    nest,
)
from headrace._rnn.batches import declare_shape, zero_batch
from headrace._rnn.cell import Step, assert_like_rnncell, first_state, output_dtype
from headrace._rnn.unrolling import recurrent_scope, unless_finished
from headrace.math._casts import cast


class _Lengths:
    """Steps a batch whose rows have different lengths, and skips the cell once all have ended."""

    def __init__(self, lengths: Tensor, zero_output: Any) -> None:
        self._lengths = lengths
        self._zero_output = zero_output
        self._shortest = math.reduce_min(lengths)
        self._longest = math.reduce_max(lengths)

    def step(self, time: int, cell: Any, inputs: Any, state: Any) -> Step:
        """The cell's output and state at `time`."""
        idle = (self._zero_output, state)
        finished = self._lengths <= time

        def run_cell() -> Any:
            stepped = tuple(cell(inputs, state))
            nest.assert_same_structure(state, stepped[1])
            return cond(
                self._shortest > time,
                lambda: nest.flatten(stepped),
                lambda: nest.flatten(unless_finished(finished, idle, stepped)),
                strict=True,
            )

        parts = cond(self._longest <= time, lambda: nest.flatten(idle), run_cell, strict=True)
        for part, model in zip(parts, nest.flatten(idle), strict=True):
            if not isinstance(part, TensorArray):
                part.set_shape(model.shape)
        output, state = nest.pack_sequence_as(idle, parts)
        return output, state


def check_steps(inputs: Any) -> None:
    """Raises unless `inputs` is a list with an entry for each step."""
    if not nest.is_nested(inputs):
        raise TypeError(f"inputs must be a sequence with an entry for each step, but is {inputs!r}")
    if not inputs:
        raise ValueError("inputs must not be empty")


def _known_batch_size(inputs: Sequence[Any]) -> Any:
    batch = TensorShape([None])
    for x in nest.flatten(inputs):
        shape = TensorShape(x.shape)
        if shape.rank == 1:
            return shape.as_list()[0]
        if not shape.with_rank_at_least(2)[1:].is_fully_defined():
            raise ValueError(f"Input size must be accessible via shape inference: {x!r}")
        batch = batch.merge_with(shape[:1])
    return batch.as_list()[0]


def static_rnn(
    cell: Any,
    inputs: Sequence[Any],
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: TensorLike = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """Calls `cell` on each of `inputs`, and returns the list of its outputs and its last state.

    Beyond its `sequence_length`, a row's outputs are zeros and its state stays as it is.
    """
    assert_like_rnncell("cell", cell)
    check_steps(inputs)
    with recurrent_scope(scope or "rnn") as entered:
        known = _known_batch_size(inputs)
        batch_size = known or _array.shape(nest.flatten(inputs)[0])[0]
        state = first_state(cell, initial_state, batch_size, dtype)
        lengths = None
        if sequence_length is not None:
            given = convert_to_tensor(sequence_length, name="sequence_length")
            if given.shape.rank not in (None, 1):
                raise ValueError(f"sequence_length must be a vector, but has shape {given.shape}")
            zeros = nest.map_structure(
                lambda size: declare_shape(
                    zero_batch(batch_size, size, output_dtype(dtype, state)), [known], size
                ),
                cell.output_size,
            )
            lengths = _Lengths(cast(given, dtypes.int32), zeros)
        outputs = []
        for time, x in enumerate(inputs):
            if time > 0:
                entered.reuse_variables()
            output, state = (
                cell(x, state) if lengths is None else lengths.step(time, cell, x, state)
            )
            outputs.append(output)
        return outputs, state


def static_state_saving_rnn(
    cell: Any,
    inputs: Sequence[Any],
    state_saver: Any,
    state_name: Any,
    sequence_length: TensorLike = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """A `static_rnn` that goes on from where its last run stopped.

    `state_name` names each part of the state for `state_saver.state(name)` and
    `state_saver.save_state(name, value)`. Computing the last output or the state saves it.
    """
    names, sizes = nest.flatten(state_name), nest.flatten(cell.state_size)
    if nest.is_nested(state_name) != nest.is_nested(cell.state_size) or len(names) != len(sizes):
        raise ValueError(f"state_name {state_name!r} does not match the state {cell.state_size!r}")
    state = nest.pack_sequence_as(cell.state_size, [state_saver.state(name) for name in names])
    outputs, state = static_rnn(cell, inputs, state, sequence_length=sequence_length, scope=scope)
    parts = zip(names, nest.flatten(state), strict=True)
    with control_dependencies([state_saver.save_state(name, part) for name, part in parts]):
        outputs[-1], state = nest.map_structure(_array.identity, (outputs[-1], state))
    return outputs, state
