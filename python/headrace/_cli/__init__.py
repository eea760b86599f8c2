"""The `headrace` command.

Each public module here is a subcommand: its docstring is the help, `add_arguments(parser)` declares
its options, and `main(options)` returns the exit status.
"""

from __future__ import annotations

import argparse
import importlib
import sys
from collections.abc import Sequence

from headrace import _lazy


class _ShowVersion(argparse.Action):
    """Prints the version, which is slow to look up, only when asked."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib import metadata

        print("headrace", metadata.version("headrace"))
        parser.exit()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="headrace", description="Run TensorFlow 1 programs, and look into their files."
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    names = sorted(_lazy.public_modules(__file__))
    # A program starts sooner if the other subcommands are not imported.
    for name in [name for name in names if name in arguments[:1]] or names:
        command = importlib.import_module(f"{__name__}.{name}")
        description = command.__doc__ or ""
        subparser = subparsers.add_parser(
            name, help=description.partition("\n")[0], description=description
        )
        command.add_arguments(subparser)
        subparser.set_defaults(subcommand=command.main)
    options = parser.parse_args(arguments)
    status: int = options.subcommand(options)
    return status
