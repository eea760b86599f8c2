"""The scores of tag sequences, and their normalizer.

Inputs are [batch, time, tags], and `transition_params[i, j]` scores tag j after tag i.
"""

from collections.abc import Callable
from typing import Any

from headrace import _array, dtypes, math, nn
from headrace._control_flow import cond
from headrace._framework import Tensor, TensorLike, constant, convert_to_tensor
from headrace._rnn.batches import dimension, input_depth
from headrace._rnn.cell import Sized, Step
from headrace._variables import get_variable
from headrace.math._casts import cast


def by_length(inputs: Tensor, one_step: Callable[[], Any], more_steps: Callable[[], Any]) -> Any:
    """Chooses by whether `inputs` has one step, and so no transitions: now, if that is known."""
    steps = dimension(inputs, 1)
    is_single = math.equal(steps, 1)
    if isinstance(steps, Tensor):
        return cond(is_single, one_step, more_steps)
    return one_step() if steps == 1 else more_steps()


def first_step(inputs: Tensor) -> Tensor:
    """`inputs[:, 0]`."""
    return _array.squeeze(_array.slice(inputs, [0, 0, 0], [-1, 1, -1]), [1])


def later_steps(inputs: Tensor) -> Tensor:
    """`inputs[:, 1:]`."""
    return _array.slice(inputs, [0, 1, 0], [-1, -1, -1])


def _zero_if_empty(scores: Tensor, lengths: TensorLike) -> Tensor:
    return _array.where(math.less_equal(lengths, 0), _array.zeros_like(scores), scores)


class TransitionCell(Sized):
    """A cell whose state has a score for each tag."""

    def __init__(self, transition_params: TensorLike) -> None:
        super().__init__()
        self._transition_params = _array.expand_dims(transition_params, 0)
        self._num_units = input_depth(self._transition_params.shape)

    def _paths(self, state: Tensor) -> Any:
        """The scores of [batch, last tag, next tag]."""
        return _array.expand_dims(state, 2) + self._transition_params


class CrfForwardRnnCell(TransitionCell):
    """A step of the forward algorithm, in logarithms."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Step:
        alphas = inputs + math.reduce_logsumexp(self._paths(state), [1])
        return alphas, alphas


def crf_log_norm(
    inputs: TensorLike, sequence_lengths: TensorLike, transition_params: TensorLike
) -> Any:
    """The logarithm of the sum of the exponentiated scores of all tag sequences."""
    inputs = convert_to_tensor(inputs)
    first = first_step(inputs)

    def total(alphas: Tensor) -> Tensor:
        return _zero_if_empty(math.reduce_logsumexp(alphas, [1]), sequence_lengths)

    def forward() -> Tensor:
        later, cell = later_steps(inputs), CrfForwardRnnCell(transition_params)
        transitions = math.maximum(0, math.subtract(sequence_lengths, 1))
        return total(nn.dynamic_rnn(cell, later, transitions, first)[1])

    return by_length(inputs, lambda: total(first), forward)


def _step_mask(tag_indices: TensorLike, lengths: TensorLike, dtype: Any) -> Tensor:
    return _array.sequence_mask(lengths, _array.shape(tag_indices)[1], dtype)


def crf_unary_score(
    tag_indices: TensorLike, sequence_lengths: TensorLike, inputs: TensorLike
) -> Tensor:
    """The sum of the inputs at each sequence's tags."""
    rows, steps, tags = (_array.shape(inputs)[axis] for axis in range(3))
    flat = _array.reshape(inputs, [-1])
    starts = _array.expand_dims(_array.range(rows) * steps * tags, 1)
    starts += _array.expand_dims(_array.range(steps) * tags, 0)
    places = _array.reshape(starts + cast(tag_indices, dtypes.int32), [-1])
    scores = _array.reshape(_array.gather(flat, places), [rows, steps])
    return math.reduce_sum(scores * _step_mask(tag_indices, sequence_lengths, scores.dtype), 1)


def crf_binary_score(
    tag_indices: TensorLike, sequence_lengths: TensorLike, transition_params: TensorLike
) -> Tensor:
    """The sum of the transitions between each sequence's tags."""
    count = _array.shape(tag_indices)[1] - 1
    before, after = (_array.slice(tag_indices, [0, start], [-1, count]) for start in (0, 1))
    places = before * input_depth(transition_params.shape) + after
    scores = _array.gather(_array.reshape(transition_params, [-1]), places)
    mask = _array.slice(_step_mask(tag_indices, sequence_lengths, scores.dtype), [0, 1], [-1, -1])
    return math.reduce_sum(scores * mask, 1)


def crf_sequence_score(
    inputs: TensorLike,
    tag_indices: TensorLike,
    sequence_lengths: TensorLike,
    transition_params: TensorLike,
) -> Any:
    """The unnormalized score of each tag sequence."""
    inputs, tags = convert_to_tensor(inputs), convert_to_tensor(tag_indices)

    def one_step() -> Tensor:
        rows = _array.reshape(_array.range(_array.shape(inputs, out_type=tags.dtype)[0]), [-1, 1])
        scores = _array.gather_nd(_array.squeeze(inputs, [1]), _array.concat([rows, tags], 1))
        return _zero_if_empty(scores, sequence_lengths)

    def more_steps() -> Any:
        unary = crf_unary_score(tags, sequence_lengths, inputs)
        return unary + crf_binary_score(tags, sequence_lengths, transition_params)

    return by_length(inputs, one_step, more_steps)


def crf_multitag_sequence_score(
    inputs: TensorLike,
    tag_bitmap: TensorLike,
    sequence_lengths: TensorLike,
    transition_params: TensorLike,
) -> Any:
    """Like `crf_log_norm`, over the sequences whose every tag is true in `tag_bitmap`."""
    inputs = convert_to_tensor(inputs)

    def allowed() -> Tensor:
        never = _array.fill(_array.shape(inputs), constant(-float("inf"), inputs.dtype))
        return _array.where(tag_bitmap, inputs, never)

    return by_length(
        inputs,
        lambda: math.reduce_logsumexp(allowed(), [1, 2]),
        lambda: crf_log_norm(allowed(), sequence_lengths, transition_params),
    )


def crf_log_likelihood(
    inputs: TensorLike,
    tag_indices: TensorLike,
    sequence_lengths: TensorLike,
    transition_params: TensorLike = None,
) -> tuple[Tensor, Any]:
    """Each tag sequence's log-likelihood, and the transitions: by default, a new variable."""
    if transition_params is None:
        transition_params = get_variable("transitions", [input_depth(inputs.shape)] * 2)
    scores = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return scores - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params
