"""The handwritten digits, or any data set in their format, such as Fashion-MNIST."""

from __future__ import annotations

import gzip
import math
import os
import struct
import zlib
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from headrace import dtypes, random
from headrace.contrib.learn.python.learn.datasets import base

__all__ = [
    "DEFAULT_SOURCE_URL",
    "DataSet",
    "dense_to_one_hot",
    "extract_images",
    "extract_labels",
    "load_mnist",
    "read_data_sets",
]

DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"

_FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)
_GZIP_MAGIC = b"\x1f\x8b"
_UNSIGNED_BYTES = 0x800  # an IDX file's magic number is this plus the rank


def _read_idx(file: IO[bytes], rank: int) -> NDArray[np.uint8]:
    name = getattr(file, "name", "the file")
    print("Extracting", name)
    content = file.read()
    header = struct.Struct(f">{rank + 1}I")
    try:
        if content.startswith(_GZIP_MAGIC):
            content = gzip.decompress(content)
        magic, *shape = header.unpack_from(content)
    except (OSError, EOFError, zlib.error, struct.error) as error:
        raise ValueError(f"{name} is damaged ({error}): delete or replace it") from error
    if magic != _UNSIGNED_BYTES + rank:
        raise ValueError(f"Invalid magic number {magic} in {name}: delete or replace it")
    if len(content) < header.size + math.prod(shape):
        raise ValueError(f"{name} is damaged (too short for shape {shape}): delete or replace it")
    return np.frombuffer(content, np.uint8, math.prod(shape), header.size).reshape(shape)


def extract_images(f: IO[bytes]) -> NDArray[np.uint8]:
    """The images of an open file, gzipped or not, as [image, row, column, 1]."""
    return _read_idx(f, 3)[..., np.newaxis]


def extract_labels(f: IO[bytes], one_hot: bool = False, num_classes: int = 10) -> NDArray[Any]:
    """The labels of an open file, gzipped or not."""
    labels = _read_idx(f, 1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


def dense_to_one_hot(labels_dense: NDArray[Any], num_classes: int) -> NDArray[np.float64]:
    """A row for each label, with a one in that column."""
    rows: NDArray[np.float64] = np.eye(num_classes)[labels_dense.ravel()]
    return rows


class DataSet:
    """Images and labels, dealt out in batches.

    As in TensorFlow, making one seeds NumPy's global generator, which shuffles each epoch: from
    `seed`, or else from the graph's seed, or else at random.
    """

    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = dtypes.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        dtype = dtypes.as_dtype(dtype).base_dtype
        if dtype not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"Invalid image dtype {dtype.name}, expected uint8 or float32")
        graph_seed, own_seed = random.get_seed(seed)
        np.random.seed(graph_seed if seed is None else own_seed)
        if not fake_data:
            if len(images) != len(labels):
                raise ValueError(f"There are {len(images)} images, but {len(labels)} labels")
            if reshape:
                images = images.reshape(len(images), math.prod(images.shape[1:]))
            if dtype == dtypes.float32:
                images = np.multiply(images, np.float32(1 / 255), dtype=np.float32)
        self.one_hot = one_hot
        # Programs assign to these, so they keep TensorFlow's names.
        self._images = images
        self._labels = labels
        self._num_examples = 10000 if fake_data else len(images)
        self._epochs_completed = 0
        self._index_in_epoch = 0

    @property
    def images(self) -> Any:
        """All the images, in the order of this epoch. As float32 they lie in [0, 1]."""
        return self._images

    @property
    def labels(self) -> Any:
        """All the labels, in the order of this epoch."""
        return self._labels

    @property
    def num_examples(self) -> int:
        """The length of an epoch."""
        return self._num_examples

    @property
    def epochs_completed(self) -> int:
        """How many times a batch has run past the end."""
        return self._epochs_completed

    def next_batch(
        self, batch_size: int, fake_data: bool = False, shuffle: bool = True
    ) -> tuple[Any, Any]:
        """The next images and labels. What an epoch lacks is taken from the one that follows."""
        if fake_data:
            label = [1] + [0] * 9 if self.one_hot else 0
            return [[1] * 784] * batch_size, [label] * batch_size
        if shuffle and self._epochs_completed == self._index_in_epoch == 0:
            self._shuffle()
        lacking = self._index_in_epoch + batch_size - self._num_examples
        if lacking <= 0:
            return self._take(batch_size)
        last_images, last_labels = self._take(batch_size - lacking)
        self._epochs_completed += 1
        self._index_in_epoch = 0
        if shuffle:
            self._shuffle()
        images, labels = self._take(lacking)
        return np.concatenate([last_images, images]), np.concatenate([last_labels, labels])

    def _take(self, count: int) -> tuple[Any, Any]:
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch = rows.stop
        return self._images[rows], self._labels[rows]

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        self._images, self._labels = self.images[order], self.labels[order]


def _find(folder: base.StrPath, name: str) -> str | None:
    unpacked = name.removesuffix(".gz")
    # Some archivers restore the name that is stored inside, which has a dot.
    paths = (os.path.join(folder, n) for n in (name, unpacked, unpacked.replace("-idx", ".idx")))
    return next(filter(os.path.isfile, paths), None)


def _fetch(folder: base.StrPath, source_url: str) -> list[str]:
    try:
        return [
            _find(folder, name) or base.maybe_download(name, folder, source_url + name)
            for name in _FILES
        ]
    except OSError as error:
        missing = ", ".join(name for name in _FILES if not _find(folder, name))
        raise OSError(
            f"{error}\nPut these files, gzipped or not, in {os.path.abspath(folder)}: {missing}"
        ) from error


def read_data_sets(
    train_dir: base.StrPath,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str | None = DEFAULT_SOURCE_URL,
) -> base.Datasets:
    """Reads the four files in `train_dir`, and first downloads those that are not there.

    The first `validation_size` of the training examples are set aside.
    """
    if fake_data:
        return base.Datasets(*(DataSet([], [], True, one_hot, dtype, seed=seed) for _ in range(3)))
    arrays = []
    for name, path in zip(_FILES, _fetch(train_dir, source_url or DEFAULT_SOURCE_URL), strict=True):
        with open(path, "rb") as f:
            arrays.append(extract_images(f) if "images" in name else extract_labels(f, one_hot))
    images, labels, *test = arrays
    if not 0 <= validation_size <= len(images):
        raise ValueError(
            f"Validation size should be between 0 and {len(images)}, not {validation_size}"
        )
    kept = images[validation_size:], labels[validation_size:]
    set_aside = images[:validation_size], labels[:validation_size]
    return base.Datasets(
        *(DataSet(x, y, False, one_hot, dtype, reshape, seed) for x, y in (kept, set_aside, test))
    )


def load_mnist(train_dir: base.StrPath = "MNIST-data") -> base.Datasets:
    """`read_data_sets`, with a default folder."""
    return read_data_sets(train_dir)
