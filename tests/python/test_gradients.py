"""The walk over the graph. Each op's own gradient is tested beside the op."""

import collections

import numpy as np
import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


def run(fetches, feeds=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feeds)


def added_by(build):
    graph = tf.get_default_graph()
    before = graph.version
    build()
    return collections.Counter(op.type for op in graph.get_operations()[before:])


def test_a_long_chain_needs_no_recursion():
    y = x = tf.constant(1.0)
    for _ in range(20_001):
        y = tf.negative(y)
    assert run(tf.gradients(y, x)) == [-1.0]


def test_each_node_is_visited_once_however_many_paths_cross_it():
    y = x = tf.constant(1.0, tf.float64)
    for _ in range(100):
        y = tf.add_n([y, y])
    assert added_by(lambda: tf.gradients(y, x)) == {"Const": 2, "Fill": 1, "AddN": 100}
    assert run(tf.gradients(y, x)) == [2.0**100]


def test_a_target_may_feed_another_and_a_source_may_feed_another():
    x = tf.constant(2.0)
    square = x * x
    fourth = square * square
    assert run(tf.gradients([fourth, square], [square, x])) == [9.0, 36.0]


def test_the_walk_ends_at_the_sources():
    hidden = tf.unique(tf.constant([1.0, 2.0])).y
    np.testing.assert_array_equal(run(tf.gradients(hidden * 3, hidden)[0]), [3, 3])


def test_an_op_without_a_gradient_is_named():
    x = tf.constant([1.0, 2.0])
    with pytest.raises(LookupError, match=r"'distinct' \(op type: Unique\)"):
        tf.gradients(tf.unique(x, name="distinct").y, x)


def test_an_unused_output_counts_as_zero():
    x = tf.constant([1.0, 2.0, 3.0, 4.0])
    np.testing.assert_array_equal(run(tf.gradients(tf.split(x, 2)[1] * 2, x)[0]), [0, 0, 2, 2])


def test_a_gradient_takes_the_static_shape_of_its_source():
    x, weights = tf.placeholder(tf.float32, [2, 3]), tf.placeholder(tf.float32)
    assert tf.gradients(tf.negative(x), x, weights)[0].shape.as_list() == [2, 3]


def test_a_starting_gradient_must_fit():
    x = tf.constant([1.0, 2.0])
    with pytest.raises(ValueError, match="shape"):
        tf.gradients(tf.negative(x), x, tf.ones([3]))
    with pytest.raises(TypeError, match="int32"):
        tf.gradients(tf.negative(x), x, tf.constant([1, 2]))


def test_tensors_must_share_a_graph():
    with tf.Graph().as_default():
        foreign = tf.constant(1.0)
    with pytest.raises(ValueError, match="graph"):
        tf.gradients(tf.constant(1.0), foreign)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"AddN": 1}),
        ({"aggregation_method": tf.AggregationMethod.EXPERIMENTAL_TREE}, {"AddN": 2}),
        ({"gate_gradients": True}, {"AddN": 1, "NoOp": 1, "Identity": 3}),
    ],
)
def test_options_add_the_nodes_that_tensorflow_adds(options, expected):
    x = tf.placeholder(tf.float32, [2])
    y = tf.add_n([x, x, x])
    assert added_by(lambda: tf.gradients(y, x, **options)) == {"Const": 2, "Fill": 1, **expected}


def test_gradients_follow_their_ops_to_a_device_only_when_asked():
    x = tf.constant(1.0)
    with tf.device("/cpu:1"):
        y = tf.exp(x)
    assert tf.gradients(y, x)[0].device == ""
    assert tf.gradients(y, x, colocate_gradients_with_ops=True)[0].device == "/device:CPU:1"


def test_open_scopes_apply_to_the_new_nodes():
    x, first = tf.constant(1.0), tf.no_op()
    y = tf.exp(x)
    with tf.name_scope("outer"), tf.device("/cpu:0"), tf.control_dependencies([first]):
        (gradient,) = tf.gradients(y, x)
    assert gradient.name.startswith("outer/gradients/Exp_grad/")
    assert gradient.device == "/device:CPU:0"
    assert first in gradient.op.control_inputs


@pytest.mark.parametrize("resource", [False, True])
def test_sparse_gradients_with_different_index_types_stay_sparse(resource):
    table = tf.Variable(tf.ones([3, 2]), use_resource=resource)
    rows = [tf.gather(table, np.int32([0, 2])), 2 * tf.gather(table, np.int64([2]))]
    (gradient,) = tf.gradients(rows, table)
    assert isinstance(gradient, tf.IndexedSlices)
    np.testing.assert_array_equal(run(tf.convert_to_tensor(gradient)), [[1, 1], [0, 0], [3, 3]])


@pytest.mark.parametrize("resource", [False, True])
def test_an_unconnected_variable_gets_zeros_of_its_own_type(resource):
    unused = tf.Variable(np.ones(2), use_resource=resource)
    (zeros,) = run(tf.gradients(tf.constant(1.0), unused, unconnected_gradients="zero"))
    np.testing.assert_array_equal(zeros, np.zeros(2), strict=True)
