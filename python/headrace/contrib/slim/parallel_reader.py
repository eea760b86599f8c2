"""Reading records from several files at once."""

from collections.abc import Mapping
from typing import Any

import headrace as tf
from headrace import _lazy
from headrace._input.producers import fullness_name, summarize_fullness

__all__ = ["ParallelReader", "get_data_files", "parallel_read", "single_pass_read"]
__dir__ = _lazy.directory(__all__)


class ParallelReader:
    """Readers, with a thread each, that put their keys and records into one queue."""

    def __init__(
        self,
        reader_class: Any,
        common_queue: Any,
        num_readers: int = 4,
        reader_kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        if list(common_queue.dtypes) != [tf.string, tf.string]:
            raise TypeError(f"common_queue must hold two strings, not {common_queue.dtypes}")
        self.common_queue = common_queue
        self.num_readers = num_readers
        self._readers = [reader_class(**reader_kwargs or {}) for _ in range(num_readers)]

    def _filled_from(self, file_names: Any) -> Any:
        enqueues = [self.common_queue.enqueue(reader.read(file_names)) for reader in self._readers]
        tf.train.add_queue_runner(tf.train.QueueRunner(self.common_queue, enqueues))
        return self.common_queue

    def read(self, queue: Any, name: str | None = None) -> Any:
        """The next key and record of any of the files that `queue` names."""
        return self._filled_from(queue).dequeue(name=name)

    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> Any:
        """Vectors of keys and of records."""
        return self._filled_from(queue).dequeue_up_to(num_records, name)

    def num_records_produced(self, name: str | None = None) -> Any:
        """The total of all the readers."""
        return tf.add_n([reader.num_records_produced() for reader in self._readers], name)

    def num_work_units_completed(self, name: str | None = None) -> Any:
        """How many files have been read to their end."""
        return tf.add_n([reader.num_work_units_completed() for reader in self._readers], name)


def get_data_files(data_sources: Any) -> list[str]:
    """The files of a name, a pattern, or a list of either."""
    if isinstance(data_sources, list | tuple):
        files = [file for source in data_sources for file in get_data_files(source)]
    else:
        is_pattern = any(mark in data_sources for mark in "*?[")
        files = tf.gfile.Glob(data_sources) if is_pattern else [data_sources]
    if not files:
        raise ValueError(f"No data files found in {data_sources}")
    return files


def parallel_read(
    data_sources: Any,
    reader_class: Any,
    num_epochs: int | None = None,
    num_readers: int = 4,
    reader_kwargs: Mapping[str, Any] | None = None,
    shuffle: bool = True,
    dtypes: Any = None,
    capacity: int = 256,
    min_after_dequeue: int = 128,
    seed: int | None = None,
    scope: str | None = None,
) -> Any:
    """The next key and record. With `shuffle`, both the files and the records come at random."""
    files, dtypes = get_data_files(data_sources), dtypes or [tf.string, tf.string]
    with tf.name_scope(scope, "parallel_read"):
        names = tf.train.string_input_producer(files, num_epochs, shuffle, seed, name="filenames")
        records = (
            tf.RandomShuffleQueue(
                capacity, min_after_dequeue, dtypes, seed=seed, name="common_queue"
            )
            if shuffle
            else tf.FIFOQueue(capacity, dtypes, name="common_queue")
        )
        summarize_fullness(fullness_name(capacity), records.size(), capacity)
        return ParallelReader(reader_class, records, num_readers, reader_kwargs).read(names)


def single_pass_read(
    data_sources: Any,
    reader_class: Any,
    reader_kwargs: Mapping[str, Any] | None = None,
    scope: str | None = None,
) -> Any:
    """The next key and record, in order, for one epoch."""
    files = get_data_files(data_sources)
    with tf.name_scope(scope, "single_pass_read"):
        names = tf.train.string_input_producer(files, 1, False, capacity=1, name="filenames")
        return reader_class(**reader_kwargs or {}).read(names)
