"""The array ops' gradients: their values, and how many nodes they add."""

import numpy as np
import pytest

import headrace as tf

X = np.random.default_rng(0).permutation(24).reshape(4, 6) / 7
SHAPES = [[4, 6], [None, 6], None]
ROWS = [3, 0, 3]
PAIRS = [[0, 1], [3, 5], [0, 1], [2, 2]]
PADDINGS = [[1, 2], [0, 3]]

# Each function of x, and the nodes that TensorFlow 1.15's gradient adds for each of SHAPES.
# None marks a gradient that it cannot build.
CASES = {
    "reshape": (lambda x: tf.reshape(x, [-1, 2]), [3, 3, 3]),
    "squeeze": (lambda x: tf.squeeze(tf.expand_dims(x, 1), 1), [5, 5, 5]),
    "ensure_shape": (lambda x: tf.ensure_shape(x, [4, 6]), [1, 1, 1]),
    "identity_n": (lambda x: tf.identity_n([x, x[0]])[1], [5, 5, 5]),
    "fill": (lambda x: tf.fill([2, 3], x[1, 2]), [5, 5, 5]),
    "tile": (lambda x: tf.tile(x, [2, 3]), [13, 13, 13]),
    "tile_int64": (lambda x: tf.tile(x, np.int64([2, 1])), [13, 13, 13]),
    "tile_of_rows": (lambda x: tf.gather(tf.tile(x, [2, 2]), [7, 3, 0]), [39, 39, 39]),
    "broadcast_to": (lambda x: tf.broadcast_to(x[:, :1], [2, 4, 3]), [7, 7, 7]),
    "transpose": (lambda x: tf.transpose(tf.reshape(x, [2, 3, 4]), [1, 2, 0]), [5, 5, 5]),
    "reverse": (lambda x: tf.reverse(x, [1]), [2, 2, 2]),
    "pad": (lambda x: tf.pad(x, PADDINGS), [10, 10, 10]),
    "pad_int64": (lambda x: tf.pad(x, np.int64(PADDINGS), constant_values=2), [10, 10, 10]),
    "reflect": (lambda x: tf.pad(x, PADDINGS, "REFLECT"), [2, 2, 2]),
    "symmetric": (lambda x: tf.pad(x, [[4, 4], [1, 6]], "SYMMETRIC"), [2, 2, 2]),
    "stack": (lambda x: tf.stack([x, x], 1), [3, 3, 3]),
    "unstack": (lambda x: tf.unstack(x, 6, 1)[2], [7, 7, 7]),
    "concat": (lambda x: tf.concat([x, x[:, :2]], -1), [11, 11, 11]),
    "concat_many": (lambda x: tf.concat([x] * 17, 1), [28, 13, 13]),
    "concat_of_rows": (lambda x: tf.gather(tf.concat([x, x[1:]], 0), [6, 0, 4]), [58, 58, 58]),
    "concat_of_columns": (lambda x: tf.gather(tf.concat([x[:, 4:], x], 1), ROWS), [64, 64, 64]),
    "concat_of_last_axis": (lambda x: tf.gather(tf.concat([x, x], -1), ROWS), [56, 56, None]),
    "split": (lambda x: tf.split(x, 3, 1)[1], [4, 4, 4]),
    "split_in_one": (lambda x: tf.split(x, 1)[0], [2, 2, 2]),
    "split_sizes": (lambda x: tf.split(x, [1, -1])[1], [3, 3, 3]),
    "slice": (lambda x: tf.slice(x, [1, 2], [2, -1]), [13, 13, 13]),
    "subscript": (lambda x: x[::-2, None, 1], [3, 3, 3]),
    "gather": (lambda x: tf.gather(x, [[3, 0], [3, 1]]), [14, 14, 14]),
    "gather_scalar": (lambda x: tf.gather(x, np.int64(2)), [14, 14, 14]),
    "gather_columns": (lambda x: tf.gather(x, PAIRS, axis=-1), [56, 56, 56]),
    "gather_middle": (lambda x: tf.gather(tf.reshape(x, [2, 4, 3]), ROWS, axis=1), [58, 58, 58]),
    "gather_in_batch": (lambda x: tf.gather(x, PAIRS, batch_dims=1), [97, 97, 97]),
    "gather_in_two_batches": (
        lambda x: tf.gather(tf.reshape(x, [2, 2, 6]), [PAIRS[:2]] * 2, batch_dims=2),
        [118, 118, 118],
    ),
    "gather_after_batch": (
        lambda x: tf.gather(tf.reshape(x, [2, 2, 6]), PAIRS[:2], axis=2, batch_dims=1),
        [99, 99, 99],
    ),
    "gather_nd": (lambda x: tf.gather_nd(x, PAIRS), [3, 3, 3]),
    "gather_nd_rows": (lambda x: tf.gather_nd(x, [[3], [0], [3]]), [3, 3, 3]),
    "boolean_mask": (lambda x: tf.boolean_mask(x, [True, False, False, True]), [21, 21, 21]),
    "partition": (lambda x: tf.dynamic_partition(x, [1, 0, 1, 1], 2)[1], [13, 13, 13]),
    "stitch": (lambda x: tf.dynamic_stitch([[5, 0, 1, 3], [4, 2]], [x, x[:2]]), [8, 8, 8]),
    "stitch_of_rows": (
        lambda x: tf.gather(tf.dynamic_stitch([[2, 0, 1, 3]], [x]), ROWS),
        [22, 22, 22],
    ),
    "segment_sum": (lambda x: tf.unsorted_segment_sum(x, [2, -1, 0, 2], 3), [15, 15, None]),
    "scatter_nd": (lambda x: tf.scatter_nd([[1], [0], [1], [4]], x, [5, 6]), [2, 2, 2]),
    "sparse_to_dense": (
        lambda x: tf.sparse_to_dense([[0, 1], [1, 2]], [2, 3], x[0, :2], x[1, 1]),
        [14, 14, 14],
    ),
    "top_k": (lambda x: tf.nn.top_k(x, 2).values, [44, 44, 44]),
    "sharded_lookup": (
        lambda x: tf.nn.embedding_lookup([x, x[:3]], [[6, 1], [4, 1]], "div"),
        [46, 46, 46],
    ),
}


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


