"""Unrolling a cell in a loop of the graph."""

from collections.abc import Callable
from typing import Any

from headrace import _array, dtypes, math
from headrace._control_flow import Assert, TensorArray, while_loop
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    constant,
    control_dependencies,
    convert_to_tensor,
    name_scope,
    nest,
)
from headrace._rnn.batches import (
    best_effort_input_batch_size,
    declare_shape,
    dimension,
    static_shape,
    transpose_batch_time,
    zero_batch,
)
from headrace._rnn.cell import Step, assert_like_rnncell, first_state, output_dtype
from headrace._rnn.unrolling import as_tensors, recurrent_scope, unless_finished
from headrace.math._casts import cast


def _checked_lengths(lengths: Tensor, batch_size: TensorLike) -> Tensor:
    actual, expected = _array.shape(lengths), _array.stack([batch_size])
    message = [
        f"Expected shape for Tensor {lengths.name} is ",
        expected,
        " but saw shape: ",
        actual,
    ]
    with control_dependencies([Assert(math.reduce_all(math.equal(actual, expected)), message)]):
        return _array.identity(lengths, name="CheckSeqLen")


def _steps_and_rows(sequences: list[Tensor]) -> TensorShape:
    """What is known of the two leading axes, which all the sequences share."""
    leading = TensorShape([None, None])
    for sequence in sequences:
        shape = sequence.shape.with_rank_at_least(3)
        if not shape[2:].is_fully_defined():
            raise ValueError(
                f"Input size (depth of inputs) must be accessible via shape inference: {sequence!r}"
            )
        if not leading.is_compatible_with(shape[:2]):
            raise ValueError(f"The inputs differ in their steps or batch sizes: {sequences!r}")
        leading = leading.merge_with(shape[:2])
    return leading


def _unroll(
    cell: Any, inputs: Any, state: Any, lengths: Tensor | None, dtype: Any, **loop_options: Any
) -> Step:
    """Runs `cell` over time-major inputs, and returns time-major outputs."""
    sequences, sizes = nest.flatten(inputs), nest.flatten(cell.output_size)
    steps = _array.shape(sequences[0])[0]
    batch_size = best_effort_input_batch_size(sequences)
    leading = _steps_and_rows(sequences)
    dtype = output_dtype(dtype, state)
    zeros = [zero_batch(batch_size, size, dtype) for size in sizes]
    longest = steps
    if lengths is not None:
        math.reduce_min(lengths)  # unused, but seeds depend on the count of nodes
        longest = math.reduce_max(lengths)
    start = constant(0, name="time")

    def new_array(name: str, dtype: Any, element_shape: TensorShape) -> TensorArray:
        return TensorArray(dtype, steps, element_shape=element_shape, tensor_array_name=name)

    with name_scope("dynamic_rnn") as prefix:
        pass
    results = tuple(
        new_array(f"{prefix}output_{i}", dtype, leading[1:].concatenate(static_shape(size)))
        for i, size in enumerate(sizes)
    )
    sources = [
        new_array(f"{prefix}input_{i}", x.dtype, x.shape[1:]) for i, x in enumerate(sequences)
    ]
    sources = [array.unstack(x) for array, x in zip(sources, sequences, strict=True)]

    def step(time: Tensor, results: tuple[TensorArray, ...], state: Any) -> Any:
        current = nest.pack_sequence_as(inputs, [array.read(time) for array in sources])
        finished = None if lengths is None else time >= lengths
        output, next_state = cell(current, state)
        rows = nest.flatten(output)
        if finished is not None:
            nest.assert_same_structure(state, next_state)
            rows, next_state = unless_finished(finished, (zeros, state), (rows, next_state))
            for row, zero in zip(rows, zeros, strict=True):
                row.set_shape(zero.shape)
        results = tuple(a.write(time, row) for a, row in zip(results, rows, strict=True))
        return time + 1, results, next_state

    # At least one step, or the outputs would have no shape.
    end = math.minimum(steps, math.maximum(1, longest))
    _, results, state = while_loop(
        lambda time, *_: time < end,
        step,
        (start, results, state),
        maximum_iterations=steps,
        **loop_options,
    )
    outputs = [array.stack() for array in results]
    for output, size in zip(outputs, sizes, strict=True):
        declare_shape(output, leading, size)
    return nest.pack_sequence_as(cell.output_size, outputs), state


