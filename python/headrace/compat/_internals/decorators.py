"""`util.deprecation` and `util.tf_export`, which come along with code copied out of TensorFlow."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from headrace import _lazy, logging

__all__ = [
    "deprecated",
    "deprecated_arg_values",
    "deprecated_args",
    "deprecated_endpoints",
    "tf_export",
]
__dir__ = _lazy.directory(__all__)

_Decorated = TypeVar("_Decorated")
_Decorator = Callable[[Any], Any]


def tf_export(*labels: object, **options: object) -> Callable[[_Decorated], _Decorated]:
    """Return a decorator that changes nothing: it gives a place in TensorFlow's own namespaces."""
    return lambda decorated: decorated


deprecated_endpoints = tf_export


def _warning_of(
    faults: Callable[[Mapping[str, Any]], list[str]], date: str | None, advice: str, once: bool
) -> _Decorator:
    """A decorator that logs the `faults` of a call, given the arguments by name."""
    if not advice:
        raise ValueError("A deprecation needs instructions that say what to use instead")
    removal = f"after {date}" if date else "in a future version"

    def decorate(function: Any) -> Any:
        if isinstance(function, type):  # it must stay a class, for those who derive from it
            if (initializer := cast(Any, function).__init__) is not object.__init__:
                cast(Any, function).__init__ = decorate(initializer)
            return function
        if isinstance(function, property):
            return function.getter(decorate(function.fget))
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(function.__func__))
        signature, name = inspect.signature(function), function.__qualname__
        logged: set[str] = set()

        @functools.wraps(function)
        def warning(*args: Any, **kwargs: Any) -> Any:
            for fault in faults({**signature.bind(*args, **kwargs).arguments, **kwargs}):
                if not (once and fault in logged):
                    logged.add(fault)
                    message = "%s%s is deprecated and will be removed %s. %s"
                    logging.warning(message, name, fault, removal, advice)
            return function(*args, **kwargs)

        return warning

    return decorate


def _is_same(given: Any, value: Any) -> bool:
    """Equality for plain values, and identity for those such as arrays where it is no bool."""
    return given is value or (isinstance(given, int | float | str) and given == value)


def deprecated(date: str | None, instructions: str, warn_once: bool = True) -> _Decorator:
    """Return a decorator that logs a warning when the function is called."""
    return _warning_of(lambda _: [""], date, instructions, warn_once)


def deprecated_args(
    date: str | None, instructions: str, *names: str | tuple[str, Any], warn_once: bool = True
) -> _Decorator:
    """Warns of calls that pass these arguments. A pair of a name and a value spares that value."""
    spared = dict((name, object()) if isinstance(name, str) else name for name in names)

    def faults(given: Mapping[str, Any]) -> list[str]:
        return [f" with {k}" for k in spared if k in given and not _is_same(given[k], spared[k])]

    return _warning_of(faults, date, instructions, warn_once)


def deprecated_arg_values(
    date: str | None, instructions: str, warn_once: bool = True, **values: Any
) -> _Decorator:
    """Warns of calls that pass these values."""

    def faults(given: Mapping[str, Any]) -> list[str]:
        return [f" with {k}={v}" for k, v in values.items() if k in given and _is_same(given[k], v)]

    return _warning_of(faults, date, instructions, warn_once)
