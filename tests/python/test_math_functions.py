"""The shapes, arguments and errors of the math and nn functions."""

import numpy as np
import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def _fresh_graph():
    with tf.Graph().as_default():
        yield


def hole(shape, dtype=tf.float32):
    return tf.placeholder(dtype, shape)


def run(fetches, feed=None):
    with tf.Session() as session:
        return session.run(fetches, feed)


def sample(*shape):
    return np.random.default_rng(0).normal(size=shape)


def log_softmax(x, axis):
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: tf.matmul(hole([None, 5, 3]), hole([4, 3]), transpose_b=True), [None, 5, 4]),
        (lambda: tf.matmul(hole(None), hole([3, 4])), None),
        (lambda: tf.nn.bias_add(hole([2, None, 4]), hole([3]), "NCW"), [2, 3, 4]),
        (lambda: tf.reduce_sum(hole(None)), []),
        (lambda: tf.reduce_sum(hole([2, 3]), [0, 0, -2]), [3]),
        (lambda: tf.reduce_sum(hole([2, 3]), hole([1], tf.int32)), None),
        (lambda: tf.reduce_sum(hole([2, 3]), hole([1], tf.int32), True), [None, None]),
        (lambda: tf.argmax(hole([2, 3]), hole([], tf.int32)), [None]),
        (lambda: tf.where(hole([2, 3], tf.bool), hole([None, None]), hole(None)), [2, 3]),
        (lambda: tf.nn.softmax(hole([None, 2, 3]), 1), [None, 2, 3]),
        (
            lambda: tf.nn.softmax_cross_entropy_with_logits_v2(hole(None), hole([None, 2, 3]), 1),
            [None, 3],
        ),
    ],
)
def test_static_shapes(build, expected):
    shape = build().shape
    assert (None if shape.ndims is None else shape.as_list()) == expected


@pytest.mark.parametrize(
    ("error", "build"),
    [
        (ValueError, lambda: tf.add_n([])),
        (ValueError, lambda: tf.scalar_mul([2], hole([2]))),
        (ValueError, lambda: tf.reduce_sum(hole([2]), 0, reduction_indices=0)),
        (ValueError, lambda: tf.reduce_sum(hole([2]), [[0]])),
        (ValueError, lambda: tf.matmul(hole([2, 2]), hole([2, 2]), True, adjoint_a=True)),
        (ValueError, lambda: tf.clip_by_value(hole([3]), hole([2, 3]), 1)),
        (ValueError, lambda: tf.clip_by_norm(hole([3]), hole([2, 3]))),
        (ValueError, lambda: tf.norm(hole([3]), "fro")),
        (ValueError, lambda: tf.norm(hole([3, 3]), 3, [0, 1])),
        (ValueError, lambda: tf.nn.bias_add(hole([2, 3]), hole([2]))),
        (ValueError, lambda: tf.nn.bias_add(hole([2, 3]), hole([3]), "HWCN")),
        (ValueError, lambda: tf.nn.softmax(hole(None), 1)),
        (ValueError, lambda: tf.nn.dropout(hole([2]))),
        (ValueError, lambda: tf.nn.dropout(hole([2]), 0.5, rate=0.5)),
        (ValueError, lambda: tf.nn.dropout(hole([2]), 0.0)),
        (ValueError, lambda: tf.nn.dropout(hole([2]), rate=hole([2]))),
        (ValueError, lambda: tf.nn.dropout(hole([2], tf.int32), 0.5)),
        (ValueError, lambda: tf.nn.sigmoid_cross_entropy_with_logits(hole([2]), hole([2]))),
        (TypeError, lambda: tf.truediv(hole([2]), 2)),
        (TypeError, lambda: hole([2], tf.bool) / True),
        (TypeError, lambda: 0.5 * hole([2], tf.int32)),
        (TypeError, lambda: tf.clip_by_global_norm(hole([2]), 1.0)),
        (tf.errors.InvalidArgumentError, lambda: tf.nn.softmax(hole([2, 3]), 2)),
    ],
)
def test_mistakes_when_building(error, build):
    with pytest.raises(error):
        build()


