"""Run a TensorFlow 1 program on headrace.

It runs as it would under `python`, but `import tensorflow` gives headrace, in its child processes
too.
"""

from __future__ import annotations

import argparse
import builtins
import os
import pkgutil
import runpy
import sys
import types
from importlib.machinery import SourceFileLoader

from headrace.compat._imports import install_as_tensorflow


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION ...] (SCRIPT | -m MODULE) [ARGUMENT ...]"
    parser.add_argument(
        "--plain-numpy",
        action="store_true",
        help="do not restore what NumPy has dropped, such as np.int and ragged arrays",
    )
    parser.add_argument(
        "--check-numerics",
        action="store_true",
        help="stop at the first op that makes a NaN or an infinity",
    )
    parser.add_argument(
        "--profile",
        action="store_true",
        help="at the end, print the time by op and by line, and write a Chrome trace",
    )
    parser.add_argument(
        "--trace-file", metavar="PATH", help="for that trace, in place of headrace-trace.json"
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, by name")
    parser.add_argument(
        "command", nargs=argparse.PARSER, metavar="SCRIPT", help="the program and its arguments"
    )


def main(options: argparse.Namespace) -> int:
    command: list[str] = options.command
    target, *arguments = command[1:] if command[0] == "--" else command
    if not options.is_module and not os.path.exists(target):
        print(f"headrace run: cannot open {target!r}: no such file", file=sys.stderr)
        return 2
    if options.check_numerics:
        os.environ["HEADRACE_CHECK_NUMERICS"] = "1"
    if options.profile or options.trace_file:
        from headrace._client.profile import profile_until_exit

        profile_until_exit(options.trace_file or "headrace-trace.json")
    install_as_tensorflow(old_numpy=not options.plain_numpy)

    # It stays in place afterwards, for threads and exit handlers that pickle its classes.
    program = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(program).update(__builtins__=builtins, __annotations__={})
    sys.argv = ["-m" if options.is_module else target, *arguments]
    try:
        if options.is_module:
            _search_first(os.getcwd())
            _run_module(target, names_itself=True)
        elif pkgutil.get_importer(target) is not None:  # a folder or a zip file
            _search_first(os.path.abspath(target), always=True)
            _run_module("__main__", names_itself=False)
        else:
            _search_first(os.path.dirname(os.path.realpath(target)))
            _run_script(os.path.abspath(target), program)
    except BaseException as error:
        _hide_launcher(error)
        raise
    return 0


def _search_first(folder: str, always: bool = False) -> None:
    """Put the program's folder in place of the one that Python put on the path for this command."""
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = folder
    elif always:
        sys.path.insert(0, folder)


def _run_module(name: str, names_itself: bool) -> None:
    # This is what `python -m` calls. runpy's public functions take `__main__` away on return.
    runpy._run_module_as_main(name, names_itself)  # type: ignore[attr-defined]


def _run_script(path: str, program: types.ModuleType) -> None:
    vars(program).update(
        __file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path)
    )
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    exec(code, vars(program))


def _hide_launcher(error: BaseException) -> None:
    """Have Python report `error` from the program's first frame on. It still picks the status."""
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    report = sys.excepthook
    sys.excepthook = lambda kind, value, _: report(kind, value.with_traceback(frames), frames)
