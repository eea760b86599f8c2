"""Datasets that read files, and a writer of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import dtypes, raw_ops
from headrace._framework import (
    DType,
    Operation,
    Tensor,
    TensorLike,
    TensorSpec,
    constant,
    convert_n_to_tensor,
)
from headrace.data._arguments import flags, int64s, paths, strings
from headrace.data._dataset import Dataset, _slices, build, expect_dataset
from headrace.data._transformations import parallel_interleave

_STRING = TensorSpec([], dtypes.string)


def _or(value: Any, default: Any) -> Any:
    return default if value is None else value


def _stream_inputs(compression_type: Any, buffer_size: TensorLike | None) -> dict[str, Tensor]:
    return strings(compression_type=_or(compression_type, "")) | int64s(
        buffer_size=_or(buffer_size, 256 << 10)
    )


def _expect_strings(dataset: Dataset, what: str) -> Dataset:
    spec = dataset.element_spec
    if not isinstance(spec, TensorSpec) or not _STRING.is_compatible_with(spec):
        raise TypeError(f"{what} must be a dataset of scalar strings, but its elements are {spec}")
    return dataset


class _FileDataset(Dataset):
    """A string for each record of some files, whose names may be a dataset too."""

    _OP: str

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: TensorLike | None = None,
        num_parallel_reads: TensorLike | None = None,
    ) -> None:
        self._read(filenames, compression_type, buffer_size, num_parallel_reads)

    def _read(
        self,
        filenames: Any,
        compression_type: Any,
        buffer_size: TensorLike | None,
        num_parallel_reads: TensorLike | None,
        **layout: TensorLike,
    ) -> None:
        if isinstance(filenames, Dataset):
            names = _expect_strings(filenames, "filenames")
        else:
            names = _slices(
                raw_ops.Reshape(tensor=paths(filenames), shape=[-1], name="flat_filenames")
            )

        def read(name: Tensor) -> Dataset:
            inputs = _stream_inputs(compression_type, buffer_size) | int64s(**layout)
            return build(self._OP, _STRING, filenames=name, **inputs)

        if num_parallel_reads is None:
            vars(self).update(vars(names.flat_map(read)))
        else:
            vars(self).update(vars(names.apply(parallel_interleave(read, num_parallel_reads))))


class TextLineDataset(_FileDataset):
    """The lines of text files, without their endings."""

    _OP = "TextLineDataset"


class TFRecordDataset(_FileDataset):
    """The records of TFRecord files. `compression_type` may be "GZIP" or "ZLIB"."""

    _OP = "TFRecordDataset"


class FixedLengthRecordDataset(_FileDataset):
    """The records of `record_bytes` each that lie between the header and the footer of files."""

    _OP = "FixedLengthRecordDatasetV2"

    def __init__(
        self,
        filenames: Any,
        record_bytes: TensorLike,
        header_bytes: TensorLike | None = None,
        footer_bytes: TensorLike | None = None,
        buffer_size: TensorLike | None = None,
        compression_type: Any = None,
        num_parallel_reads: TensorLike | None = None,
    ) -> None:
        self._read(
            filenames,
            compression_type,
            buffer_size,
            num_parallel_reads,
            record_bytes=record_bytes,
            header_bytes=_or(header_bytes, 0),
            footer_bytes=_or(footer_bytes, 0),
        )


class CsvDataset(Dataset):
    """A tuple of scalars for each row of CSV files.

    Each of `record_defaults` is the value of an empty field, or a dtype if the column is required.
    """

    def __init__(
        self,
        filenames: Any,
        record_defaults: Sequence[Any],
        compression_type: Any = None,
        buffer_size: TensorLike | None = None,
        header: TensorLike = False,
        field_delim: TensorLike = ",",
        use_quote_delim: TensorLike = True,
        na_value: TensorLike = "",
        select_cols: TensorLike | None = None,
    ) -> None:
        inputs = strings(filenames=filenames) | _stream_inputs(compression_type, buffer_size)
        defaults = convert_n_to_tensor(
            [constant([], x) if isinstance(x, DType) else x for x in record_defaults],
            name="record_defaults",
        )
        inputs |= flags(header=header, use_quote_delim=use_quote_delim)
        inputs |= strings(field_delim=field_delim, na_value=na_value)
        inputs |= int64s(select_cols=_or(select_cols, []))
        spec = tuple(TensorSpec([], default.dtype.base_dtype) for default in defaults)
        vars(self).update(vars(build("CSVDataset", spec, record_defaults=defaults, **inputs)))


class TFRecordWriter:
    """Writes a dataset of strings as a TFRecord file."""

    def __init__(self, filename: Any, compression_type: Any = None) -> None:
        self._inputs = strings(filename=filename, compression_type=_or(compression_type, ""))

    def write(self, dataset: Dataset) -> Operation:
        """The operation that writes the file."""
        records = _expect_strings(expect_dataset(dataset, "write"), "What is written")
        return raw_ops.DatasetToTFRecord(input_dataset=records._variant_tensor, **self._inputs)
