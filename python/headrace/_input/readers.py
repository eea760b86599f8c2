"""Readers, which take the names of files from a queue and give out their records."""

from __future__ import annotations

from typing import Any

from headrace import raw_ops
from headrace._framework import Operation, Tensor, TensorLike
from headrace._input.records import TFRecordOptions


class ReaderBase:
    """The ops of the reader behind `reader_ref`. Each record has a key that says where it lies."""

    def __init__(self, reader_ref: Tensor, supports_serialize: bool = False) -> None:
        self._reader_ref = reader_ref
        self._supports_serialize = supports_serialize

    @property
    def reader_ref(self) -> Tensor:
        """The reader's handle."""
        return self._reader_ref

    @property
    def supports_serialize(self) -> bool:
        """Whether `serialize_state` and `restore_state` work."""
        return self._supports_serialize

    def read(self, queue: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
        """The next key and record. When a file ends, it takes another name from `queue`."""
        pair: tuple[Tensor, Tensor] = raw_ops.ReaderReadV2(
            reader_handle=self._reader_ref, queue_handle=_handle(queue), name=name
        )
        return pair

    def read_up_to(
        self, queue: Any, num_records: TensorLike, name: str | None = None
    ) -> tuple[Tensor, Tensor]:
        """The next `num_records` keys and records, or fewer at the end of a file."""
        pair: tuple[Tensor, Tensor] = raw_ops.ReaderReadUpToV2(
            reader_handle=self._reader_ref,
            queue_handle=_handle(queue),
            num_records=num_records,
            name=name,
        )
        return pair

    def num_records_produced(self, name: str | None = None) -> Tensor:
        """How many records have been read."""
        return raw_ops.ReaderNumRecordsProducedV2(reader_handle=self._reader_ref, name=name)

    def num_work_units_completed(self, name: str | None = None) -> Tensor:
        """How many files have been read to their end."""
        return raw_ops.ReaderNumWorkUnitsCompletedV2(reader_handle=self._reader_ref, name=name)

    def serialize_state(self, name: str | None = None) -> Tensor:
        """The reader's progress, as a string."""
        return raw_ops.ReaderSerializeStateV2(reader_handle=self._reader_ref, name=name)

    def restore_state(self, state: TensorLike, name: str | None = None) -> Operation:
        """An op that takes up the progress that `serialize_state` gave."""
        return raw_ops.ReaderRestoreStateV2(reader_handle=self._reader_ref, state=state, name=name)

    def reset(self, name: str | None = None) -> Operation:
        """An op that drops the open file, and sets the counts to zero."""
        return raw_ops.ReaderResetV2(reader_handle=self._reader_ref, name=name)


class WholeFileReader(ReaderBase):
    """Gives the name and the contents of each file."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(raw_ops.WholeFileReaderV2(name=name), supports_serialize=True)


class IdentityReader(ReaderBase):
    """Gives each string of the queue as both key and record, and opens nothing."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(raw_ops.IdentityReaderV2(name=name), supports_serialize=True)


class TextLineReader(ReaderBase):
    """Gives the lines of text files, without their endings or a byte order mark."""

    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        super().__init__(raw_ops.TextLineReaderV2(skip_header_lines=skip_header_lines, name=name))


class FixedLengthRecordReader(ReaderBase):
    """Gives pieces of `record_bytes` that start `hop_bytes` apart, or by default end to end.

    `encoding` may be 'GZIP' or 'ZLIB'. A last piece that is too short is dropped.
    """

    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
    ) -> None:
        handle = raw_ops.FixedLengthRecordReaderV2(
            record_bytes=record_bytes,
            header_bytes=header_bytes,
            footer_bytes=footer_bytes,
            hop_bytes=hop_bytes,
            encoding=encoding,
            name=name,
        )
        super().__init__(handle)


class TFRecordReader(ReaderBase):
    """Gives the records of TFRecord files."""

    def __init__(
        self, name: str | None = None, options: TFRecordOptions | int | str | None = None
    ) -> None:
        compression = TFRecordOptions.get_compression_type_string(options)
        super().__init__(raw_ops.TFRecordReaderV2(compression_type=compression, name=name))


def _handle(queue: Any) -> Any:
    return queue if isinstance(queue, Tensor) else queue.queue_ref
