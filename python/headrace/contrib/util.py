"""Between tensors, arrays and messages."""

from headrace import _lazy
from headrace._framework.constants import constant_value, make_ndarray, make_tensor_proto

__all__ = ["constant_value", "make_ndarray", "make_tensor_proto"]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, others="this part of contrib.util")