@pytest.mark.parametrize(
    ("build", "shapes"),
    [
        (lambda x: tf.argmax(x, 1), [(2, 0)]),
        (lambda x: tf.argmax(x, 1), [(2,)]),
        (lambda x: tf.cumsum(x, 2), [(2, 3)]),
        (lambda x: tf.cumprod(x, 0), [()]),
        (tf.nn.softmax, [()]),
        (tf.nn.bias_add, [(2, 3), (1,)]),
        (tf.nn.bias_add, [(3,), (3,)]),
        (lambda x, y: tf.raw_ops.TanhGrad(y=x, dy=y), [(3,), (2,)]),
        (lambda x, y: tf.where(x > 0, y, y), [(1, 3), (2, 3)]),
        (tf.nn.softmax_cross_entropy_with_logits_v2, [(2, 4), (2, 3)]),
        (
            lambda y, x: tf.nn.sparse_softmax_cross_entropy_with_logits(
                labels=tf.to_int32(y), logits=x
            ),
            [(2, 3), (3, 2, 4)],
        ),
    ],
)
def test_mistakes_when_running(build, shapes):
    feed = {hole(None): np.zeros(shape) for shape in shapes}
    result = build(*feed)
    with pytest.raises(tf.errors.InvalidArgumentError):
        run(result, feed)


@pytest.mark.parametrize("shape", [[None] * 3, [2, 3, 4]])
@pytest.mark.parametrize("axis", [0, 1, 2, -1, -2, -3])
def test_softmax_and_its_cross_entropy_along_any_axis(axis, shape):
    x, labels = hole(shape, tf.float64), np.exp(log_softmax(sample(2, 3, 4) ** 2, axis))
    expected = log_softmax(sample(2, 3, 4), axis)
    losses = tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=x, axis=axis)
    logs, losses = run([tf.nn.log_softmax(x, axis), losses], {x: sample(2, 3, 4)})
    np.testing.assert_allclose(logs, expected)
    np.testing.assert_allclose(losses, -(labels * expected).sum(axis))


def test_cross_entropy_broadcasts_its_labels():
    losses = tf.nn.softmax_cross_entropy_with_logits_v2([0, 1, 0], sample(2, 3))
    np.testing.assert_allclose(run(losses), -log_softmax(sample(2, 3), 1)[:, 1])


def test_true_division_widens_integers():
    quotients = [tf.constant(7, dtype) / 2 for dtype in (tf.uint8, tf.int16, tf.int32, tf.int64)]
    assert [q.dtype for q in quotients] == [tf.float32, tf.float32, tf.float64, tf.float64]
    assert run(quotients) == [3.5] * 4


def test_saturate_cast_clips():
    assert run(tf.saturate_cast([-5.0, 7.9, 300.0], tf.uint8)).tolist() == [0, 7, 255]


def test_an_operator_defers_to_an_operand_that_it_cannot_convert():
    class Wrapper:
        def __rmul__(self, other):
            return "deferred"

    assert hole([2]) * Wrapper() == "deferred"


def test_indexed_slices_stay_sparse():
    slices = tf.IndexedSlices(tf.constant([[3.0, -4.0]]), tf.constant([1]), tf.constant([3, 2]))
    results = [
        tf.cast(slices, tf.int32),
        tf.clip_by_value(slices, -1, 1),
        tf.clip_by_norm(slices, 2.5),
        tf.clip_by_global_norm([slices], 2.5)[0][0],
    ]
    assert all(result.indices is slices.indices for result in results)
    values = run([result.values[0] for result in results])
    np.testing.assert_allclose(values, [[3, -4], [1, -1], [1.5, -2], [1.5, -2]], 1e-6)


def test_an_infinite_global_norm_makes_every_element_nan():
    clipped, norm = run(tf.clip_by_global_norm([[1.0], [np.inf]], 1.0))
    assert np.isnan(clipped).all()
    assert norm == np.inf


def test_dropout_takes_missing_mask_sizes_from_its_input():
    result = run(tf.nn.dropout(tf.ones([64, 5]), rate=0.5, noise_shape=[None, 1], seed=1))
    assert {tuple(row) for row in result} == {(0,) * 5, (2,) * 5}
