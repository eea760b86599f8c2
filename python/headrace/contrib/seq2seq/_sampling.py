"""Helpers that draw at random. Scheduled sampling is that of Bengio et al. (2015)."""

from typing import Any

from headrace import _array, dtypes, math, random
from headrace._control_flow import cond
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace._rnn.batches import transpose_batch_time
from headrace.contrib.seq2seq._helpers import (
    Function,
    GreedyEmbeddingHelper,
    Next,
    TrainingHelper,
    embedding_function,
    unstacked,
)
from headrace.math._casts import cast


def _drawn(draw: Function, sample_shape: TensorLike) -> Tensor:
    """Lays out the `n` samples of `draw(n)` as `sample_shape`, in the nodes that seeds count on."""
    with name_scope("call_sampler"):
        given = convert_to_tensor(sample_shape, dtypes.int32, name="sample_shape")
        is_scalar = cast(math.equal(_array.rank(given), 0), dtypes.int32)
        length = _array.pad(_array.shape(given), [[is_scalar, 0]], constant_values=1)
        leading = _array.reshape(given, length)
        samples = draw(math.reduce_prod(leading))
        return _array.reshape(samples, _array.concat([leading, _array.shape(samples)[1:]], 0))


def _classes(logits: Tensor, seed: int | None) -> Tensor:
    """A class for each row of logits."""
    classes, rows = _array.shape(logits)[-1], _array.shape(logits)[:-1]

    def draw(n: Tensor) -> Tensor:
        matrix = logits if logits.shape.rank == 2 else _array.reshape(logits, [-1, classes])
        drawn = random.multinomial(matrix, n, seed, output_dtype=dtypes.int32)
        return _array.reshape(_array.transpose(drawn, [1, 0]), _array.concat([[n], rows], 0))

    ids = _drawn(draw, ())
    ids.set_shape(logits.shape[:-1])
    return ids


def _coins(probability: Tensor, count: Tensor, dtype: Any, seed: int | None) -> Tensor:
    """`count` draws that are each true with a probability: one for all, or one for each."""
    each = _array.shape(probability)

    def draw(n: Tensor) -> Any:
        shape = _array.concat([[n], each], 0)
        noise = random.uniform(shape, dtype=probability.dtype, seed=seed)
        return cast(noise < probability, dtype)

    return _drawn(draw, count if probability.shape.rank == 0 else ())


def _probability(value: TensorLike) -> Tensor:
    probability = convert_to_tensor(value, name="sampling_probability")
    if probability.shape.rank not in (0, 1):
        raise ValueError(f"sampling_probability must be a scalar or a vector: {probability!r}")
    return probability


def _places(mask: Tensor) -> Any:
    return cast(_array.where(mask), dtypes.int32)


def _with_rows(base: Tensor, places: Tensor, rows: Tensor, other_places: Tensor) -> Tensor:
    """`base`, with `rows` at `places`."""
    others, shape = _array.gather_nd(base, other_places), _array.shape(base)
    new = _array.scatter_nd(places, rows, shape)
    merged: Tensor = new + _array.scatter_nd(other_places, others, shape)
    merged.set_shape(base.shape)
    return merged


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    """Like `GreedyEmbeddingHelper`, but draws each class from the softmax of the outputs."""

    def __init__(
        self,
        embedding: Any,
        start_tokens: TensorLike,
        end_token: TensorLike,
        softmax_temperature: TensorLike = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature = softmax_temperature
        self._seed = seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        temperature = self._softmax_temperature
        return _classes(outputs if temperature is None else outputs / temperature, self._seed)


class ScheduledEmbeddingTrainingHelper(TrainingHelper):
    """Now and then feeds the embedding of a drawn class. Its samples are -1 where it does not."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: TensorLike,
        embedding: Any,
        sampling_probability: TensorLike,
        time_major: bool = False,
        seed: int | None = None,
        scheduling_seed: int | None = None,
        name: str | None = None,
    ) -> None:
        with name_scope(name, "ScheduledEmbeddingSamplingWrapper"):
            self._embedding_fn = embedding_function(embedding)
            self._sampling_probability = _probability(sampling_probability)
            self._seed, self._scheduling_seed = seed, scheduling_seed
            super().__init__(inputs, sequence_length, time_major, name)

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        with name_scope(name, "ScheduledEmbeddingTrainingHelperSample"):
            count = self.batch_size
            chosen = _coins(self._sampling_probability, count, dtypes.bool, self._scheduling_seed)
            return _array.where(chosen, _classes(outputs, self._seed), _array.fill([count], -1))

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> Next:
        with name_scope(name, "ScheduledEmbeddingTrainingHelperNextInputs"):
            finished, truth, state = super().next_inputs(time, outputs, state, name=name)

            def mixed() -> Tensor:
                places, other_places = _places(sample_ids > -1), _places(sample_ids <= -1)
                rows = self._embedding_fn(_array.gather_nd(sample_ids, places))
                return _with_rows(truth, places, rows, other_places)

            return finished, cond(math.reduce_all(finished), lambda: truth, mixed), state


class ScheduledOutputTrainingHelper(TrainingHelper):
    """Now and then feeds `next_inputs_fn` of the outputs. Its samples are 1 where it does.

    `auxiliary_inputs` are appended to every input, true or not.
    """

    def __init__(
        self,
        inputs: Any,
        sequence_length: TensorLike,
        sampling_probability: TensorLike,
        time_major: bool = False,
        seed: int | None = None,
        next_inputs_fn: Function | None = None,
        auxiliary_inputs: TensorLike = None,
        name: str | None = None,
    ) -> None:
        with name_scope(name, "ScheduledOutputTrainingHelper"):
            self._sampling_probability = _probability(sampling_probability)
            self._auxiliary = None
            if auxiliary_inputs is not None:
                extra = convert_to_tensor(auxiliary_inputs, name="auxiliary_inputs")
                inputs = _array.concat((inputs, extra), -1)
                self._auxiliary = unstacked(extra if time_major else transpose_batch_time(extra))
            self._seed = seed
            self._next_inputs_fn = next_inputs_fn
            super().__init__(inputs, sequence_length, time_major, name)

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        with name_scope(name, "ScheduledOutputTrainingHelperSample"):
            return _coins(self._sampling_probability, self.batch_size, dtypes.int32, self._seed)

    def _completed(self, rows: Tensor, time: Tensor, places: Tensor | None = None) -> Tensor:
        if self._auxiliary is None:
            return rows
        extra = self._auxiliary.read(time + 1)
        return _array.concat(
            (rows, extra if places is None else _array.gather_nd(extra, places)), -1
        )

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> Next:
        with name_scope(name, "ScheduledOutputTrainingHelperNextInputs"):
            finished, truth, state = super().next_inputs(time, outputs, state, name=name)
            chosen = cast(sample_ids, dtypes.bool)

            def mixed() -> Tensor:
                if self._next_inputs_fn is None:
                    return _array.where(chosen, self._completed(outputs, time), truth)
                places, other_places = _places(chosen), _places(math.logical_not(chosen))
                rows = self._next_inputs_fn(_array.gather_nd(outputs, places))
                return _with_rows(truth, places, self._completed(rows, time, places), other_places)

            all_finished, none_chosen = math.reduce_all(finished), ~math.reduce_any(chosen)
            return finished, cond(all_finished | none_chosen, lambda: truth, mixed), state
