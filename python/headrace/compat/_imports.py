"""Makes `import tensorflow` and its dotted children give headrace's own modules."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

import headrace
from headrace import _lazy
from headrace.compat import _old_modules, _old_python

_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_startup")


def install_as_tensorflow(*, old_numpy: bool = False) -> None:
    """Make `import tensorflow` give headrace, in this process and in those that it starts.

    With `old_numpy`, also restore what NumPy has dropped, such as `np.int` and ragged arrays.
    """
    if sys.modules.get("tensorflow") not in (None, headrace):
        raise RuntimeError(
            "TensorFlow is already imported. Call install_as_tensorflow() before anything imports "
            "it; in a notebook, restart the kernel first."
        )
    sys.modules["tensorflow"] = headrace
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    # Programs use these without importing them.
    vars(headrace).update(
        core=_old_modules.load("core"),
        python=_old_modules.load("python"),
        pywrap_tensorflow=_old_modules.load("python.pywrap_tensorflow"),
    )

    search_path = os.environ.get("PYTHONPATH")
    if not search_path:
        os.environ["PYTHONPATH"] = _STARTUP
    elif _STARTUP not in search_path.split(os.pathsep):
        os.environ["PYTHONPATH"] = _STARTUP + os.pathsep + search_path

    _old_python.restore()
    if old_numpy:
        from headrace.compat import _old_numpy

        _old_numpy.restore()
        os.environ["HEADRACE_OLD_NUMPY"] = "1"


class _Alias:
    """Loads a module that exists already, so that it has a second name and no second copy."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, stand_in: ModuleType) -> None:
        # Python looks for children only in a package, and in TensorFlow every namespace is one.
        vars(self._module).setdefault("__path__", [])
        sys.modules[stand_in.__name__] = self._module


class _Finder:
    """Answers for every name under `tensorflow`, lest Python load our files again under it."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        if package == "tensorflow":
            module = _find(name) if rest else headrace
        elif package == "headrace" and _is_asked_for_by_alias(name, path):
            # `from tensorflow.a import b` asks for b under the real name of a.
            module = _find(f"tensorflow.{rest}")
        else:
            return None
        return ModuleSpec(name, _Alias(module), is_package=True)  # type: ignore[arg-type]


def _is_asked_for_by_alias(name: str, path: Sequence[str] | None) -> bool:
    """Whether `name` is none of headrace's files, but is an old path or is left out on purpose."""
    parent, _, child = name.rpartition(".")
    rest = name.partition(".")[2]
    if not parent or parent.replace("headrace", "tensorflow", 1) not in sys.modules:
        return False
    if PathFinder.find_spec(name, path) is not None:
        return False
    try:
        getattr(sys.modules[parent], child)
    except _lazy.NotSupportedError:
        return True
    except AttributeError:
        pass
    return _old_modules.exists(rest)


def _find(name: str) -> ModuleType:
    """The module that stands for `name`, whose parent is imported."""
    parent_name, _, child = name.rpartition(".")
    parent, rest = sys.modules[parent_name], name.partition(".")[2]
    reason = f"No module named {name!r}. {_lazy.SEE_COMPATIBILITY}"
    try:
        found = getattr(parent, child)
        if isinstance(found, ModuleType):
            return found
    except _lazy.NotSupportedError as error:
        reason = str(error)
    except AttributeError:
        pass
    real_name = f"{parent.__name__}.{child}"
    if PathFinder.find_spec(real_name, parent.__path__) is not None:
        return importlib.import_module(real_name)
    if _old_modules.exists(rest):
        return _old_modules.load(rest)
    # Python replaces the message of an error that has the name which `from ... import` asked for.
    raise ModuleNotFoundError(reason, name=name if real_name != name else None)
