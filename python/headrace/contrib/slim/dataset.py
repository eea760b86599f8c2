"""The description of a data set."""

from typing import Any

from headrace import _lazy

__all__ = ["Dataset"]
__dir__ = _lazy.directory(__all__)


class Dataset:
    """Files, the class that reads them, and what decodes a record. Keywords become attributes."""

    def __init__(
        self,
        data_sources: Any,
        reader: Any,
        decoder: Any,
        num_samples: int | None,
        items_to_descriptions: Any,
        **kwargs: Any,
    ) -> None:
        self.data_sources = data_sources
        self.reader = reader
        self.decoder = decoder
        self.num_samples = num_samples
        self.items_to_descriptions = items_to_descriptions
        vars(self).update(kwargs)
