"""What the tutorials of TensorFlow 1 import."""

from headrace import _lazy

__getattr__ = _lazy.attributes(__name__, submodules=["tutorials"])
