"""Dropout around a cell."""

import hashlib
import itertools
from collections.abc import Callable
from typing import Any

from headrace import _array, math, nn, random
from headrace._control_flow import TensorArray
from headrace._framework import (
    Tensor,
    TensorLike,
    as_shape,
    convert_to_tensor,
    get_static_value,
    name_scope,
    nest,
)
from headrace._rnn.cell import LSTMStateTuple, Step
from headrace._rnn.wrappers import DescribedWrapper
from headrace.math._arithmetic import div

# Given a part of a state, says whether to go on into it: by a bool, or by one for each member.
Filter = Callable[[Any], Any]


def _spares_memory(part: Any) -> Any:
    if isinstance(part, LSTMStateTuple):
        return LSTMStateTuple(c=False, h=True)
    return not isinstance(part, TensorArray)


def _keep_probability(name: str, given: TensorLike) -> float | Tensor:
    tensor = convert_to_tensor(given)
    value = get_static_value(tensor)
    if value is None:
        return tensor
    if not 0 <= value <= 1:
        raise ValueError(f"Parameter {name} must be between 0 and 1: {value}")
    return float(value)


class DropoutWrapper(DescribedWrapper):
    """Drops some of a cell's inputs, outputs and state. An LSTM's memory is spared by default.

    With `variational_recurrent`, one mask serves every step and every row of a run (Gal and
    Ghahramani, 2016). That needs `dtype`, and `input_size` if inputs are dropped.
    """

    def __init__(
        self,
        cell: Any,
        input_keep_prob: TensorLike = 1.0,
        output_keep_prob: TensorLike = 1.0,
        state_keep_prob: TensorLike = 1.0,
        variational_recurrent: bool = False,
        input_size: Any = None,
        dtype: Any = None,
        seed: int | None = None,
        dropout_state_filter_visitor: Filter | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(cell, dtype=dtype, **kwargs)
        if dropout_state_filter_visitor is not None and not callable(dropout_state_filter_visitor):
            raise TypeError("dropout_state_filter_visitor must be callable")
        self._dropout_state_filter = dropout_state_filter_visitor or _spares_memory
        with name_scope("DropoutWrapperInit"):
            self._input_keep_prob = _keep_probability("input_keep_prob", input_keep_prob)
            self._state_keep_prob = _keep_probability("state_keep_prob", state_keep_prob)
            self._output_keep_prob = _keep_probability("output_keep_prob", output_keep_prob)
        self._seed = seed
        self._variational_recurrent = variational_recurrent
        self._input_size = input_size
        # By role, the uniform numbers that decide the masks of all steps.
        self._noise: dict[str, Any] = {}
        if not variational_recurrent:
            return
        if dtype is None:
            raise ValueError("When variational_recurrent=True, dtype must be provided")
        if _drops(self._input_keep_prob):
            if input_size is None:
                raise ValueError("Variational dropout of the inputs needs input_size")
            self._add_noise("input", input_size, dtype)
        self._add_noise("state", cell.state_size, dtype)
        self._add_noise("output", cell.output_size, dtype)

    def get_config(self) -> dict[str, Any]:
        own = {
            "input_keep_prob": self._input_keep_prob,
            "output_keep_prob": self._output_keep_prob,
            "state_keep_prob": self._state_keep_prob,
            "variational_recurrent": self._variational_recurrent,
            "input_size": self._input_size,
            "seed": self._seed,
        }
        if self._dropout_state_filter is not _spares_memory:
            own["dropout_state_filter_visitor"] = self._dropout_state_filter
        return super().get_config() | own

    @property
    def wrapped_cell(self) -> Any:
        """The cell inside."""
        return self._cell

    def _seed_for(self, role: str, index: int) -> int | None:
        """Each tensor gets a stream of its own, and the same one as in TensorFlow."""
        if self._seed is None:
            return None
        digest = hashlib.md5(f"{self._seed}{role}_{index}".encode(), usedforsecurity=False)
        return int(digest.hexdigest()[:8], 16) & 0x7FFFFFFF

    def _add_noise(self, role: str, sizes: Any, dtype: Any) -> None:
        noise = [
            random.uniform(
                _array.concat(([1], as_shape(size).as_list()), 0),
                dtype=dtype,
                seed=self._seed_for(role, i),
            )
            for i, size in enumerate(nest.flatten(sizes))
        ]
        self._noise[role] = nest.pack_sequence_as(sizes, noise)

    def _thinned(self, role: str, values: Any, keep_prob: Any, choose: Filter | None = None) -> Any:
        if not _drops(keep_prob):
            return values
        indices = itertools.count()

        def visit(value: Any, noise: Any, is_chosen: Any) -> Any:
            if is_chosen and choose is not None:
                is_chosen = choose(value)
            if is_chosen is False or not nest.is_nested(value):
                seed = self._seed_for(role, next(indices))
                return _dropped(value, keep_prob, noise, seed) if is_chosen else value
            members = nest._children(value, False) or []
            noises = nest._children(noise, False) or [None] * len(members)
            choices = nest._children(is_chosen, False) or [True] * len(members)
            parts = zip(members, noises, choices, strict=True)
            return nest._with_children(value, list(itertools.starmap(visit, parts)))

        return visit(values, self._noise.get(role), True)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Step:
        inputs = self._thinned("input", inputs, self._input_keep_prob)
        outputs, state = self._cell(inputs, state, scope=scope)
        state = self._thinned("state", state, self._state_keep_prob, self._dropout_state_filter)
        return self._thinned("output", outputs, self._output_keep_prob), state


def _drops(keep_prob: Any) -> bool:
    return isinstance(keep_prob, Tensor) or keep_prob < 1


def _dropped(value: Tensor, keep_prob: Any, noise: Tensor | None, seed: int | None) -> Tensor:
    if noise is None:
        return nn.dropout(value, keep_prob, seed=seed)
    mask = math.floor(keep_prob + noise)
    result: Tensor = div(value, keep_prob) * mask
    result.set_shape(value.shape)
    return result
