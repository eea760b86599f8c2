"""Beam search. Its tensors are [batch, beam, ...], which the cell sees as [batch * beam, ...]."""

from typing import Any, NamedTuple

from headrace import _array, dtypes, math, nn, raw_ops
from headrace._control_flow import TensorArray, cond
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    convert_to_tensor,
    get_static_value,
    name_scope,
    nest,
)
from headrace._rnn.batches import dimension, static_shape
from headrace.contrib.seq2seq._attention_wrapper import AttentionWrapperState
from headrace.contrib.seq2seq._decoder import CellDecoder
from headrace.contrib.seq2seq._helpers import Function, checked_rank, embedding_function
from headrace.math._casts import cast


class BeamSearchDecoderState(NamedTuple):
    """What a search knows of each beam."""

    cell_state: Any
    log_probs: Any
    finished: Any
    lengths: Any
    accumulated_attention_probs: Any


class BeamSearchDecoderOutput(NamedTuple):
    """A step's best continuations, and the beams that they continue."""

    scores: Any
    predicted_ids: Any
    parent_ids: Any


class FinalBeamSearchDecoderOutput(NamedTuple):
    """The whole beams, best first, and the steps that led to them."""

    predicted_ids: Any
    beam_search_decoder_output: Any


def gather_tree(
    step_ids: TensorLike,
    parent_ids: TensorLike,
    max_sequence_lengths: TensorLike,
    end_token: TensorLike,
    name: str | None = None,
) -> Any:
    """Whole beams of [time, batch, beam], traced back from each step's ids and parents.

    After a beam's first `end_token`, and beyond its row's length, it holds `end_token`.
    """
    return raw_ops.GatherTree(**locals())


def _relaid(x: Tensor, old_rank: int, leading: list[Any]) -> Tensor:
    """`x` with the sizes `leading` in place of its first `old_rank` axes."""
    result = _array.reshape(x, _array.concat([leading, _array.shape(x)[old_rank:]], 0))
    known = [static_shape(size)[0] for size in leading]
    result.set_shape(TensorShape(known).concatenate(x.shape[old_rank:]))
    return result


def tile_batch(t: Any, multiplier: TensorLike, name: str | None = None) -> Any:
    """Nested tensors with each row repeated `multiplier` times, as a beam search needs them."""

    def repeat(x: TensorLike) -> Tensor:
        x = convert_to_tensor(x, name="t")
        if not x.shape.rank:
            raise ValueError(f"tile_batch needs a known rank of at least 1, but got {x!r}")
        shape = _array.shape(x)
        tiled = _array.tile(_array.expand_dims(x, 1), [1, multiplier] + [1] * (x.shape.rank - 1))
        result = _array.reshape(tiled, _array.concat([[shape[0] * multiplier], shape[1:]], 0))
        rows = x.shape[0] * static_shape(multiplier)[0]
        result.set_shape(TensorShape([rows]).concatenate(x.shape[1:]))
        return result

    with name_scope(name, "tile_batch", nest.flatten(t)):
        return nest.map_structure(repeat, t)


def _on_batches(function: Function, structure: Any) -> Any:
    """Maps the parts that have rows, which scalars and TensorArrays do not."""

    def apply(part: Any) -> Any:
        if isinstance(part, TensorArray) or part.shape.rank == 0:
            return part
        if part.shape.rank is None:
            raise ValueError(f"A beam search needs to know the rank of {part!r}")
        return function(part)

    return nest.map_structure(apply, structure)


def _mean_alignments(cell_state: Any) -> Any:
    """The mean alignments of a state, or of a stack's states, over all their mechanisms."""
    states = [cell_state] if isinstance(cell_state, AttentionWrapperState) else cell_state
    means = [
        math.reduce_mean(_array.stack(nest.flatten(state.alignments)), 0)
        for state in (states if isinstance(states, tuple | list) else ())
        if isinstance(state, AttentionWrapperState)
    ]
    if not means:
        raise ValueError("coverage_penalty_weight must be 0 for a cell without attention")
    return math.reduce_mean(_array.stack(means), 0)


