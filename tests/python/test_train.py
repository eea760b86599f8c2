"""The optimizers as programs use them. Their update rules are tested with the kernels."""

import numpy as np
import pytest

import headrace as tf

OPTIMIZERS = {
    "descent": lambda: tf.train.GradientDescentOptimizer(0.1),
    "momentum": lambda: tf.train.MomentumOptimizer(0.1, 0.5),
    "adagrad": lambda: tf.train.AdagradOptimizer(1.0),
    "rmsprop": lambda: tf.train.RMSPropOptimizer(0.02, epsilon=0.1),
    "centered": lambda: tf.train.RMSPropOptimizer(0.02, epsilon=0.1, centered=True),
    "adam": lambda: tf.train.AdamOptimizer(0.1),
}
both_kinds = pytest.mark.parametrize("resource", [False, True], ids=["ref", "resource"])


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


def trained(step, fetches, steps, feeds=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer(), feeds)
        for _ in range(steps):
            session.run(step)
        return session.run(fetches)


@both_kinds
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_bowl_is_minimized_and_the_steps_are_counted(name, dtype, resource):
    v, count = tf.Variable(np.zeros(2, dtype), use_resource=resource), tf.train.create_global_step()
    step = OPTIMIZERS[name]().minimize(tf.reduce_sum(tf.square(v - [1, -2])), count)
    value, steps = trained(step, [v, count], 300)
    np.testing.assert_allclose(value, [1, -2], atol=1e-3)
    assert steps == 300


@both_kinds
@pytest.mark.parametrize("name", ["descent", "adam"])
def test_a_sparse_gradient_acts_as_its_dense_form(name, resource):
    sparse, dense = (tf.Variable([[1.0], [2.0], [3.0]], use_resource=resource) for _ in range(2))
    rows = tf.IndexedSlices(tf.constant([[1.0], [4.0], [2.0]]), tf.constant([2, 0, 2]))
    step = OPTIMIZERS[name]().apply_gradients([(rows, sparse), ([[4.0], [0.0], [3.0]], dense)])
    np.testing.assert_allclose(*trained(step, [sparse, dense], 3), rtol=1e-5)


@both_kinds
@pytest.mark.parametrize("gate", [tf.train.Optimizer.GATE_OP, tf.train.Optimizer.GATE_GRAPH])
def test_every_gradient_sees_the_values_before_the_step(gate, resource):
    a, b = (tf.Variable(value, use_resource=resource) for value in (2.0, 3.0))
    step = tf.train.GradientDescentOptimizer(1.0).minimize(a * b, gate_gradients=gate)
    assert trained(step, [a, b], 1) == [-1, 1]


@both_kinds
def test_a_constraint_follows_each_update(resource):
    v = tf.Variable(1.0, constraint=lambda x: tf.maximum(x, 0.25), use_resource=resource)
    step = tf.train.GradientDescentOptimizer(0.5).minimize(1 * v)
    assert [trained(step, v, steps) for steps in (1, 2)] == [0.5, 0.25]


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_slots_take_a_shape_that_is_known_only_at_run_time(name):
    start = tf.placeholder(tf.float32, [None])
    v, optimizer = tf.Variable(start, validate_shape=False), OPTIMIZERS[name]()
    step = optimizer.minimize(tf.reduce_sum(v))
    slots = [optimizer.get_slot(v, slot) for slot in optimizer.get_slot_names()]
    value, *state = trained(step, [v, *slots], 1, {start: [0, 0, 0]})
    assert (value < 0).all()
    assert all(each.shape == (3,) for each in state)


def test_slots_are_named_after_their_variable_and_share_its_device():
    with tf.name_scope("layer"), tf.device("/cpu:1"):
        v = tf.Variable(1.0, name="w")
    adam = tf.train.AdamOptimizer()
    with tf.name_scope("train"):
        adam.minimize(v * v)
        adam.minimize(v * v * v)
    assert [(each.name, each.device) for each in adam.variables()] == [
        (name, "/device:CPU:1")
        for name in (
            "layer/w/Adam:0",
            "layer/w/Adam_1:0",
            "train/beta1_power:0",
            "train/beta2_power:0",
        )
    ]


def test_a_debiased_average_of_a_constant_is_that_constant():
    x, average = tf.constant([3.0]), tf.train.ExponentialMovingAverage(0.9, zero_debias=True)
    step = average.apply([x])
    np.testing.assert_allclose(trained(step, average.average(x), 2), [3], rtol=1e-5)


@both_kinds
def test_an_average_is_read_after_its_update(resource):
    v, average = tf.Variable(0.0, use_resource=resource), tf.train.ExponentialMovingAverage(0.5)
    with tf.control_dependencies([v.assign(8.0)]):
        update = average.apply([v])
    with tf.control_dependencies([update]):
        read = tf.identity(average.average(v))
    assert trained(tf.no_op(), read, 0) == 4
