"""Messages as files, binary or text."""

from __future__ import annotations

import os
from typing import Any

from headrace import _protos
from headrace._file_system import Path, accessing, local_path
from headrace._framework import Graph

__all__ = ["read_message", "read_meta_graph_file", "write_graph", "write_message"]

# The most that a protocol buffer can hold.
LARGEST_FILE = 2**31 - 1


def write_graph(graph_or_graph_def: Any, logdir: Path, name: Path, as_text: bool = True) -> str:
    """Write a graph, or any message, to the file `name` in `logdir`, and return its path."""
    is_graph = isinstance(graph_or_graph_def, Graph)
    path = os.path.join(os.fsdecode(logdir), os.fsdecode(name))
    write_message(
        graph_or_graph_def.as_graph_def() if is_graph else graph_or_graph_def, path, as_text
    )
    return path


def write_message(message: Any, path: Path, as_text: bool) -> None:
    """Write a file whole or not at all, after making any missing directories."""
    from google.protobuf import text_format

    from headrace._checkpoints.atomic import write_atomically

    if as_text:
        data = text_format.MessageToString(message).encode()
    else:
        data = message.SerializeToString(deterministic=True)
    with accessing(path) as local:
        os.makedirs(os.path.dirname(local) or ".", exist_ok=True)
    write_atomically(local, data)


def read_message(message_type: Any, path: Path, as_text: bool | None = None) -> Any:
    """Read a file in the given format, or else in either. Raises OSError if that fails."""
    from google.protobuf import message, text_format

    local = local_path(path)
    if not os.path.isfile(local):
        raise OSError(f"File {local} does not exist.")
    if os.path.getsize(local) > LARGEST_FILE:
        raise OSError(f"Cannot parse file {local}: it is larger than 2 GB")
    with open(local, "rb") as file:
        data = file.read()
    problem: Exception | None = None
    if not as_text:
        try:
            return message_type.FromString(data)
        except message.DecodeError as error:
            problem = error
    if as_text is not False:
        try:
            # TensorFlow 2 describes a model's Python objects too, which is of no use here.
            skips = b"object_graph_def {" in data
            text = data.decode("utf-8-sig")
            return text_format.Merge(text, message_type(), allow_unknown_field=skips)
        except (text_format.ParseError, RecursionError) as error:
            problem = error
        except UnicodeDecodeError as error:
            problem = problem or error
    raise OSError(f"Cannot parse file {local} as a {message_type.__name__}: {str(problem)[:300]}")


def read_meta_graph_file(filename: Path) -> Any:
    """Return the MetaGraphDef in a binary or text file. Raises OSError if there is none."""
    return read_message(_protos.MetaGraphDef, filename)
