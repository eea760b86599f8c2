"""Attention that only moves forward through its memory (Raffel et al., 2017)."""

import functools
from typing import Any

import numpy as np

from headrace import _array, dtypes, math, random
from headrace._control_flow.functional import scan
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace._rnn.batches import dimension
from headrace._variables import get_variable
from headrace.contrib.seq2seq._mechanisms import BahdanauAttention, LuongAttention, Scoring
from headrace.math._casts import cast
from headrace.math._clipping import clip_by_value


def safe_cumprod(x: TensorLike, *args: Any, **kwargs: Any) -> Tensor:
    """The `cumprod` of numbers in [0, 1], through logarithms, so that its gradient stays finite."""
    with name_scope(None, "SafeCumprod", [x]):
        x = convert_to_tensor(x, name="x")
        tiny = np.finfo(x.dtype.as_numpy_dtype).tiny
        return math.exp(math.cumsum(math.log(clip_by_value(x, tiny, 1)), *args, **kwargs))


def _recursive(p: Tensor, previous: Tensor) -> Any:
    batch_size = dimension(p, 0)
    passed = _array.concat([_array.ones((batch_size, 1), p.dtype), 1 - p[:, :-1]], 1)
    reached = scan(
        lambda before, step: _array.reshape(step[0] * before + step[1], (batch_size,)),
        [_array.transpose(passed), _array.transpose(previous)],
        _array.zeros((batch_size,), p.dtype),
    )
    return p * _array.transpose(reached)


def _parallel(p: Tensor, previous: Tensor) -> Any:
    passed = safe_cumprod(1 - p, axis=1, exclusive=True)
    return p * passed * math.cumsum(previous / clip_by_value(passed, 1e-10, 1.0), axis=1)


def _hard(p: Tensor, previous: Tensor) -> Any:
    allowed = p * math.cumsum(previous, axis=1)
    return allowed * math.cumprod(1 - allowed, axis=1, exclusive=True)


_MODES = {"recursive": _recursive, "parallel": _parallel, "hard": _hard}


def monotonic_attention(p_choose_i: TensorLike, previous_attention: TensorLike, mode: str) -> Any:
    """Where a scan stops that starts at the previous attention, and stops at i with `p_choose_i`.

    "recursive" is exact and "parallel" is quicker. "hard" needs probabilities of 0 or 1.
    """
    if mode not in _MODES:
        raise ValueError(f"mode must be one of {list(_MODES)}, but is {mode!r}")
    p = convert_to_tensor(p_choose_i, name="p_choose_i")
    return _MODES[mode](p, convert_to_tensor(previous_attention, name="previous_attention"))


def _alignments(noise: float, seed: int | None, mode: str, scores: Tensor, previous: Tensor) -> Any:
    if noise > 0:
        scores += noise * random.normal(_array.shape(scores), dtype=scores.dtype, seed=seed)
    p = cast(scores > 0, scores.dtype) if mode == "hard" else math.sigmoid(scores)
    return monotonic_attention(p, previous, mode)


class _Monotonic(Scoring):
    """Makes a mechanism monotonic, and adds a learned bias to its scores."""

    _score_bias_init: float

    def _from_scores(self, probability_fn: Any) -> Any:
        return probability_fn

    def _scores(self, query: Tensor) -> Any:
        scores = super()._scores(query)
        start = self._score_bias_init
        return scores + get_variable("attention_score_bias", dtype=query.dtype, initializer=start)

    def initial_alignments(self, batch_size: TensorLike, dtype: Any) -> Any:
        first = _array.zeros((batch_size,), dtypes.int32)
        return _array.one_hot(first, self._alignments_size, dtype=dtype)


class BahdanauMonotonicAttention(_Monotonic, BahdanauAttention):
    """Monotonic attention with additive scores. `sigmoid_noise` pushes them towards 0 and 1."""

    _SCOPE = "bahdanau_monotonic_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: TensorLike = None,
        normalize: bool = False,
        score_mask_value: TensorLike = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "BahdanauMonotonicAttention",
    ) -> None:
        align = functools.partial(_alignments, sigmoid_noise, sigmoid_noise_seed, mode)
        options = (normalize, align, score_mask_value, dtype)
        super().__init__(num_units, memory, memory_sequence_length, *options, name=name)
        self._score_bias_init = score_bias_init


class LuongMonotonicAttention(_Monotonic, LuongAttention):
    """Monotonic attention with multiplicative scores."""

    _SCOPE = "luong_monotonic_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: TensorLike = None,
        scale: bool = False,
        score_mask_value: TensorLike = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "LuongMonotonicAttention",
    ) -> None:
        align = functools.partial(_alignments, sigmoid_noise, sigmoid_noise_seed, mode)
        options = (scale, align, score_mask_value, dtype)
        super().__init__(num_units, memory, memory_sequence_length, *options, name=name)
        self._score_bias_init = score_bias_init
