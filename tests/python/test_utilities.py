"""Modules, references, version constants and other small parts of the top level."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import headrace as tf


class TwoLayerMLP(tf.Module):
    @tf.Module.with_name_scope
    def grow(self):
        return tf.Variable(1.0, name="w")


def test_a_module_finds_each_variable_once():
    outer, inner = TwoLayerMLP(), TwoLayerMLP()
    outer.a, inner.parent = inner, outer
    outer.z = {"w": [outer.grow()]}
    outer.b = tf.Variable(0, trainable=False, name="step")
    inner.w, inner.shared = inner.grow(), outer.b
    names = [variable.op.name for variable in outer.variables]
    assert names == ["step", "two_layer_mlp/w", "two_layer_mlp_1/w"]
    assert outer.trainable_variables == outer.variables[1:]
    assert outer.submodules == (inner,)
    with pytest.raises(ValueError, match="identifier"):
        tf.Module("a b")


def test_references_compare_by_identity():
    x, v = tf.constant(1), tf.Variable(1)
    references = {each.experimental_ref() for each in (x, v, x, v)}
    assert len(references) == 2
    assert {reference.deref() for reference in references} == {x, v}


def test_constants(graph):
    assert graph.as_graph_def().versions.producer == tf.GRAPH_DEF_VERSION
    assert tf.version.VERSION == tf.__version__ == "1.15.5"
    assert len(tf.Tensor.OVERLOADABLE_OPERATORS) == 34
    assert not tf.control_flow_v2_enabled()


def test_the_placement_switch_reaches_new_sessions(capfd):
    x = tf.add(tf.constant(1), 2, name="logged")
    tf.debugging.set_log_device_placement(True)
    try:
        assert tf.debugging.get_log_device_placement()
        tf.Session(config=tf.ConfigProto()).run(x)
    finally:
        tf.debugging.set_log_device_placement(False)
    assert "logged" in "".join(capfd.readouterr())


def test_vectorized_map_learns_the_types_of_its_results(session):
    values = np.float32([[1, 2], [3, 4], [5, 6]])
    x = tf.placeholder_with_default(values, [None, 2])
    found = tf.vectorized_map(lambda r: {"a": r * r, "b": r[0] > 2, "c": tf.exp(r)}, x)
    assert found["a"].shape.as_list() == [None, 2]
    assert session.run(found["b"]).tolist() == [False, True, True]
    assert_allclose(session.run(tf.gradients(found["a"], x)[0]), 2 * values)
    nested = tf.vectorized_map(lambda r: tf.vectorized_map(tf.square, r), x)
    assert_allclose(session.run([nested, *tf.gradients(nested, x)]), [values**2, 2 * values])


def test_vectorized_map_gives_a_gradient_for_each_example(session):
    w = tf.constant([1.0, 2.0])
    x = np.float32([[1, 2], [3, 4]])
    assert_allclose(session.run(tf.vectorized_map(lambda r: tf.gradients(r * w, w)[0], x)), x)


@pytest.mark.parametrize("dtype", [bool, np.float16, np.int8, np.complex64])
@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_parsing_undoes_serializing(session, dtype, shape):
    x = np.ones(shape, dtype)
    parsed = session.run(tf.parse_tensor(tf.serialize_tensor(x), dtype))
    np.testing.assert_array_equal(parsed, x, strict=True)


def test_bad_bytes_are_refused(session):
    for bad in [
        tf.parse_tensor(tf.serialize_tensor(1), tf.float32),
        tf.parse_tensor(b"\xff", tf.float32),
        tf.fingerprint([1], "md5"),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(bad)
