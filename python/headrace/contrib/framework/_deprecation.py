"""Decorators with which a program marks its own functions as deprecated."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import headrace as tf

Function = Callable[..., Any]


def _warning(
    date: str | None, instructions: str, once: bool, applies: Callable[[Mapping[str, Any]], bool]
) -> Function:
    def decorate(function: Function) -> Function:
        has_warned = False

        @functools.wraps(function)
        def warning(*args: Any, **kwargs: Any) -> Any:
            nonlocal has_warned
            given = inspect.signature(function).bind_partial(*args, **kwargs).arguments
            if not (once and has_warned) and applies(given):
                has_warned = True
                when = f"after {date}" if date else "in a future version"
                message = "This use of %s is deprecated, and will be removed %s. %s"
                tf.logging.warning(message, function.__qualname__, when, instructions)
            return function(*args, **kwargs)

        return warning

    return decorate


def deprecated(date: str | None, instructions: str, warn_once: bool = True) -> Function:
    """Logs a warning when the function is called."""
    return _warning(date, instructions, warn_once, lambda given: True)


def deprecated_args(
    date: str | None,
    instructions: str,
    *deprecated_arg_names_or_tuples: Any,
    warn_once: bool = True,
) -> Function:
    """Logs a warning when one of these is given. A pair is a name and the value that is allowed."""
    entries = [(e,) if isinstance(e, str) else e for e in deprecated_arg_names_or_tuples]

    def applies(given: Mapping[str, Any]) -> bool:
        return any(n in given and not any(given[n] is ok for ok in oks) for n, *oks in entries)

    return _warning(date, instructions, warn_once, applies)


def deprecated_arg_values(
    date: str | None, instructions: str, warn_once: bool = True, **deprecated_kwargs: Any
) -> Function:
    """Logs a warning when one of these arguments is given this value."""

    def applies(given: Mapping[str, Any]) -> bool:
        return any(n in given and given[n] == value for n, value in deprecated_kwargs.items())

    return _warning(date, instructions, warn_once, applies)
