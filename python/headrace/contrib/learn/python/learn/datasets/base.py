"""Downloads, and tables of numbers in CSV files."""

from __future__ import annotations

import csv
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from headrace import _lazy

__all__ = [
    "Dataset",
    "Datasets",
    "load_csv_with_header",
    "load_csv_without_header",
    "maybe_download",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__, unsupported={"bundled data sets": ["load_boston", "load_iris"]}
)

StrPath = str | os.PathLike[str]

_TIMEOUT_SECONDS = 30  # of silence, not for a whole download


class Dataset(NamedTuple):
    """A row of features and a target for each example."""

    data: NDArray[Any]
    target: NDArray[Any]


class Datasets(NamedTuple):
    """The three parts of a data set."""

    train: Any
    validation: Any
    test: Any


def _rows(filename: StrPath) -> list[list[str]]:
    with open(filename, newline="", encoding="utf-8-sig") as file:
        return [row for row in csv.reader(file) if row]


def _table(
    filename: StrPath,
    rows: list[list[str]],
    width: int,
    dtypes: tuple[DTypeLike, DTypeLike],
    target_column: int,
) -> Dataset:
    """`width` and `dtypes` are those of the features, and then the target's dtype."""
    features, targets = [], []
    for row in rows:
        try:
            if len(row) != width + 1:
                raise ValueError(f"expected {width + 1} fields, found {len(row)}")
            fields = list(row)
            targets.append(np.asarray(fields.pop(target_column), dtypes[1]))
            features.append(np.asarray(fields, dtypes[0]))
        except ValueError as error:
            raise ValueError(f"{filename}: bad row {','.join(row)!r}: {error}") from None
    data = np.array(features, dtypes[0]).reshape(len(rows), width)
    return Dataset(data, np.array(targets, dtypes[1]))


def load_csv_with_header(
    filename: StrPath, target_dtype: DTypeLike, features_dtype: DTypeLike, target_column: int = -1
) -> Dataset:
    """Reads a table whose first row starts with the numbers of examples and of features."""
    header, *rows = _rows(filename) or [[]]
    try:
        count, width = map(int, header[:2])
    except ValueError:
        raise ValueError(
            f"{filename}: the header {','.join(header)!r} does not start with the numbers of "
            "examples and of features"
        ) from None
    if len(rows) != count:
        raise ValueError(f"{filename}: the header promises {count} rows, but {len(rows)} follow")
    return _table(filename, rows, width, (features_dtype, target_dtype), target_column)


def load_csv_without_header(
    filename: StrPath, target_dtype: DTypeLike, features_dtype: DTypeLike, target_column: int = -1
) -> Dataset:
    """Reads a table of which every row is an example."""
    rows = _rows(filename)
    width = len(rows[0]) - 1 if rows else 0
    return _table(filename, rows, width, (features_dtype, target_dtype), target_column)


def _download(url: str, path: Path) -> None:
    """The file appears whole or not at all."""
    import http.client  # these two are slow to import, and rarely needed
    import urllib.request

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=path.parent) as folder:
        partial = Path(folder, path.name)
        try:
            with (
                urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
                partial.open("wb") as file,
            ):
                shutil.copyfileobj(response, file)
                promised = int(response.headers.get("Content-Length", 0))
        except (http.client.HTTPException, ValueError) as error:
            raise OSError(repr(error)) from error
        if partial.stat().st_size < promised:
            raise OSError(f"only {partial.stat().st_size} of {promised} bytes arrived")
        partial.replace(path)


def maybe_download(filename: str, work_directory: StrPath, source_url: str) -> str:
    """The path of a file in `work_directory`, which is fetched first if it is not there."""
    path = os.path.join(work_directory, filename)
    if not os.path.exists(path):
        try:
            _download(source_url, Path(path))
        except OSError as error:
            raise OSError(f"Cannot download {source_url} to {path}: {error}") from error
        print("Successfully downloaded", filename, os.path.getsize(path), "bytes.")
    return path
