"""Makes NumPy behave as programs of TensorFlow 1's time expect.

A child process loads this package by its path, so it imports no headrace and its imports are
relative.
"""

from __future__ import annotations

import sys

import numpy as np

from . import calls, methods, names


def restore() -> None:
    """Bring back what NumPy has dropped."""
    if vars(np).get("_headrace_restored"):
        return
    vars(np)["_headrace_restored"] = True
    names.restore()
    methods.restore()
    calls.restore()
    _print_bare_scalars()


def _print_bare_scalars() -> None:
    """Print a list of losses as `[0.5]`, where NumPy 2 has `[np.float32(0.5)]`."""
    np.set_printoptions(legacy="1.21")
    # From NumPy 2.1 that holds for one thread, and the others start from these defaults.
    options = sys.modules.get("numpy._core.printoptions")
    if options is not None and hasattr(options, "default_format_options_dict"):
        options.default_format_options_dict["legacy"] = options.format_options.get()["legacy"]
