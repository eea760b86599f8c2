import itertools
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import headrace as tf
from headrace import _cli

FILES = Path(__file__).parents[2] / "conformance/files"
needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


@pytest.fixture
def checkpoint(tmp_path, session):
    """A small CNN with its optimizer and its saver."""
    x = tf.placeholder(tf.float32, [None, 8, 8, 1], "images")
    with tf.device("/cpu:0"):
        x = tf.layers.conv2d(x, 4, 3, activation=tf.nn.relu, name="conv")
    with tf.device("/job:localhost/cpu:0"):
        x = tf.layers.dense(tf.layers.flatten(x), 5, tf.tanh, name="hidden")
    logits = tf.layers.dense(x, 3, name="logits")
    loss = tf.losses.sparse_softmax_cross_entropy(
        tf.placeholder(tf.int32, [None], "labels"), logits
    )
    tf.train.AdamOptimizer().minimize(loss)
    session.run(tf.global_variables_initializer())
    return tf.train.Saver().save(session, str(tmp_path / "model"))


def draw(model, path, *options):
    assert _cli.main(["draw", str(model), "-o", str(path), *options]) == 0
    return path.read_text()


def parsed(dot):
    """({first line of a box's label: its attributes}, {(from, to): the edge's attributes})"""
    boxes = {
        key: (name, rest)
        for key, name, rest in re.findall(r'^(box\d+) \[label="([^"\\]*)(.*)', dot, re.M)
    }
    edges = re.findall(r"^(box\d+) -> (box\d+) \[(?!style=invis)(.*)", dot, re.M)
    return dict(boxes.values()), {(boxes[a][0], boxes[b][0]): rest for a, b, rest in edges}


def texts(svg):
    return [each.text.strip() for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_scopes_are_folded_and_the_optimizer_stands_aside(checkpoint, tmp_path):
    boxes, edges = parsed(draw(checkpoint, tmp_path / "graph.dot"))
    assert {"gradients", "Adam", "save", "init"} <= boxes.keys()
    loss = "sparse_softmax_cross_entropy_loss"
    path = ["images", "conv", "flatten", "hidden", "logits", loss]
    assert edges.keys() == {*itertools.pairwise(path), ("labels", loss)}
    assert "?\u00d76\u00d76\u00d74" in edges["conv", "flatten"]
    assert "40 weights" in boxes["conv"]
    fills = [
        re.search(r'fillcolor="(.*?)"', boxes[name])[1] for name in ("conv", "hidden", "logits")
    ]
    assert len(set(fills)) == 3
    assert "conv/Relu" in parsed(draw(checkpoint, tmp_path / "graph.dot", "--depth", "2"))[0]


def test_what_a_fetch_needs_is_marked(checkpoint, tmp_path):
    dot = draw(tmp_path, tmp_path / "graph.dot", "--fetch", "hidden/Tanh", "--feed", "conv/Relu")
    boxes, edges = parsed(dot)
    assert {name for name, style in boxes.items() if "penwidth" in style} == {"flatten", "hidden"}
    assert [pair for pair, style in edges.items() if "penwidth" in style] == [
        ("conv", "flatten"),
        ("flatten", "hidden"),
    ]


@needs_graphviz
def test_a_notebook_shows_names_as_text(graph):
    assert graph._repr_svg_() is None
    device = '/job:<b>&lt;"\\N'
    with tf.name_scope("import"):
        x = tf.placeholder(tf.float32, [None, 3], "x")
    graph_def = tf.negative(x, "import/y").graph.as_graph_def()
    graph_def.node[1].name, graph_def.node[1].device = "import/a->b", device
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(graph_def, name="")
    assert {"import/x", "import/a->b", "?\u00d73", device} <= set(texts(imported._repr_svg_()))


@needs_graphviz
@pytest.mark.parametrize("model", ["frozen/mlp.pb", "frozen/cond.pb", "saved_model"])
def test_each_kind_of_file_gives_a_picture(model, tmp_path):
    assert len(texts(draw(FILES / model, tmp_path / "graph.svg"))) > 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["draw", "absent.pb"], "does not exist"),
        (["draw", "program.py"], "holds no graph"),
        (["draw", FILES / "saved_model", "-o", "graph.gif"], "must end in"),
        (["draw", FILES / "saved_model"], "Graphviz is not installed"),
        (
            ["draw", FILES / "saved_model", "--fetch", "probabilties"],
            "Did you mean 'probabilities'",
        ),
        (["explain", FILES / "saved_model", "--feed", "x=2,five"], "takes a name and sizes"),
        (
            ["explain", FILES / "saved_model", "--feed", "x=2,5"],
            "Cannot feed value of shape (2, 5)",
        ),
    ],
)
def test_a_mistake_gets_one_message(arguments, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    Path("program.py").write_text("print()")
    assert _cli.main(list(map(str, arguments))) == 1
    assert words in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["program.py"]


def explain(capsys, *arguments):
    assert _cli.main(["explain", *map(str, arguments)]) == 0
    return capsys.readouterr().out


def test_a_plan_says_what_was_folded_and_fused(checkpoint, capsys):
    plan = explain(capsys, checkpoint, "--fetch", "hidden/Tanh", "--feed", "images=2,8,8,1")
    assert re.search(r"folded into constants or other steps: .*Shape", plan)
    assert re.search(r"fused: BiasAdd \+ Tanh +float32\[2,5\] +hidden/Tanh\n", plan)
    assert re.search(r"arena: \d+ (bytes|KB)", plan)
    assert "during the run" not in plan
    assert explain(capsys, checkpoint).count("\n  ApplyAdam") == 6


def test_a_plan_shows_loops_and_defaults_to_the_signature(capsys):
    assert re.search(
        r"(?s)\n  loop .*\n    leave the loop.*\n  repeat\n",
        explain(capsys, FILES / "frozen/cond.pb"),
    )
    assert "feeds: examples:0 [1]" in explain(capsys, FILES / "saved_model")
