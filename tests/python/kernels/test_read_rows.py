"""Loops that read a tensor's rows where they are, and the arrays that must stay."""

import numpy as np
import pytest

import headrace as tf

ROWS = np.random.default_rng(0).standard_normal((7, 3)).astype(np.float32)


def run(compute, rows=ROWS):
    """The results, and the op of each step that ran."""
    with tf.Graph().as_default(), tf.Session() as sess:
        x = tf.placeholder(rows.dtype, [None, *rows.shape[1:]])
        fetches = compute(x)
        sess.run(tf.global_variables_initializer(), {x: rows})
        metadata = tf.RunMetadata()
        options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
        results = sess.run(fetches, {x: rows}, options, metadata)
    labels = [n.timeline_label for d in metadata.step_stats.dev_stats for n in d.node_stats]
    return results, [label.split("= ")[1].split("(")[0] for label in labels]


@pytest.fixture
def ops_of(monkeypatch):
    """Checks that the passes change no bit, and gives the ops that they leave."""

    def check(compute, rows=ROWS):
        monkeypatch.setenv("HEADRACE_OPTIMIZE", "0")
        expected, _ = run(compute, rows)
        monkeypatch.setenv("HEADRACE_OPTIMIZE", "1")
        results, ops = run(compute, rows)
        np.testing.assert_equal(results, expected)
        return ops

    return check


def total(x, term, steps=7, **options):
    array = tf.TensorArray(x.dtype, tf.shape(x)[0], **options).unstack(x)
    start = [0, tf.zeros(x.shape[1:], x.dtype)]
    return tf.while_loop(lambda i, _: i < steps, lambda i, s: (i + 1, s + term(array, i)), start)[1]


@pytest.mark.parametrize("reverse", [False, True])
def test_scan_maps_all_rows_at_once(reverse, ops_of):
    ops = ops_of(lambda x: tf.scan(lambda s, r: s * 0.5 + tf.tanh(r), x, x[0], reverse=reverse))
    assert "TensorArrayReadV3" not in ops
    assert ops.count("Tanh") == 1


def test_gradients_pass_through_rows(ops_of):
    ops = ops_of(lambda x: tf.gradients(total(x, lambda a, i: tf.sin(a.read(i)) * 3), x))
    assert ops.count("Sin") <= 1


def test_rows_of_two_indices_are_not_mapped_together(ops_of):
    def compute(x):
        return total(x, lambda a, i: a.read(i) * a.read(6 - i), clear_after_read=False)

    assert ops_of(compute).count("_Row") == 14


def test_a_row_that_the_loop_never_reaches_cannot_fail(ops_of):
    rows = np.array([[5], [2], [0]], np.int32)
    assert "_Row" in ops_of(lambda x: total(x, lambda a, i: 10 // a.read(i), steps=2), rows)


def test_rows_are_those_from_before_a_write(ops_of):
    def compute(x):
        v = tf.Variable(ROWS)

        def term(array, i):
            with tf.control_dependencies([v.assign_add(x)]):
                return array.read(i)

        return total(tf.identity(v), term)

    assert "_Row" in ops_of(compute)


@pytest.mark.parametrize(
    ("term", "steps", "message"),
    [
        (lambda a, i: tf.exp(a.read(i)), 8, "index 7 but the array's size is 7"),
        (lambda a, i: a.read(i // 2), 2, "twice"),
        (lambda a, i: a.read(i) + a.read(i), 1, "twice"),
        (lambda a, i: a.write(i, ROWS[0]).read(i), 1, "already been written"),
    ],
)
def test_misuse_of_the_array_still_fails(term, steps, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        run(lambda x: total(x, term, steps))
