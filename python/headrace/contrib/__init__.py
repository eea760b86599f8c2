"""The parts of `tf.contrib` that programs use. Each loads on first use."""

from typing import TYPE_CHECKING

from headrace import _lazy

if TYPE_CHECKING:
    from headrace.contrib import lookup as lookup

_PARTS = _lazy.public_modules(__file__)

__dir__ = _lazy.directory(_PARTS)
__getattr__ = _lazy.attributes(__name__, submodules=_PARTS, others="this part of contrib")
