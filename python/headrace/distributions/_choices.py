"""Distributions of one choice, between two outcomes or among several."""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, math, nn, random
from headrace._framework import Tensor, TensorLike, TensorShape, constant, name_scope
from headrace.distributions._base import NOT_REPARAMETERIZED
from headrace.distributions._divergence import RegisterKL
from headrace.distributions._family import Family, Formula, floats
from headrace.math._casts import cast_dense


class Odds(Family):
    """A distribution that is given either logits or probabilities, and offers both."""

    _REPARAMETERIZATION = NOT_REPARAMETERIZED

    def _set_odds(self, logits: TensorLike, probs: TensorLike, exclusive: bool) -> None:
        """If `exclusive`, the outcomes along the last axis share a probability of one."""
        if (logits is None) == (probs is None):
            raise ValueError("Must pass probs or logits, but not both.")
        if probs is None:
            (self.logits,) = floats(logits=logits)
            self.probs = (nn.softmax if exclusive else math.sigmoid)(self.logits, name="probs")
            return
        (probs,) = floats(probs=probs)
        probs = self._checked(probs, lambda p: (p >= 0) & (p <= 1), "probs must lie in [0, 1]")
        self.probs = self._summing_to(probs, 1, "probs") if exclusive else probs
        self.logits = math.log(self.probs)
        if not exclusive:
            self.logits -= math.log1p(-1.0 * self.probs)


class Bernoulli(Odds):
    """One with the probability `probs`, and otherwise zero."""

    _BATCH_PARAMETERS = ("logits",)

    def __init__(
        self,
        logits: TensorLike = None,
        probs: TensorLike = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Bernoulli",
    ) -> None:
        with self._building(locals()):
            self._set_odds(logits, probs, exclusive=False)
            self._define(self.logits, dtype=dtype)

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        chances = random.uniform(self._draws_shape(n), dtype=self.probs.dtype.base_dtype, seed=seed)
        return cast_dense(chances < self.probs, self.dtype)

    def _log_prob(self, x: Tensor) -> Formula:
        x, logits = cast_dense(x, self.logits.dtype), self.logits
        x = self._checked(x, lambda x: math.equal(x * x, x), "A value must be 0 or 1")
        if not (x.shape.is_fully_defined() and x.shape == logits.shape):
            logits, x = _array.ones_like(x) * logits, _array.ones_like(logits) * x
        return -nn.sigmoid_cross_entropy_with_logits(labels=x, logits=logits)

    def _entropy(self) -> Formula:
        return -self.logits * (math.sigmoid(self.logits) - 1) + nn.softplus(-self.logits)

    def _mean(self) -> Formula:
        return _array.identity(self.probs)

    def _variance(self) -> Formula:
        return self.probs * (1 - self.probs)

    def _mode(self) -> Formula:
        return cast_dense(self.probs > 0.5, self.dtype)


@RegisterKL(Bernoulli, Bernoulli)
def _kl_bernoulli(a: Bernoulli, b: Bernoulli, name: str | None = None) -> Formula:
    with name_scope(name, "kl_bernoulli_bernoulli", [a.logits, b.logits]):
        if_one = nn.softplus(-b.logits) - nn.softplus(-a.logits)
        if_zero = nn.softplus(b.logits) - nn.softplus(a.logits)
        return math.sigmoid(a.logits) * if_one + math.sigmoid(-a.logits) * if_zero


class Categorical(Odds):
    """The number of one of the classes along the last axis of `logits` or `probs`."""

    def __init__(
        self,
        logits: TensorLike = None,
        probs: TensorLike = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Categorical",
    ) -> None:
        with self._building(locals()):
            self._set_odds(logits, probs, exclusive=True)
            self._define(self.logits, dtype=dtype)
            self._last_axis = constant(-1, name="last_axis")
            shape = _array.shape(self.logits, name="logits_shape")
            size = self.logits.shape[-1].value
            self.event_size = shape[-1] if size is None else constant(size, name="event_size")
            known = self.batch_shape
            self._measured_batch = (
                constant(known.as_list(), dtypes.int32) if known.is_fully_defined() else shape[:-1]
            )

    def _batch_shape(self) -> TensorShape:
        return self.logits.shape.with_rank_at_least(1)[:-1]

    def _batch_shape_tensor(self) -> Tensor:
        return _array.identity(self._measured_batch)

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        rows = self.logits
        if rows.shape.ndims != 2:
            rows = _array.reshape(rows, [-1, self.event_size])
        wide = dtypes.int64 if self.dtype.size > 4 else dtypes.int32
        draws = _array.transpose(random.multinomial(rows, n, seed, output_dtype=wide))
        return cast_dense(_array.reshape(draws, self._draws_shape(n)), self.dtype)

    def _log_prob(self, k: Tensor) -> Formula:
        k, logits = self._whole(k, "A class"), self.logits
        if k.dtype not in (dtypes.int32, dtypes.int64):
            k = cast_dense(k, dtypes.int32)
        if not (k.shape.is_fully_defined() and k.shape == self.batch_shape):
            logits *= _array.ones_like(k[..., None], logits.dtype.base_dtype)
            k *= _array.ones(_array.shape(logits)[:-1], k.dtype)
        return -nn.sparse_softmax_cross_entropy_with_logits(labels=k, logits=logits)

    def _cdf(self, k: Tensor) -> Formula:
        """As in TensorFlow, this leaves out the class k itself."""
        below = _array.sequence_mask(cast_dense(k, dtypes.int32), self.event_size, self.probs.dtype)
        return math.reduce_sum(below * self.probs, -1)

    def _entropy(self) -> Formula:
        return -math.reduce_sum(nn.log_softmax(self.logits) * self.probs, -1)

    def _mode(self) -> Formula:
        return cast_dense(math.argmax(self.logits, self._last_axis), self.dtype)


@RegisterKL(Categorical, Categorical)
def kl_of_classes(a: Odds, b: Odds, name: str | None = None) -> Formula:
    """The divergence of two choices among the same classes."""
    with name_scope(name, "kl_categorical_categorical", [a.logits, b.logits]):
        gaps = nn.log_softmax(a.logits) - nn.log_softmax(b.logits)
        return math.reduce_sum(nn.softmax(a.logits) * gaps, -1)
