"""What all distributions share. Subclasses override the hooks, which keep TensorFlow's names."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from headrace import _array, dtypes, linalg, math
from headrace._framework import (
    DType,
    Tensor,
    TensorLike,
    TensorShape,
    as_shape,
    constant,
    constant_value,
    constant_value_as_shape,
    convert_to_tensor,
    name_scope,
)
from headrace.distributions._divergence import kl_divergence


class ReparameterizationType:
    """Whether gradients flow from a sample to the parameters."""

    def __init__(self, rep_type: str) -> None:
        self._rep_type = rep_type

    def __repr__(self) -> str:
        return f"<Reparameterization Type: {self._rep_type}>"


FULLY_REPARAMETERIZED = ReparameterizationType("FULLY_REPARAMETERIZED")
NOT_REPARAMETERIZED = ReparameterizationType("NOT_REPARAMETERIZED")


def _first_implemented(what: str, *ways: Callable[[], Any]) -> Tensor:
    for way in ways:
        with contextlib.suppress(NotImplementedError):
            result: Tensor = way()
            return result
    raise NotImplementedError(f"{what} is not implemented")


def _unimplemented(self: Distribution, *args: Any, **kwargs: Any) -> Tensor:
    raise NotImplementedError(f"{type(self).__name__} does not implement this")


class Distribution:
    """A batch of independent random variables. A draw has the shape batch_shape + event_shape.

    Each method calls the hook of its name with an underscore before it, and `sample` calls
    `_sample_n`. A missing hook is derived from a related one, such as `_prob` from `_log_prob`.
    """

    def __init__(
        self,
        dtype: DType,
        reparameterization_type: ReparameterizationType,
        validate_args: bool,
        allow_nan_stats: bool,
        parameters: Mapping[str, Any] | None = None,
        graph_parents: Iterable[Tensor] | None = None,
        name: str | None = None,
    ) -> None:
        if not name or not name.endswith("/"):
            with name_scope(name or type(self).__name__) as name:
                pass
        self._name = name
        self._dtype = dtype
        self._reparameterization_type = reparameterization_type
        self._validate_args = validate_args
        self._allow_nan_stats = allow_nan_stats
        self._parameters = dict(parameters or {})
        self._graph_parents = list(graph_parents or [])

    @property
    def name(self) -> str:
        """The scope of its operations."""
        return self._name

    @property
    def dtype(self) -> DType:
        """The type of a sample."""
        return self._dtype

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments that it was made with."""
        return {k: v for k, v in self._parameters.items() if k != "self" and k[:2] != "__"}

    @property
    def reparameterization_type(self) -> ReparameterizationType:
        """Whether gradients flow from a sample to the parameters."""
        return self._reparameterization_type

    @property
    def validate_args(self) -> bool:
        """Whether runs check that parameters and values are in range."""
        return self._validate_args

    @property
    def allow_nan_stats(self) -> bool:
        """Whether a statistic that does not exist is NaN, and not an error."""
        return self._allow_nan_stats

    @property
    def batch_shape(self) -> TensorShape:
        """How the independent variables are arranged, as far as that is known."""
        return as_shape(self._batch_shape())

    @property
    def event_shape(self) -> TensorShape:
        """The shape of one variable, as far as it is known."""
        return as_shape(self._event_shape())

    @classmethod
    def param_shapes(
        cls, sample_shape: TensorLike, name: str = "DistributionParamShapes"
    ) -> dict[str, Tensor]:
        """The shapes that the parameters need for `sample()` to have that shape."""
        with name_scope(name, values=[sample_shape]):
            return cls._param_shapes(sample_shape)

    @classmethod
    def param_static_shapes(cls, sample_shape: Any) -> dict[str, TensorShape]:
        """`param_shapes`, for a shape that is known."""
        shapes = cls.param_shapes(as_shape(sample_shape).as_list())
        return {name: constant_value_as_shape(shape) for name, shape in shapes.items()}

    def copy(self, **override_parameters_kwargs: Any) -> Distribution:
        """Another of its kind, with some arguments replaced."""
        return type(self)(**{**self.parameters, **override_parameters_kwargs})

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        """`batch_shape`, at run time."""
        return self._shape_tensor(self.batch_shape, self._batch_shape_tensor, name)

    def event_shape_tensor(self, name: str = "event_shape_tensor") -> Tensor:
        """`event_shape`, at run time."""
        return self._shape_tensor(self.event_shape, self._event_shape_tensor, name)

    def is_scalar_batch(self, name: str = "is_scalar_batch") -> Tensor:
        """Whether `batch_shape` is []."""
        return self._is_scalar(self.batch_shape, self.batch_shape_tensor, name)

    def is_scalar_event(self, name: str = "is_scalar_event") -> Tensor:
        """Whether `event_shape` is []."""
        return self._is_scalar(self.event_shape, self.event_shape_tensor, name)

    def sample(
        self, sample_shape: TensorLike = (), seed: int | None = None, name: str = "sample"
    ) -> Tensor:
        """Draws, of the shape sample_shape + batch_shape + event_shape."""
        with self._name_scope(name, [sample_shape]):
            shape = convert_to_tensor(sample_shape, dtypes.int32, name="sample_shape")
            known = constant_value(shape)
            count = math.reduce_prod(shape) if known is None else int(np.prod(known))
            if shape.shape.ndims != 1:
                shape = _array.reshape(shape, [-1]) if known is None else constant(known.ravel())
            draws = self._sample_n(count, seed)
            draws = _array.reshape(draws, _array.concat([shape, _array.shape(draws)[1:]], 0))
            static = constant_value_as_shape(shape).concatenate(self.batch_shape)
            draws.set_shape(static.concatenate(self.event_shape))
            return draws

    def log_prob(self, value: TensorLike, name: str = "log_prob") -> Tensor:
        """The logarithm of `prob`."""
        return self._at(value, name, self._log_prob, lambda x: math.log(self._prob(x)))

    def prob(self, value: TensorLike, name: str = "prob") -> Tensor:
        """The density or the mass at `value`."""
        return self._at(value, name, self._prob, lambda x: math.exp(self._log_prob(x)))

    def log_cdf(self, value: TensorLike, name: str = "log_cdf") -> Tensor:
        """The logarithm of `cdf`."""
        return self._at(value, name, self._log_cdf, lambda x: math.log(self._cdf(x)))

    def cdf(self, value: TensorLike, name: str = "cdf") -> Tensor:
        """P(X <= value)."""
        return self._at(value, name, self._cdf, lambda x: math.exp(self._log_cdf(x)))

    def log_survival_function(
        self, value: TensorLike, name: str = "log_survival_function"
    ) -> Tensor:
        """The logarithm of `survival_function`."""
        return self._at(
            value, name, self._log_survival_function, lambda x: math.log1p(-self.cdf(x))
        )

    def survival_function(self, value: TensorLike, name: str = "survival_function") -> Tensor:
        """P(X > value)."""
        return self._at(value, name, self._survival_function, lambda x: 1.0 - self.cdf(x))

    def quantile(self, value: TensorLike, name: str = "quantile") -> Tensor:
        """The inverse of `cdf`."""
        return self._at(value, name, self._quantile)

    def entropy(self, name: str = "entropy") -> Tensor:
        """In nats."""
        return self._statistic(name, self._entropy)

    def mean(self, name: str = "mean") -> Tensor:
        """The expected value."""
        return self._statistic(name, self._mean)

    def mode(self, name: str = "mode") -> Tensor:
        """The likeliest value."""
        return self._statistic(name, self._mode)

    def variance(self, name: str = "variance") -> Tensor:
        """The variance of each element."""
        return self._statistic(
            name, self._variance, lambda: math.square(self._stddev()), self._covariance_diagonal
        )

    def stddev(self, name: str = "stddev") -> Tensor:
        """The square root of `variance`."""
        return self._statistic(name, self._stddev, lambda: math.sqrt(self.variance()))

    def covariance(self, name: str = "covariance") -> Tensor:
        """A matrix for each vector in the batch."""
        return self._statistic(name, self._covariance)

    def kl_divergence(self, other: Distribution, name: str = "kl_divergence") -> Tensor:
        """KL(self || other)."""
        with self._name_scope(name):
            return self._kl_divergence(other)

    def cross_entropy(self, other: Distribution, name: str = "cross_entropy") -> Tensor:
        """The expected value of -other.log_prob."""
        with self._name_scope(name):
            return self._cross_entropy(other)

    def __str__(self) -> str:
        return f'{type(self).__name__}("{self.name}", {", ".join(self._facts())})'

    def __repr__(self) -> str:
        return f"<{type(self).__name__} '{self.name}' {' '.join(self._facts())}>"

    # Hooks.

    _Hook = Callable[..., Any]
    _sample_n: _Hook = _unimplemented
    _log_prob: _Hook = _unimplemented
    _prob: _Hook = _unimplemented
    _log_cdf: _Hook = _unimplemented
    _cdf: _Hook = _unimplemented
    _log_survival_function: _Hook = _unimplemented
    _survival_function: _Hook = _unimplemented
    _quantile: _Hook = _unimplemented
    _entropy: _Hook = _unimplemented
    _mean: _Hook = _unimplemented
    _mode: _Hook = _unimplemented
    _variance: _Hook = _unimplemented
    _stddev: _Hook = _unimplemented
    _covariance: _Hook = _unimplemented
    _batch_shape_tensor: _Hook = _unimplemented
    _event_shape_tensor: _Hook = _unimplemented

    def _batch_shape(self) -> TensorShape:
        return TensorShape(None)

    def _event_shape(self) -> TensorShape:
        return TensorShape(None)

    @classmethod
    def _param_shapes(cls, sample_shape: TensorLike) -> dict[str, Tensor]:
        raise NotImplementedError(f"param_shapes of {cls.__name__} is not implemented")

    def _kl_divergence(self, other: Distribution) -> Tensor:
        return kl_divergence(self, other, self.allow_nan_stats)

    def _cross_entropy(self, other: Distribution) -> Tensor:
        return math.add(self.entropy(), self._kl_divergence(other))

    # Tools.

    @contextlib.contextmanager
    def _name_scope(self, name: str | None = None, values: Any = None) -> Iterator[str]:
        inputs = [*(values or []), *self._graph_parents]
        with name_scope(self.name, values=inputs), name_scope(name) as scope:
            yield scope

    def _at(self, value: TensorLike, name: str, *ways: Callable[[Tensor], Any]) -> Tensor:
        with self._name_scope(name, [value]):
            x = convert_to_tensor(value, name="value", preferred_dtype=self.dtype)
            what = f"{name} of {type(self).__name__}"
            return _first_implemented(what, *(functools.partial(way, x) for way in ways))

    def _statistic(self, name: str, *ways: Callable[[], Any]) -> Tensor:
        with self._name_scope(name):
            return _first_implemented(f"{name} of {type(self).__name__}", *ways)

    def _covariance_diagonal(self) -> Tensor:
        return linalg.diag_part(self._covariance())

    def _shape_tensor(self, known: TensorShape, measure: Callable[[], Tensor], name: str) -> Tensor:
        with self._name_scope(name):
            return (
                constant(known.as_list(), dtypes.int32) if known.is_fully_defined() else measure()
            )

    def _is_scalar(self, known: TensorShape, measure: Callable[[], Tensor], name: str) -> Tensor:
        with self._name_scope(name):
            if known.ndims is not None:
                return constant(known.ndims == 0)
            return math.equal(_array.size(measure()), 0)

    def _facts(self) -> list[str]:
        shapes = f"batch_shape={self.batch_shape}", f"event_shape={self.event_shape}"
        return [*shapes, f"dtype={self.dtype.name}"]
