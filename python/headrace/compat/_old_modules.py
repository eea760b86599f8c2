"""Builds TensorFlow's inner modules, such as `python.ops.array_ops`, from `_old_paths.PATHS`."""

from __future__ import annotations

import functools
import importlib
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import headrace
from headrace import _lazy
from headrace.compat._old_paths import PATHS


@functools.cache
def _children() -> dict[str, set[str]]:
    """The children of each path of the table, and of each package above one."""
    children: dict[str, set[str]] = {path: set() for path in PATHS}
    for path in PATHS:
        while path:
            path, _, child = path.rpartition(".")
            children.setdefault(path, set()).add(child)
    return children


def exists(path: str) -> bool:
    """Whether there is an old module at this path below `tensorflow`."""
    return path in _children()


def _resolve(target: str) -> Any:
    """The object at a dotted path that starts with "tf"."""
    found: Any = headrace
    for part in target.split(".")[1:]:
        if hasattr(found, part):
            found = getattr(found, part)
        else:
            found = importlib.import_module(f"{found.__name__}.{part}")
    return found


def _listed(namespace: Any) -> list[str]:
    """The public names of a module, or those of an enum's values."""
    if not isinstance(namespace, ModuleType):
        return list(namespace.keys())
    return [name for name in dir(namespace) if not name.startswith("_")]


class _OldModule(ModuleType):
    """A view of parts of headrace, which are imported when a name is first asked for."""

    def __init__(self, path: str) -> None:
        super().__init__(f"tensorflow.{path}")
        self.__path__ = []
        self.__spec__ = ModuleSpec(self.__name__, None, is_package=True)
        self.__location = path
        self.__namespaces: list[str] = []
        self.__targets: dict[str, str] = {}
        for word in PATHS.get(path, "").split():
            if word.endswith(":"):
                namespace = word[:-1]
            elif word == "*":
                self.__namespaces.append(namespace)
            else:
                old_name, _, name = word.rpartition("=")
                self.__targets[old_name or name] = f"{namespace}.{name}"

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            # Our `math` and `random` must not replace the program's.
            public = {each: getattr(self, each) for each in _listed(self)}
            return [each for each, value in public.items() if not isinstance(value, ModuleType)]
        if name.startswith("__"):
            raise AttributeError(name)
        value = self.__find(name)
        setattr(self, name, value)
        return value

    def __find(self, name: str) -> Any:
        if name in self.__targets:
            return _resolve(self.__targets[name])
        if name in _children()[self.__location]:
            return load(f"{self.__location}.{name}")
        for namespace in map(_resolve, self.__namespaces):
            if hasattr(namespace, name):
                return getattr(namespace, name)
        raise _lazy.not_supported(f"{self.__name__}.{name}", "most of TensorFlow's internals")

    def __dir__(self) -> list[str]:
        names = {*self.__targets, *_children()[self.__location]}
        return sorted(names.union(*(_listed(_resolve(each)) for each in self.__namespaces)))


@functools.cache
def load(path: str) -> ModuleType:
    """The one module object for a path that `exists`."""
    return _OldModule(path)


class WithInnerModules(ModuleType):
    """The class of `contrib`: it gives each part its inner modules as the attribute `python`."""

    def __setattr__(self, name: str, part: Any) -> None:
        """Python calls this once it has imported a part."""
        super().__setattr__(name, part)
        if isinstance(part, ModuleType) and exists(path := f"contrib.{name}.python"):
            vars(part).setdefault("python", load(path))
