"""Matrix products that add themselves to a total, and the sums that must stay apart."""

import itertools

import numpy as np
import pytest

import headrace as tf


def run(compute, arrays, op="_AddMatMul"):
    """The results, and the number of times that `op` ran."""
    with tf.Graph().as_default(), tf.Session() as sess:
        feeds = {tf.placeholder(array.dtype, array.shape): array for array in arrays}
        metadata = tf.RunMetadata()
        options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
        results = sess.run(compute(*feeds), feeds, options, metadata)
    ran = [node for device in metadata.step_stats.dev_stats for node in device.node_stats]
    return results, sum(op in node.timeline_label for node in ran)


def check(compute, shapes, added, monkeypatch, dtype=np.float32):
    rng = np.random.default_rng(0)
    arrays = [rng.standard_normal(shape).astype(dtype) for shape in shapes]
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "1")
    results, count = run(compute, arrays)
    assert count == added
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "0")
    np.testing.assert_equal(results, run(compute, arrays)[0])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("transposes", list(itertools.product([False, True], repeat=2)))
@pytest.mark.parametrize("shape", [(33, 1, 33), (47, 20, 35), (320, 32, 530), (305, 256, 337)])
def test_adding_changes_no_bit(shape, transposes, dtype, monkeypatch):
    m, k, n = shape
    shapes = [(k, m) if transposes[0] else (m, k), (n, k) if transposes[1] else (k, n), (n, m)]

    def compute(a, b, total):
        return tf.transpose(total) + tf.matmul(a, b, *transposes)

    check(compute, shapes, 1, monkeypatch, dtype)


def shared_product(a, b, c):
    product = a @ b
    return [product, product + tf.transpose(c)]


def shared_total(a, b, c):
    total = tf.transpose(c)
    return [total, total + a @ b]


def total_in_a_loop(a, b, c):
    def body(i, factor, total):
        return i + 1, tf.transpose(factor), total + factor @ b

    return tf.while_loop(lambda i, *_: i < 3, body, (0, a, c))[2]


# What is computed from three square matrices, their side, and how many products add themselves.
CASES = {
    "product first": (lambda a, b, c: a @ b + tf.transpose(c), 40, 1),
    "two products": (lambda a, b, c: tf.add_n([a @ b, b @ c]), 40, 1),
    "loop": (total_in_a_loop, 40, 3),
    "fed total": (lambda a, b, c: a @ b + c, 40, 0),
    "broadcast total": (lambda a, b, c: a @ b + tf.reduce_max(c, 0), 40, 0),
    "shared product": (shared_product, 40, 0),
    "shared total": (shared_total, 40, 0),
    "deep": (lambda a, b, c: a @ b + tf.transpose(c), 257, 0),
    "narrow": (lambda a, b, c: a @ b + tf.transpose(c), 32, 0),
}


@pytest.mark.parametrize("case", CASES)
def test_which_sums_are_taken(case, monkeypatch):
    compute, side, added = CASES[case]
    check(compute, [(side, side)] * 3, added, monkeypatch)


def test_a_total_that_is_a_view_of_an_operand_is_not_overwritten(monkeypatch):
    def compute(a, b):
        flat = tf.cumsum(a)
        left = tf.reshape(flat, [80, 40])
        return tf.reshape(flat, [40, 80]) + tf.matmul(left, b, transpose_a=True)

    check(compute, [(3200,), (80, 80)], 1, monkeypatch)


def check_piles(compute, depth, piled, monkeypatch, dtype=np.float32):
    """Small whole numbers add up exactly in any order."""
    rng = np.random.default_rng(0)
    shapes = [(depth, 150), (depth, 170), (150, 170)]
    arrays = [rng.integers(-3, 4, shape).astype(dtype) for shape in shapes]
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "2")
    results, count = run(compute, arrays, "_PileProduct")
    assert count == piled
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "0")
    np.testing.assert_equal(results, run(compute, arrays)[0])


def product_at(step, a, b):
    return tf.matmul(a + tf.cast(step, a.dtype), b, transpose_a=True)


def summed(a, b, start, steps):
    def body(i, total):
        return i + 1, total + product_at(i, a, b)

    return tf.while_loop(lambda i, _: i < steps, body, (0, start))[1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("depth", "steps"), [(32, 0), (32, 1), (32, 8), (32, 19), (7, 36), (7, 80), (1, 300)]
)
def test_a_loop_piles_its_products(depth, steps, dtype, monkeypatch):
    check_piles(lambda *arrays: summed(*arrays, steps), depth, steps, monkeypatch, dtype)


def nested_sums(a, b, c):
    def body(i, total):
        return i + 1, summed(a, b, total, 5 * i)

    return tf.while_loop(lambda i, _: i < 4, body, (0, c))[1]


def sums_in_branches(a, b, c):
    is_true = tf.reduce_max(a) > 0
    return tf.cond(is_true, lambda: summed(a, b, c, 11), lambda: summed(a, b, -c, 3))


def watched_total(a, b, c):
    def body(i, total, seen):
        seen += tf.reduce_max(total)
        with tf.control_dependencies([seen]):
            return i + 1, total + product_at(i, a, b), seen

    return tf.while_loop(lambda i, *_: i < 10, body, (0, c, 0.0))[1:]


def total_in_the_condition(a, b, c):
    def body(i, total):
        return i + 1, total + product_at(i, tf.abs(a), tf.abs(b))

    return tf.while_loop(lambda _, total: tf.reduce_max(total) < 3000, body, (0, c))


def some_iterations_add(a, b, c):
    def body(i, total):
        return i + 1, tf.cond(i % 3 > 0, lambda: total + product_at(i, a, b), lambda: total)

    return tf.while_loop(lambda i, _: i < 10, body, (0, c))[1]


def weight_gradient(a, b, c):
    def body(i, loss):
        return i + 1, loss + tf.reduce_sum(((a + tf.cast(i, a.dtype)) @ c) * b)

    return tf.gradients(tf.while_loop(lambda i, _: i < 10, body, (0, 0.0))[1], c)


# What is computed from the two operands and the first total, and how many products are piled.
PILE_CASES = {
    "nested": (nested_sums, 30),
    "in branches": (sums_in_branches, 11),
    "first total used again": (lambda a, b, c: summed(a, b, c, 9) - c, 9),
    "one after another": (lambda a, b, c: summed(a, b, summed(a, b, c, 3), 9), 12),
    "gradient": (weight_gradient, 10),
    "watched total": (watched_total, 0),
    "total in the condition": (total_in_the_condition, 0),
    "some iterations add": (some_iterations_add, 0),
}


@pytest.mark.parametrize("case", PILE_CASES)
def test_which_products_are_piled(case, monkeypatch):
    compute, piled = PILE_CASES[case]
    check_piles(compute, 32, piled, monkeypatch)
