"""Choices as one-hot vectors, and their differentiable relaxations (Maddison et al., 2017)."""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, linalg, math, nn
from headrace._framework import Tensor, TensorLike
from headrace.contrib.distributions._scalars import Logistic
from headrace.distributions._base import FULLY_REPARAMETERIZED
from headrace.distributions._choices import Categorical, Odds, kl_of_classes
from headrace.distributions._divergence import RegisterKL
from headrace.distributions._family import Formula, VectorFamily, floats, open_uniform, outer
from headrace.math._casts import cast_dense


class OneHotCategorical(VectorFamily, Odds):
    """`Categorical`, with each class as a vector that has a single one."""

    def __init__(
        self,
        logits: TensorLike = None,
        probs: TensorLike = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "OneHotCategorical",
    ) -> None:
        with self._building(locals()):
            self._set_odds(logits, probs, exclusive=True)
            self._define(self.logits, dtype=dtype)
            self._numbered = Categorical(self.logits)
            self.event_size = self._numbered.event_size

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        return _array.one_hot(self._numbered._sample_n(n, seed), self.event_size, dtype=self.dtype)

    def _log_prob(self, x: Tensor) -> Formula:
        x = self._summing_to(cast_dense(x, self.logits.dtype), 1, "A value")
        return math.reduce_sum(math.multiply_no_nan(nn.log_softmax(self.logits), x), -1)

    def _entropy(self) -> Formula:
        return self._numbered.entropy()

    def _mode(self) -> Formula:
        return _array.one_hot(self._numbered.mode(), self.event_size, dtype=self.dtype)

    def _mean(self) -> Formula:
        return _array.identity(self.probs)

    def _variance(self) -> Formula:
        return self.probs * (1 - self.probs)

    def _covariance(self) -> Formula:
        return linalg.set_diag(-outer(self.probs), self._variance())


RegisterKL(OneHotCategorical, OneHotCategorical)(kl_of_classes)


class _Relaxed(Odds):
    _REPARAMETERIZATION = FULLY_REPARAMETERIZED

    def _set_temperature(self, temperature: TensorLike) -> None:
        temperature, _ = floats(temperature=temperature, logits=self.logits)
        self.temperature = self._positive(temperature, "temperature")


class ExpRelaxedOneHotCategorical(VectorFamily, _Relaxed):
    """The logarithm of `RelaxedOneHotCategorical`, whose density does not underflow."""

    def __init__(
        self,
        temperature: TensorLike,
        logits: TensorLike = None,
        probs: TensorLike = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "ExpRelaxedOneHotCategorical",
    ) -> None:
        with self._building(locals()):
            self._set_odds(logits, probs, exclusive=True)
            self._set_temperature(temperature)
            self._define(self.logits, dtype=dtype)
            self.event_size = _array.shape(self.logits)[-1]

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        gumbel = -math.log(-math.log(open_uniform(self._draws_shape(n), self.dtype, seed)))
        return nn.log_softmax((gumbel + self.logits) / self.temperature[..., None])

    def _log_prob(self, x: Tensor) -> Formula:
        size = cast_dense(self.event_size, self.dtype)
        shares = nn.log_softmax(self.logits - x * self.temperature[..., None])
        normalizer = math.lgamma(size) + (size - 1) * math.log(self.temperature)
        return normalizer + math.reduce_sum(shares, -1)


class RelaxedOneHotCategorical(ExpRelaxedOneHotCategorical):
    """The Gumbel softmax, which nears `OneHotCategorical` as the temperature nears zero."""

    def __init__(
        self,
        temperature: TensorLike,
        logits: TensorLike = None,
        probs: TensorLike = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedOneHotCategorical",
    ) -> None:
        super().__init__(temperature, logits, probs, dtype, validate_args, allow_nan_stats, name)
        self._logs: dict[Tensor, Tensor] = {}

    def sample(
        self, sample_shape: TensorLike = (), seed: int | None = None, name: str = "sample"
    ) -> Tensor:
        """Draws. Their logarithms are kept for `log_prob`, since a draw may round to zero."""
        logs = super().sample(sample_shape, seed, name)
        draws = math.exp(logs)
        self._logs[draws] = logs
        return draws

    def _log_prob(self, x: Tensor) -> Formula:
        logs = self._logs[x] if x in self._logs else math.log(x)
        return super()._log_prob(logs) - math.reduce_sum(logs, -1)


class RelaxedBernoulli(_Relaxed):
    """On (0, 1). It nears `Bernoulli` as the temperature nears zero."""

    _BATCH_PARAMETERS = ("logits",)

    def __init__(
        self,
        temperature: TensorLike,
        logits: TensorLike = None,
        probs: TensorLike = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedBernoulli",
    ) -> None:
        with self._building(locals()):
            self._set_odds(logits, probs, exclusive=False)
            self._set_temperature(temperature)
            self._define(self.logits, self.temperature)
            self.distribution = Logistic(self.logits / self.temperature, 1 / self.temperature)
        self._log_odds: dict[Tensor, Tensor] = {}

    def sample(
        self, sample_shape: TensorLike = (), seed: int | None = None, name: str = "sample"
    ) -> Tensor:
        """Draws. Their log odds are kept for `log_prob`, since a draw may round to 0 or 1."""
        log_odds = self.distribution.sample(sample_shape, seed, name)
        draws = math.sigmoid(log_odds)
        self._log_odds[draws] = log_odds
        return draws

    def _inverse(self, x: Tensor) -> Formula:
        return self._log_odds[x] if x in self._log_odds else math.log(x) - math.log1p(-x)

    def _log_prob(self, x: Tensor) -> Formula:
        z = self._inverse(x)
        return self.distribution.log_prob(z) + nn.softplus(z) + nn.softplus(-z)

    def _cdf(self, x: Tensor) -> Formula:
        return self.distribution.cdf(self._inverse(x))
