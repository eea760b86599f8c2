"""What `tf.gfile` and `tf.io.gfile` share: TensorFlow's rules for paths, and its errors."""

from __future__ import annotations

import contextlib
import errno
import os
import re
from collections.abc import Iterator
from typing import IO, Any, TypeAlias

from headrace import errors

Path: TypeAlias = "str | bytes | os.PathLike[str]"

_CODES = {
    errno.EACCES: errors.PERMISSION_DENIED,
    errno.EDQUOT: errors.RESOURCE_EXHAUSTED,
    errno.EEXIST: errors.ALREADY_EXISTS,
    errno.EFBIG: errors.OUT_OF_RANGE,
    errno.EINVAL: errors.INVALID_ARGUMENT,
    errno.EISDIR: errors.FAILED_PRECONDITION,
    errno.EMFILE: errors.RESOURCE_EXHAUSTED,
    errno.ENAMETOOLONG: errors.INVALID_ARGUMENT,
    errno.ENOENT: errors.NOT_FOUND,
    errno.ENOSPC: errors.RESOURCE_EXHAUSTED,
    errno.ENOTDIR: errors.FAILED_PRECONDITION,
    errno.ENOTEMPTY: errors.FAILED_PRECONDITION,
    errno.EPERM: errors.PERMISSION_DENIED,
    errno.EROFS: errors.PERMISSION_DENIED,
}


def local_path(path: Path) -> str:
    """Return a path as text, without any `file://`. Other schemes are refused."""
    text = os.fsdecode(path)
    scheme = re.match(r"([a-zA-Z][a-zA-Z0-9.]*)://", text)
    if scheme is None:
        return text
    if scheme[1] == "file":
        return text[scheme.end() :]
    message = f"File system scheme '{scheme[1]}' not implemented: {text} is not a local file"
    raise errors.UnimplementedError(None, None, message)


@contextlib.contextmanager
def accessing(path: Path) -> Iterator[str]:
    """Yield the local path, and turn an OSError into the OpError that fits it."""
    name = local_path(path)
    try:
        yield name
    except OSError as error:
        kind = errors.exception_type_from_error_code(_CODES.get(error.errno or 0, errors.UNKNOWN))
        raise kind(None, None, f"{error.filename or name}; {error.strerror or error}") from None


class GFile:
    """A file of bytes, or of UTF-8 text. It is opened by the first read or write.

    Reads and writes have separate positions, so a write in mode "r+" starts the file afresh.
    """

    _reader: IO[bytes] | None = None
    _writer: IO[bytes] | None = None

    def __init__(self, name: Path, mode: str = "r") -> None:
        self._name, self._mode, self._access = name, mode, mode.replace("b", "")
        self._has_written = False
        if self._access not in ("r", "w", "a", "r+", "w+", "a+"):
            raise errors.InvalidArgumentError(
                None, None, f"mode must be r, w or a, with an optional + or b, but is {mode!r}"
            )

    @property
    def name(self) -> Path:
        """The path, as it was given."""
        return self._name

    @property
    def mode(self) -> str:
        """The mode, as it was given."""
        return self._mode

    def _input(self) -> IO[bytes]:
        if self._reader is None:
            if self._access in ("w", "a"):
                raise self._refusal("reading")
            with accessing(self._name) as path:
                self._reader = open(path, "rb")  # noqa: SIM115
        return self._reader

    def _output(self) -> IO[bytes]:
        if self._writer is None:
            if self._access == "r":
                raise self._refusal("writing")
            # A write after `close` must not empty the file again.
            appends = "a" in self._access or self._has_written
            with accessing(self._name) as path:
                self._writer = open(path, "ab" if appends else "wb")  # noqa: SIM115
            self._has_written = True
        return self._writer

    def _refusal(self, action: str) -> errors.OpError:
        message = f"File isn't open for {action}: {self._name!r} has mode {self._mode!r}"
        return errors.PermissionDeniedError(None, None, message)

    def _decoded(self, data: bytes) -> Any:
        return data if "b" in self._mode else data.decode()

    def read(self, n: int = -1) -> Any:
        """Return the next `n` bytes, or all that remain."""
        return self._decoded(self._input().read(n))

    def readline(self) -> Any:
        """Return the next line, with its newline. Carriage returns are dropped, in every mode."""
        return self._decoded(self._input().readline().replace(b"\r", b""))

    def readlines(self) -> list[Any]:
        """Return the lines that remain."""
        return list(self)

    def write(self, file_content: str | bytes) -> None:
        """Write text or bytes, whatever the mode."""
        data = file_content.encode() if isinstance(file_content, str) else file_content
        try:
            self._output().write(data)
        except OSError:
            with accessing(self._name):  # too slow to enter for each of many small writes
                raise

    def seek(self, offset: int | None = None, whence: int = 0, position: int | None = None) -> None:
        """Move the position for reading. `position` is the old name of `offset`."""
        if (offset is None) == (position is None):
            raise TypeError("seek() takes either an offset or a position")
        if whence not in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END):
            raise errors.InvalidArgumentError(None, None, f"whence must be 0, 1 or 2, not {whence}")
        with accessing(self._name):
            self._input().seek(offset or position or 0, whence)

    def seekable(self) -> bool:
        """Return True."""
        return True

    def tell(self) -> int:
        """Return the position for reading, or for writing if the file cannot be read."""
        return (self._output() if self._access in ("w", "a") else self._input()).tell()

    def size(self) -> int:
        """Return the length of the file in bytes."""
        self.flush()
        with accessing(self._name) as path:
            return os.path.getsize(path)

    def flush(self) -> None:
        """Hand what has been written to the operating system."""
        if self._writer is not None:
            with accessing(self._name):
                self._writer.flush()

    def close(self) -> None:
        """Flush and close the file."""
        files, self._reader, self._writer = (self._reader, self._writer), None, None
        for file in filter(None, files):
            with accessing(self._name):
                file.close()

    def __del__(self) -> None:
        # Programs count on `GFile(path, "w").write(text)`.
        for file in filter(None, (self._reader, self._writer)):
            file.close()

    def __enter__(self) -> GFile:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> GFile:
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    next = __next__
