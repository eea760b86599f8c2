"""A package for each tutorial."""

from headrace import _lazy

__getattr__ = _lazy.attributes(__name__, submodules=["mnist"])
