"""Graphs that TensorFlow 1.15 and 2 wrote give the results that they gave there."""

import gzip
from pathlib import Path

import numpy as np
import pytest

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
