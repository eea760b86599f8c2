"""Describe a graph, a checkpoint, a SavedModel or a record file.

It lists inputs, outputs, variables and op counts, and says whether headrace can run the graph.
Nothing in the file is run. The exit status is 1 if the file cannot be read.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from headrace._cli._failures import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("path", help="a file, a directory, or the prefix of a checkpoint")
    parser.add_argument("--json", action="store_true", help="print one JSON object, for scripts")


def main(options: argparse.Namespace) -> int:
    """Print the description, and return the exit status."""
    from headrace import errors
    from headrace._graphs.descriptions import describe

    try:
        description = describe(options.path)
    except (OSError, ValueError, errors.OpError) as error:
        print("headrace inspect:", _text(getattr(error, "message", error)), file=sys.stderr)
        return 1
    text = json.dumps(description, indent=2) if options.json else "\n".join(_lines(description))
    try:
        print(text, flush=True)
    except BrokenPipeError:  # as after `| head`. Python would try again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _text(value: Any) -> str:
    """One line, without the control characters by which a file could drive the terminal."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return printable(" ".join(str(value).split()))


def _tensor(tensor: Mapping[str, Any]) -> str:
    sizes = tensor["shape"]
    shape = "..." if sizes is None else ",".join("?" if n is None else str(n) for n in sizes)
    return _text(f"{tensor.get('tensor', '')} {tensor['dtype']}[{shape}]")


def _lines(
    description: Mapping[str, Any], indent: str = "", is_table: bool = False
) -> Iterator[str]:
    """The keys of a table come from the file. Those of anything else are field names."""
    for key, value in description.items():
        label = indent + (_text(key) if is_table else key.replace("_", " "))
        if not value and not isinstance(value, int):
            yield from [label] * is_table
        elif isinstance(value, dict) and is_table and "shape" in value:
            yield f"{label}: {_tensor(value)}"
        elif isinstance(value, dict):
            yield f"{label}:"
            yield from _lines(value, indent + "  ", not is_table)
        elif isinstance(value, list) and isinstance(value[0], dict):
            for number, item in enumerate(value, 1):
                yield f"{label} ({number} of {len(value)}):"
                yield from _lines(item, indent + "  ")
        else:
            yield f"{label}: {_text(value)}"