def differences(sess, y, x, weights):
    """The derivative of sum(y * weights). Every function here is at most quadratic."""
    result = np.zeros_like(X)
    for index in np.ndindex(X.shape):
        step = np.zeros_like(X)
        step[index] = 1e-3
        change = sess.run(y, {x: X + step}) - sess.run(y, {x: X - step})
        result[index] = np.sum(change * weights) / 2e-3
    return result


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("name", CASES)
def test_first_and_second_derivatives(name, shape):
    x = tf.placeholder(tf.float64, shape)
    y = tf.square(CASES[name][0](x))
    with tf.Session() as sess:
        for order in (1, 2):
            weights = np.random.default_rng(order).standard_normal(np.shape(sess.run(y, {x: X})))
            gradient = tf.convert_to_tensor(tf.gradients(y, x, tf.constant(weights))[0])
            expected = differences(sess, y, x, weights)
            np.testing.assert_allclose(sess.run(gradient, {x: X}), expected, atol=1e-8)
            y = gradient


@pytest.mark.parametrize("name", CASES)
def test_adds_as_many_nodes_as_tensorflow(name, graph):
    build, counts = CASES[name]
    for shape, count in zip(SHAPES, counts, strict=True):
        if count is not None:
            x = tf.placeholder(tf.float64, shape)
            y = build(x)
            seed = tf.placeholder(tf.float64, y.shape)
            before = len(graph.get_operations())
            tf.gradients(y, x, seed)
            assert len(graph.get_operations()) - before == count, shape


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_lookup_has_a_sparse_gradient(use_resource):
    table = tf.Variable(X, use_resource=use_resource)
    (gradient,) = tf.gradients(tf.nn.embedding_lookup(table, [[3], [1]]), table)
    with tf.Session() as sess:
        sess.run(table.initializer)
        values, indices, dense_shape = sess.run(gradient)
    assert (indices.tolist(), dense_shape.tolist()) == ([3, 1], [4, 6])
    np.testing.assert_array_equal(values, np.ones((2, 6)))


def test_gradients_that_stop_and_that_are_refused():
    x = tf.placeholder(tf.float32, [2])
    assert tf.gradients(tf.stop_gradient(x) + tf.zeros_like(x, optimize=False), x) == [None]
    with pytest.raises(LookupError, match="not smooth"):
        tf.gradients(tf.raw_ops.PreventGradient(input=x, message="not smooth"), x)
