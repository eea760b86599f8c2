"""Reruns the kernel tests on each instruction set that this processor has."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# The processor flags that each set needs.
AVX2 = {"avx2", "fma", "f16c"}
AVX512 = AVX2 | {"avx512f", "avx512dq", "avx512vl", "avx512bw"}
SETS = {"baseline": set(), "avx2": AVX2, "avx512": AVX512, "amx": AVX512 | {"amx_tile", "amx_bf16"}}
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

LARGE_PRODUCT = """
import zlib
import headrace as tf
x = tf.random_normal([256, 256], seed=1)
print(zlib.crc32(tf.Session().run(x @ x)))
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


def library(isa):
    return "avx512" if isa == "amx" else isa


@pytest.mark.parametrize("isa", SETS)
def test_kernels(isa):
    if isa not in SUPPORTED:
        pytest.skip(f"this processor lacks {isa}")
    assert python(isa, "-c", FIRST_RUN).split() == [library(isa)]
    kernels = Path(__file__).parent / "kernels"
    python(isa, "-m", "pytest", "-q", "-p", "no:cacheprovider", kernels)


@pytest.mark.skipif("amx" not in SUPPORTED, reason="this processor lacks amx")
def test_the_matrix_unit_is_used_unless_another_set_is_named():
    default, amx, avx512 = (python(isa, "-c", LARGE_PRODUCT) for isa in ["", "amx", "avx512"])
    assert default == amx != avx512


def test_the_best_set_is_the_default():
    assert python("", "-c", FIRST_RUN).split() == [library(SUPPORTED[-1])]


@pytest.mark.parametrize("isa", ["nonsense", *(name for name in SETS if name not in SUPPORTED)])
def test_unsupported_set_is_an_error_on_the_first_run(isa):
    message = python(isa, "-c", FIRST_RUN)
    assert f"HEADRACE_ISA is '{isa}'" in message
    assert ", ".join(SUPPORTED) in message
