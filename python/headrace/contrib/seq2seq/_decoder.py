"""Decoders, and the loop that runs one."""

from typing import Any, NamedTuple

from headrace import _array, dtypes, math
from headrace._control_flow import TensorArray, while_loop
from headrace._framework import Tensor, TensorLike, TensorShape, constant, name_scope, nest
from headrace._rnn.batches import static_shape, transpose_batch_time, zero_batches
from headrace._rnn.cell import assert_like_rnncell
from headrace._rnn.unrolling import recurrent_scope, unless_finished
from headrace.contrib.seq2seq._helpers import Helper, checked_rank
from headrace.layers import Layer


class Decoder:
    """What `dynamic_decode` runs."""

    @property
    def batch_size(self) -> Any:
        """The number of rows."""
        raise NotImplementedError(f"{type(self).__name__} must define batch_size")

    @property
    def output_size(self) -> Any:
        """The size of each part of a step's outputs."""
        raise NotImplementedError(f"{type(self).__name__} must define output_size")

    @property
    def output_dtype(self) -> Any:
        """The dtype of each part of a step's outputs."""
        raise NotImplementedError(f"{type(self).__name__} must define output_dtype")

    @property
    def tracks_own_finished(self) -> bool:
        """Whether a row that has finished may go on again, as it may when rows change places."""
        return False

    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        """Which rows have finished already, the first inputs and the first state."""
        raise NotImplementedError(f"{type(self).__name__} must define initialize")

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        """The outputs, the next state, the next inputs and which rows have finished."""
        raise NotImplementedError(f"{type(self).__name__} must define step")

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        """The outputs and the state to return, from the time-major outputs of all steps."""
        return outputs, final_state


class CellDecoder(Decoder):
    """A decoder whose step is a cell, and then perhaps a layer."""

    def __init__(self, cell: Any, output_layer: Any) -> None:
        assert_like_rnncell("cell", cell)
        if output_layer is not None and not isinstance(output_layer, Layer):
            raise TypeError(f"output_layer must be a Layer, but is {output_layer!r}")
        self._cell = cell
        self._output_layer = output_layer

    def _rnn_output_size(self) -> Any:
        sizes = self._cell.output_size
        if self._output_layer is None:
            return sizes
        batched = nest.map_structure(lambda size: TensorShape([None]).concatenate(size), sizes)
        return nest.map_structure(lambda s: s[1:], self._output_layer.compute_output_shape(batched))

    def _projected(self, outputs: Any) -> Any:
        return outputs if self._output_layer is None else self._output_layer(outputs)


class BasicDecoderOutput(NamedTuple):
    """The outputs of the cell and layer, and what the helper made of them."""

    rnn_output: Any
    sample_id: Any


class BasicDecoder(CellDecoder):
    """Runs a cell on the inputs that a helper chooses."""

    def __init__(
        self, cell: Any, helper: Helper, initial_state: Any, output_layer: Any = None
    ) -> None:
        super().__init__(cell, output_layer)
        if not isinstance(helper, Helper):
            raise TypeError(f"helper must be a Helper, but is {helper!r}")
        self._helper = helper
        self._initial_state = initial_state

    @property
    def batch_size(self) -> Any:
        return self._helper.batch_size

    @property
    def output_size(self) -> Any:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> Any:
        dtype = nest.flatten(self._initial_state)[0].dtype
        each = nest.map_structure(lambda _: dtype, self._rnn_output_size())
        return BasicDecoderOutput(each, self._helper.sample_ids_dtype)

    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        finished, inputs = self._helper.initialize()
        return finished, inputs, self._initial_state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        with name_scope(name, "BasicDecoderStep"):
            outputs, state = self._cell(inputs, state)
            outputs = self._projected(outputs)
            ids = self._helper.sample(time=time, outputs=outputs, state=state)
            finished, inputs, state = self._helper.next_inputs(
                time=time, outputs=outputs, state=state, sample_ids=ids
            )
        return BasicDecoderOutput(outputs, ids), state, inputs, finished


def dynamic_decode(
    decoder: Decoder,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: TensorLike = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Tensor]:
    """Steps a decoder until every row has finished. Returns its outputs, last state and lengths.

    With `impute_finished`, a finished row's outputs are zeros and its state stays as it is.
    """
    if not isinstance(decoder, Decoder):
        raise TypeError(f"Expected decoder to be a Decoder, but it is {decoder!r}")
    with recurrent_scope(scope, "decoder"):
        limit = maximum_iterations
        if limit is not None:
            limit = checked_rank(limit, 0, "maximum_iterations", dtypes.int32)
        finished, inputs, state = decoder.initialize()
        batch_size, kinds = decoder.batch_size, (decoder.output_size, decoder.output_dtype)
        zeros = nest.map_structure(
            lambda size, dtype: zero_batches(size, batch_size, dtype), *kinds
        )
        if limit is not None:
            finished = math.logical_or(finished, limit <= 0)
        lengths = _array.zeros_like(finished, dtypes.int32)
        start = constant(0)

        def new_array(size: Any, dtype: Any) -> TensorArray:
            shape = static_shape(batch_size).concatenate(static_shape(size))
            return TensorArray(dtype, 0, dynamic_size=True, element_shape=shape)

        def step(time: Tensor, arrays: Any, state: Any, inputs: Any, *progress: Tensor) -> Any:
            finished, lengths = progress
            outputs, next_state, inputs, next_finished = decoder.step(time, inputs, state)
            if not decoder.tracks_own_finished:
                next_finished = math.logical_or(next_finished, finished)
            is_active = math.logical_not(finished)
            lengths = _array.where(is_active, _array.fill(_array.shape(lengths), time + 1), lengths)
            nest.assert_same_structure(state, next_state)
            if impute_finished:
                outputs, next_state = unless_finished(
                    finished, (zeros, state), (outputs, next_state)
                )
            arrays = nest.map_structure(lambda array, x: array.write(time, x), arrays, outputs)
            return time + 1, arrays, next_state, inputs, next_finished, lengths

        _, arrays, state, _, _, lengths = while_loop(
            lambda *variables: math.logical_not(math.reduce_all(variables[-2])),
            step,
            (start, nest.map_structure(new_array, *kinds), state, inputs, finished, lengths),
            parallel_iterations=parallel_iterations,
            maximum_iterations=limit,
            swap_memory=swap_memory,
        )
        outputs = nest.map_structure(TensorArray.stack, arrays)
        outputs, state = decoder.finalize(outputs, state, lengths)
        if not output_time_major:
            outputs = nest.map_structure(transpose_batch_time, outputs)
    return outputs, state, lengths
