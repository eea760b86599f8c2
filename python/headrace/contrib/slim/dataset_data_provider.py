"""Reading and decoding the examples of a `Dataset`."""

from collections.abc import Mapping
from typing import Any

from headrace import _lazy
from headrace.contrib.slim.data_provider import DataProvider
from headrace.contrib.slim.parallel_reader import parallel_read

__all__ = ["DatasetDataProvider"]
__dir__ = _lazy.directory(__all__)


class DatasetDataProvider(DataProvider):
    """The decoder's items, and under `record_key` the place that the record came from."""

    def __init__(
        self,
        dataset: Any,
        num_readers: int = 1,
        reader_kwargs: Mapping[str, Any] | None = None,
        shuffle: bool = True,
        num_epochs: int | None = None,
        common_queue_capacity: int = 256,
        common_queue_min: int = 128,
        record_key: str = "record_key",
        seed: int | None = None,
        scope: str | None = None,
    ) -> None:
        items = list(dataset.decoder.list_items())
        if record_key in items:
            raise ValueError(f"record_key {record_key!r} is also the name of a decoder's item")
        key, record = parallel_read(
            dataset.data_sources,
            dataset.reader,
            num_epochs,
            num_readers,
            reader_kwargs,
            shuffle,
            capacity=common_queue_capacity,
            min_after_dequeue=common_queue_min,
            seed=seed,
            scope=scope,
        )
        tensors = dict(zip(items, dataset.decoder.decode(record, items), strict=True))
        super().__init__({**tensors, record_key: key}, dataset.num_samples)
