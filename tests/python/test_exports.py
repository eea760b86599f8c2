"""What the shipped binaries offer to the dynamic linker, and what they ask of it."""

import re
import subprocess
from pathlib import Path

import pytest

from headrace import _core

EXTENSION = Path(_core.__file__)
LIBRARY = EXTENSION.parent / "lib" / "libheadrace.so"
MODULES = sorted(LIBRARY.parent.glob("libheadrace_cpu_*.so"))
ROOT = Path(__file__).parents[2]
HEADERS = sorted((ROOT / "include" / "headrace").glob("*.h"))


def exports(binary):
    table = subprocess.check_output(["nm", "--dynamic", "--defined-only", binary], text=True)
    rows = [line.split() for line in table.splitlines()]
    return {name for _, kind, name in rows if kind != "A"}  # A marks a version node


def dynamic_entries(binary, tag):
    section = subprocess.check_output(["readelf", "--dynamic", binary], text=True)
    return re.findall(rf"\((?:{tag})\).*\[(.*)\]", section)


def declared(headers):
    text = re.sub(r"//.*|/\*[\s\S]*?\*/", "", "".join(path.read_text() for path in headers))
    return set(re.findall(r"^(?!static|typedef)\w[^(){};]*?\b((?:TFE?|HR)_\w+)\(", text, re.M))


def test_library_exports_exactly_what_the_headers_declare():
    hooks = declared(path for path in HEADERS if path.name.startswith("frontend"))
    public = declared(HEADERS) - hooks
    assert "TF_SessionRun" in public
    listed = (ROOT / "csrc/c_api/exports.map").read_text()
    assert set(re.findall(r"^ +(\w+);$", listed, re.M)) == public
    # The version nodes keep these apart from real TensorFlow's in the same process.
    assert exports(LIBRARY) == {
        *(f"{name}@@HEADRACE_1" for name in public),
        *(f"{name}@@HEADRACE_FRONT_END" for name in hooks),
    }


def test_each_kernel_module_exports_one_symbol():
    assert MODULES
    assert [exports(module) for module in MODULES] == [{"HR_SimdModule"}] * len(MODULES)


@pytest.mark.parametrize("binary", [EXTENSION, LIBRARY, *MODULES], ids=lambda path: path.name)
def test_binary_needs_only_the_system_and_its_own_package(binary):
    assert set(dynamic_entries(binary, "RPATH|RUNPATH")) <= {"$ORIGIN/lib"}
    usual = r"(ld-linux.*|lib(c|m|dl|pthread|gcc_s|stdc\+\+|headrace))\.so"
    assert [n for n in dynamic_entries(binary, "NEEDED") if not re.match(usual, n)] == []


def test_library_needs_no_python():
    table = subprocess.check_output(["nm", "--dynamic", "--undefined-only", LIBRARY], text=True)
    assert re.findall(r"\b_?Py\w+", table) == []
