"""Default arguments that hold for the length of a `with` block."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])

# For the key of each function, its keyword arguments.
Scope = dict[str, dict[str, Any]]

_open_scopes: list[Scope] = [{}]


def arg_scope_func_key(op: Callable[..., Any]) -> str:
    """The key under which a scope keeps the arguments of a function."""
    return getattr(op, "_key_op", None) or str(op)


def current_arg_scope() -> Scope:
    """The defaults that hold now."""
    return _open_scopes[-1]


def has_arg_scope(func: Callable[..., Any]) -> bool:
    """Whether `func` was decorated with `add_arg_scope`."""
    return hasattr(func, "_key_op")


def add_arg_scope(func: _Function) -> _Function:
    """A decorator that lets `arg_scope` supply keyword arguments."""
    key = f"<function {getattr(func, '__qualname__', func)} at {id(func):#x}>"

    @functools.wraps(func)
    def with_defaults(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **(current_arg_scope().get(key, {}) | kwargs))

    vars(with_defaults)["_key_op"] = key
    return cast(_Function, with_defaults)


def _check_decorated(func: Callable[..., Any]) -> None:
    if not has_arg_scope(func):
        raise ValueError(f"{func!r} is not decorated with @add_arg_scope")


def arg_scoped_arguments(func: Callable[..., Any]) -> tuple[str, ...]:
    """The names of the optional arguments of a function that has `add_arg_scope`."""
    _check_decorated(func)
    parameters = inspect.signature(func).parameters.values()
    return tuple(p.name for p in parameters if p.default is not p.empty)


@contextlib.contextmanager
def arg_scope(list_ops_or_scope: Any, **kwargs: Any) -> Iterator[Scope]:
    """A context in which these functions take `kwargs` as defaults, over those of outer contexts.

    It yields all the defaults. Given those in place of functions, it restores exactly them.
    """
    if isinstance(list_ops_or_scope, dict):
        if kwargs:
            raise ValueError("When a scope is entered again, kwargs must be empty")
        scope = dict(list_ops_or_scope)
    elif isinstance(list_ops_or_scope, list | tuple):
        scope = dict(current_arg_scope())
        for func in list_ops_or_scope:
            _check_decorated(func)
            key = arg_scope_func_key(func)
            scope[key] = scope.get(key, {}) | kwargs
    else:
        raise TypeError(
            f"list_ops_or_scope must be a list, a tuple or a scope, not {list_ops_or_scope!r}"
        )
    _open_scopes.append(scope)
    try:
        yield scope
    finally:
        _open_scopes.pop()
