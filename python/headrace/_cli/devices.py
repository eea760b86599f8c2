"""List the devices that CUDA and OpenCL have, and say why any is not used.

HEADRACE_GPU chooses: off, which is the default, cuda, opencl, or opencl-any, which also takes an
OpenCL device that is not a GPU.
"""

from __future__ import annotations

import argparse
import os

from headrace import _core
from headrace._cli._failures import printable, reporting_failure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def _show() -> None:
    survey = printable(_core.survey_gpus().decode(errors="replace"))
    print(
        f"HEADRACE_GPU={os.environ.get('HEADRACE_GPU') or 'off'}\n/device:CPU:0\n{survey}", end=""
    )


def main(options: argparse.Namespace) -> int:
    return reporting_failure("devices", _show)
