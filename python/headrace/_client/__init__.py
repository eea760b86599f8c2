"""Running graphs, and calling back into Python from them."""

from headrace._client.host_functions import numpy_function, py_func
from headrace._client.session import InteractiveSession, Session

__all__ = ["InteractiveSession", "Session", "numpy_function", "py_func"]
