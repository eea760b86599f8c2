"""Builds TensorFlow's inner modules, such as `python.ops.array_ops`, from `_old_paths.PATHS`."""

from __future__ import annotations

import functools
import importlib
from types import ModuleType
from typing import Any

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


def resolve(target: str) -> Any:
    """The object at a dotted path below `headrace`, which itself is "tf"."""
    found: Any = importlib.import_module("headrace")
    for part in target.removeprefix("tf").split(".")[1:]:
        if hasattr(found, part):
            found = getattr(found, part)
        else:
            found = importlib.import_module(f"{found.__name__}.{part}")
    return found


class _OldModule(ModuleType):
    """A view of parts of headrace, which are imported when a name is first asked for."""

    def __init__(self, path: str) -> None:
        super().__init__(f"tensorflow.{path}")
        self.__path__ = []
        self.__spec__ = importlib.machinery.ModuleSpec(self.__name__, None, is_package=True)
        self.__location = path
        self.__namespaces: list[str] = []
        self.__targets: dict[str, str] = {}
        for entry in PATHS.get(path, "").split():
            name, _, target = entry.rpartition("=")
            if target.endswith(".*"):
                self.__namespaces.append(target.removesuffix(".*"))
            else:
                self.__targets[name or target.rpartition(".")[2]] = target

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [each for each in dir(self) if not each.startswith("_")]
        if name.startswith("__"):
            raise AttributeError(name)
        value = self.__find(name)
        setattr(self, name, value)
        return value

    def __find(self, name: str) -> Any:
        if name in self.__targets:
            return resolve(self.__targets[name])
        if name in _children()[self.__location]:
            return load(f"{self.__location}.{name}")
        for namespace in map(resolve, self.__namespaces):
            if hasattr(namespace, name):
                return getattr(namespace, name)
        raise _lazy.not_supported(f"{self.__name__}.{name}", "most of TensorFlow's internals")

    def __dir__(self) -> list[str]:
        names = {*self.__targets, *_children()[self.__location]}
        return sorted(names.union(*(dir(resolve(each)) for each in self.__namespaces)))


@functools.cache
def load(path: str) -> ModuleType:
    """The one module object for a path that `exists`."""
    return _OldModule(path)
