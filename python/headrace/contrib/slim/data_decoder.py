"""The interface of what turns a record into tensors."""

import abc
from collections.abc import Sequence
from typing import Any

from headrace import _lazy

__all__ = ["DataDecoder"]
__dir__ = _lazy.directory(__all__)


class DataDecoder(abc.ABC):
    """Knows the items, such as an image and a label, that records of some format hold."""

    @abc.abstractmethod
    def decode(self, data: Any, items: Sequence[str]) -> list[Any]:
        """A tensor for each of these items of one record."""

    @abc.abstractmethod
    def list_items(self) -> list[str]:
        """The names that `decode` knows."""
