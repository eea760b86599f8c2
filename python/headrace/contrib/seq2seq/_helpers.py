"""Helpers, which choose a decoder's symbols and its next inputs."""

from collections.abc import Callable
from typing import Any

from headrace import _array, dtypes, math, nn
from headrace._control_flow import TensorArray, cond
from headrace._framework import Tensor, TensorLike, TensorShape, convert_to_tensor, name_scope
from headrace._rnn.batches import transpose_batch_time
from headrace.math._casts import cast

Function = Callable[..., Any]
# Which rows have finished, the next inputs and the next state.
Next = tuple[Any, Any, Any]


class Helper:
    """What a `BasicDecoder` asks for its first inputs and, after each step, for what follows."""

    _batch_size: Any = None
    _sample_ids_shape = TensorShape([])
    _sample_ids_dtype: Any = dtypes.int32

    @property
    def batch_size(self) -> Any:
        """The number of rows, as a scalar."""
        if self._batch_size is None:
            raise ValueError(f"{type(self).__name__} does not know its batch size yet")
        return self._batch_size

    @property
    def sample_ids_shape(self) -> TensorShape:
        """The shape of one row of what `sample` returns."""
        return self._sample_ids_shape

    @property
    def sample_ids_dtype(self) -> Any:
        """The dtype of what `sample` returns."""
        return self._sample_ids_dtype

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        """Which rows have finished already, and the first inputs."""
        raise NotImplementedError(f"{type(self).__name__} must define initialize")

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        """The symbols that a step's outputs stand for."""
        raise NotImplementedError(f"{type(self).__name__} must define sample")

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        """Which rows have finished, the next inputs and the next state."""
        raise NotImplementedError(f"{type(self).__name__} must define next_inputs")


class CustomHelper(Helper):
    """A helper made of three functions, which take the arguments of its methods by keyword."""

    def __init__(
        self,
        initialize_fn: Function,
        sample_fn: Function,
        next_inputs_fn: Function,
        sample_ids_shape: Any = None,
        sample_ids_dtype: Any = None,
    ) -> None:
        self._initialize_fn = initialize_fn
        self._sample_fn = sample_fn
        self._next_inputs_fn = next_inputs_fn
        self._sample_ids_shape = TensorShape(sample_ids_shape or [])
        self._sample_ids_dtype = sample_ids_dtype or dtypes.int32

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        with name_scope(name, f"{type(self).__name__}Initialize"):
            finished, inputs = self._initialize_fn()
            if self._batch_size is None:
                self._batch_size = _array.size(finished)
        return finished, inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        with name_scope(name, f"{type(self).__name__}Sample"):
            return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Any:
        with name_scope(name, f"{type(self).__name__}NextInputs"):
            return self._next_inputs_fn(
                time=time, outputs=outputs, state=state, sample_ids=sample_ids
            )


def unstacked(sequence: Tensor) -> TensorArray:
    """The steps of a time-major tensor."""
    size = _array.shape(sequence)[0]
    return TensorArray(sequence.dtype, size, element_shape=sequence.shape[1:]).unstack(sequence)


def checked_rank(value: TensorLike, rank: int, name: str, dtype: Any = None) -> Tensor:
    """An argument as a tensor, which must be known to have `rank` axes."""
    tensor = convert_to_tensor(value, dtype, name=name)
    if tensor.shape.rank != rank:
        raise ValueError(f"{name} must be a {('scalar', 'vector')[rank]}, not {tensor.shape}")
    return tensor


def embedding_function(embedding: Any) -> Function:
    """A function of ids, from one or from the parameters of `embedding_lookup`."""
    if callable(embedding):
        function: Function = embedding
        return function
    return lambda ids: nn.embedding_lookup(embedding, ids)


def none_finished(batch_size: TensorLike) -> Tensor:
    """A vector of False."""
    return _array.tile([False], [batch_size])


class TrainingHelper(Helper):
    """Feeds a decoder the true sequences. Its samples are the outputs' best classes."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: TensorLike,
        time_major: bool = False,
        name: str | None = None,
    ) -> None:
        with name_scope(name, "TrainingHelper", [inputs, sequence_length]):
            self._inputs = steps = convert_to_tensor(inputs, name="inputs")
            if not time_major:
                steps = transpose_batch_time(steps)
            self._input_tas = unstacked(steps)
            self._sequence_length = checked_rank(sequence_length, 1, "sequence_length")
            self._zero_inputs = _array.zeros_like(steps[0, :])
            self._batch_size = _array.size(sequence_length)

    @property
    def inputs(self) -> Tensor:
        """The sequences, as they were given."""
        return self._inputs

    @property
    def sequence_length(self) -> Tensor:
        """The length of each."""
        return self._sequence_length

    def _inputs_at(self, time: TensorLike, finished: Tensor) -> Any:
        return cond(
            math.reduce_all(finished), lambda: self._zero_inputs, lambda: self._input_tas.read(time)
        )

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        with name_scope(name, "TrainingHelperInitialize"):
            finished = math.equal(0, self._sequence_length)
            return finished, self._inputs_at(0, finished)

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        with name_scope(name, "TrainingHelperSample"):
            return cast(math.argmax(outputs, -1), dtypes.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> Next:
        with name_scope(name, "TrainingHelperNextInputs"):
            next_time = time + 1
            finished = next_time >= self._sequence_length
            return finished, self._inputs_at(next_time, finished), state


class GreedyEmbeddingHelper(Helper):
    """Feeds a decoder the embeddings of its best classes, until each row gives `end_token`."""

    def __init__(self, embedding: Any, start_tokens: TensorLike, end_token: TensorLike) -> None:
        self._embedding_fn = embedding_function(embedding)
        self._start_tokens = checked_rank(start_tokens, 1, "start_tokens", dtypes.int32)
        self._end_token = checked_rank(end_token, 0, "end_token", dtypes.int32)
        self._batch_size = _array.size(start_tokens)
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return none_finished(self._batch_size), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        if not isinstance(outputs, Tensor):
            raise TypeError(f"Expected outputs to be a single Tensor, got {outputs!r}")
        return math.argmax(outputs, -1, output_type=dtypes.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        finished = math.equal(sample_ids, self._end_token)
        inputs = cond(
            math.reduce_all(finished),
            lambda: self._start_inputs,
            lambda: self._embedding_fn(sample_ids),
        )
        return finished, inputs, state


class InferenceHelper(Helper):
    """Feeds a decoder `next_inputs_fn(sample_fn(outputs))`, until `end_fn` of the samples holds."""

    def __init__(
        self,
        sample_fn: Function,
        sample_shape: Any,
        sample_dtype: Any,
        start_inputs: TensorLike,
        end_fn: Function,
        next_inputs_fn: Function | None = None,
    ) -> None:
        self._sample_fn = sample_fn
        self._sample_ids_shape = TensorShape(sample_shape)
        self._sample_ids_dtype = sample_dtype
        self._end_fn = end_fn
        self._next_inputs_fn = next_inputs_fn
        self._batch_size = _array.shape(start_inputs)[0]
        self._start_inputs = convert_to_tensor(start_inputs, name="start_inputs")

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return none_finished(self._batch_size), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(outputs)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        inputs = sample_ids if self._next_inputs_fn is None else self._next_inputs_fn(sample_ids)
        return self._end_fn(sample_ids), inputs, state
