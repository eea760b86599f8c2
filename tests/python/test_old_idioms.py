"""Turns of phrase from TensorFlow 1 programs. Counts and names are those of TensorFlow 1.15."""

import numpy as np
import pytest

import headrace as tf


def count_nodes(build):
    before = tf.get_default_graph().version
    build()
    return tf.get_default_graph().version - before


@pytest.mark.parametrize(
    ("build", "count"),
    [
        (lambda x: tf.stack([-1, x.shape[1]]), 4),
        (lambda x: tf.reshape(x, tf.stack([-1, x.shape[1] // 2])), 5),
        (lambda x: x[:, : x.shape[1]], 7),
        (lambda x: x[:, x.shape[1] - 1], 10),
        (lambda x: tf.clip_by_average_norm(x, 0.1), 18),
    ],
)
def test_calls_add_as_many_nodes_as_in_tensorflow(build, count):
    x = tf.placeholder(tf.float32, [None, 4])
    assert count_nodes(lambda: build(x)) == count


def test_training_through_a_fused_batch_norm_keeps_later_seeds(session):
    tf.set_random_seed(1)
    scale = tf.Variable([1.0, 2.0])
    y, _, _ = tf.nn.fused_batch_norm(tf.random_normal([2, 3, 3, 2]) * scale, scale, scale)
    step = tf.train.GradientDescentOptimizer(0.01).minimize(y * y)
    later = tf.random_uniform([])
    session.run(scale.initializer)
    session.run(step)
    np.testing.assert_allclose(session.run(scale), [0.28000027, 0.5600002], rtol=1e-4)
    np.testing.assert_allclose(session.run(later), 0.65488744, rtol=1e-6)


def test_clipped_gradients_are_named_after_their_own_scope():
    names = [tf.clip_by_global_norm([tf.ones([2])], 1.0)[0][0].op.name for _ in range(2)]
    assert names[1] == "clip_by_global_norm_1/clip_by_global_norm_1/_0"


def test_a_float_attribute_may_be_an_array_of_no_axes(session):
    assert session.run(tf.nn.leaky_relu(-2.0, np.array(0.25))) == -0.5


def test_private_accessors_that_programs_call():
    x, unknown = tf.placeholder(tf.float32, [None, 4]), tf.placeholder(tf.float32)
    assert (x._shape_as_list(), x._shape_tuple(), x._rank()) == ([None, 4], (None, 4), 2)
    assert (unknown._shape_as_list(), unknown._shape_tuple(), unknown._rank()) == (None,) * 3
    assert x._shape.as_list() == [None, 4]
    assert tf.Variable(0, name="ref")._shared_name == "ref"
    assert tf.Variable(0, name="resource", use_resource=True)._shared_name == "resource"


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda x: tf.concat(1, [x, x]), ValueError, "values and then a scalar axis"),
        (lambda x: tf.nn.relu(x, 0.2), TypeError, "name of an operation .* not 0.2"),
        (lambda x: x / tf.size(x), TypeError, "divide .*'x:0'.*float32.* by .*'Size:0'.*int32"),
    ],
)
def test_common_mistakes_are_explained(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake(tf.placeholder(tf.float32, [None, 4], "x"))
