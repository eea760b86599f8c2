"""Fused cells, which take a whole time-major sequence in one call."""

from typing import Any

from headrace import _array, dtypes, math, nn, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, nest
from headrace._rnn.batches import dimension
from headrace._rnn.bidirectional import reversed_in_time, reversed_steps
from headrace._rnn.cell import LSTMStateTuple, Step
from headrace.contrib.rnn._blocks import BlockLSTMWeights
from headrace.layers import InputSpec, Layer
from headrace.math._casts import cast


class FusedRNNCell:
    """Maps inputs of [time, batch, depth], or a list of the steps, to outputs and a last state."""

    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: Any = None,
        sequence_length: TensorLike = None,
        scope: Any = None,
    ) -> Step:
        return self._run(inputs, initial_state, dtype, sequence_length, scope)

    def _run(self, inputs: Any, state: Any, dtype: Any, lengths: TensorLike, scope: Any) -> Step:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


class FusedRNNCellAdaptor(FusedRNNCell):
    """Makes a fused cell of an ordinary one, by `static_rnn` or else `dynamic_rnn`."""

    def __init__(self, cell: Any, use_dynamic_rnn: bool = False) -> None:
        self._cell = cell
        self._use_dynamic_rnn = use_dynamic_rnn

    def _run(self, inputs: Any, state: Any, dtype: Any, lengths: TensorLike, scope: Any) -> Step:
        is_list = isinstance(inputs, list)
        if self._use_dynamic_rnn:
            whole = _array.stack(inputs) if is_list else inputs
            outputs, state = nn.dynamic_rnn(
                self._cell, whole, lengths, state, dtype, time_major=True, scope=scope
            )
            return _array.unstack(outputs) if is_list else outputs, state
        steps = inputs if is_list else _array.unstack(inputs)
        outputs, state = nn.static_rnn(self._cell, steps, state, dtype, lengths, scope)
        return outputs if is_list else _array.stack(outputs), state


class TimeReversedFusedRNN(FusedRNNCell):
    """Runs a fused cell from the end of each sequence to its start."""

    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def _run(self, inputs: Any, state: Any, dtype: Any, lengths: TensorLike, scope: Any) -> Step:
        outputs, state = self._cell(
            _reversed(inputs, lengths),
            initial_state=state,
            dtype=dtype,
            sequence_length=lengths,
            scope=scope,
        )
        return _reversed(outputs, lengths), state


def _reversed(sequences: Any, lengths: TensorLike) -> Any:
    return (reversed_steps if nest.is_nested(sequences) else reversed_in_time)(sequences, lengths)


class LSTMBlockWrapper(Layer):
    """Adds lengths and a first state to `_call_cell`, which a subclass defines."""

    @property
    def num_units(self) -> int:
        """The width of the memory and of the output."""
        raise NotImplementedError(f"{type(self).__name__} must define num_units")

    def _call_cell(
        self, inputs: Tensor, c: Tensor, h: Tensor, dtype: Any, sequence_length: TensorLike
    ) -> tuple[Tensor, Tensor]:
        """The memory and the output at every step."""
        raise NotImplementedError(f"{type(self).__name__} must define _call_cell")

    def call(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: Any = None,
        sequence_length: TensorLike = None,
    ) -> Step:
        whole = _array.stack(inputs) if isinstance(inputs, list) else inputs
        whole.shape.assert_has_rank(3)
        batch_size, steps = dimension(whole, 1), dimension(whole, 0)
        if initial_state is None:
            if dtype is None:
                raise ValueError("Either initial_state or dtype needs to be specified")
            initial_state = [_array.zeros(_array.stack([batch_size, self.num_units]), dtype)] * 2
        c, h = initial_state
        dtype = dtype or c.dtype
        lengths = None if sequence_length is None else convert_to_tensor(sequence_length)
        memories, outputs = self._call_cell(whole, c, h, dtype, lengths)
        if lengths is None:
            last = [memories[-1], outputs[-1]]
        else:
            mask = _array.transpose(_array.sequence_mask(lengths, steps, dtype), [1, 0])
            outputs *= _array.tile(_array.expand_dims(mask, [-1]), [1, 1, self.num_units])
            last = [_after(lengths, *pair, batch_size) for pair in ((c, memories), (h, outputs))]
        return _array.unstack(outputs) if isinstance(inputs, list) else outputs, LSTMStateTuple(
            *last
        )


def _after(lengths: Tensor, first: Tensor, later: Tensor, batch_size: TensorLike) -> Tensor:
    """Each row's value after its own number of steps."""
    history = _array.concat([_array.expand_dims(first, [0]), later], 0)
    places = _array.stack([cast(lengths, dtypes.int32), _array.range(batch_size)], 1)
    return _array.gather_nd(history, places)


class LSTMBlockFusedCell(BlockLSTMWeights, LSTMBlockWrapper):
    """An LSTM whose whole time-major sequence is one op."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        reuse: Any = None,
        dtype: Any = None,
        name: str = "lstm_fused_cell",
    ) -> None:
        super().__init__(
            num_units, forget_bias, cell_clip, use_peephole, dtype=dtype, _reuse=reuse, name=name
        )
        self.input_spec = InputSpec(ndim=3)

    @property
    def num_units(self) -> int:
        return self._num_units

    def _call_cell(
        self, inputs: Tensor, c: Tensor, h: Tensor, dtype: Any, sequence_length: TensorLike
    ) -> tuple[Tensor, Tensor]:
        steps = dimension(inputs, 0)
        arguments = self._op_arguments()
        if sequence_length is not None:
            steps = math.reduce_max(sequence_length)
        result = raw_ops.BlockLSTM(
            seq_len_max=cast(steps, dtypes.int64), x=inputs, cs_prev=c, h_prev=h, **arguments
        )
        return result.cs, result.h
