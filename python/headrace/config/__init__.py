"""Questions about the process's devices. Settings go in a session's ConfigProto."""

from headrace import _lazy
from headrace.config import experimental

__all__ = ["experimental"]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, others="settings outside a session's ConfigProto")
