"""Carries `install_as_tensorflow` into child processes, which find this folder on PYTHONPATH.

Any Python program may be such a child, so nothing is imported until it asks for TensorFlow or
NumPy, and an interpreter that lacks headrace is left as it is.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))


def _execute(spec: Any) -> Any:
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module


def _has_headrace() -> bool:
    spec = importlib.util.find_spec("headrace")
    return spec is not None and spec.has_location  # a mere folder of that name has none


class _FirstImports:
    """Acts on the first import of TensorFlow, and on that of NumPy."""

    def __init__(self) -> None:
        self._awaited = {"tensorflow"}
        if os.environ.get("HEADRACE_OLD_NUMPY") == "1":
            self._awaited.add("numpy")

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name not in self._awaited or not _has_headrace():
            return None
        if name == "tensorflow":
            return importlib.machinery.ModuleSpec(name, self)  # type: ignore[arg-type]
        self._awaited.remove(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._awaited.add(name)  # this may be a mere probe
        if spec is not None:
            spec.loader = _OldNumpyLoader(spec.loader)  # type: ignore[assignment]
        return spec

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, stand_in: ModuleType) -> None:
        del sys.modules[stand_in.__name__]
        importlib.import_module("headrace").install_as_tensorflow()


class _OldNumpyLoader:
    """Loads NumPy with its own loader, and then restores its old names."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, numpy: Any) -> None:
        numpy.__loader__ = numpy.__spec__.loader = self._loader
        self._loader.exec_module(numpy)
        # By its path, since it may be `import headrace` that is importing NumPy.
        path = os.path.join(os.path.dirname(_HERE), "_old_numpy", "__init__.py")
        _execute(importlib.util.spec_from_file_location("_headrace_old_numpy", path)).restore()


def _run_hidden_sitecustomize() -> None:
    """Run the module of this name that Python would have found without this folder."""
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec is not None:
        _execute(spec)


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _FirstImports())
    _run_hidden_sitecustomize()
