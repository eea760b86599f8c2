"""The installed C library, as programs outside the project use it.

By default that is the copy in the Python package. `make check-c` sets HEADRACE_PREFIX to one that
CMake installed, and HEADRACE_AARCH64_PREFIX, and then also runs what needs further tools.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import headrace

ROOT = Path(__file__).parents[3]
DIGITS = ROOT / "examples/digits"
PACKAGE = Path(headrace.__file__).parent
STRICT_C = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]

full = pytest.mark.skipif("HEADRACE_PREFIX" not in os.environ, reason="`make check-c` runs it")


def run(*command, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
    return done


def flags_of(prefix):
    return [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lheadrace"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The library's files, somewhere other than where they were installed."""
    moved = tmp_path_factory.mktemp("moved") / PACKAGE.name
    for part in "include", "lib":
        source = Path(os.environ.get("HEADRACE_PREFIX", PACKAGE), part)
        shutil.copytree(source, moved / part, symlinks=True)
    return moved


@pytest.fixture(scope="module")
def classifies(tmp_path_factory):
    """Checks that a program, with no Python and nothing else in its environment, agrees with it."""
    model = tmp_path_factory.mktemp("digits") / "model"
    trained = run(sys.executable, ROOT / "examples/mnist.py", "--steps", "200", "--export", model)
    percent = float(re.search(r"([\d.]+)%", trained.stdout)[1])
    assert percent > 85

    def check(*command):
        done = run("env", "-i", *command, model)
        right = re.fullmatch(r"(\d+) of 1000 digits are right\n", done.stdout)[1]
        assert int(right) / 10 == pytest.approx(
            percent, abs=0.11
        )  # a near tie may round either way
        return done

    return check


@pytest.fixture
def program(tmp_path):
    return tmp_path / "classify"


def test_c_with_the_flags_of_headrace_config(classifies, program):
    flags = run(sys.executable, "-m", "headrace", "config", "--cflags", "--libs").stdout
    run("cc", *STRICT_C, DIGITS / "classify.c", *shlex.split(flags), "-o", program)
    assert classifies(program).stderr == ""
    assert Path(
        run(sys.executable, "-m", "headrace", "config", "--prefix").stdout.strip()
    ).samefile(PACKAGE)


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="pkg-config is not installed")
def test_c_with_pkg_config(prefix, classifies, program):
    found = run(
        "pkg-config", "--cflags", "--libs", "headrace", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    assert str(prefix) in found.stdout
    run("cc", *STRICT_C, DIGITS / "classify.c", *shlex.split(found.stdout), "-o", program)
    classifies(program)


def test_cpp_with_cmake(prefix, classifies, program):
    tools = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run("cmake", "-S", DIGITS, "-B", program.parent, f"-DCMAKE_PREFIX_PATH={prefix}", PATH=tools)
    run("cmake", "--build", program.parent, PATH=tools)
    assert str(prefix) in run("ldd", program).stdout
    classifies(program)


@full
def test_rust(prefix, classifies, program):
    links = shlex.join(flags_of(prefix)[1:])
    run(
        "rustc",
        "--edition=2021",
        "-Dwarnings",
        DIGITS / "classify.rs",
        f"-Clink-args={links}",
        "-o",
        program,
    )
    classifies(program)


@full
def test_go(prefix, classifies, program):
    includes, *links = flags_of(prefix)
    run(
        "go",
        "build",
        "-o",
        program,
        DIGITS / "classify.go",
        CGO_CFLAGS=includes,
        CGO_LDFLAGS=shlex.join(links),
    )
    classifies(program)


@full
def test_x86_without_avx(prefix, classifies, program):
    run("cc", DIGITS / "classify.c", *flags_of(prefix), "-o", program)
    classifies(shutil.which("qemu-x86_64"), "-cpu", "core2duo", program)


@full
def test_aarch64(classifies, program):
    flags = flags_of(os.environ["HEADRACE_AARCH64_PREFIX"])
    run("aarch64-linux-gnu-gcc", DIGITS / "classify.c", *flags, "-o", program)
    classifies(shutil.which("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu", program)


@full
def test_cmake_installs_a_versioned_library(prefix):
    assert "[libheadrace.so.1]" in run("readelf", "--dynamic", prefix / "lib/libheadrace.so").stdout


def test_each_header_is_c99_by_itself(prefix):
    headers = sorted(prefix.glob("include/**/*.h"))
    assert {each.name for each in headers} >= {"c_api.h", "tf_tensor.h"}
    assert not [each for each in headers if "frontend" in each.name]
    run("cc", *STRICT_C, "-fsyntax-only", f"-I{prefix}/include", "-xc", *headers)


def test_null_arguments_give_a_status(prefix):
    script = Path(__file__).with_name("null_arguments.py")
    model = ROOT / "tests/conformance/files/saved_model"
    assert run(sys.executable, script, prefix, model).stdout == ""


def test_the_library_handles_no_signal():
    program = """
import numpy
def handled():
    fields = dict(line.split(":", 1) for line in open("/proc/self/status"))
    return [int(fields[name], 16) & 2**31 - 1 for name in ("SigCgt", "SigIgn", "SigBlk")]
before = handled()
import headrace as tf
x = tf.random_normal([500, 500])
tf.Session().run(x @ x)
print(handled() == before)
"""
    assert run(sys.executable, "-c", program).stdout == "True\n"


PEERS = {
    "torch": "import torch; assert (torch.ones(64, 64) @ torch.ones(64, 64)).sum() == 64**3",
    "tensorflow": "import tensorflow as t; assert t.reduce_sum(t.eye(64) @ t.eye(64)) == 64",
}
OURS = """
import headrace as h
x = h.placeholder(h.float32)
assert h.Session().run(h.reduce_sum(x @ x), {x: [[1] * 64] * 64}) == 64**3
assert h.GraphDef.FromString(x.graph.as_graph_def().SerializeToString()).node
"""


@pytest.mark.skipif("PEERS_PYTHON" not in os.environ, reason="see benchmarks/setup-peers")
@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize("peer", PEERS)
def test_a_peer_lives_in_the_same_process(peer, ours_first):
    steps = [OURS, PEERS[peer]] if ours_first else [PEERS[peer], OURS]
    script = "\n".join([*steps, *steps, "print('both work')"])
    done = run(os.environ["PEERS_PYTHON"], "-c", script, PYTHONPATH=PACKAGE.parent)
    assert done.stdout == "both work\n"
