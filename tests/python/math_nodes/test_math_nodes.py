"""Math calls and their gradients add the nodes that they add in TensorFlow 1.15."""

import json
import runpy
from pathlib import Path

import pytest

import headrace as tf

HERE = Path(__file__).parent
CASES = runpy.run_path(str(HERE / "cases.py"))
RECORDED = json.loads((HERE / "recorded.json").read_text())


@pytest.mark.parametrize(
    ("name", "call", "shapes"), [pytest.param(*case, id=case[0]) for case in CASES["all_cases"]()]
)
def test_nodes_are_tensorflows(name, call, shapes):
    assert CASES["observe"](tf, call, shapes) == RECORDED[name]
