"""Event files, which are records of Event messages."""

from __future__ import annotations

import itertools
import os
import time
from collections.abc import Iterator
from typing import Any

from headrace import _protos
from headrace._file_system import Path, accessing, local_path
from headrace._input.records import TFRecordWriter, tf_record_iterator


def summary_iterator(path: Path) -> Iterator[Any]:
    """Yield the events of a file."""
    for record in tf_record_iterator(local_path(path)):
        yield _protos.Event.FromString(record)


class EventsWriter:
    """Writes events to a new file, whose name starts with `file_prefix`.

    Each event goes to the operating system at once, so none is lost however the process ends.
    """

    def __init__(self, file_prefix: Path) -> None:
        self._prefix = local_path(file_prefix)
        self._suffix = self._path = ""
        self._records: TFRecordWriter | None = None

    def InitWithSuffix(self, suffix: str | bytes) -> None:
        """Start the file, with this at the end of its name."""
        self._suffix = os.fsdecode(suffix)
        self._opened()

    def FileName(self) -> bytes:
        """Return the path of the file."""
        if not self._path:
            self._opened()
        return os.fsencode(self._path)

    def WriteEvent(self, event: Any) -> None:
        """Add an Event. After `Close`, this starts another file."""
        if not is_message(event, "Event"):
            raise TypeError(f"Expected an Event, got {type(event).__name__}")
        records = self._opened()
        records.write(event.SerializeToString())
        records.flush()

    def Flush(self) -> None:
        """Do nothing, since no event is ever held back."""

    def Close(self) -> None:
        """Close the file."""
        records, self._records = self._records, None
        if records is not None:
            records.close()

    def _opened(self) -> TFRecordWriter:
        if self._records is None:
            self._path = self._claim_path()
            self._records = TFRecordWriter(self._path)
            self.WriteEvent(_protos.Event(wall_time=time.time(), file_version="brain.Event:2"))
        return self._records

    def _claim_path(self) -> str:
        """Names hold the time in seconds. If one is taken, the next keeps the files in order."""
        for second in itertools.count(int(time.time())):
            name = f"{self._prefix}.out.tfevents.{second}.{os.uname().nodename}{self._suffix}"
            with accessing(name):
                try:
                    open(name, "xb").close()
                    break
                except FileExistsError:
                    continue
        return name


def is_message(message: Any, kind: str) -> bool:
    """Whether this is such a message, of our class for it or of another, such as TensorBoard's."""
    return getattr(getattr(message, "DESCRIPTOR", None), "name", None) == kind
