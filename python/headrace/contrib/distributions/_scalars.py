"""More distributions of single numbers."""

from __future__ import annotations

from math import pi, sqrt

from headrace import _array, math, nn, random
from headrace._framework import Tensor, TensorLike
from headrace.distributions._base import NOT_REPARAMETERIZED
from headrace.distributions._family import Family, Formula, LocationScale, floats, open_uniform
from headrace.distributions._real import Normal


class Logistic(LocationScale):
    """Its `cdf` is sigmoid((x - loc) / scale)."""

    def __init__(
        self,
        loc: TensorLike,
        scale: TensorLike,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Logistic",
    ) -> None:
        with self._building(locals()):
            self._place(*floats(loc=loc, scale=scale))

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        u = open_uniform(self._draws_shape(n), self.dtype, seed)
        return (math.log(u) - math.log1p(-1.0 * u)) * self.scale + self.loc

    def _log_prob(self, x: Tensor) -> Formula:
        z = self._z(x)
        return -z - 2 * nn.softplus(-z) - math.log(self.scale)

    def _cdf(self, x: Tensor) -> Formula:
        return math.sigmoid(self._z(x))

    def _log_cdf(self, x: Tensor) -> Formula:
        return -nn.softplus(-self._z(x))

    def _survival_function(self, x: Tensor) -> Formula:
        return math.sigmoid(-self._z(x))

    def _log_survival_function(self, x: Tensor) -> Formula:
        return -nn.softplus(self._z(x))

    def _entropy(self) -> Formula:
        return 2 + math.log(self._full_scale())

    def _stddev(self) -> Formula:
        return self._full_scale() * (pi / sqrt(3))


class NormalWithSoftplusScale(Normal):
    """A `Normal` whose standard deviation is softplus(scale), so that any `scale` is valid."""

    def __init__(
        self,
        loc: TensorLike,
        scale: TensorLike,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "NormalWithSoftplusScale",
    ) -> None:
        with self._building(locals()):
            loc, scale = floats(loc=loc, scale=scale)
            self._place(loc, nn.softplus(scale, name="softplus_scale"))


class Poisson(Family):
    """How many independent events occur, when `rate` of them are expected."""

    _REPARAMETERIZATION = NOT_REPARAMETERIZED

    def __init__(
        self,
        rate: TensorLike = None,
        log_rate: TensorLike = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Poisson",
    ) -> None:
        with self._building(locals()):
            if (rate is None) == (log_rate is None):
                raise ValueError("Must specify exactly one of rate and log_rate.")
            if rate is None:
                (self.log_rate,) = floats(log_rate=log_rate)
                self.rate = math.exp(self.log_rate, name="rate")
            else:
                (rate,) = floats(rate=rate)
                self.rate = _array.identity(self._positive(rate, "rate"), "rate")
                self.log_rate = math.log(self.rate, name="log_rate")
            self._define(self.rate)

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        return random.poisson(self.rate, [n], self.dtype, seed)

    def _log_prob(self, x: Tensor) -> Formula:
        x = self._whole(x, "A count")
        return x * self.log_rate - math.lgamma(1 + x) - self.rate

    def _cdf(self, x: Tensor) -> Formula:
        return math.igammac(1 + self._whole(x, "A count"), self.rate)

    def _mean(self) -> Formula:
        return _array.identity(self.rate)

    def _variance(self) -> Formula:
        return _array.identity(self.rate)

    def _mode(self) -> Formula:
        return math.floor(self.rate)
