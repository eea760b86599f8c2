"""Gives the standard library back what programs written for Python 3.7 use."""

from __future__ import annotations

import collections
import collections.abc
import fractions
import functools
import inspect
import math
import random
import time
from typing import Any, NamedTuple


class ArgSpec(NamedTuple):
    """What `inspect.getargspec` returns."""

    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[Any, ...] | None


def _getargspec(func: Any) -> ArgSpec:
    return ArgSpec(*inspect.getfullargspec(func)[:4])


_sample = random.sample


@functools.wraps(_sample)
def _sample_sets_too(population: Any, k: int, **kwargs: Any) -> Any:
    is_set = isinstance(population, collections.abc.Set)
    return _sample(tuple(population) if is_set else population, k, **kwargs)


def restore() -> None:
    """Add what this release of Python lacks. Whatever works in it keeps its meaning."""
    for name in collections.abc.__all__:
        if name != "ByteString":  # which warns
            vars(collections).setdefault(name, getattr(collections.abc, name))
    vars(fractions).setdefault("gcd", math.gcd)
    vars(inspect).setdefault("getargspec", _getargspec)
    vars(time).setdefault("clock", time.process_time)
    vars(random)["sample"] = _sample_sets_too
