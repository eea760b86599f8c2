import runpy
from pathlib import Path

import headrace as tf
from headrace import _core


def test_every_kernel_has_a_test():
    tested = {
        op
        for path in Path(__file__).parent.glob("test_*.py")
        for function in runpy.run_path(str(path)).values()
        if callable(function) and function.__name__.startswith("test_")
        for mark in getattr(function, "pytestmark", [])
        if mark.name == "kernels"
        for op in mark.args[0].split()
    }
    assert {op for op in dir(tf.raw_ops) if _core.gpu_kernel_types(op)} - tested == set()
