"""Sorting, repeating, and gathering by batch."""

import numpy as np
import pytest

import headrace as tf

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("width", [5, 32, 33, 700])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "int64", "uint64"])
def test_sorts_are_stable(width, dtype, session):
    x = RANDOM.integers(-20, 20, [3, width]).astype(dtype)
    if x.dtype.kind == "i":
        x[0, :2] = np.iinfo(dtype).max, np.iinfo(dtype).min
    values, order = session.run([tf.sort(x), tf.argsort(x.T, 0)])
    np.testing.assert_array_equal(values, np.sort(x))
    np.testing.assert_array_equal(order.T, np.argsort(x, kind="stable"))


def test_sort_along_an_axis_of_an_unknown_rank(session):
    x, value = tf.placeholder(tf.float32), RANDOM.random([2, 4, 3], np.float32)
    result = session.run(tf.sort(x, -2, "DESCENDING"), {x: value})
    np.testing.assert_array_equal(result, -np.sort(-value, -2))


def test_sort_refuses_an_unknown_direction_and_a_fed_axis():
    with pytest.raises(ValueError, match="direction"):
        tf.sort([1], direction="UP")
    with pytest.raises(ValueError, match="constant"):
        tf.sort([1], tf.placeholder(tf.int32, []))


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("width", [1, 2, 7, 64, 1001])
def test_searchsorted(side, width, session):
    rows, wanted = np.sort(RANDOM.integers(0, 9, [2, width])), RANDOM.integers(-1, 10, [2, 9])
    expected = [np.searchsorted(*pair, side) for pair in zip(rows, wanted, strict=True)]
    np.testing.assert_array_equal(session.run(tf.searchsorted(rows, wanted, side)), expected)


def test_in_top_k_is_false_when_it_cannot_tell(session):
    scores = [[1, 2, 2], [1, np.nan, 0], [3, 1, np.inf], [1, 0, 0], [1, 0, 0]]
    found = session.run(tf.nn.in_top_k(scores, [1, 0, 0, 3, -1], 2))
    assert found.tolist() == [True, False, False, False, False]


@pytest.mark.parametrize("shape", [[2, 3], [None, None], None], ids=str)
@pytest.mark.parametrize(
    ("repeats", "axis"), [(2, None), (3, 0), ([2], -1), ([2, 0, 1], 1), (0, 1)]
)
def test_repeat(shape, repeats, axis, session):
    x, value = tf.placeholder(tf.int32, shape), np.arange(6).reshape(2, 3)
    result = session.run(tf.repeat(x, repeats, axis), {x: value})
    np.testing.assert_array_equal(result, np.repeat(value, repeats, axis))


def test_gather_nd_by_batch(session):
    x, indices = RANDOM.random([2, 3, 4, 5]), RANDOM.integers(0, 4, [2, 3, 6, 1])
    result = tf.gather_nd(x, indices, batch_dims=2)
    assert result.shape == [2, 3, 6, 5]
    np.testing.assert_array_equal(session.run(result), np.take_along_axis(x, indices, 2))


def test_tensor_scatter_add_sums_half_floats_in_float32(session):
    total = tf.tensor_scatter_nd_add(np.float16([2048]), [[0]] * 8, np.ones(8, np.float16))
    assert session.run(total) == [2056]
