"""Data sets and text preprocessing. They live in `python.learn`, where programs import them too."""

from typing import Any

from headrace import _lazy
from headrace.contrib.learn import python as python

__all__ = python.learn.__all__
__dir__ = _lazy.directory(__all__, ["python"])


def __getattr__(name: str) -> Any:
    return getattr(python.learn, name)
