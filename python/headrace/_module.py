"""Objects that own variables."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from headrace import _framework, nest
from headrace._variables import Variable

__all__ = ["Module"]

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")


class Module:
    """A named object that finds the variables and other modules among its attributes."""

    def __init__(self, name: str | None = None) -> None:
        if name is None:
            name = _WORD_BOUNDARY.sub("_", type(self).__name__).lower()
        elif not (name.isascii() and name.isidentifier()):
            raise ValueError(f"The name of a module must be an identifier, but is {name!r}")
        self._name = name
        with _framework.name_scope(name) as scope:
            self._scope_name = scope

    @property
    def name(self) -> str:
        """The name that was given, or else that of the class in snake case."""
        return self._name

    @property
    def name_scope(self) -> _framework.name_scope:
        """A context that enters the module's name scope again."""
        return _framework.name_scope(self._scope_name)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Its variables, in the order of the attributes' names, and then those of its modules."""
        return tuple(leaf for leaf in self._leaves({id(self)}) if isinstance(leaf, Variable))

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        """Those of `variables` that are trainable."""
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def submodules(self) -> tuple[Module, ...]:
        """The modules that it holds, at any depth."""
        return tuple(leaf for leaf in self._leaves({id(self)}) if isinstance(leaf, Module))

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """A decorator that runs a method in the name scope of its module."""

        @functools.wraps(method)
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return scoped

    def _checkpoint_children(self) -> dict[str, Any]:
        return dict(vars(self))

    def _leaves(self, seen: set[int]) -> Iterator[Variable | Module]:
        modules = []
        for leaf in nest.flatten(vars(self)):
            if isinstance(leaf, (Variable, Module)) and id(leaf) not in seen:
                seen.add(id(leaf))
                yield leaf
                if isinstance(leaf, Module):
                    modules.append(leaf)
        for module in modules:
            yield from module._leaves(seen)
