"""Operations that print, and one that tells the time."""

import pprint
import re
import sys
from collections.abc import Iterable
from typing import Any

from headrace import dtypes, raw_ops
from headrace._array import SparseTensor
from headrace._framework import Operand, Operation, Tensor, TensorLike, nest

_LOG_LEVELS = {"info": "info", "warn": "warning", "warning": "warning", "error": "error"}


def Print(
    input_: TensorLike,
    data: Iterable[TensorLike],
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    """The value of `input_`. Its first `first_n` runs print `message` and `data` to stderr."""
    same: Tensor = raw_ops.Print(
        input=input_, data=data, message=message, first_n=first_n, summarize=summarize, name=name
    )
    return same


class _Verbatim(str):
    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def _template(inputs: Iterable[Any], separator: str) -> tuple[list[str], list[Any]]:
    """The text around the tensors among `inputs`, and those tensors in the order of printing."""
    found: list[Any] = []

    def marked(leaf: Any) -> Any:
        if isinstance(leaf, SparseTensor):
            indices, values, shape = map(marked, (leaf.indices, leaf.values, leaf.dense_shape))
            return _Verbatim(f"SparseTensor(indices={indices}, values={values}, shape={shape})")
        if not isinstance(leaf, Operand):
            return leaf
        found.append(leaf)
        return _Verbatim(f"\0{len(found) - 1}\0")

    text = separator.join(
        each if isinstance(each, str) else pprint.pformat(nest.map_structure(marked, each))
        for each in inputs
    )
    pieces = re.split(r"\x00(\d+)\x00", text)
    return pieces[::2], [found[int(number)] for number in pieces[1::2]]


def _stream_name(stream: Any) -> str:
    if stream is None or stream is sys.stderr:
        return "stderr"
    if stream is sys.stdout:
        return "stdout"
    if isinstance(stream, str) and stream.startswith("file://"):
        return stream
    if level := _LOG_LEVELS.get(getattr(stream, "__name__", "")):
        return f"log({level})"
    raise ValueError(
        f"Unsupported output stream {stream!r}: use sys.stdout, sys.stderr, a logging function or "
        "a path that begins with file://"
    )


def print(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int | None = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Operation:
    """An operation that prints tensors, Python objects and nests of both: to stderr by default.

    It shows `summarize` items from either end of each axis or, if that is -1, all.
    """
    stream = _stream_name(output_stream)
    texts, tensors = _template(inputs, sep)
    if (
        texts == ["", ""]
        and tensors[0].dtype.base_dtype == dtypes.string
        and tensors[0].shape == []
    ):
        line = tensors[0]
    else:
        mark = "{}"
        while any(mark in text for text in texts):
            mark += "_"
        line = raw_ops.StringFormat(
            inputs=tensors,
            template=mark.join(texts),
            placeholder=mark,
            summarize=summarize,
            name=name and f"{name}_format",
        )
    printing: Operation = raw_ops.PrintV2(input=line, output_stream=stream, end=end, name=name)
    return printing


def timestamp(name: str | None = None) -> Tensor:
    """The seconds since 1970 at the moment when it runs, as a float64."""
    seconds: Tensor = raw_ops.Timestamp(name=name)
    return seconds
