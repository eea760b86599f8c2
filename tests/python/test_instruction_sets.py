"""Reruns the kernel tests on each instruction set that this processor has."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# The processor flags that each set needs.
SETS = {
    "baseline": set(),
    "avx2": {"avx2", "fma", "f16c"},
    "avx512": {"avx2", "fma", "f16c", "avx512f", "avx512dq", "avx512vl", "avx512bw"},
}
FLAGS = set(Path("/proc/cpuinfo").read_text().split())
SUPPORTED = [name for name, needed in SETS.items() if needed <= FLAGS]

FIRST_RUN = """
import re
import headrace as tf
x = tf.placeholder(tf.float32)
product = tf.matmul(x, x)
try:
    tf.Session().run(product, {x: [[2.0]]})
except tf.errors.InvalidArgumentError as error:
    print(error.message)
print(*set(re.findall(r"libheadrace_cpu_(\\w+)", open("/proc/self/maps").read())))
"""


def python(isa, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, "HEADRACE_ISA": isa},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("isa", SETS)
def test_kernels(isa):
    if isa not in SUPPORTED:
        pytest.skip(f"this processor lacks {isa}")
    assert python(isa, "-c", FIRST_RUN).split() == [isa]
    kernels = Path(__file__).parent / "kernels"
    python(isa, "-m", "pytest", "-q", "-p", "no:cacheprovider", kernels)


def test_the_best_set_is_the_default():
    assert python("", "-c", FIRST_RUN).split() == SUPPORTED[-1:]


@pytest.mark.parametrize("isa", ["nonsense", *(name for name in SETS if name not in SUPPORTED)])
def test_unsupported_set_is_an_error_on_the_first_run(isa):
    message = python(isa, "-c", FIRST_RUN)
    assert f"HEADRACE_ISA is '{isa}'" in message
    assert ", ".join(SUPPORTED) in message
