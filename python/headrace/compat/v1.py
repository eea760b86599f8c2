"""The whole API again, for programs that say `import tensorflow.compat.v1 as tf`."""

from typing import TYPE_CHECKING, Any

import headrace

if TYPE_CHECKING:
    from headrace import *


def __getattr__(name: str) -> Any:
    if name == "__path__":  # the import system asks, and this module is not a package
        raise AttributeError(name)
    return getattr(headrace, name)


def __dir__() -> list[str]:
    return dir(headrace)
