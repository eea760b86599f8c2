"""Names that load on first use, which keeps `import headrace` quick."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

SEE_COMPATIBILITY = "headrace's docs/compatibility.md lists what it has."


class NotSupportedError(AttributeError):
    """A part of TensorFlow that headrace leaves out. `hasattr` reports it as absent."""


def not_supported(name: str, feature: str) -> NotSupportedError:
    """Return the error for a name that belongs to a feature which is left out."""
    return NotSupportedError(
        f"{name} is not supported: headrace leaves out {feature}. See its docs/compatibility.md."
    )


def attributes(
    module_name: str,
    sources: Mapping[str, Iterable[str]] | None = None,
    *,
    submodules: Iterable[str] = (),
    unsupported: Mapping[str, Iterable[str]] | None = None,
    others: str | None = None,
) -> Callable[[str], Any]:
    """Return a `__getattr__` for a module.

    `sources` lists names under the module that defines them, and `unsupported` under the feature
    that they belong to. `others` is the feature that any other public name is taken to belong to.
    """
    source_of = {name: source for source, names in (sources or {}).items() for name in names}
    feature_of = {name: feature for feature, names in (unsupported or {}).items() for name in names}
    children = frozenset(submodules)

    def load(name: str) -> Any:
        if name in children:
            return importlib.import_module(f"{module_name}.{name}")
        if name in source_of:
            value = getattr(importlib.import_module(source_of[name]), name)
            setattr(sys.modules[module_name], name, value)
            return value
        if name in feature_of:
            raise not_supported(f"{module_name}.{name}", feature_of[name])
        if others is not None and not name.startswith("_"):
            raise not_supported(f"{module_name}.{name}", others)
        raise AttributeError(f"module {module_name!r} has no attribute {name!r}")

    return load


def directory(*groups: Iterable[str]) -> Callable[[], list[str]]:
    """Return a `__dir__` for a module, which lists these names and none that it merely imports."""
    return lambda: sorted(set().union(*groups))


def public_modules(file: str) -> list[str]:
    """The public modules and packages beside `file`. include/ and lib/ hold the C library."""
    return [
        name
        for name, extension in map(os.path.splitext, os.listdir(os.path.dirname(file)))
        if name[0].isalpha() and extension in ("", ".py") and name not in ("include", "lib")
    ]
