"""The entry point of a program that takes flags."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NoReturn

from headrace import _lazy, flags

__all__ = ["flags", "run"]
__dir__ = _lazy.directory(__all__)


def run(main: Callable[[list[str]], Any] | None = None, argv: list[str] | None = None) -> NoReturn:
    """Parse the flags, call `main` with the arguments that are left, and exit with its result.

    The default is the `main` of the running script. Flags that nobody has defined are left for it.
    """
    # Not before: it defines flags such as --log_dir, which programs define too.
    from absl import app

    app.run(
        main or sys.modules["__main__"].main,
        argv,
        flags_parser=lambda arguments: flags.FLAGS(arguments, known_only=True),
    )
