"""The gamma distribution, and those that are made from it."""

from __future__ import annotations

from typing import ClassVar

from headrace import _array, linalg, math, random
from headrace._framework import Tensor, TensorLike, name_scope
from headrace.distributions._divergence import RegisterKL
from headrace.distributions._family import (
    Family,
    Formula,
    VectorFamily,
    floats,
    open_uniform,
    outer,
    salted,
)


class Gamma(Family):
    """The density is proportional to x ** (concentration - 1) * exp(-rate * x)."""

    _BATCH_PARAMETERS: ClassVar[tuple[str, ...]] = ("concentration", "rate")

    def __init__(
        self,
        concentration: TensorLike,
        rate: TensorLike,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Gamma",
    ) -> None:
        with self._building(locals()):
            self._shape(*floats(concentration=concentration, rate=rate))

    def _shape(self, concentration: Tensor, rate: Tensor) -> None:
        concentration = self._positive(concentration, "concentration")
        self.concentration = _array.identity(concentration, "concentration")
        self.rate = _array.identity(self._positive(rate, "rate"), "rate")
        self._define(self.concentration, self.rate)

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        return random.gamma([n], self.concentration, self.rate, self.dtype, seed)

    def _log_prob(self, x: Tensor) -> Formula:
        x, shape = self._positive(x, "A value"), self.concentration
        normalizer = math.lgamma(shape) - shape * math.log(self.rate)
        return math.xlogy(shape - 1, x) - self.rate * x - normalizer

    def _cdf(self, x: Tensor) -> Formula:
        return math.igamma(self.concentration, self.rate * self._positive(x, "A value"))

    def _entropy(self) -> Formula:
        shape = self.concentration
        return shape - math.log(self.rate) + math.lgamma(shape) + (1 - shape) * math.digamma(shape)

    def _mean(self) -> Formula:
        return self.concentration / self.rate

    def _variance(self) -> Formula:
        return self.concentration / math.square(self.rate)

    def _mode(self) -> Formula:
        peak = (self.concentration - 1) / self.rate
        return self._where_defined(self.concentration > 1, peak, "The mode needs concentration > 1")


@RegisterKL(Gamma, Gamma)
def _kl_gamma(a: Gamma, b: Gamma, name: str | None = None) -> Formula:
    with name_scope(name, "kl_gamma_gamma", [a.rate, b.rate]):
        p, q, ratio = a.concentration, b.concentration, b.rate / a.rate
        of_shapes = (p - q) * math.digamma(p) + math.lgamma(q) - math.lgamma(p)
        return of_shapes + p * (ratio - 1) - q * math.log(ratio)


class Exponential(Gamma):
    """The density is rate * exp(-rate * x)."""

    _BATCH_PARAMETERS = ("rate",)

    def __init__(
        self,
        rate: TensorLike,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Exponential",
    ) -> None:
        with self._building(locals()):
            (rate,) = floats(rate=rate)
            self._shape(_array.ones([], rate.dtype.base_dtype), rate)

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        shape = _array.concat([[n], _array.shape(self.rate)], 0)
        return -math.log(open_uniform(shape, self.dtype, seed)) / self.rate

    def _log_survival_function(self, x: Tensor) -> Formula:
        return -self.rate * x


