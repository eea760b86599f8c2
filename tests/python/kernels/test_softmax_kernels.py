"""Softmax and the cross entropies against NumPy."""

import numpy as np
import pytest

import headrace as tf

TOLERANCES = {np.float16: 2e-3, np.float32: 3e-6, np.float64: 1e-13}
COLUMNS = [*range(1, 11), 15, 16, 17, 31, 33, 129, 1000, 2049]
SHAPES = [(rows, columns) for rows in (0, 1, 7, 16, 17, 130) for columns in COLUMNS]


def log_softmax(logits):
    shifted = np.asarray(logits, np.float64) - np.max(logits, -1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def all_ops(logits, labels, classes):
    return [
        tf.raw_ops.Softmax(logits=logits),
        tf.raw_ops.LogSoftmax(logits=logits),
        *tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=logits, labels=labels),
        *tf.raw_ops.SparseSoftmaxCrossEntropyWithLogits(features=logits, labels=classes),
    ]


def expected_of_all_ops(logits, labels, classes):
    log_p = log_softmax(logits)
    p, chosen = np.exp(log_p), np.arange(logits.shape[1]) == classes[:, None]
    return [p, log_p, -(labels * log_p).sum(1), p - labels, -log_p[chosen], p - chosen]


def random_inputs(rng, rows, columns, dtype):
    logits = (3 * rng.standard_normal((rows, columns)) - 20).astype(dtype)
    labels = rng.dirichlet(np.ones(columns), rows).astype(dtype)
    return logits, labels, rng.integers(0, columns, rows)


def run(fetches, feeds=None, threads=0):
    with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as sess:
        return sess.run(fetches, feeds)


@pytest.fixture(autouse=True)
def _fresh_graph():
    with tf.Graph().as_default():
        yield


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("class_dtype", [np.int32, np.int64])
def test_rows_of_every_length(dtype, class_dtype):
    rng = np.random.default_rng(0)
    feeds = [tf.placeholder(dtype), tf.placeholder(dtype), tf.placeholder(class_dtype)]
    fetches, tolerance = all_ops(*feeds), TOLERANCES[dtype]
    with tf.Session() as sess:
        for shape in SHAPES:
            inputs = random_inputs(rng, *shape, dtype)
            results = sess.run(fetches, dict(zip(feeds, inputs, strict=True)))
            for got, expected in zip(results, expected_of_all_ops(*inputs), strict=True):
                assert (got.dtype, got.shape) == (dtype, expected.shape)
                np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("shape", [(5,), (2, 3, 5), (2, 0, 5), (2, 0)])
def test_softmax_takes_the_last_axis_of_any_rank(shape):
    logits = np.random.default_rng(0).standard_normal(shape)
    expected = np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)
    np.testing.assert_allclose(run(tf.raw_ops.Softmax(logits=logits)), expected, strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_extreme_logits_affect_only_their_row(dtype):
    inf, nan = np.inf, np.nan
    logits = np.array(
        [[-inf, 0, 1], [inf, 0, 1], [0, 1, nan], [-inf] * 3, [-1e4, 0, 1], [1e30, 1e30, 0]], dtype
    )
    inputs = logits, np.array([[0, 1, 0]] * 6, dtype), np.ones(6, np.int64)
    with np.errstate(invalid="ignore"):
        expected = expected_of_all_ops(*inputs)
    for got, want in zip(run(all_ops(*inputs)), expected, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-6)


@pytest.mark.parametrize("shapes", [((1, 3), (2, 1)), ((3,), (2, 3)), ((2, 3), ()), ((2, 1), (3,))])
def test_logits_and_labels_broadcast(shapes):
    logits, labels = map(np.random.default_rng(0).random, shapes)
    got = run(tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=logits, labels=labels))
    expected = expected_of_all_ops(*np.broadcast_arrays(logits, labels), np.zeros(2))
    np.testing.assert_allclose(got.loss, expected[2])
    np.testing.assert_allclose(got.backprop, expected[3])


def test_no_classes_cost_nothing():
    empty = np.zeros((2, 0), np.float32)
    loss, _ = tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=empty, labels=empty)
    assert run(loss).tolist() == [0, 0]


@pytest.mark.parametrize(("columns", "label"), [(3, 3), (3, -1), (3, 2**32), (0, 0)])
def test_a_label_out_of_range_is_refused(columns, label):
    logits, labels = tf.placeholder(tf.float32), tf.placeholder(tf.int64)
    loss, _ = tf.raw_ops.SparseSoftmaxCrossEntropyWithLogits(features=logits, labels=labels)
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"label value of {label} "):
        run(loss, {logits: np.zeros((2, columns)), labels: [0, label]})


@pytest.mark.parametrize("shape", [(3001, 10), (101, 300)])
def test_bits_do_not_depend_on_threads(shape):
    inputs = random_inputs(np.random.default_rng(0), *shape, np.float32)
    feeds = [tf.placeholder(value.dtype) for value in inputs]
    fetches = all_ops(*feeds)
    results = [
        run(fetches, dict(zip(feeds, inputs, strict=True)), threads) for threads in (1, 2, 5)
    ]
    assert len({b"".join(part.tobytes() for part in result) for result in results}) == 1
