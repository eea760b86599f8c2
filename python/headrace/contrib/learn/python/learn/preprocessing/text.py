"""From documents to rows of word numbers."""

from __future__ import annotations

import inspect
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace import errors
from headrace.contrib.learn.python.learn.preprocessing import _unpickling
from headrace.contrib.learn.python.learn.preprocessing.categorical_vocabulary import (
    CategoricalVocabulary,
)

__all__ = ["TOKENIZER_RE", "VocabularyProcessor", "tokenizer"]

Tokenizer = Callable[[Iterable[Any]], Iterable[Any]]

# A run of capitals, the first part of a CamelCase word, or a word.
TOKENIZER_RE = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z][a-z]+(?=[A-Z])|['\w-]+")


def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    """The words of each document."""
    return (TOKENIZER_RE.findall(document) for document in iterator)


def _saved_tokenizer(module: str, name: str) -> Tokenizer:
    """The default one, or a function of the program's own that it has already defined."""
    if name == "tokenizer" and module.endswith("learn.preprocessing.text"):
        return tokenizer
    function = vars(sys.modules[module]).get(name) if module in sys.modules else None
    is_own = module == "__main__" or module.partition(".")[0] not in sys.stdlib_module_names
    if not (is_own and inspect.isfunction(function) and function.__module__ == module):
        raise ValueError(f"its tokenizer, {module}.{name}, must be defined before it is restored")
    return function


class VocabularyProcessor:
    """Numbers the words of documents, and cuts or pads each to `max_document_length`.

    Words that occur no more than `min_frequency` times get 0, as unknown ones and padding do.
    """

    def __init__(
        self,
        max_document_length: int,
        min_frequency: int = 0,
        vocabulary: CategoricalVocabulary | None = None,
        tokenizer_fn: Tokenizer | None = None,
    ) -> None:
        self.max_document_length = max_document_length
        self.min_frequency = min_frequency
        self.vocabulary_ = CategoricalVocabulary() if vocabulary is None else vocabulary
        self._tokenizer = tokenizer_fn or tokenizer

    def fit(self, raw_documents: Iterable[Any], unused_y: Any = None) -> VocabularyProcessor:
        """Learns the words and freezes the vocabulary. Returns itself."""
        for words in self._tokenizer(raw_documents):
            for word in words:
                self.vocabulary_.add(word)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def transform(self, raw_documents: Iterable[Any]) -> Iterator[NDArray[np.int64]]:
        """A row of numbers for each document."""
        for words in self._tokenizer(raw_documents):
            row = np.zeros(self.max_document_length, np.int64)
            for place, word in zip(range(len(row)), words, strict=False):
                row[place] = self.vocabulary_.get(word)
            yield row

    def fit_transform(
        self, raw_documents: Iterable[Any], unused_y: Any = None
    ) -> Iterator[NDArray[np.int64]]:
        """`fit`, and then `transform`."""
        if isinstance(raw_documents, Iterator):
            raw_documents = list(raw_documents)
        return self.fit(raw_documents).transform(raw_documents)

    def reverse(self, documents: Iterable[Iterable[int]]) -> Iterator[str]:
        """The words of each row, joined by spaces."""
        return (" ".join(map(self.vocabulary_.reverse, row)) for row in documents)

    def save(self, filename: str | os.PathLike[str]) -> None:
        """Writes a pickle, whole or not at all."""
        path = Path(filename)
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=path.parent) as folder:
            partial = Path(folder, path.name)
            partial.write_bytes(pickle.dumps(self))
            partial.replace(path)

    @classmethod
    def restore(cls, filename: str | os.PathLike[str]) -> VocabularyProcessor:
        """Reads what `save` wrote, here or in TensorFlow, without running anything in the file."""
        try:
            file = open(filename, "rb")  # noqa: SIM115
        except FileNotFoundError as error:
            raise errors.NotFoundError(None, None, str(error)) from None
        with file:
            try:
                return cls._from_state(_unpickling.load(file).state)
            except Exception as error:  # a damaged pickle can raise nearly anything
                raise ValueError(f"Cannot restore a vocabulary from {filename}: {error}") from error

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> VocabularyProcessor:
        saved, vocabulary = state["vocabulary_"].state, CategoricalVocabulary()
        vars(vocabulary).update({key: saved[key] for key in vars(vocabulary) if key in saved})
        vocabulary._freq = dict(vocabulary._freq)
        function = _saved_tokenizer(*state["_tokenizer"].origin)
        return cls(state["max_document_length"], state["min_frequency"], vocabulary, function)
