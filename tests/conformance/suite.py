"""Finds the cases, runs them in a process that may crash or hang, and judges what they return."""

import functools
import gzip
import importlib
import json
import os
import runpy
import select
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

import kit
import values

HERE = Path(__file__).resolve().parent
EXPECTED_FAILURES = HERE / "expected_failures.txt"
SECONDS_PER_CASE = 120


def areas():
    return sorted(path.stem for path in (HERE / "cases").glob("*.py"))


def area_of(name):
    return name.split("/")[0]


@functools.lru_cache(maxsize=None)
def cases(area):
    """{"area/case": (function, tolerance)}"""
    kit.CASES.clear()
    runpy.run_path(str(HERE / "cases" / f"{area}.py"))
    return {f"{area}/{name}": entry for name, entry in kit.CASES.items()}


def recording_path(area):
    return HERE / "expected" / f"{area}.json.gz"


@functools.lru_cache(maxsize=None)
def recorded(area):
    return json.loads(gzip.decompress(recording_path(area).read_bytes()))


def expected_failures():
    return set(EXPECTED_FAILURES.read_text().splitlines())


def fault(name, outcome):
    """What is wrong with an outcome from `Worker.observe`, or None."""
    area = area_of(name)
    if "error" in outcome:
        return outcome["error"].strip()
    if name not in recorded(area):
        return "nothing is recorded for this case"
    return values.difference(recorded(area)[name], outcome["value"], cases(area)[name][1])


class Worker:
    """A child process that runs cases on `module`. Another takes over after a crash or a hang."""

    def __init__(self, module, output=None, seconds=SECONDS_PER_CASE):
        self._command = [sys.executable, __file__, module]
        self._output = output
        self._seconds = seconds
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._stop()

    def observe(self, name):
        """{"value": what the case returned, encoded} or {"error": why it returned nothing}."""
        if self._process is None:
            self._process = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._output
            )
        os.write(self._process.stdin.fileno(), name.encode() + b"\n")
        if not select.select([self._process.stdout], [], [], self._seconds)[0]:
            self._stop()
            return {"error": "the process hung"}
        reply = self._process.stdout.readline()
        if not reply.endswith(b"\n"):
            self._process.wait()
            return {"error": f"the process ended with status {self._stop()}"}
        return json.loads(reply)

    def _stop(self):
        process, self._process = self._process, None
        if process is None:
            return None
        with process:
            process.kill()
        return process.returncode


def _serve(module):
    """The child's loop: a case's name comes in, and a line of JSON goes out."""
    # Whatever the cases print must stay out of the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    tf = importlib.import_module(module)
    if module.endswith("compat.v1"):
        tf.disable_v2_behavior()
    for line in sys.stdin:
        name = line.rstrip("\n")
        function, _ = cases(area_of(name))[name]
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            try:
                with tf.Graph().as_default():
                    outcome = {"value": values.encode(function(tf))}
            except Exception:
                outcome = {"error": traceback.format_exc()}
            os.chdir(HERE)
        sys.stdout.flush()
        print(json.dumps(outcome), file=replies, flush=True)


if __name__ == "__main__":
    _serve(sys.argv.pop())
