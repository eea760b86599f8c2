"""Calling the user's functions, which take whichever of the known arguments they like."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any


def parameters(function: Callable[..., Any]) -> list[str]:
    """The names of a function's parameters, without those that a partial has bound."""
    bound = function.keywords if isinstance(function, functools.partial) else {}
    return [
        name
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in bound
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


def call_with_wanted(function: Callable[..., Any], **offered: Any) -> Any:
    """Call a function with those of the arguments that it names."""
    return function(**{name: offered[name] for name in parameters(function) if name in offered})


def check_parameters(function: Callable[..., Any], role: str, known: set[str]) -> None:
    """Raise ValueError if a function has a parameter that it will never be given."""
    if unknown := sorted(set(parameters(function)) - known):
        raise ValueError(f"{role} has arguments that are not among {sorted(known)}: {unknown}")
