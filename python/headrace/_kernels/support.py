"""What the kernels share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def each_string(function: Callable[[bytes], Any], strings: Any, dtype: Any = object) -> Array:
    """The result of `function` for each element of an array of bytes, or for one bytes object."""
    strings = np.asarray(strings, object)
    return np.array([function(each) for each in strings.flat], dtype).reshape(strings.shape)


def as_text(data: bytes) -> str:
    """Decode UTF-8, in such a way that `as_bytes` restores even the bytes that are not."""
    return data.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    """The inverse of `as_text`."""
    return text.encode(errors="surrogateescape")
