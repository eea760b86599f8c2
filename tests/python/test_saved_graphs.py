"""Files of this project's own, `headrace inspect`, and what conformance cases cannot show."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import headrace as tf
from headrace import _cli
from headrace._graphs import collections, meta_graph
from headrace.compat._internals import tools
from headrace.saved_model.loader import parse_saved_model

# Each holds y = x * w**3, by a loop, where w is [2, 3]. The SavedModel also looks up words.
OWN = Path(__file__).parents[1] / "fixtures" / "graphs" / "headrace_0.1"


def inspect(capsys, path):
    assert _cli.main(["inspect", "--json", str(path)]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_graph_def_of_the_first_version_opens(session):
    tf.import_graph_def(tf.GraphDef.FromString((OWN / "frozen.pb").read_bytes()), name="")
    assert session.run("y:0", {"x:0": [[1, 2]]}).tolist() == [[8, 54]]


def test_a_meta_graph_of_the_first_version_goes_on_training(session):
    saver = tf.train.import_meta_graph(OWN / "model.meta")
    saver.restore(session, str(OWN / "saved_model" / "variables" / "variables"))
    session.run(tf.get_collection("train_op"), {"x:0": [[1, 1]]})
    np.testing.assert_allclose(session.run(tf.trainable_variables()), [[1.88, 2.73]], 1e-6)


def test_a_saved_model_of_the_first_version_serves():
    predict = tf.contrib.predictor.from_saved_model(OWN / "saved_model")
    results = predict({"x": [[1, 2]], "words": ["race", "head"]})
    assert (results["y"].tolist(), results["ids"].tolist()) == ([[8, 54]], [1, 0])


@pytest.mark.parametrize("filename", ["../../secret.txt", "/secret.txt"])
def test_an_asset_cannot_lie_outside_its_saved_model(session, tmp_path, filename):
    folder = shutil.copytree(OWN / "saved_model", tmp_path / "model")
    model = parse_saved_model(folder)
    model.meta_graphs[0].asset_file_def.add(filename=filename)
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())
    with pytest.raises(ValueError, match="outside the SavedModel"):
        tf.saved_model.load(session, ["serve"], folder)
    assert session.graph.get_operations() == []


@pytest.mark.parametrize("use_resource", [False, True])
def test_variables_freeze_inside_loops_and_branches(session, use_resource):
    table = tf.Variable([2.0, 3.0], use_resource=use_resource)

    def body(i, y):
        return i + 1, tf.cond(i < 2, lambda: y * tf.gather(table, i), lambda: y + table[0])

    tf.identity(tf.while_loop(lambda i, y: i < 3, body, [0, 1.0])[1], "y")
    session.run(table.initializer)
    frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
    assert not [node.op for node in frozen.node if "Var" in node.op or "Re" in node.op]
    assert session.run(tf.import_graph_def(frozen, return_elements=["y:0"])) == [8]


def test_a_scope_with_a_loop_is_copied(session):
    with tf.name_scope("a"):
        w = tf.Variable(2.0, name="w")
        tf.identity(tf.while_loop(lambda y: y < 5, lambda y: y * w, [1.0]), "y")
    exported, variables = meta_graph.export_scoped_meta_graph(export_scope="a")
    assert variables == {"w:0": w}
    assert b"a/" not in exported.collection_def["while_context"].bytes_list.value[0]
    copy = meta_graph.copy_scoped_meta_graph("a", "b")["w:0"]
    session.run(copy.initializer)
    assert session.run(tf.gradients(session.graph.get_tensor_by_name("b/y:0"), copy)) == [12]


def test_a_long_case_survives_a_meta_graph(session):
    with tf.Graph().as_default():
        x = tf.constant(58.0)
        tf.identity(tf.case([(x < i, lambda i=i: x * i) for i in range(60)], lambda: x), "y")
        exported = tf.train.export_meta_graph()
    meta_graph.import_scoped_meta_graph(exported)
    assert session.run("y:0") == 58 * 59


def test_import_meta_graph_checks_return_elements():
    assert tf.train.import_meta_graph(OWN / "model.meta", return_elements=["y:0"]).saver_def
    with pytest.raises(ValueError, match="absent"):
        tf.train.import_meta_graph(OWN / "model.meta", return_elements=["absent:0"])


def test_tools_read_a_saved_model():
    assert tools.get_saved_model_tag_sets(OWN / "saved_model") == [["serve"]]
    assert "serving_default" in tools.get_meta_graph_def(OWN / "saved_model", "serve").signature_def


def test_a_collection_may_have_its_own_messages(monkeypatch):
    monkeypatch.setattr(collections, "_codecs", {})
    collections.register_proto_function(
        "pairs",
        tf.train.Int64List,
        lambda pair, export_scope: tf.train.Int64List(value=pair),
        lambda message, import_scope: tuple(message.value),
    )
    tf.add_to_collection("pairs", (1, 2))
    meta_graph.import_scoped_meta_graph(tf.train.export_meta_graph())
    assert tf.get_collection("pairs") == [(1, 2), (1, 2)]


def test_inspect_describes_each_kind_of_file(capsys, tmp_path):
    frozen = inspect(capsys, OWN / "frozen.pb")
    assert (frozen["kind"], frozen["can_run"], frozen["op_counts"]["Mul"]) == ("GraphDef", True, 1)
    assert frozen["inputs"] == {"x": {"dtype": "float32", "shape": [None, 2]}}
    assert frozen["outputs"] == {"y": {"dtype": "float32", "shape": None}}

    variables = {"w": {"dtype": "float32", "shape": [2]}}
    assert inspect(capsys, OWN / "model.meta")["variables"] == variables
    for name in ("variables", "variables.index"):
        assert inspect(capsys, OWN / "saved_model" / "variables" / name)["variables"] == variables
    (graph,) = inspect(capsys, OWN / "saved_model")["graphs"]
    assert graph["signatures"]["serving_default"]["outputs"]["y"]["tensor"] == "y:0"

    example = tf.train.Example(features={"feature": {"id": {"int64_list": {"value": [1, 2]}}}})
    with tf.io.TFRecordWriter(str(tmp_path / "records"), "GZIP") as writer:
        for _ in range(3):
            writer.write(example.SerializeToString())
    records = inspect(capsys, tmp_path / "records")
    assert (records["records"], records["compression"]) == (3, "GZIP")
    assert records["features"] == {"id": {"dtype": "int64", "shape": [2]}}


def test_inspect_finds_what_a_folder_holds(capsys, tmp_path):
    assert inspect(capsys, OWN / "saved_model" / "variables")["kind"] == "checkpoint"
    for version in "9", "10":
        shutil.copytree(OWN / "saved_model", tmp_path / version)
    assert inspect(capsys, tmp_path)["directory"] == str(tmp_path / "10")


def test_inspect_says_whether_the_graph_of_a_checkpoint_runs(capsys, session, tmp_path):
    tf.placeholder(tf.int32, [], "x")
    session.run(tf.Variable(1).initializer)
    prefix = tf.train.Saver().save(session, tmp_path / "m", 3)
    found = inspect(capsys, tmp_path)
    assert (found["can_run"], found["inputs"]["x"]["dtype"]) == (True, "int32")
    Path(f"{prefix}.meta").write_bytes(b"\xff")
    assert inspect(capsys, prefix)["can_run"] is False
    assert _cli.main(["inspect", str(tmp_path / "m")]) == 1
    assert prefix in capsys.readouterr().err
    (tmp_path / "checkpoint").write_text("")
    assert _cli.main(["inspect", str(tmp_path)]) == 1
    assert "names no checkpoint" in capsys.readouterr().err


def test_inspect_counts_the_summaries_of_an_event_file(capsys, tmp_path):
    with tf.summary.FileWriter(tmp_path) as writer:
        for step in 4, 8:
            writer.add_summary(tf.Summary(value=[{"tag": "loss", "simple_value": 1}]), step)
    found = inspect(capsys, *tmp_path.iterdir())
    assert (found["summaries"], found["last_step"]) == ({"loss": 2}, 8)


def test_inspect_is_quiet_when_its_reader_has_gone():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "headrace", "inspect", OWN / "frozen.pb"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=True)
    os.close(writer)
    assert result.stderr == b""


def test_inspect_names_missing_ops_and_keeps_control_characters_from_the_terminal(capsys, tmp_path):
    graph_def = tf.GraphDef(node=[{"name": "a\x1b[2J", "op": "Odd"}, {"name": "b", "op": "NoOp"}])
    path = tf.io.write_graph(graph_def, tmp_path, "graph.pbtxt")
    assert _cli.main(["inspect", path]) == 0
    output = capsys.readouterr().out
    assert "can run: no\nmissing ops: Odd\n" in output
    assert "  a\\x1b[2J\n" in output


@pytest.mark.parametrize("contents", [None, b"", b"plain text", (OWN / "frozen.pb", 100)])
def test_inspect_says_why_it_cannot_read_a_file(capsys, tmp_path, contents):
    if isinstance(contents, tuple):
        contents = contents[0].read_bytes()[: contents[1]]
    if contents is not None:
        (tmp_path / "file").write_bytes(contents)
    assert _cli.main(["inspect", str(tmp_path / "file")]) == 1
    assert str(tmp_path / "file") in capsys.readouterr().err
