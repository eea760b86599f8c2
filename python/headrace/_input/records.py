"""TFRecord files, read and written outside any graph."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from headrace import _core

_Path: TypeAlias = "str | bytes | os.PathLike[Any]"
_DEFLATE = 8  # zlib's only method


class TFRecordCompressionType:
    """The ways in which a record file can be compressed."""

    NONE = 0
    ZLIB = 1
    GZIP = 2


@dataclass(eq=False)
class TFRecordOptions:
    """How a record file is compressed. The settings are zlib's, and None takes its default.

    `flush_mode` and the buffer sizes are hints, which do not change the records.
    """

    compression_type: int | str | None = None
    flush_mode: int | None = None
    input_buffer_size: int | None = None
    output_buffer_size: int | None = None
    window_bits: int | None = None
    compression_level: int | None = None
    compression_method: int | None = None
    mem_level: int | None = None
    compression_strategy: int | None = None

    compression_type_map: ClassVar[dict[int, str]] = {
        TFRecordCompressionType.NONE: "",
        TFRecordCompressionType.ZLIB: "ZLIB",
        TFRecordCompressionType.GZIP: "GZIP",
    }

    def __post_init__(self) -> None:
        self.get_compression_type_string(self)

    @classmethod
    def get_compression_type_string(cls, options: TFRecordOptions | int | str | None) -> str:
        """The name of the compression that `options` asks for: '', 'ZLIB' or 'GZIP'."""
        kind = options.compression_type if isinstance(options, TFRecordOptions) else options
        for number, name in cls.compression_type_map.items():
            if (kind or "") in (number, name):
                return name
        raise ValueError(f"Not a valid compression_type: {kind!r}. Use 'GZIP', 'ZLIB' or None")


class TFRecordWriter:
    """Writes a file of records, in place of any that is there. Use it in a `with` block."""

    def __init__(self, path: _Path, options: TFRecordOptions | int | str | None = None) -> None:
        if not isinstance(options, TFRecordOptions):
            options = TFRecordOptions(options)
        if options.compression_method not in (None, _DEFLATE):
            raise ValueError(f"compression_method must be {_DEFLATE}, which is zlib's only one")
        self._writer = _core.RecordWriter(
            os.fsencode(path),
            TFRecordOptions.get_compression_type_string(options),
            -1 if options.compression_level is None else options.compression_level,
            options.window_bits or 15,
            options.mem_level or 9,
            options.compression_strategy or 0,
        )

    def __enter__(self) -> TFRecordWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def write(self, record: bytes) -> None:
        """Add a record."""
        if not isinstance(record, bytes):
            raise TypeError(f"A record must be bytes, not {type(record).__name__}")
        self._writer.write(record)

    def flush(self) -> None:
        """Let readers of the file see every record so far."""
        self._writer.flush()

    def close(self) -> None:
        """Finish the file."""
        self._writer.close()


def tf_record_iterator(
    path: _Path, options: TFRecordOptions | int | str | None = None
) -> Iterator[bytes]:
    """The records of a file. One that is damaged or cut short raises DataLossError."""
    compression = TFRecordOptions.get_compression_type_string(options)
    yield from iter(_core.RecordReader(os.fsencode(path), compression).read, None)
