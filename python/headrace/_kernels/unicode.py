"""Encodings, and the cases of letters."""

from __future__ import annotations

import codecs
import functools
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from headrace._kernels.support import Array, as_bytes, as_text, each_string


def _substitute(errors: bytes, replacement_char: int) -> str:
    """What stands for a character that is not valid."""
    if errors == b"strict":
        raise ValueError("The input is not valid in its encoding")
    return chr(replacement_char) if errors == b"replace" else ""


def _characters(data: bytes, encoding: str) -> Iterator[tuple[str | None, int]]:
    """Each character, or None for what is not one, and the byte at which it starts."""
    decoder = codecs.getincrementaldecoder(encoding)()
    start = end = 0
    while end < len(data):
        end += 1
        try:
            text = decoder.decode(data[end - 1 : end], end == len(data))
        except UnicodeDecodeError as error:
            yield None, start
            decoder.setstate((b"", decoder.getstate()[1]))
            start = end = end - len(error.object) + error.end
        else:
            yield from ((each, start) for each in text)
            start = end if text else start


def _decode(
    data: bytes, input_encoding: bytes, replace_control_characters: bool, **handling: Any
) -> list[tuple[str, int]]:
    encoding = input_encoding.decode()
    try:
        b"\0".decode(encoding, "ignore")  # refuses the codecs that are not for text too
    except LookupError:
        raise ValueError(f"Unknown encoding: {encoding}") from None
    found = []
    for each, start in _characters(data, encoding):
        if each is None or (replace_control_characters and each < " "):
            each = _substitute(**handling)
        if each:
            found.append((each, start))
    return found


def _decode_with_offsets(input: Any, Tsplits: bytes, **attrs: Any) -> tuple[Array, ...]:
    rows = [_decode(each, **attrs) for each in np.asarray(input, object).flat]
    return (
        np.cumsum([0, *map(len, rows)], dtype=Tsplits.decode()),
        np.array([ord(each) for row in rows for each, _ in row], np.int32),
        np.array([start for row in rows for _, start in row], np.int64),
    )


def _transcode(input: Any, output_encoding: bytes, **attrs: Any) -> Array:
    def transcode(data: bytes) -> bytes:
        return "".join(each for each, _ in _decode(data, **attrs)).encode(output_encoding.decode())

    return each_string(transcode, input)


def _encode(
    values: Array, splits: Array, output_encoding: bytes, Tsplits: bytes, **handling: Any
) -> Array:
    if splits[0] != 0 or splits[-1] != len(values) or (splits[1:] < splits[:-1]).any():
        raise ValueError(f"input_splits must rise from 0 to {len(values)}")
    characters = [
        chr(code)
        if 0 <= code < 0xD800 or 0xDFFF < code <= sys.maxunicode
        else _substitute(**handling)
        for code in values.tolist()
    ]
    rows = ("".join(characters[start:end]) for start, end in itertools.pairwise(splits))
    return np.array([row.encode(output_encoding.decode()) for row in rows], object)


def _change_case(change: Callable[[str], str], input: Any, encoding: bytes) -> Array:
    if encoding != b"utf-8":
        raise ValueError(f"The encoding must be '' or 'utf-8', but is {encoding.decode()!r}")
    return each_string(lambda each: as_bytes(change(as_text(each))), input)


KERNELS: dict[str, Callable[..., Any]] = {
    "StringLower": functools.partial(_change_case, str.lower),
    "StringUpper": functools.partial(_change_case, str.upper),
    "UnicodeDecode": lambda input, **attrs: _decode_with_offsets(input, **attrs)[:2],
    "UnicodeDecodeWithOffsets": _decode_with_offsets,
    "UnicodeEncode": _encode,
    "UnicodeTranscode": _transcode,
}
