"""The handwritten digits, and a small network for them."""

from headrace import _lazy

__all__ = ["input_data", "mnist"]
__getattr__ = _lazy.attributes(__name__, submodules=__all__)
__dir__ = _lazy.directory(__all__)
