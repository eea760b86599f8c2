"""Programs large enough to run a block of rows at a time, against the same ones unoptimized."""

import numpy as np
import pytest

import headrace as tf


def run(fetches, feed, threads):
    with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feed)


def check(monkeypatch, fetches, feed, tolerance):
    results = run(fetches, feed, 1)
    for result, shared in zip(results, run(fetches, feed, 3), strict=True):
        np.testing.assert_array_equal(result, shared)
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "0")
    for result, plain in zip(results, run(fetches, feed, 1), strict=True):
        assert result.shape == plain.shape
        np.testing.assert_allclose(result, plain, rtol=0, atol=tolerance * np.abs(plain).max())


def fed(feed, value):
    hole = tf.placeholder(value.dtype, [None, *value.shape[1:]])
    feed[hole] = value
    return hole


@pytest.mark.parametrize("seed", range(30))
def test_random_programs_and_their_gradients(monkeypatch, seed):
    random = np.random.RandomState(seed)
    rows, width = [(1025, 8), (513, 20), (2000, 6), (96, 96), (9, 1024)][seed % 5]
    feed = {}
    inputs = [fed(feed, random.randn(rows, width)) for _ in range(2)]
    ids = fed(feed, random.randint(rows, size=rows))
    bias = tf.Variable(random.randn(width))
    matrix = tf.Variable(random.randn(width, 4) / width)
    half = width // 2
    steps = [
        lambda x, y: tf.tanh(x * y + bias),
        lambda x, y: tf.nn.bias_add(x, bias) - tf.reduce_mean(y, 1, keepdims=True),
        lambda x, y: x + tf.reduce_sum(y, 0) / rows,
        lambda x, y: x - tf.reduce_mean(y, -2),
        lambda x, y: tf.matmul(x @ matrix, matrix, transpose_b=True) + y,
        lambda x, y: x + tf.reduce_sum(tf.matmul(y, x @ matrix, transpose_a=True), 1) / rows,
        lambda x, y: tf.gather(x, ids) + x * tf.nn.softmax(y),
        lambda x, y: tf.concat([tf.split(x, 2, 1)[1], tf.slice(y, [0, 0], [-1, half])], 1),
        lambda x, y: tf.concat([tf.slice(x, [1, 0], [-1, -1]), y[:1]], 0),
        lambda x, y: tf.pad(tf.split(x, [half, half], 1)[0], [[0, 0], [1, half - 1]]) + y,
        lambda x, y: tf.reshape(tf.sin(tf.reshape(x * y, [-1, half]) * 0.5), [rows, width]),
        lambda x, y: tf.reshape(tf.nn.softmax(tf.reshape(x + y, [width, rows])), [rows, width]),
        lambda x, y: tf.where(tf.reduce_sum(inputs[0], 1) > 0, x, y),
        lambda x, y: tf.tile(tf.reduce_sum(x, 1, keepdims=True), [1, width]) / width + y,
        lambda x, y: tf.tile(x[:, :half], [1, 2]) * tf.broadcast_to(bias, tf.shape(y)),
        lambda x, y: tf.cond(ids[0] > rows // 2, lambda: tf.nn.softmax(x + y), lambda: x),
    ]
    values = list(inputs)
    for _ in range(10):
        step = steps[random.randint(len(steps))]
        values.append(step(values[-1], values[random.randint(len(values))]))
    loss = tf.reduce_sum(tf.sin(values[-1] * inputs[0] + bias) @ matrix)
    gradients = [tf.convert_to_tensor(g) for g in tf.gradients(loss, [inputs[0], bias, matrix])]
    check(monkeypatch, [values[-1], values[random.randint(2, 11)], *gradients], feed, 1e-10)


def test_rows_that_are_not_summed_keep_their_bits(monkeypatch):
    feed = {}
    x = fed(feed, np.random.RandomState(0).randn(333, 100).astype(np.float32))
    centered = x - tf.reduce_mean(x, 1, keepdims=True)
    normal = centered * tf.rsqrt(tf.reduce_sum(centered * centered, 1, keepdims=True))
    check(monkeypatch, [normal, tf.reshape(normal, [-1]), tf.reshape(centered, [1, -1])], feed, 0)


def test_blocks_in_a_loop(monkeypatch):
    feed = {}
    x = fed(feed, np.random.RandomState(0).randn(300, 64))

    def body(i, a, b):
        return i + 1, tf.nn.softmax(a + b), a - tf.reduce_max(b, 1, keepdims=True)

    check(monkeypatch, tf.while_loop(lambda i, *_: i < 3, body, [0, x, x * x]), feed, 0)


def test_an_error_names_its_node_and_counts_from_the_first_row(session):
    ids = np.zeros(1000, np.int32)
    ids[[700, 900]] = 5
    feed = {}
    rows = tf.gather(np.ones((5, 64), np.float32), fed(feed, ids), name="lookup")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"indices\[700\] = 5") as error:
        session.run(tf.reduce_sum(rows * rows, 1), feed)
    assert error.value.op.name == "lookup"


@pytest.mark.parametrize("table_rows", [7, 5000])
def test_threads_scatter_repeated_rows_in_their_order(table_rows):
    random = np.random.RandomState(0)
    ids = random.randint(table_rows, size=3000)
    updates = random.randn(3000, 32).astype(np.float32)
    sums, latest = np.zeros((2, table_rows, 32), np.float32)
    fetches = [
        tf.scatter_add(tf.Variable(sums), ids, updates),
        tf.scatter_update(tf.Variable(latest), ids, updates),
    ]
    results = run(fetches, {}, 3)
    for row, update in zip(ids, updates, strict=True):
        sums[row] += update
        latest[row] = update
    np.testing.assert_array_equal(results, [sums, latest])