class BeamSearchDecoder(CellDecoder):
    """Keeps the `beam_width` best sequences for each row, with the penalties of Wu et al. (2016).

    `initial_state`, and any memory that the cell attends to, must have been through `tile_batch`.
    """

    def __init__(
        self,
        cell: Any,
        embedding: Any,
        start_tokens: TensorLike,
        end_token: TensorLike,
        initial_state: Any,
        beam_width: int,
        output_layer: Any = None,
        length_penalty_weight: TensorLike = 0.0,
        coverage_penalty_weight: TensorLike = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:
        super().__init__(cell, output_layer)
        self._embedding_fn = embedding_function(embedding)
        tokens = checked_rank(start_tokens, 1, "start_tokens", dtypes.int32)
        self._end_token = checked_rank(end_token, 0, "end_token", dtypes.int32)
        self._batch_size = dimension(tokens, 0)
        self._beam_width = beam_width
        self._length_penalty_weight = length_penalty_weight
        self._coverage_penalty_weight = coverage_penalty_weight
        self._reorder_tensor_arrays = reorder_tensor_arrays
        self._initial_cell_state = self._split(initial_state)
        self._dtype = nest.flatten(self._initial_cell_state)[0].dtype.base_dtype
        self._start_tokens = _array.tile(_array.expand_dims(tokens, 1), [1, beam_width])
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def _split(self, structure: Any) -> Any:
        return _on_batches(lambda x: _relaid(x, 1, [self._batch_size, self._beam_width]), structure)

    def _merged(self, structure: Any) -> Any:
        return _on_batches(
            lambda x: _relaid(x, 2, [self._batch_size * self._beam_width]), structure
        )

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    @property
    def output_size(self) -> Any:
        return BeamSearchDecoderOutput(*[TensorShape([self._beam_width])] * 3)

    @property
    def output_dtype(self) -> Any:
        return BeamSearchDecoderOutput(self._dtype, dtypes.int32, dtypes.int32)

    @property
    def tracks_own_finished(self) -> bool:
        return True

    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        # The beams start alike, so only the first one counts.
        first = _array.zeros([self._batch_size], dtypes.int32)
        finished = _array.one_hot(first, self._beam_width, False, True)
        log_probs = _array.one_hot(first, self._beam_width, 0.0, -float("inf"), dtype=self._dtype)
        lengths = _array.zeros_like(finished, dtypes.int64)
        coverage = ()
        if get_static_value(self._coverage_penalty_weight) != 0:
            coverage = _mean_alignments(self._initial_cell_state)
        state = (self._initial_cell_state, log_probs, finished, lengths, coverage)
        return finished, self._start_inputs, BeamSearchDecoderState(*state)

    def _scores(self, log_probs: Tensor, state: Any, is_end: Tensor, coverage: Any) -> Any:
        """Ranks each continuation, of [batch, beam, classes]."""
        scores, finished = log_probs, cast(state.finished, self._dtype)[:, :, None]
        if get_static_value(self._length_penalty_weight) != 0:
            lengths = cast(state.lengths, self._dtype)[:, :, None] + (1 - finished) * (1 - is_end)
            scores /= ((5.0 + lengths) / 6.0) ** self._length_penalty_weight
        if isinstance(coverage, Tensor):
            # Padding has had no attention, and costs nothing.
            covered = _array.where(math.equal(coverage, 0), _array.ones_like(coverage), coverage)
            penalty = math.reduce_sum(math.log(math.minimum(covered, 1)), 2, keepdims=True)
            scores += penalty * finished * self._coverage_penalty_weight
        return scores

    def _of_parents(self, structure: Any, parents: Tensor) -> Any:
        rows = parents + _array.range(self._batch_size)[:, None] * self._beam_width

        def gather(x: Tensor) -> Tensor:
            chosen = _array.gather(self._merged(x), rows)
            chosen.set_shape(x.shape)
            return chosen

        return _on_batches(gather, structure)

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        with name_scope(name, "BeamSearchDecoderStep"):
            outputs, cell_state = self._split(self._cell(*self._merged((inputs, state.cell_state))))
            step_log_probs = nn.log_softmax(self._projected(outputs))
            classes = dimension(step_log_probs, -1)
            # A finished beam can only repeat the end token, at no cost.
            is_end = _array.one_hot(self._end_token, classes, dtype=self._dtype)
            log_probs = state.log_probs[:, :, None] + _array.where_v2(
                state.finished[:, :, None], (1 - is_end) * self._dtype.min, step_log_probs
            )
            coverage = state.accumulated_attention_probs
            if isinstance(coverage, Tensor):
                is_active = cast(~state.finished, self._dtype)[:, :, None]
                coverage += _mean_alignments(cell_state) * is_active
            flat = [self._batch_size, self._beam_width * classes]
            scores = _array.reshape(self._scores(log_probs, state, is_end, coverage), flat)
            scores, choices = nn.top_k(scores, self._beam_width)
            choices.set_shape(state.finished.shape)
            ids, parents = choices % classes, choices // classes
            log_probs = _array.batch_gather(_array.reshape(log_probs, flat), choices)
            log_probs.set_shape(state.log_probs.shape)
            cell_state, had_finished, lengths, coverage = self._of_parents(
                (cell_state, state.finished, state.lengths, coverage), parents
            )
            finished = had_finished | math.equal(ids, self._end_token)
            lengths += cast(~had_finished, dtypes.int64)
            inputs = cond(
                math.reduce_all(finished),
                lambda: self._start_inputs,
                lambda: self._embedding_fn(ids),
            )
        state = BeamSearchDecoderState(cell_state, log_probs, finished, lengths, coverage)
        return BeamSearchDecoderOutput(scores, ids, parents), state, inputs, finished

    def _history_by_beam(self, array: Any, parents: Tensor, lengths: Tensor) -> Any:
        """An array's steps as a tensor, with each row following its beam back through time."""
        if not isinstance(array, TensorArray) or not array.element_shape.rank:
            return array
        width, steps = self._beam_width, array.stack()
        own = _array.zeros_like(parents) + _array.range(width)
        traced = gather_tree(own, parents, math.reduce_max(lengths, 1), width + 1)
        times = _array.range(_array.shape(parents)[0])[:, None, None]
        beams = _array.where(times < lengths, traced, own)
        rows = (times * self._batch_size + _array.range(self._batch_size)[:, None]) * width + beams
        table = _array.reshape(steps, [_array.size(parents), -1])
        return _array.reshape(_array.gather(table, rows), _array.shape(steps))

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        lengths, parents = cast(final_state.lengths, dtypes.int32), outputs.parent_ids
        longest = math.reduce_max(lengths, 1)
        beams = gather_tree(outputs.predicted_ids, parents, longest, self._end_token)
        if self._reorder_tensor_arrays:
            cell_state = nest.map_structure(
                lambda part: self._history_by_beam(part, parents, lengths), final_state.cell_state
            )
            final_state = final_state._replace(cell_state=cell_state)
        return FinalBeamSearchDecoderOutput(beams, outputs), final_state
