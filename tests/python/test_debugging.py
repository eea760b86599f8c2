"""Assertions, checks of numbers, and printing."""

import re
import sys
import time

import numpy as np
import pytest

import headrace as tf


@pytest.mark.parametrize(
    ("name", "others", "good", "bad"),
    [
        ("equal", [1.0], 1, 2),
        ("none_equal", [1.0], 2, 1),
        ("less", [1.0], 0, 1),
        ("less_equal", [1.0], 1, 2),
        ("greater", [1.0], 2, 1),
        ("greater_equal", [1.0], 1, 0),
        ("positive", [], 1, 0),
        ("negative", [], -1, 0),
        ("non_negative", [], 0, -1),
        ("non_positive", [], 0, 1),
    ],
)
def test_comparison(session, name, others, good, bad):
    check, x = getattr(tf, f"assert_{name}"), tf.placeholder(tf.float32)
    op = check(x, *others, message="why")
    for value in ([good, good], []):
        session.run(op, {x: value})
    for value in ([good, bad], np.nan if name != "none_equal" else bad):
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[why\] \[Condition x"):
            session.run(op, {x: value})
    with pytest.raises(tf.errors.InvalidArgumentError, match="why"):
        check(float(bad), *others, message="why")


def test_near_takes_complex_numbers(session):
    session.run(tf.assert_near(1j, 1.05j, rtol=0.1))
    with pytest.raises(tf.errors.InvalidArgumentError, match="tolerance"):
        session.run(tf.assert_near(1j, 1.05j))


@pytest.mark.parametrize(
    ("check", "ranks"),
    [(tf.assert_rank, 2), (tf.assert_rank_at_least, 2), (tf.assert_rank_in, [0, 2])],
)
def test_ranks_are_checked_as_soon_as_they_are_known(session, check, ranks):
    x = tf.placeholder(tf.float32)
    session.run([check(x, ranks), check([[1]], ranks)], {x: [[1]]})
    with pytest.raises(tf.errors.InvalidArgumentError, match="must have rank"):
        session.run(check(x, ranks), {x: [1]})
    with pytest.raises(ValueError, match="must have rank"):
        check([1], ranks)


def test_symbols_tie_sizes_together(session):
    x, y = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.float32)
    check = tf.debugging.assert_shapes([(x, ("N", 2)), (y, (..., "N", None)), (1.0, ())])
    session.run(check, {x: np.ones([3, 2]), y: np.ones([1, 3, 4])})
    for shape in ([4, 3], [3]):
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(check, {x: np.ones([3, 2]), y: np.ones(shape)})
    with pytest.raises(ValueError, match="must have size 2"):
        tf.debugging.assert_shapes([(x, ".D"), ([1, 2, 3], "D")])


def test_types_are_checked_at_once():
    assert tf.assert_same_float_dtype([None, tf.Variable(np.float64(1))]) == tf.float64
    for mistake in (
        lambda: tf.assert_integer(1.0),
        lambda: tf.assert_type(1, tf.int64),
        lambda: tf.assert_proper_iterable("text"),
    ):
        with pytest.raises(TypeError):
            mistake()


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16, tf.float32, tf.float64])
def test_check_numerics_names_what_it_found(session, dtype):
    x = tf.placeholder(dtype)
    checked = tf.check_numerics(x, "loss")
    assert session.run(checked, {x: [dtype.max, dtype.min]}).tolist() == [dtype.max, dtype.min]
    for values, kinds in [([-np.inf], "Inf"), ([np.nan], "NaN"), ([np.inf, np.nan], "Inf and NaN")]:
        with pytest.raises(
            tf.errors.InvalidArgumentError, match=f"loss : Tensor had {kinds} values"
        ):
            session.run(checked, {x: [0] * 37 + values})


def test_check_numerics_checks_the_gradient_too(session):
    x = tf.constant(0.0)
    with pytest.raises(tf.errors.InvalidArgumentError, match="gradient of: root"):
        session.run(tf.gradients(tf.sqrt(tf.check_numerics(x, "root")), x))


@pytest.mark.ops("Assert")
@pytest.mark.parametrize(
    ("shape", "summarize", "text"),
    [
        ([], 3, "[0]"),
        ([0, 2], 3, "[]"),
        ([4], 3, "[0 1 2...]"),
        ([2, 3], 3, "[[0 1 2]...]"),
        ([3, 2], 3, "[[0 1][2...]...]"),
        ([2, 1, 2], -1, "[[[0 1]][[2 3]]]"),
        ([2, 2], 0, "[...]"),
    ],
)
def test_summaries_are_tensorflows(session, shape, summarize, text):
    data = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=re.escape(f"assertion failed: {text}\n")
    ):
        session.run(tf.Assert(False, [data], summarize))


def test_first_n_counts_the_runs_of_all_plans(session, capfd):
    x = tf.placeholder(tf.float32)
    same = tf.Print(x, [x, "text"], "x: ", first_n=2)
    for value in (0.5, [1 / 3], 2):
        session.run(same, {x: value})
    assert capfd.readouterr().err == "x: [0.5][text]\nx: [0.333333343][text]\n"


@pytest.mark.ops("PrintV2")
def test_print_formats_nests(session, capfd, tmp_path):
    nest = {"b": tf.range(9), "a": [tf.constant(True), "{}"]}
    session.run(tf.print("x", nest, None, sep="|", summarize=2, output_stream=sys.stdout))
    assert capfd.readouterr().out == "x|{'a': [1, '{}'], 'b': [0 1 ... 7 8]}|None\n"
    to_file = tf.print(tf.constant("line"), end=";", output_stream=f"file://{tmp_path}/log")
    for _ in range(2):
        session.run(to_file)
    assert (tmp_path / "log").read_text() == "line;line;"
    with pytest.raises(tf.errors.NotFoundError):
        session.run(tf.print(1, output_stream=f"file://{tmp_path}/missing/log"))
    with pytest.raises(ValueError, match="output stream"):
        tf.print(1, output_stream="elsewhere")


@pytest.mark.ops("Timestamp")
def test_timestamp_is_taken_anew_on_each_run(session):
    now = tf.timestamp()
    times = [session.run(now), time.time() + 1e-6, session.run(now) + 2e-6]
    assert times == sorted(times)
