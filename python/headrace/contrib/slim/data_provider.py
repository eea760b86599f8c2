"""The tensors of one example, by name."""

from collections.abc import Mapping, Sequence
from typing import Any

from headrace import _lazy

__all__ = ["DataProvider"]
__dir__ = _lazy.directory(__all__)


class DataProvider:
    """Holds tensors that give the next example in each run."""

    def __init__(self, items_to_tensors: Mapping[str, Any], num_samples: int | None) -> None:
        self._items_to_tensors = items_to_tensors
        self._num_samples = num_samples

    def get(self, items: Sequence[str]) -> list[Any]:
        """The tensors of these items."""
        if not isinstance(items, list | tuple):
            raise ValueError(f"items must be a list or tuple, not {items!r}")
        if unknown := [item for item in items if item not in self._items_to_tensors]:
            raise ValueError(f"The items {unknown} are not among {self.list_items()}")
        return [self._items_to_tensors[item] for item in items]

    def list_items(self) -> list[str]:
        """The names that `get` knows."""
        return list(self._items_to_tensors)

    def num_samples(self) -> int | None:
        """The number of examples in an epoch."""
        return self._num_samples
