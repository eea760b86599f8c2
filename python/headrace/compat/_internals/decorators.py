"""`util.deprecation` and `util.tf_export`, which come along with code copied out of TensorFlow.

Their decorators label TensorFlow's own API, so they leave a program's copy as it is.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from headrace import _lazy

__all__ = [
    "deprecated",
    "deprecated_arg_values",
    "deprecated_args",
    "deprecated_endpoints",
    "tf_export",
]
__dir__ = _lazy.directory(__all__)

_Decorated = TypeVar("_Decorated")


def tf_export(*labels: object, **options: object) -> Callable[[_Decorated], _Decorated]:
    """Return a decorator that changes nothing."""
    return lambda decorated: decorated


deprecated = deprecated_arg_values = deprecated_args = deprecated_endpoints = tf_export
