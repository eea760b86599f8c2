"""The logger named "tensorflow", which programs also configure through `logging.getLogger`."""

from __future__ import annotations

import collections
import functools
import logging
import sys
from logging import DEBUG, ERROR, FATAL, INFO, WARN
from typing import Any

from headrace import _lazy

__all__ = [
    "DEBUG",
    "ERROR",
    "FATAL",
    "INFO",
    "WARN",
    "TaskLevelStatusMessage",
    "debug",
    "error",
    "fatal",
    "flush",
    "get_logger",
    "get_verbosity",
    "info",
    "log",
    "log_every_n",
    "log_first_n",
    "log_if",
    "set_verbosity",
    "vlog",
    "warn",
    "warning",
]
__dir__ = _lazy.directory(__all__)

_calls: collections.Counter[tuple[str, int]] = collections.Counter()


@functools.cache
def get_logger() -> logging.Logger:
    """Return the logger. It gets a handler of its own unless the root logger has one."""
    logger = logging.getLogger("tensorflow")
    if not logging.root.handlers:
        is_interactive = hasattr(sys, "ps1") or sys.flags.interactive
        if is_interactive and logger.level == logging.NOTSET:
            logger.setLevel(INFO)
        handler = logging.StreamHandler(sys.stdout if is_interactive else sys.stderr)
        handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
        logger.addHandler(handler)
    return logger


def get_verbosity() -> int:
    """Return the lowest level that is written."""
    return get_logger().getEffectiveLevel()


def set_verbosity(v: int | str) -> None:
    """Write messages of level `v` and above."""
    get_logger().setLevel(v)


def flush() -> None:
    """Flush the logger's handlers."""
    for handler in get_logger().handlers:
        handler.flush()


def _write(level: int, msg: object, args: tuple[Any, ...], **options: Any) -> None:
    """Log a message as coming from whoever called the public function."""
    get_logger().log(level, msg, *args, **{"stacklevel": 3, **options})


def log(level: int, msg: object, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at a level."""
    _write(level, msg, args, **kwargs)


def debug(msg: object, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at level DEBUG."""
    _write(DEBUG, msg, args, **kwargs)


def info(msg: object, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at level INFO."""
    _write(INFO, msg, args, **kwargs)


def warning(msg: object, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at level WARN."""
    _write(WARN, msg, args, **kwargs)


def error(msg: object, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at level ERROR."""
    _write(ERROR, msg, args, **kwargs)


def fatal(msg: object, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at level FATAL. The program goes on."""
    _write(FATAL, msg, args, **kwargs)


vlog = log
warn = warning
TaskLevelStatusMessage = error


def log_if(level: int, msg: object, condition: object, *args: Any) -> None:
    """Log `msg % args` if `condition` is true."""
    if condition:
        _write(level, msg, args)


def log_every_n(level: int, msg: object, n: int, *args: Any) -> None:
    """Log on the first call from a line, and on every `n`th after that."""
    if _earlier_calls() % n == 0:
        _write(level, msg, args)


def log_first_n(level: int, msg: object, n: int, *args: Any) -> None:
    """Log on the first `n` calls from a line."""
    if _earlier_calls() < n:
        _write(level, msg, args)


def _earlier_calls() -> int:
    caller = sys._getframe(2)
    line = caller.f_code.co_filename, caller.f_lineno
    _calls[line] += 1
    return _calls[line] - 1
