"""Distributions over all real numbers, or an interval of them."""

from __future__ import annotations

from math import log, pi, sqrt

import numpy as np

from headrace import _array, math, random
from headrace._framework import Tensor, TensorLike, constant, name_scope
from headrace.distributions._divergence import RegisterKL
from headrace.distributions._family import Family, Formula, LocationScale, floats, salted
from headrace.distributions._gaussian import HALF_LOG_TAU, log_ndtr, ndtr, ndtri
from headrace.math._clipping import clip_by_value


class Normal(LocationScale):
    """The Gaussian with mean `loc` and standard deviation `scale`."""

    def __init__(
        self,
        loc: TensorLike,
        scale: TensorLike,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Normal",
    ) -> None:
        with self._building(locals()):
            self._place(*floats(loc=loc, scale=scale))

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        noise = random.normal(self._draws_shape(n), dtype=self.dtype, seed=seed)
        return noise * self.scale + self.loc

    def _log_prob(self, x: Tensor) -> Formula:
        return -0.5 * math.square(self._z(x)) - (HALF_LOG_TAU + math.log(self.scale))

    def _cdf(self, x: Tensor) -> Formula:
        return ndtr(self._z(x))

    def _log_cdf(self, x: Tensor) -> Formula:
        return log_ndtr(self._z(x))

    def _survival_function(self, x: Tensor) -> Formula:
        return ndtr(-self._z(x))

    def _log_survival_function(self, x: Tensor) -> Formula:
        return log_ndtr(-self._z(x))

    def _quantile(self, p: Tensor) -> Formula:
        return ndtri(p) * self.scale + self.loc

    def _entropy(self) -> Formula:
        return 0.5 + HALF_LOG_TAU + math.log(self._full_scale())

    def _stddev(self) -> Formula:
        return self._full_scale()


@RegisterKL(Normal, Normal)
def _kl_normal(a: Normal, b: Normal, name: str | None = None) -> Formula:
    with name_scope(name, "kl_normal_normal", [a.loc, b.loc]):
        one, two, half = (constant(number, a.dtype) for number in (1, 2, 0.5))
        variance_a, variance_b = math.square(a.scale), math.square(b.scale)
        ratio = variance_a / variance_b
        of_means = math.squared_difference(a.loc, b.loc) / (two * variance_b)
        return of_means + half * (ratio - one - math.log(ratio))


class Laplace(LocationScale):
    """The density falls off as exp(-|x - loc| / scale)."""

    def __init__(
        self,
        loc: TensorLike,
        scale: TensorLike,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Laplace",
    ) -> None:
        with self._building(locals()):
            self._place(*floats(loc=loc, scale=scale))

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        above_minus_one = np.finfo(self.dtype.as_numpy_dtype).epsneg - 1
        u = random.uniform(self._draws_shape(n), above_minus_one, 1.0, self.dtype, seed)
        return self.loc - self.scale * math.sign(u) * math.log1p(-math.abs(u))

    def _log_prob(self, x: Tensor) -> Formula:
        return -math.abs(self._z(x)) - (log(2) + math.log(self.scale))

    def _cdf(self, x: Tensor) -> Formula:
        z = self._z(x)
        return 0.5 - 0.5 * math.sign(z) * math.expm1(-math.abs(z))

    def _log_cdf(self, x: Tensor) -> Formula:
        return self._log_tail(self._z(x))

    def _log_survival_function(self, x: Tensor) -> Formula:
        return self._log_tail(-self._z(x))

    def _log_tail(self, z: Tensor) -> Tensor:
        return _array.where(z < 0, z - log(2), math.log1p(-0.5 * math.exp(-math.abs(z))))

    def _entropy(self) -> Formula:
        return 1 + log(2) + math.log(self._full_scale())

    def _stddev(self) -> Formula:
        return sqrt(2) * self._full_scale()


class StudentT(LocationScale):
    """Student's t with `df` degrees of freedom."""

    _BATCH_PARAMETERS = ("df", "loc", "scale")

    def __init__(
        self,
        df: TensorLike,
        loc: TensorLike,
        scale: TensorLike,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "StudentT",
    ) -> None:
        with self._building(locals()):
            df, loc, scale = floats(df=df, loc=loc, scale=scale)
            self.df = _array.identity(self._positive(df, "df"), "df")
            self._place(loc, scale, self.df)

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        noise = random.normal(self._draws_shape(n), dtype=self.dtype, seed=seed)
        df = self.df * _array.ones(self.batch_shape_tensor(), self.dtype)
        chi_square = random.gamma([n], 0.5 * df, 0.5, self.dtype, salted(seed, "student_t"))
        return noise * math.rsqrt(chi_square / df) * self.scale + self.loc

    def _log_normalizer(self) -> Formula:
        gammas = math.lgamma(0.5 * self.df) - math.lgamma(0.5 * (self.df + 1))
        return math.log(math.abs(self.scale)) + 0.5 * math.log(pi * self.df) + gammas

    def _log_prob(self, x: Tensor) -> Formula:
        falloff = -0.5 * (self.df + 1) * math.log1p(math.square(self._z(x)) / self.df)
        return falloff - self._log_normalizer()

    def _cdf(self, x: Tensor) -> Formula:
        z = (x - self.loc) / math.abs(self.scale)
        share = self.df / (math.square(z) + self.df)
        half = 0.5 * _array.ones_like(share)
        tail = 0.5 * math.betainc(half * self.df, half, share)
        return _array.where_v2(z < 0, tail, 1 - tail)

    def _entropy(self) -> Formula:
        power = 0.5 * (self.df + 1)
        expected = power * (math.digamma(power) - math.digamma(0.5 * self.df))
        return self._spread(self._log_normalizer() + expected)

    def _mode(self) -> Formula:
        return self._spread(self.loc)

    def _mean(self) -> Formula:
        return self._where_defined(self.df > 1, self._mode(), "The mean needs df > 1")

    def _variance(self) -> Formula:
        is_finite = self.df > 2
        excess = _array.where(is_finite, self.df - 2, _array.ones_like(self.df))
        finite = self._spread(math.square(self.scale) * self.df / excess)
        variance = _array.where_v2(is_finite, finite, constant(np.inf, self.dtype))
        return self._where_defined(self.df > 1, variance, "The variance needs df > 1")


class Uniform(Family):
    """Even over [low, high)."""

    _BATCH_PARAMETERS = ("low", "high")

    def __init__(
        self,
        low: TensorLike = 0.0,
        high: TensorLike = 1.0,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Uniform",
    ) -> None:
        with self._building(locals()):
            low, high = floats(low=low, high=high)
            low = self._checked(low, lambda x: x < high, "low must be less than high")
            self.low, self.high = _array.identity(low, "low"), _array.identity(high, "high")
            self._define(self.low, self.high)

    def range(self, name: str = "range") -> Formula:
        """high - low."""
        with self._name_scope(name):
            return self.high - self.low

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        fractions = random.uniform(self._draws_shape(n), dtype=self.dtype, seed=seed)
        return self.low + self.range() * fractions

    def _prob(self, x: Tensor) -> Formula:
        outside = (x < self.low) | (x >= self.high)
        density = _array.where_v2(outside, _array.zeros_like(x), 1 / self.range())
        return _array.where_v2(math.is_nan(x), x, density)

    def _cdf(self, x: Tensor) -> Formula:
        return clip_by_value((x - self.low) / self.range(), 0.0, 1.0)

    def _entropy(self) -> Formula:
        return math.log(self.range())

    def _mean(self) -> Formula:
        return (self.low + self.high) / 2

    def _stddev(self) -> Formula:
        return self.range() / sqrt(12)
