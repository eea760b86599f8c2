"""Taking a variable's rows or columns from a checkpoint whose vocabulary was another."""

from __future__ import annotations

import codecs
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import headrace as tf
from headrace._checkpoints.initializing import set_initial_value, whole_shape
from headrace._checkpoints.reader import CheckpointReader
from headrace._checkpoints.saveables import SaveSpec
from headrace._checkpoints.saver_ops import restored
from headrace._file_system import GFile, Path
from headrace._variables.variable import Variable


class _Fields(NamedTuple):
    new_vocab: Path
    new_vocab_size: int
    num_oov_buckets: int
    old_vocab: Path
    old_vocab_size: int
    backup_initializer: Any
    axis: int


class VocabInfo(_Fields):
    """The files, with a word on each line, that name a variable's rows now and in a checkpoint.

    Only so many lines count, or with -1 all. New words and the buckets after them start as
    `backup_initializer` has it, or as zeros. With `axis=1` the words name columns.
    """

    __slots__ = ()

    def __new__(
        cls,
        new_vocab: Path,
        new_vocab_size: int,
        num_oov_buckets: int,
        old_vocab: Path,
        old_vocab_size: int = -1,
        backup_initializer: Any = None,
        axis: int = 0,
    ) -> VocabInfo:
        if axis not in (0, 1):
            raise ValueError(f"axis must be 0 or 1, not {axis!r}")
        new, old = (new_vocab, new_vocab_size, num_oov_buckets), (old_vocab, old_vocab_size)
        return super().__new__(cls, *new, *old, backup_initializer, axis)


def initialize_by_words(parts: Sequence[Variable], prefix: str, name: str, info: VocabInfo) -> None:
    """Have a variable, or its parts, start as the tensor `name` in the new order of words."""
    stored = CheckpointReader(prefix).get_variable_to_shape_map().get(name)
    if stored is None:
        raise ValueError(f"Tensor {name} is not found in {prefix} checkpoint")
    old_words = _words(info.old_vocab, info.old_vocab_size)
    places = {word: place for place, word in enumerate(old_words)}
    if len(places) < len(old_words):
        raise ValueError(f"The vocabulary {info.old_vocab!r} has a word more than once")
    axis, shape, dtype = info.axis, whole_shape(parts[0]), parts[0].dtype.base_dtype
    if len(stored) <= axis or stored[axis] < len(old_words):
        raise ValueError(f"{name} has the shape {stored}, too small for {len(old_words)} words")

    def with_size(size: int) -> list[int]:
        return [*stored[:axis], size, *stored[axis + 1 :]]

    # What the checkpoint lacks comes from a fresh tensor, which is joined on after the stored one.
    words = [*_words(info.new_vocab, info.new_vocab_size), *[None] * info.num_oov_buckets]
    fresh = itertools.count(stored[axis])
    sources = [places[word] if word in places else next(fresh) for word in words]
    if not shape.is_compatible_with(with_size(len(words))):
        raise ValueError(
            f"{parts[0].name} has the shape {shape}, but its vocabulary and the tensor {name} "
            f"give {with_size(len(words))}"
        )
    backup = info.backup_initializer or tf.zeros_initializer()
    with tf.device("/cpu:0"):
        (old,) = restored(prefix, [SaveSpec(parts[0].value, "", name, dtype)], "old_vocabulary")
        added = tf.cast(backup(with_size(next(fresh) - stored[axis])), dtype)
        whole = tf.gather(tf.concat([old, added], axis), sources, axis=axis)
    for part in parts:
        span = part._save_slice_info
        set_initial_value(part, tf.slice(whole, span.var_offset, span.var_shape) if span else whole)


def _words(path: Path, count: int) -> list[bytes]:
    with GFile(path, "rb") as file:
        lines = list(itertools.islice(file, None if count < 0 else count))
    if len(lines) < count:
        raise ValueError(f"The vocabulary {path!r} has {len(lines)} words, not {count}")
    lines[:1] = [line.removeprefix(codecs.BOM_UTF8) for line in lines[:1]]
    return [line.removesuffix(b"\n") for line in lines]
