"""Whole pipelines, from CSV or Example files to batches of features by name."""

from __future__ import annotations

import collections
import csv
import gzip
import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from headrace import dtypes, gfile
from headrace import io as tf_io
from headrace._framework import TensorLike, constant
from headrace.data import _transformations
from headrace.data._dataset import Dataset
from headrace.data._files import CsvDataset, TFRecordDataset
from headrace.data._transformations import Transformation

# From the narrowest to the widest.
_COLUMN_TYPES = (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64, dtypes.string)


def parse_example_dataset(
    features: Mapping[str, Any], num_parallel_calls: TensorLike = 1
) -> Transformation:
    """Parses each batch of serialized Examples into a dictionary of features."""
    if not features:
        raise ValueError(f"Missing: features was {features}")
    return lambda dataset: dataset.map(
        lambda batch: tf_io.parse_example(batch, features), num_parallel_calls
    )


def _shuffled_epochs(
    dataset: Dataset, shuffle: bool, buffer_size: int, seed: int | None, num_epochs: int | None
) -> Dataset:
    if shuffle:
        dataset = dataset.shuffle(buffer_size, seed)
    return dataset if num_epochs == 1 else dataset.repeat(num_epochs)


def _split_label(features: dict[str, Any], label: str | None) -> Any:
    return features if label is None else (features, features.pop(label))


def make_batched_features_dataset(
    file_pattern: Any,
    batch_size: int,
    features: Mapping[str, Any],
    reader: Callable[..., Dataset] = TFRecordDataset,
    label_key: str | None = None,
    reader_args: Sequence[Any] | None = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: int | None = None,
    prefetch_buffer_size: int | None = None,
    reader_num_threads: int | None = None,
    parser_num_threads: int | None = None,
    sloppy_ordering: bool = False,
    drop_final_batch: bool = False,
) -> Dataset:
    """Batches of features from files of Examples, each paired with its labels if there is a key."""
    if label_key is not None and label_key not in features:
        raise ValueError(f"The label_key {label_key!r} must be one of the features' keys")
    records = Dataset.list_files(file_pattern, shuffle, shuffle_seed).apply(
        _transformations.parallel_interleave(
            lambda name: reader(name, *(reader_args or ())),
            reader_num_threads or 1,
            sloppy=sloppy_ordering,
        )
    )
    if isinstance(records.element_spec, tuple):  # keys and values
        records = records.map(lambda _, value: value)
    records = _shuffled_epochs(records, shuffle, shuffle_buffer_size, shuffle_seed, num_epochs)
    batches = records.batch(batch_size, drop_final_batch or num_epochs is None)
    parsed = batches.apply(parse_example_dataset(features, parser_num_threads or 2))
    if label_key is not None:
        parsed = parsed.map(lambda found: _split_label(found, label_key))
    return parsed.prefetch(prefetch_buffer_size)


def _rows(path: str, compression_type: str | None, dialect: dict[str, Any]) -> Iterator[list[str]]:
    if compression_type not in (None, "", "GZIP"):
        raise ValueError(
            f"Cannot look into files of compression type {compression_type!r}: "
            "give column_names and column_defaults"
        )
    opener: Any = gzip.open if compression_type else open
    with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        yield from csv.reader(file, **dialect)


def _narrowest_type(field: str) -> int:
    """A position in _COLUMN_TYPES."""
    try:
        number = int(field)
        if dtypes.int64.min <= number <= dtypes.int64.max:
            return 0 if dtypes.int32.min <= number <= dtypes.int32.max else 1
    except ValueError:
        pass
    try:
        return 3 if np.inf > abs(float(field)) > float(np.finfo(np.float32).max) else 2
    except ValueError:
        return 4


def _inferred_defaults(rows: list[list[str]], columns: Sequence[int], na_value: str) -> list[Any]:
    defaults = []
    for column in columns:
        fields = [row[column] for row in rows if row[column] not in ("", na_value)]
        dtype = _COLUMN_TYPES[max(map(_narrowest_type, fields), default=-1)]
        defaults.append(constant(["" if dtype == dtypes.string else 0], dtype))
    return defaults


