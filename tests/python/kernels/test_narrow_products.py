"""Matrix products of which a slice takes only some columns."""

import numpy as np
import pytest

import headrace as tf


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("rows", "depth", "columns"), [(1, 3, 5), (5, 40, 9), (32, 700, 256), (200, 256, 320)]
)
def test_parts_of_one_constant_are_kept_apart(session, rows, depth, columns, dtype):
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal([size, depth]).astype(dtype) for size in (rows, columns))
    x, weights = tf.placeholder(dtype, a.shape), tf.Variable(b)
    session.run(weights.initializer)
    for first, count in (0, columns - 2), (2, columns - 2), (0, columns), (columns - 1, 1), (1, 0):
        part = tf.slice(tf.matmul(x, weights, transpose_b=True), [0, first], [-1, count])
        expected = (a @ b.T)[:, first : first + count]
        np.testing.assert_allclose(session.run(part, {x: a}), expected, atol=1e-3)
        assert b"\n  Slice" not in session._explain(part, {x: a})


def test_a_product_that_is_wanted_whole_or_by_rows_stays(session):
    x = tf.placeholder(tf.float32, [3, 2])
    a = np.arange(6.0).reshape(3, 2)
    product = tf.matmul(x, x, transpose_b=True)
    whole, columns = session.run([product, tf.slice(product, [0, 1], [3, 2])], {x: a})
    np.testing.assert_equal([whole, columns], [a @ a.T, (a @ a.T)[:, 1:]])
    np.testing.assert_equal(session.run(tf.slice(product, [1, 1], [2, 2]), {x: a}), whole[1:, 1:])
