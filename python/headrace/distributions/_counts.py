"""Distributions of how often each class comes up in a number of trials."""

from __future__ import annotations

from headrace import _array, dtypes, linalg, math, nn, random
from headrace._framework import Tensor, TensorLike
from headrace.distributions._base import NOT_REPARAMETERIZED
from headrace.distributions._choices import Odds
from headrace.distributions._family import Formula, VectorFamily, floats, outer, salted
from headrace.math._casts import cast_dense


class _Trials(VectorFamily):
    _REPARAMETERIZATION = NOT_REPARAMETERIZED

    def _set_trials(self, total_count: Tensor, shares: Tensor) -> None:
        self.total_count = self._whole(total_count, "total_count")
        self._shares = shares
        self._expected = self.total_count[..., None] * shares
        self._define(self._expected)

    def _tallies(self, logits: Tensor, seed: int | None) -> Tensor:
        """A draw for each vector of logits. All hold the most trials, and ignore the surplus."""
        shape = _array.shape(logits)
        trials = _array.broadcast_to(cast_dense(self.total_count, dtypes.int32), shape[:-1])
        rows = _array.reshape(logits, [-1, shape[-1]])
        most = math.reduce_max(trials)
        classes = random.multinomial(rows, most, seed, output_dtype=dtypes.int32)
        counted = _array.sequence_mask(_array.reshape(trials, [-1]), most, self.dtype)
        starts = _array.range(_array.shape(rows)[0])[:, None] * shape[-1]
        counts = _array.unsorted_segment_sum(counted, starts + classes, _array.size(rows))
        return _array.reshape(counts, shape)

    def _valid(self, counts: Tensor) -> Tensor:
        return self._summing_to(self._whole(counts, "counts"), self.total_count, "counts")

    def _log_orderings(self, counts: Tensor) -> Formula:
        return math.lgamma(self.total_count + 1) - math.reduce_sum(math.lgamma(counts + 1), -1)

    def _overdispersion(self) -> Formula:
        """The covariance over that of independent trials."""
        return _array.ones_like(self.total_count)

    def _mean(self) -> Formula:
        return _array.identity(self._expected)

    def _variance(self) -> Formula:
        return self._expected * (1 - self._shares) * self._overdispersion()[..., None]

    def _covariance(self) -> Formula:
        scale = (self.total_count * self._overdispersion())[..., None, None]
        return linalg.set_diag(-outer(self._shares) * scale, self._variance())


class Multinomial(_Trials, Odds):
    """The tallies of `total_count` independent choices among classes."""

    def __init__(
        self,
        total_count: TensorLike,
        logits: TensorLike = None,
        probs: TensorLike = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Multinomial",
    ) -> None:
        with self._building(locals()):
            self._set_odds(logits, probs, exclusive=True)
            self._set_trials(*floats(total_count=total_count, probs=self.probs))

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        return self._tallies(_array.broadcast_to(self.logits, self._draws_shape(n)), seed)

    def _log_prob(self, counts: Tensor) -> Formula:
        counts = self._valid(counts)
        one_order = math.reduce_sum(counts * nn.log_softmax(self.logits), -1)
        return one_order + self._log_orderings(counts)


class DirichletMultinomial(_Trials):
    """A multinomial whose probabilities are themselves drawn from a Dirichlet."""

    def __init__(
        self,
        total_count: TensorLike,
        concentration: TensorLike,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "DirichletMultinomial",
    ) -> None:
        with self._building(locals()):
            total_count, concentration = floats(
                total_count=total_count, concentration=concentration
            )
            self.concentration = self._positive(concentration, "concentration")
            self.total_concentration = math.reduce_sum(self.concentration, -1)
            self._set_trials(total_count, self.concentration / self.total_concentration[..., None])

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        concentration = self.concentration * _array.ones_like(self._expected)
        odds = random.gamma([n], concentration, dtype=self.dtype, seed=seed)
        return self._tallies(math.log(odds), salted(seed, "dirichlet_multinomial"))

    def _log_prob(self, counts: Tensor) -> Formula:
        counts = self._valid(counts)
        one_order = math.lbeta(self.concentration + counts) - math.lbeta(self.concentration)
        return one_order + self._log_orderings(counts)

    def _overdispersion(self) -> Formula:
        return (self.total_count + self.total_concentration) / (1 + self.total_concentration)
