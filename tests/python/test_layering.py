"""What each part of the C++ source may include."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CSRC, INCLUDE = ROOT / "csrc", ROOT / "include"
# Each layer may use those before it.
LAYERS = ["base", "graph", "io", "ops", "devices", "compiler", "runtime", "c_api"]


def includes(folder, pattern=r"\.(cc|h)$"):
    """(file, what it includes) for every #include under `folder`."""
    found = [
        (path.relative_to(ROOT).as_posix(), target)
        for path in sorted(folder.rglob("*"))
        if re.search(pattern, path.name)
        for target in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M)
    ]
    assert found
    return found


def is_in(folder, target):
    return (folder / target).is_file()


def test_every_folder_has_its_place():
    assert {path.name for path in CSRC.iterdir() if path.is_dir()} == {*LAYERS, "bindings"}


def test_no_include_climbs_out_of_its_folder():
    assert [pair for pair in includes(CSRC) + includes(INCLUDE) if ".." in pair[1]] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_uses_only_those_below_it(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    assert [
        (file, target)
        for file, target in includes(CSRC / layer)
        if (is_in(CSRC, target) and target.split("/")[0] not in allowed)
        or (is_in(INCLUDE, target) and layer != "c_api")
    ] == []


@pytest.mark.parametrize("folder", ["csrc/bindings", "include"])
def test_nothing_outside_the_c_api_sees_the_engine(folder):
    assert [pair for pair in includes(ROOT / folder) if pair[1].split("/")[0] in LAYERS] == []


def test_only_the_bindings_know_python():
    assert [
        (file, target)
        for file, target in includes(CSRC) + includes(INCLUDE)
        if re.match("pybind11/|numpy/|Python.h", target) and not file.startswith("csrc/bindings/")
    ] == []


def test_eigen_is_in_no_header_outside_the_cpu_device():
    headers = includes(CSRC, r"\.h$") + includes(INCLUDE)
    assert [
        (file, target)
        for file, target in headers
        if ("Eigen/" in target or target.startswith("devices/cpu/"))
        and not file.startswith("csrc/devices/cpu/")
    ] == []
