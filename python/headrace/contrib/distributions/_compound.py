"""Distributions that are made of others."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from headrace import _array, math, nn
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    constant_value,
    convert_to_tensor,
    name_scope,
)
from headrace.distributions._base import NOT_REPARAMETERIZED, Distribution
from headrace.distributions._choices import Categorical
from headrace.distributions._divergence import RegisterKL, kl_divergence
from headrace.distributions._family import Family, Formula, outer, salted


def _known_rank(shape: TensorShape, what: str) -> int:
    if shape.ndims is None:
        raise ValueError(f"The rank of {what} must be known")
    return shape.ndims


class Independent(Distribution):
    """Counts the last axes of a batch, by default all but the first, as part of one event."""

    def __init__(
        self,
        distribution: Distribution,
        reinterpreted_batch_ndims: TensorLike = None,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        arguments = dict(locals())
        inner = self.distribution = distribution
        super().__init__(
            inner.dtype,
            inner.reparameterization_type,
            validate_args,
            inner.allow_nan_stats,
            arguments,
            inner._graph_parents,
            name or f"Independent{inner.name}",
        )
        if reinterpreted_batch_ndims is None:
            reinterpreted_batch_ndims = max(_known_rank(inner.batch_shape, "the batch") - 1, 0)
        with self._name_scope("init"):
            self.reinterpreted_batch_ndims = convert_to_tensor(reinterpreted_batch_ndims)
        count = constant_value(self.reinterpreted_batch_ndims)
        if count is None or count < 0:
            raise ValueError("reinterpreted_batch_ndims must be a constant, and not negative")
        inner.batch_shape.with_rank_at_least(int(count))
        self._axes = list(range(-int(count), 0))
        self._kept = slice(None, -int(count) or None)
        self._moved = slice(-int(count), None) if count else slice(0, 0)

    def _batch_shape(self) -> TensorShape:
        return self.distribution.batch_shape[self._kept]

    def _batch_shape_tensor(self) -> Formula:
        return self.distribution.batch_shape_tensor()[self._kept]

    def _event_shape(self) -> TensorShape:
        return self.distribution.batch_shape[self._moved].concatenate(self.distribution.event_shape)

    def _event_shape_tensor(self) -> Formula:
        moved = self.distribution.batch_shape_tensor()[self._moved]
        return _array.concat([moved, self.distribution.event_shape_tensor()], 0)

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        return self.distribution.sample(n, seed)

    def _log_prob(self, x: Tensor) -> Formula:
        return math.reduce_sum(self.distribution.log_prob(x), self._axes)

    def _entropy(self) -> Formula:
        return math.reduce_sum(self.distribution.entropy(), self._axes)

    def _mean(self) -> Formula:
        return self.distribution.mean()

    def _variance(self) -> Formula:
        return self.distribution.variance()

    def _mode(self) -> Formula:
        return self.distribution.mode()


@RegisterKL(Independent, Independent)
def _kl_independent(a: Independent, b: Independent, name: str | None = None) -> Formula:
    if a._axes != b._axes or not a.event_shape.is_compatible_with(b.event_shape):
        raise ValueError(f"Event shapes do not match: {a.event_shape} and {b.event_shape}")
    with name_scope(name, "kl_independent"):
        return math.reduce_sum(kl_divergence(a.distribution, b.distribution), a._axes)


class _Mixed(Family):
    """Subclasses put the components' results along one axis, between the batch and the event."""

    _REPARAMETERIZATION = NOT_REPARAMETERIZED

    def _mix(self, choice: Categorical, model: Distribution, count: int | None) -> None:
        if not isinstance(choice, Categorical):
            raise TypeError(f"The weights of a mixture must be a Categorical, not {choice!r}")
        if not choice.logits.shape[-1].is_compatible_with(count):
            raise ValueError(f"There are {choice.logits.shape[-1]} weights for {count} components")
        self._choice, self._model = choice, model
        self._axis = -1 - _known_rank(model.event_shape, "an event")
        self._define(choice.logits, dtype=model.dtype)

    def _each(self, statistic: Callable[[Distribution], Tensor]) -> Tensor:
        raise NotImplementedError

    def _each_at(self, function: Callable[[Distribution, Tensor], Tensor], x: Tensor) -> Tensor:
        raise NotImplementedError

    def _each_sample(self, n: TensorLike, seed: int | None) -> Tensor:
        raise NotImplementedError

    def _event_shape(self) -> TensorShape:
        return self._model.event_shape

    def _event_shape_tensor(self) -> Tensor:
        return self._model.event_shape_tensor()

    def _weighted(self, values: Tensor, weights: Tensor) -> Tensor:
        for _ in range(-1 - self._axis):
            weights = weights[..., None]
        return math.reduce_sum(values * weights, self._axis)

    def _log_weighted(self, logs: Tensor) -> Tensor:
        return math.reduce_logsumexp(logs + nn.log_softmax(self._choice.logits), -1)

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        draws = self._each_sample(n, salted(seed, "mixture"))
        size = self._choice.event_size
        logits = _array.broadcast_to(
            self._choice.logits, _array.concat([self.batch_shape_tensor(), [size]], 0)
        )
        chosen = Categorical(logits).sample(n, seed)
        return self._weighted(draws, _array.one_hot(chosen, size, dtype=self.dtype))

    def _log_prob(self, x: Tensor) -> Formula:
        return self._log_weighted(self._each_at(lambda d, x: d.log_prob(x), x))

    def _log_cdf(self, x: Tensor) -> Formula:
        return self._log_weighted(self._each_at(lambda d, x: d.log_cdf(x), x))

    def _mean(self) -> Formula:
        return self._weighted(self._each(lambda d: d.mean()), self._choice.probs)

    def _offsets(self) -> Formula:
        return self._each(lambda d: d.mean()) - _array.expand_dims(self._mean(), self._axis)

    def _variance(self) -> Formula:
        squares = self._each(lambda d: d.variance()) + math.square(self._offsets())
        return self._weighted(squares, self._choice.probs)


