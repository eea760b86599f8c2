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
    "adadelta": lambda: tf.train.AdadeltaOptimizer(0.1, epsilon=0.1),
    "ftrl": lambda: tf.train.FtrlOptimizer(1.0),
    "proximal": lambda: tf.train.ProximalGradientDescentOptimizer(0.1),
    "proximal_adagrad": lambda: tf.train.ProximalAdagradOptimizer(1.0),
    "dual_averaging": lambda: tf.train.AdagradDAOptimizer(
        1.0, tf.train.get_or_create_global_step()
    ),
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
@pytest.mark.parametrize("name", [name for name in OPTIMIZERS if name != "adam"])
def test_a_sparse_gradient_moves_only_its_rows(name, resource):
    table, used = (tf.Variable(v, use_resource=resource) for v in ([1.0, 2.0, 3.0], [1.0, 3.0]))
    loss = tf.reduce_sum(tf.gather(table, [2, 0, 2]) ** 2) + tf.reduce_sum(used**2 * [1, 2])
    sparse, (first, last) = trained(OPTIMIZERS[name]().minimize(loss), [table, used], 3)
    np.testing.assert_allclose(sparse, [first, 2, last], rtol=1e-5)


def test_slots_are_named_inside_the_open_variable_scope():
    with tf.variable_scope("s", partitioner=tf.fixed_size_partitioner(2)):
        v = tf.Variable([1.0, 2.0], name="v")
        for _ in range(2):
            tf.train.AdagradOptimizer(0.1).minimize(v)
    assert [x.op.name for x in tf.global_variables()] == ["s/v", "s/s/v/Adagrad", "s/s/v/Adagrad_1"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("exponential_decay", (10, 0.25), [1, 0.5, 0.125]),
        ("exponential_decay", (10, 0.25, True), [1, 1, 0.25]),
        ("natural_exp_decay", (5, 1.0), np.exp([0, -1, -3])),
        ("inverse_time_decay", (5, 1.0), [1, 0.5, 0.25]),
        ("polynomial_decay", (10, 0.5, 2.0), [1, 0.625, 0.5]),
        ("polynomial_decay", (10, 0.0, 1.0, True), [1, 0.5, 0.25]),
        ("cosine_decay", (10, 0.2), [1, 0.6, 0.2]),
        ("cosine_decay_restarts", (10, 1.0, 0.5), [1, 0.5, 0.25]),
        ("cosine_decay_restarts", (10, 1.5), [1, 0.5, 0.75]),
        ("linear_cosine_decay", (10, 0.5, 0.0, 0.1), [1.1, 0.35, 0.1]),
        ("noisy_linear_cosine_decay", (10, 0.0), [1.001, 0.251, 0.001]),
    ],
)
def test_schedule(session, name, arguments, expected, dtype):
    step = tf.placeholder(tf.int64, [])
    rate = getattr(tf.train, name)(dtype(1), step, *arguments)
    assert rate.dtype == dtype
    np.testing.assert_allclose([session.run(rate, {step: s}) for s in (0, 5, 15)], expected, 1e-5)


def test_piecewise_constant_includes_each_upper_boundary(session):
    step = tf.placeholder(tf.int64, [])
    rate = tf.train.piecewise_constant(step, [2, 4], [8.0, 4.0, 2.0])
    assert [session.run(rate, {step: s}) for s in range(1, 6)] == [8, 8, 4, 4, 2]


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
