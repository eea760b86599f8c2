"""Kullback-Leibler divergences, which are registered by the pair of classes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from headrace import _array, math
from headrace._control_flow import Assert
from headrace._framework import Tensor, control_dependencies, name_scope

_Formula = TypeVar("_Formula", bound=Callable[..., Any])

_FORMULAS: dict[tuple[type, type], Callable[..., Any]] = {}


class RegisterKL:
    """Decorates `formula(a, b, name=None)`, for these two classes and their subclasses."""

    def __init__(self, dist_cls_a: type, dist_cls_b: type) -> None:
        self._key = dist_cls_a, dist_cls_b

    def __call__(self, kl_fn: _Formula) -> _Formula:
        if not callable(kl_fn):
            raise TypeError(f"kl_fn must be callable, not {kl_fn!r}")
        if self._key in _FORMULAS:
            a, b = self._key
            raise ValueError(f"KL({a.__name__} || {b.__name__}) has already been registered")
        _FORMULAS[self._key] = kl_fn
        return kl_fn


def kl_divergence(
    distribution_a: Any, distribution_b: Any, allow_nan_stats: bool = True, name: str | None = None
) -> Tensor:
    """KL(a || b), by the formula of the nearest pair of base classes that has one."""
    first, second = type(distribution_a), type(distribution_b)
    pairs = [(a, b) for a in first.__mro__ for b in second.__mro__ if (a, b) in _FORMULAS]
    if not pairs:
        raise NotImplementedError(f"No KL({first.__name__} || {second.__name__}) is registered")
    nearest = min(pairs, key=lambda p: first.__mro__.index(p[0]) + second.__mro__.index(p[1]))
    with name_scope("KullbackLeibler"):
        divergence: Tensor = _FORMULAS[nearest](distribution_a, distribution_b, name=name)
        if allow_nan_stats:
            return divergence
        exists = math.logical_not(math.reduce_any(math.is_nan(divergence)))
        report = f"KL({distribution_a.name} || {distribution_b.name}) is NaN"
        with control_dependencies([Assert(exists, [report])]):
            return _array.identity(divergence, name="checked_kl")
