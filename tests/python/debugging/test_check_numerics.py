import numpy as np
import pytest

import headrace as tf


@pytest.fixture
def session(monkeypatch):
    monkeypatch.setenv("HEADRACE_CHECK_NUMERICS", "1")
    with tf.Session() as session:
        yield session


def culprit(session, fetches, feeds=None):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"^Tensor had") as caught:
        session.run(fetches, feeds)
    return caught.value


def test_the_command_stops_at_the_line_and_gives_the_ranges(headrace):
    program = """
    import tensorflow as tf
    x = tf.placeholder(tf.float32)
    y = tf.log(x - 1)
    print(tf.Session().run(tf.reduce_sum(y * 2), {x: [0.5, 2, 4]}))
    """
    assert headrace("run", "program.py", program=program).stdout == "nan\n"
    done = headrace("run", "--check-numerics", "program.py", program=program)
    assert (done.returncode, done.stdout) == (1, "")
    assert "output 0 is float32[3] from 0 to 1.09861, with 1 NaN" in done.stderr
    assert "input x is float32[3] from -0.5 to 3" in done.stderr
    assert done.stderr.endswith("program.py:3\n")


@pytest.mark.parametrize("dtype", [tf.float16, tf.float32, tf.float64, tf.complex64])
def test_what_a_later_op_would_hide_is_found_in_a_loop(session, dtype):
    def body(i, x):
        return i + 1, tf.square(x, "grows")

    last = tf.while_loop(lambda i, _: i < 20, body, [0, tf.constant(10, dtype)])[1]
    assert culprit(session, tf.shape(tf.where(tf.equal(last, 0)))).op.name == "while/grows"


def test_a_gradient_is_checked(session):
    x = tf.placeholder(tf.float32, [2])
    norm = tf.sqrt(tf.reduce_sum(x * x))
    assert session.run(norm, {x: [0, 0]}) == 0
    assert culprit(session, tf.gradients(norm, x), {x: [0, 0]}).op.type == "SqrtGrad"


@pytest.mark.parametrize("resource", [False, True])
def test_an_optimizer_is_checked(session, resource):
    weight = tf.Variable([0.0, 1.0], use_resource=resource)
    step = tf.train.AdamOptimizer(epsilon=0).minimize(tf.reduce_sum(weight**2))
    session.run(tf.global_variables_initializer())
    error = culprit(session, step)
    assert error.op.type.endswith("ApplyAdam")
    assert "the updated variable is float32[2]" in error.message
    assert "input grad is float32[2] from 0 to 2" in error.message


def test_a_mapped_function_and_a_feed_are_checked(session):
    inverses = tf.data.Dataset.range(3).map(lambda i: 1 / tf.cast(i, tf.float32))
    assert "Inf" in culprit(session, inverses.make_one_shot_iterator().get_next()).message
    x = tf.placeholder(tf.float32)
    assert culprit(session, x + 1, {x: [1, np.nan]}).op is x.op


def test_a_sound_model_is_left_alone(session):
    """It has a mask of infinities, and a branch that would divide by zero."""
    x, zero = tf.placeholder(tf.float32, [4, 5, 3]), tf.placeholder(tf.float32, [])
    normalized = tf.layers.batch_normalization(x[..., None], training=True, fused=True)[..., 0]
    outputs, _ = tf.nn.dynamic_rnn(
        tf.nn.rnn_cell.LSTMCell(2), normalized, [5, 2, 0, 1], dtype=tf.float32
    )
    attention = tf.nn.softmax(outputs + np.float32([0, -np.inf]))
    loss = tf.reduce_sum(attention * outputs) + tf.cond(zero > 0, lambda: 1 / zero, lambda: zero)
    step = tf.train.AdamOptimizer().minimize(loss)
    session.run(tf.global_variables_initializer())
    feeds = {x: np.random.RandomState(0).randn(4, 5, 3), zero: 0}
    losses = [session.run([loss, step], feeds)[0] for _ in range(3)]
    assert losses[2] < losses[0]
