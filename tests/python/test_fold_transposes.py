"""Transposes that matrix products do for themselves, and those that must stay."""

import numpy as np
import pytest

import headrace as tf


def flip(x):
    return tf.linalg.matrix_transpose(x)


def shared_product(a, b):
    product = a @ b
    return [product, flip(product)]


def attention_gradients(a, b):
    return tf.gradients(tf.square(a @ flip(b)), [a, b])


# The shapes of the operands, what is computed, and how many transposes are left.
CASES = {
    "left": ((50, 40), (50, 70), lambda a, b: flip(a) @ b, 0),
    "right": ((40, 50), (70, 50), lambda a, b: a @ tf.transpose(b, [-1, -2]), 0),
    "undone": ((40, 50), (50, 70), lambda a, b: tf.matmul(flip(a), b, transpose_a=True), 0),
    "result": ((40, 50), (70, 50), lambda a, b: flip(tf.matmul(a, b, transpose_b=True)), 0),
    "broadcast": ((3, 1, 50, 40), (2, 50, 70), lambda a, b: flip(flip(a) @ b), 0),
    "gradients": ((2, 40, 50), (2, 70, 50), attention_gradients, 0),
    "other axes": ((40, 2, 50), (2, 50, 70), lambda a, b: tf.transpose(a, [1, 0, 2]) @ b, 1),
    "narrow": ((40, 50), (3, 50), lambda a, b: a @ flip(b), 1),
    "shared": ((40, 50), (50, 70), shared_product, 1),
    "complex": (
        (2, 40, 50),
        (2, 70, 50),
        lambda a, b: tf.complex(a, a) @ flip(tf.complex(b, b)),
        1,
    ),
}


def run(compute, arrays):
    """The results, and the number of transposes that ran."""
    with tf.Graph().as_default() as graph, tf.Session() as sess:
        feeds = {tf.placeholder(array.dtype, array.shape): array for array in arrays}
        metadata = tf.RunMetadata()
        options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
        results = sess.run(compute(*feeds), feeds, options, metadata)
    ran = [node.node_name for device in metadata.step_stats.dev_stats for node in device.node_stats]
    return results, sum(graph.get_operation_by_name(name).type == "Transpose" for name in ran)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("case", CASES)
def test_folding_changes_no_exact_result(case, dtype, monkeypatch):
    *shapes, compute, remaining = CASES[case]
    rng = np.random.default_rng(0)
    arrays = [rng.integers(-4, 5, shape).astype(dtype) for shape in shapes]
    results, transposes = run(compute, arrays)
    assert transposes == remaining
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "0")
    expected, transposes = run(compute, arrays)
    assert transposes > 0
    np.testing.assert_equal(results, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("case", CASES)
def test_folding_at_level_one_changes_no_bit(case, dtype, monkeypatch):
    *shapes, compute, _ = CASES[case]
    rng = np.random.default_rng(0)
    shapes = [[8 * size if size >= 40 else size for size in shape] for shape in shapes]  # for AMX
    arrays = [rng.standard_normal(shape).astype(dtype) for shape in shapes]
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "1")
    results, _ = run(compute, arrays)
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "0")
    np.testing.assert_equal(results, run(compute, arrays)[0])


def test_a_transposed_variable_keeps_the_value_that_was_read():
    ones = np.ones((40, 40), np.float32)
    with tf.Graph().as_default(), tf.Session() as sess:
        weights = tf.Variable(ones)
        flipped = tf.transpose(weights)
        with tf.control_dependencies([flipped]):
            doubled = weights.assign_add(ones)
        sess.run(weights.initializer)
        np.testing.assert_array_equal(sess.run(flipped @ doubled), 80 * ones)
