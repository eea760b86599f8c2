"""Print the flags that build a C program against this installation.

For example: cc program.c $(headrace config --cflags --libs)
"""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from headrace import _core


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cflags", action="store_true", help="those for the compiler")
    parser.add_argument("--libs", action="store_true", help="those for the linker")
    parser.add_argument(
        "--prefix",
        action="store_true",
        help="instead, the folder that holds include/ and lib/, as CMAKE_PREFIX_PATH takes it",
    )
    parser.set_defaults(refuse=parser.error)


def main(options: argparse.Namespace) -> int:
    if options.prefix == (options.cflags or options.libs):
        options.refuse("give either --prefix, or one or both of --cflags and --libs")
    prefix = Path(_core.__file__).resolve().parent
    flags = [f"-I{prefix}/include"] if options.cflags else []
    if options.libs:
        flags += [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lheadrace"]
    print(prefix if options.prefix else shlex.join(flags))
    return 0