def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: TensorLike = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> Step:
    """Runs `cell` over `inputs`, and returns all its outputs and its last state.

    Inputs and outputs are [batch, time, ...], or [time, batch, ...] if `time_major`, and may be
    nested. Beyond its `sequence_length`, a row's outputs are zeros and its state stays as it is.
    """
    assert_like_rnncell("cell", cell)
    with recurrent_scope(scope or "rnn"):
        sequences = [convert_to_tensor(x) for x in nest.flatten(inputs)]
        if not time_major:
            sequences = [transpose_batch_time(x) for x in sequences]
        lengths = None
        if sequence_length is not None:
            lengths = cast(sequence_length, dtypes.int32)
            if lengths.shape.rank not in (None, 1):
                raise ValueError(f"sequence_length must be a vector, but has shape {lengths.shape}")
            lengths = _array.identity(lengths, name="sequence_length")
        batch_size = best_effort_input_batch_size(sequences)
        state = first_state(cell, initial_state, batch_size, dtype)
        if lengths is not None:
            lengths = _checked_lengths(lengths, batch_size)
        outputs, state = _unroll(
            cell,
            nest.pack_sequence_as(inputs, sequences),
            state,
            lengths,
            dtype,
            parallel_iterations=parallel_iterations or 32,
            swap_memory=swap_memory,
        )
        return outputs if time_major else nest.map_structure(transpose_batch_time, outputs), state


def raw_rnn(
    cell: Any,
    loop_fn: Callable[..., Any],
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """Runs `cell` until every row has finished, with `loop_fn` deciding what goes in and comes out.

    `loop_fn(time, output, state, loop_state)` returns which rows have finished, the next input, the
    next state, what to emit and the next loop state. It is first called with time 0 and Nones, and
    may then give, as what to emit, a sample without the batch axis. The results are TensorArrays of
    what was emitted, the last state and the last loop state.
    """
    assert_like_rnncell("cell", cell)
    if not callable(loop_fn):
        raise TypeError(f"loop_fn must be callable, but is {loop_fn!r}")
    with recurrent_scope(scope or "rnn"):
        start = constant(0)
        finished, inputs, state, sample, first_loop_state = loop_fn(start, None, None, None)
        loop_state = constant(0) if first_loop_state is None else first_loop_state
        batch_size = dimension(nest.flatten(inputs)[0], 0)
        state = as_tensors(state)
        if sample is None:
            sample = cell.output_size
            kinds = [(size, nest.flatten(state)[0].dtype) for size in nest.flatten(sample)]
        else:
            kinds = [
                (x.shape if x.shape.is_fully_defined() else _array.shape(x), x.dtype)
                for x in nest.flatten(sample)
            ]
        emitted = [
            TensorArray(
                dtype,
                size=0,
                dynamic_size=True,
                element_shape=static_shape(batch_size).concatenate(static_shape(size)),
                name=f"rnn_output_{i}",
            )
            for i, (size, dtype) in enumerate(kinds)
        ]
        zeros = [zero_batch(batch_size, size, dtype) for size, dtype in kinds]

        def step(time: Tensor, finished: Tensor, inputs: Any, *carried: Any) -> Any:
            emitted, state, loop_state = carried
            output, cell_state = cell(inputs, state)
            nest.assert_same_structure(state, cell_state)
            next_time = time + 1
            next_finished, inputs, next_state, emit, next_loop_state = loop_fn(
                next_time, output, cell_state, loop_state
            )
            nest.assert_same_structure(sample, emit)
            rows = unless_finished(finished, zeros, nest.flatten(emit))
            state = unless_finished(finished, state, next_state)
            emitted = [array.write(time, row) for array, row in zip(emitted, rows, strict=True)]
            if next_loop_state is not None:
                loop_state = next_loop_state
            finished = math.logical_or(finished, next_finished)
            return next_time, finished, inputs, emitted, state, loop_state

        *_, emitted, state, loop_state = while_loop(
            lambda _, finished, *__: math.logical_not(math.reduce_all(finished)),
            step,
            [start, finished, inputs, emitted, state, loop_state],
            parallel_iterations=parallel_iterations or 32,
            swap_memory=swap_memory,
        )
        arrays = nest.pack_sequence_as(sample, emitted)
        return arrays, state, None if first_loop_state is None else loop_state
