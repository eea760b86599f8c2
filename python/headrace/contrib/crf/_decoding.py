"""Finding the best tag sequence, by Viterbi's algorithm."""

from typing import Any

import numpy as np

from headrace import _array, dtypes, math, nn
from headrace._framework import Tensor, TensorLike, convert_to_tensor
from headrace._rnn.bidirectional import reversed_in_time
from headrace._rnn.cell import Sized, Step
from headrace.contrib.crf._scores import TransitionCell, by_length, first_step, later_steps
from headrace.math._casts import cast


def viterbi_decode(score: Any, transition_params: Any) -> tuple[list[Any], Any]:
    """The best tags and their score, for one NumPy array of [time, tags]. It adds no operations."""
    best, pointers = np.asarray(score[0]), []
    for step in score[1:]:
        paths = best[:, None] + transition_params
        pointers.append(paths.argmax(0))
        best = step + paths.max(0)
    tags = [int(best.argmax())]
    for before in reversed(pointers):
        tags.append(int(before[tags[-1]]))
    return tags[::-1], best.max()


def _best(scores: Tensor) -> Any:
    return cast(math.argmax(scores, 1), dtypes.int32)


class CrfDecodeForwardRnnCell(TransitionCell):
    """Keeps the best score that ends in each tag, and outputs the tag before it."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Step:
        paths = self._paths(state)
        scores = inputs + math.reduce_max(paths, [1])
        return _best(paths), scores


class CrfDecodeBackwardRnnCell(Sized):
    """Follows the forward cell's outputs back from a column of tags."""

    def __init__(self, num_tags: int) -> None:
        super().__init__()
        self._num_units = 1

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Step:
        tags = _array.squeeze(state, [1])
        places = _array.stack([_array.range(_array.shape(inputs)[0]), tags], 1)
        before = _array.expand_dims(_array.gather_nd(inputs, places), -1)
        return before, before


def crf_decode(
    potentials: TensorLike, transition_params: TensorLike, sequence_length: TensorLike
) -> Any:
    """The best tags of [batch, time] and their scores, for potentials of [batch, time, tags]."""
    potentials = convert_to_tensor(potentials)

    def one_step() -> tuple[Tensor, Tensor]:
        scores = _array.squeeze(potentials, [1])
        return _array.expand_dims(_best(scores), 1), math.reduce_max(scores, 1)

    def more_steps() -> tuple[Tensor, Tensor]:
        forward = CrfDecodeForwardRnnCell(transition_params)
        first, later = first_step(potentials), later_steps(potentials)
        transitions = math.maximum(0, math.subtract(sequence_length, 1))
        pointers, scores = nn.dynamic_rnn(forward, later, transitions, first, dtypes.int32)
        pointers = reversed_in_time(pointers, transitions, 1)
        last = _array.expand_dims(_best(scores), -1)
        backward = CrfDecodeBackwardRnnCell(forward.state_size)
        earlier, _ = nn.dynamic_rnn(backward, pointers, transitions, last)
        tags = _array.concat([last, _array.squeeze(earlier, [2])], 1)
        return reversed_in_time(tags, sequence_length, 1), math.reduce_max(scores, 1)

    return by_length(potentials, one_step, more_steps)