def _selected(names: list[str], select_columns: Sequence[int | str] | None) -> list[int]:
    if select_columns is None:
        return list(range(len(names)))
    for column in select_columns:
        if column not in (names if isinstance(column, str) else range(len(names))):
            raise ValueError(f"select_columns has {column!r}, but the columns are {names}")
    positions = sorted(names.index(c) if isinstance(c, str) else c for c in select_columns)
    if len(set(positions)) != len(positions):
        raise ValueError("select_columns contains duplicate columns")
    return positions


def make_csv_dataset(
    file_pattern: Any,
    batch_size: int,
    column_names: Sequence[str] | None = None,
    column_defaults: Sequence[Any] | None = None,
    label_name: str | None = None,
    select_columns: Sequence[int | str] | None = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: int | None = None,
    prefetch_buffer_size: int | None = None,
    num_parallel_reads: int | None = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: str | None = None,
    ignore_errors: bool = False,
) -> Dataset:
    """Batches of columns by name from CSV files, each paired with its labels if there is a name.

    The names come from the header, and the types from the first rows, unless they are given.
    """
    patterns = file_pattern if isinstance(file_pattern, list | tuple) else [file_pattern]
    files = [path for pattern in patterns for path in sorted(gfile.Glob(os.fspath(pattern)))]
    if not files:
        raise ValueError(f"No files match {file_pattern}")
    dialect = {
        "delimiter": field_delim,
        "quoting": csv.QUOTE_MINIMAL if use_quote_delim else csv.QUOTE_NONE,
    }
    if column_names is None:
        if not header:
            raise ValueError("Cannot infer column names without a header line.")
        headers = [next(_rows(path, compression_type, dialect), []) for path in files]
        if not headers[0] or any(each != headers[0] for each in headers):
            raise ValueError(f"The files must have one and the same header: {files}")
        column_names = headers[0]
    names = list(column_names)
    if len(set(names)) != len(names):
        raise ValueError(f"Cannot have duplicate column names: {names}")
    columns = _selected(names, select_columns)
    keys = [names[column] for column in columns]
    if label_name is not None and label_name not in keys:
        raise ValueError(f"label_name {label_name!r} must be one of the columns {keys}")
    if column_defaults is None:
        bodies = (
            itertools.islice(_rows(f, compression_type, dialect), int(header), None) for f in files
        )
        sample = list(
            itertools.islice(itertools.chain.from_iterable(bodies), num_rows_for_inference)
        )
        for row in sample:
            if len(row) != len(names):
                raise ValueError(f"Expected {len(names)} fields in each row, but one is {row}")
        column_defaults = _inferred_defaults(sample, columns, na_value)
    elif len(column_defaults) != len(columns):
        raise ValueError(f"There are {len(columns)} columns, but {len(column_defaults)} defaults")

    def read(path: TensorLike) -> Dataset:
        selected = None if select_columns is None else columns
        options = (header, field_delim, use_quote_delim, na_value, selected)
        rows = CsvDataset(path, column_defaults, compression_type, None, *options)
        return rows.apply(_transformations.ignore_errors()) if ignore_errors else rows

    def by_name(*values: Any) -> Any:
        return _split_label(collections.OrderedDict(zip(keys, values, strict=True)), label_name)

    paths = Dataset.from_tensor_slices(files)
    if shuffle:
        paths = paths.shuffle(len(files), shuffle_seed)
    rows = paths.apply(
        _transformations.parallel_interleave(read, num_parallel_reads or 1, sloppy=sloppy)
    )
    rows = _shuffled_epochs(rows, shuffle, shuffle_buffer_size, shuffle_seed, num_epochs)
    return rows.batch(batch_size, num_epochs is None).map(by_name).prefetch(prefetch_buffer_size)
