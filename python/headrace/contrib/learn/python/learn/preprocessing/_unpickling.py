"""Reads a pickle as plain data: nothing that it names is imported or called."""

from __future__ import annotations

import pickle
from typing import IO, Any

import numpy as np


class Record:
    """Stands for an object. Each class or function that a file names is a subclass of this."""

    origin: tuple[str, str]
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _record(kind: Any, *_: Any) -> Record:
    if not issubclass(kind, Record):
        raise pickle.UnpicklingError("only records can be rebuilt")
    record: Record = kind()
    return record


def _scalar(dtype: Record, content: bytes) -> Any:
    return np.frombuffer(content, dtype.state[1] + dtype.arguments[0])[0].item() if content else ""


_BUILDERS = {"_reconstructor": _record, "defaultdict": lambda *_: {}, "scalar": _scalar}


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # Each answer is new, since a file can set attributes on it.
        if name in _BUILDERS:
            builder: Any = _BUILDERS[name]
            return lambda *arguments: builder(*arguments)  # noqa: PLW0108
        return type("Record", (Record,), {"origin": (module, name)})


def load(file: IO[bytes]) -> Any:
    """The file's containers, strings and numbers, with a `Record` for anything else."""
    return _Reader(file, encoding="utf-8", errors="surrogateescape").load()
