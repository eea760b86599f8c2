"""TF-Slim: `contrib.layers` and `contrib.framework` under one name, with a training loop."""

from headrace import _lazy
from headrace.contrib import framework as _framework
from headrace.contrib import layers as _layers

_MODULES = _lazy.public_modules(__file__)
_SOURCES = {
    "headrace.contrib": ["layers", "losses", "metrics"],
    "headrace.contrib.framework": _framework.__all__,
    "headrace.contrib.layers": [name for name in _layers.__all__ if name not in _MODULES],
}

__all__ = list(set(_MODULES).union(*_SOURCES.values()))
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, _SOURCES, submodules=_MODULES, others="slim's networks")
