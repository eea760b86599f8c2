import itertools

import numpy as np
import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def test_cond_adds_the_nodes_that_tensorflow_adds(graph):
    p, x = tf.placeholder(tf.bool, (), "p"), tf.placeholder(tf.float32, (), "x")
    tf.cond(p, lambda: x * x + 1, lambda: x)
    inputs = {op.name: list(op.node_def.input) for op in graph.get_operations()[2:]}
    assert inputs == {
        "cond/Switch": ["p", "p"],
        "cond/switch_t": ["cond/Switch:1"],
        "cond/switch_f": ["cond/Switch"],
        "cond/pred_id": ["p"],
        "cond/mul/Switch": ["x", "cond/pred_id"],
        "cond/mul": ["cond/mul/Switch:1", "cond/mul/Switch:1"],
        "cond/add/y": ["^cond/switch_t"],
        "cond/add": ["cond/mul", "cond/add/y"],
        "cond/Switch_1": ["x", "cond/pred_id"],
        "cond/Merge": ["cond/Switch_1", "cond/add"],
    }


@pytest.mark.parametrize(("outer", "inner"), list(itertools.product([False, True], repeat=2)))
def test_nested_conditionals_have_derivatives_of_higher_order(outer, inner):
    p, q, x = tf.placeholder(tf.bool), tf.placeholder(tf.bool), tf.constant(2.0)
    y = tf.cond(p, lambda: tf.cond(q, lambda: x * x * x, lambda: x * x), lambda: 5 * x * x)
    (first,) = tf.gradients(y, x)
    (second,) = tf.gradients(first, x)
    expected = ([8, 12, 12] if inner else [4, 4, 2]) if outer else [20, 20, 10]
    assert started().run([y, first, second], {p: outer, q: inner}) == expected


@pytest.mark.parametrize("resource", [False, True])
def test_a_variable_that_the_taken_branch_ignores_has_a_zero_gradient(resource):
    p, v = tf.placeholder(tf.bool), tf.Variable(np.array([1.0, 2.0]), use_resource=resource)
    (gradient,) = tf.gradients(tf.cond(p, lambda: 3 * v, lambda: tf.zeros([2], tf.float64)), v)
    session = started()
    np.testing.assert_array_equal(session.run(gradient, {p: True}), [3, 3])
    np.testing.assert_array_equal(session.run(gradient, {p: False}), [0, 0])


def test_sparse_gradients_cross_a_conditional_both_ways():
    p, x = tf.placeholder(tf.bool), tf.ones([3])
    y = tf.gather(tf.cond(p, lambda: tf.gather(x, [2, 0]), lambda: 2 * x), [0])
    gradient, session = tf.convert_to_tensor(tf.gradients(y, x)[0]), started()
    np.testing.assert_array_equal(session.run(gradient, {p: True}), [0, 0, 1])
    np.testing.assert_array_equal(session.run(gradient, {p: False}), [2, 0, 0])


def test_a_training_step_inside_a_branch_runs_only_when_it_is_taken():
    p, v = tf.placeholder(tf.bool), tf.Variable(1.0)
    loss = v * v
    step = tf.cond(p, lambda: tf.train.MomentumOptimizer(0.25, 0.5).minimize(loss), tf.no_op)
    session, seen = started(), []
    for taken in (False, True, False, True):
        session.run(step, {p: taken})
        seen.append(session.run(v))
    assert seen == [1.0, 0.5, 0.5, 0.0]


def test_a_failure_in_a_branch_function_leaves_the_branch(graph):
    with pytest.raises(ZeroDivisionError):
        tf.cond(tf.constant(True), lambda: 1 / 0, lambda: 0.0)
    assert not tf.constant(1).op.control_inputs


def test_a_tensor_inside_a_branch_cannot_be_fetched(graph):
    inside = []
    result = tf.cond(tf.constant(True), lambda: inside.append(tf.constant(1)) or 2, lambda: 3)
    assert graph.is_fetchable(result)
    with pytest.raises(ValueError, match="fetch"):
        started().run(inside[0])


def test_group_signals_once_for_each_device():
    with tf.device("/cpu:0"):
        first, second = tf.no_op(), tf.no_op()
    third = tf.no_op()
    parts = tf.group(first, [second, {"key": third}]).control_inputs
    assert {part.device: part.control_inputs for part in parts} == {
        "": [third],
        "/device:CPU:0": [first, second],
    }


def test_each_member_of_a_tuple_waits_for_the_others():
    count = tf.Variable(0)
    one, nothing, _ = tf.tuple([tf.constant(1), None, count.assign_add(1)])
    session = started()
    assert (session.run(one), nothing, session.run(count)) == (1, None, 1)


def test_a_failed_assertion_shows_its_data():
    data = ["text", [1, 2, 3, 4], np.float16([0.5]), True, tf.zeros([0])]
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        started().run(tf.Assert(False, data))
    assert "assertion failed: [text] [1 2 3...] [0.5] [1] []" in raised.value.message


@pytest.mark.parametrize("condition", [[], [True, True]])
def test_an_assertion_needs_one_condition(condition):
    fed = tf.placeholder(tf.bool)
    with pytest.raises(tf.errors.InvalidArgumentError, match="scalar"):
        started().run(tf.Assert(fed, ["text"]), {fed: condition})


def test_assert_equal_fails_as_early_as_it_can():
    with pytest.raises(tf.errors.InvalidArgumentError, match="sizes differ"):
        tf.assert_equal([1, 2], [1, 3], message="sizes differ")
    x = tf.placeholder(tf.float32)
    check, session = tf.assert_equal(x, 1.0), started()
    session.run(check, {x: [1, 1]})
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[1 2\]"):
        session.run(check, {x: [1, 2]})
