"""Graphs that TensorFlow 1.15 and 2 wrote give the results that they gave there."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

import headrace as tf

FIXTURES = Path(__file__).parents[1] / "fixtures" / "graphs"
# TensorFlow leaves all or part of these uninitialized: steps past the end, and unwanted vectors.
UNDEFINED = {
    "BlockLSTM/expected_3",
    "SelfAdjointEigV2/expected_1",
    "Svd/expected_1",
    "Svd/expected_2",
}


def load(name):
    data = gzip.decompress((FIXTURES / name).read_bytes())
    tf.import_graph_def(tf.GraphDef.FromString(data), name="")


def differing_results(session):
    names = [op.name for op in session.graph.get_operations() if "/expected_" in op.name]
    assert names
    pairs = {n: (n.replace("/expected_", "/result_") + ":0", n + ":0") for n in names}
    differing = []
    for name, values in session.run(pairs).items():
        actual, expected = map(np.asarray, values)
        if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
            differing.append(name)
        elif actual.dtype.kind in "fc":
            tolerance = 1e-2 if actual.itemsize == 2 else 1e-5
            if not np.allclose(actual, expected, tolerance, tolerance, equal_nan=True):
                differing.append(name)
        elif actual.tolist() != expected.tolist():
            differing.append(name)
    return differing


def test_a_loops_gradient_may_wait_for_updates_that_need_the_loop(session):
    load("updates.pb.gz")
    for op in "init", "train", "train":
        session.run(op)
    assert differing_results(session) == []


def test_each_op_as_tensorflow_1_wrote_it(session):
    load("ops.pb.gz")
    assert len({op.type for op in session.graph.get_operations()}) > 400
    assert set(differing_results(session)) <= UNDEFINED


@pytest.mark.ops(
    "TensorListFromTensor",
    "TensorListGather",
    "TensorListGetItem",
    "TensorListReserve",
    "TensorListSetItem",
    "TensorListStack",
)
def test_functional_graphs_of_tensorflow_2(session):
    load("functional.pb.gz")
    assert differing_results(session) == []


def test_gradients_flow_through_functional_loops_and_branches(session):
    load("functional.pb.gz")
    x, y = map(session.graph.get_tensor_by_name, ["nested_loops/x:0", "nested_loops/result_1:0"])
    start, step = session.run(x), np.full((2, 4, 3), 1e-2, np.float32)
    slope = (session.run(y, {x: start + step}) - session.run(y, {x: start - step})) / (2 * step)
    np.testing.assert_allclose(session.run(tf.gradients(y, x)[0]), slope, atol=1e-2)


def test_a_saved_model_of_tensorflow_2_keeps_its_state():
    predict = tf.contrib.predictor.from_saved_model(FIXTURES / "counter")
    results = [predict({"x": [x]}) for x in (1, 2)]
    assert [(each["y"].tolist(), each["count"]) for each in results] == [([8], 12), ([16], 14)]


@pytest.fixture
def text_model(tmp_path):
    """It doubles x @ w, where w is [[2], [3]], until that reaches 99."""
    folder = shutil.copytree(FIXTURES / "doubling", tmp_path / "model")
    text = gzip.decompress((folder / "saved_model.pbtxt.gz").read_bytes())
    (folder / "saved_model.pbtxt").write_bytes(text)
    return folder


def test_a_saved_model_of_tensorflow_2_loads_from_text(text_model):
    assert tf.contrib.predictor.from_saved_model(text_model)({"x": [[1, 1]]}) == {"y": [[160]]}


def test_text_graphs_of_tensorflow_2_parse_strictly():
    text = """
    node { name: "a" experimental_type { type_id: TFT_PRODUCT args { type_id: TFT_ARRAY } } }
    library { function {
      signature { input_arg { handle_data { dtype: DT_FLOAT } } }
      resource_arg_unique_id { key: 0 value: 0 }
    } }
    debug_info {}
    """
    (node,) = text_format.Parse(text, tf.GraphDef()).node
    assert node.SerializeToString() == bytes.fromhex("0a01613a070803120308e907")


def test_variables_freeze_inside_functions(session, text_model):
    meta_graph = tf.saved_model.load(session, ["serve"], text_model)
    signature = meta_graph.signature_def["serving_default"]
    x, y = signature.inputs["x"].name, signature.outputs["y"].name
    frozen = tf.graph_util.convert_variables_to_constants(session, meta_graph.graph_def, [y[:-2]])
    with tf.Graph().as_default(), tf.Session() as fresh:
        tf.import_graph_def(frozen, name="")
        assert fresh.run(y, {x: [[1, 1]]}) == [[160]]
