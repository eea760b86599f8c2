"""The entry point of a program that takes flags."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import absl.flags

from headrace import _lazy, flags

__all__ = ["flags", "run"]
__dir__ = _lazy.directory(__all__)


@contextlib.contextmanager
def _flags_set_aside() -> Iterator[None]:
    by_name = absl.flags.FLAGS._flags()
    defined = dict(by_name)
    by_name.clear()
    try:
        yield
    finally:
        by_name.update(defined)


def run(main: Callable[[list[str]], Any] | None = None, argv: list[str] | None = None) -> NoReturn:
    """Parse the flags, call `main` with the arguments that are left, and exit with its result.

    The default is the `main` of the running script. Flags that nobody has defined are left for it.
    """
    # Importing this defines flags such as --log_dir. A program's own of the same name prevail.
    with _flags_set_aside():
        from absl import app

    app.run(
        main or sys.modules["__main__"].main,
        argv,
        flags_parser=lambda arguments: flags.FLAGS(arguments, known_only=True),
    )