class Mixture(_Mixed):
    """Draws from the one of `components` that `cat` chooses. The graph is always static."""

    def __init__(
        self,
        cat: Categorical,
        components: Sequence[Distribution],
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        use_static_graph: bool = False,
        name: str = "Mixture",
    ) -> None:
        with self._building(locals()):
            if not components:
                raise ValueError("A mixture needs at least one component")
            if not all(isinstance(component, Distribution) for component in components):
                raise TypeError(f"Every component must be a Distribution: {components}")
            if any(component.dtype != components[0].dtype for component in components):
                raise TypeError(f"All components must have one dtype: {components}")
            self.cat, self.components, self.num_components = cat, list(components), len(components)
            self._mix(cat, components[0], len(components))

    def entropy_lower_bound(self, name: str = "entropy_lower_bound") -> Tensor:
        """The weighted mean of the components' entropies."""
        with self._name_scope(name):
            entropies = _array.stack([component.entropy() for component in self.components], -1)
            return math.reduce_sum(entropies * self.cat.probs, -1)

    def _batch_shape(self) -> TensorShape:
        shape = self.cat.batch_shape
        for component in self.components:
            shape = shape.merge_with(component.batch_shape)
        return shape

    def _batch_shape_tensor(self) -> Tensor:
        return self.cat.batch_shape_tensor()

    def _each(self, statistic: Callable[[Distribution], Tensor]) -> Tensor:
        return _array.stack([statistic(component) for component in self.components], self._axis)

    def _each_at(self, function: Callable[[Distribution, Tensor], Tensor], x: Tensor) -> Tensor:
        return _array.stack([function(component, x) for component in self.components], -1)

    def _each_sample(self, n: TensorLike, seed: int | None) -> Tensor:
        draws = [c.sample(n, salted(seed, str(i))) for i, c in enumerate(self.components)]
        return _array.stack(draws, self._axis)


class MixtureSameFamily(_Mixed):
    """A mixture whose components lie along the last batch axis of one distribution."""

    def __init__(
        self,
        mixture_distribution: Categorical,
        components_distribution: Distribution,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MixtureSameFamily",
    ) -> None:
        with self._building(locals()):
            self.mixture_distribution = mixture_distribution
            self.components_distribution = components_distribution
            count = components_distribution.batch_shape.with_rank_at_least(1)[-1].value
            self._mix(mixture_distribution, components_distribution, count)

    def _batch_shape(self) -> TensorShape:
        return self._model.batch_shape[:-1]

    def _batch_shape_tensor(self) -> Formula:
        return self._model.batch_shape_tensor()[:-1]

    def _each(self, statistic: Callable[[Distribution], Tensor]) -> Tensor:
        return statistic(self._model)

    def _each_at(self, function: Callable[[Distribution, Tensor], Tensor], x: Tensor) -> Tensor:
        return function(self._model, _array.expand_dims(x, self._axis))

    def _each_sample(self, n: TensorLike, seed: int | None) -> Tensor:
        return self._model.sample(n, seed)

    def _covariance(self) -> Formula:
        products = self._model.covariance() + outer(self._offsets())
        return math.reduce_sum(products * self._choice.probs[..., None, None], -3)