class Beta(Family):
    """On (0, 1), in proportion to x ** (concentration1 - 1) * (1 - x) ** (concentration0 - 1)."""

    _BATCH_PARAMETERS = ("concentration1", "concentration0")

    def __init__(
        self,
        concentration1: TensorLike = None,
        concentration0: TensorLike = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Beta",
    ) -> None:
        with self._building(locals()):
            given = floats(concentration1=concentration1, concentration0=concentration0)
            ones, zeros = (self._positive(x, "concentration") for x in given)
            self.concentration1, self.concentration0 = ones, zeros
            self.total_concentration = ones + zeros
            self._define(self.total_concentration)

    def _full_concentrations(self) -> list[Tensor]:
        given = self.concentration1, self.concentration0
        return [_array.ones_like(self.total_concentration) * x for x in given]

    def _inside(self, x: Tensor) -> Tensor:
        return self._checked(x, lambda x: (x > 0) & (x < 1), "A value must lie in (0, 1)")

    def _log_normalizer(self) -> Formula:
        parts = math.lgamma(self.concentration1) + math.lgamma(self.concentration0)
        return parts - math.lgamma(self.total_concentration)

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        ones, zeros = self._full_concentrations()
        part = random.gamma([n], ones, dtype=self.dtype, seed=seed)
        rest = random.gamma([n], zeros, dtype=self.dtype, seed=salted(seed, "beta"))
        return part / (part + rest)

    def _log_prob(self, x: Tensor) -> Formula:
        x = self._inside(x)
        powers = math.xlogy(self.concentration1 - 1, x) + (self.concentration0 - 1) * math.log1p(-x)
        return powers - self._log_normalizer()

    def _cdf(self, x: Tensor) -> Formula:
        x = self._inside(x) * _array.ones_like(self.total_concentration)
        ones = _array.ones_like(x)
        return math.betainc(self.concentration1 * ones, self.concentration0 * ones, x)

    def _expected_logs(self, ones: Tensor, zeros: Tensor) -> Formula:
        """The expected value of ones * log(x) + zeros * log(1 - x)."""
        parts = ones * math.digamma(self.concentration1) + zeros * math.digamma(self.concentration0)
        return parts - (ones + zeros) * math.digamma(self.total_concentration)

    def _entropy(self) -> Formula:
        powers = self.concentration1 - 1, self.concentration0 - 1
        return self._log_normalizer() - self._expected_logs(*powers)

    def _mean(self) -> Formula:
        return self.concentration1 / self.total_concentration

    def _variance(self) -> Formula:
        mean = self._mean()
        return mean * (1 - mean) / (1 + self.total_concentration)

    def _mode(self) -> Formula:
        exists = (self.concentration1 > 1) & (self.concentration0 > 1)
        peak = (self.concentration1 - 1) / (self.total_concentration - 2)
        return self._where_defined(exists, peak, "The mode needs both concentrations > 1")


@RegisterKL(Beta, Beta)
def _kl_beta(a: Beta, b: Beta, name: str | None = None) -> Formula:
    with name_scope(name, "kl_beta_beta", [a.concentration1, b.concentration1]):
        gaps = a.concentration1 - b.concentration1, a.concentration0 - b.concentration0
        return b._log_normalizer() - a._log_normalizer() + a._expected_logs(*gaps)


class Dirichlet(VectorFamily):
    """On vectors that sum to one, in proportion to prod(x ** (concentration - 1))."""

    def __init__(
        self,
        concentration: TensorLike,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Dirichlet",
    ) -> None:
        with self._building(locals()):
            (concentration,) = floats(concentration=concentration)
            self.concentration = self._positive(concentration, "concentration")
            self._define(self.concentration)
            self.total_concentration = math.reduce_sum(self.concentration, -1)

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        parts = random.gamma([n], self.concentration, dtype=self.dtype, seed=seed)
        return parts / math.reduce_sum(parts, -1, keepdims=True)

    def _log_prob(self, x: Tensor) -> Formula:
        x = self._summing_to(self._positive(x, "A value"), 1, "A value")
        powers = math.reduce_sum(math.xlogy(self.concentration - 1, x), -1)
        return powers - math.lbeta(self.concentration)

    def _expected_logs(self, powers: Tensor) -> Tensor:
        """The expected value of sum(powers * log(x))."""
        logs = math.digamma(self.concentration) - math.digamma(self.total_concentration)[..., None]
        return math.reduce_sum(powers * logs, -1)

    def _entropy(self) -> Formula:
        return math.lbeta(self.concentration) - self._expected_logs(self.concentration - 1)

    def _mean(self) -> Formula:
        return self.concentration / self.total_concentration[..., None]

    def _variance(self) -> Formula:
        mean = self._mean()
        return mean * (1 - mean) / (1 + self.total_concentration[..., None])

    def _covariance(self) -> Formula:
        crossed = -outer(self._mean()) / (1 + self.total_concentration[..., None, None])
        return linalg.set_diag(crossed, self._variance())

    def _mode(self) -> Formula:
        excess = self.concentration - 1
        exists = math.reduce_all(excess > 0, -1, keepdims=True)
        peak = excess / math.reduce_sum(excess, -1, keepdims=True)
        return self._where_defined(exists, peak, "The mode needs every concentration > 1")


@RegisterKL(Dirichlet, Dirichlet)
def _kl_dirichlet(a: Dirichlet, b: Dirichlet, name: str | None = None) -> Formula:
    with name_scope(name, "kl_dirichlet_dirichlet", [a.concentration, b.concentration]):
        normalizers = math.lbeta(b.concentration) - math.lbeta(a.concentration)
        return normalizers + a._expected_logs(a.concentration - b.concentration)
