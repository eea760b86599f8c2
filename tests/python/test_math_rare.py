"""Special functions, segments and counting: their edges, their wrappers and their bad input."""

import math

import numpy as np
import pytest

import headrace as tf

NAN, INF = np.nan, np.inf


def hidden(value):
    """A tensor of which nothing is known until it is run."""
    return tf.placeholder_with_default(value, None)


CASES = {
    "digamma": (lambda: tf.digamma([0.0, -1, -INF, NAN]), [INF, INF, INF, NAN]),
    "zeta": (lambda: tf.zeta([1, 0.5, 2, 2.5], [1, 1, -1, -0.5]), [INF, NAN, INF, NAN]),
    "zeta_far_below_zero": (lambda: tf.zeta(np.float64(2), 0.5 - 1e15), np.pi**2),
    "polygamma": (lambda: tf.polygamma([1.5, -1, 1], [2.0, 2, 0]), [NAN, NAN, INF]),
    "igamma": (lambda: tf.igamma([-1.0, 1, 1, 1], [1, 0, -1, INF]), [NAN, 0, NAN, 1]),
    "igammac": (lambda: tf.igammac([-1.0, 1, 1, 1], [1, 0, -1, INF]), [NAN, 1, NAN, 0]),
    "betainc": (lambda: tf.betainc(1.0, 1.0, [0.0, 1, 2]), [0, 1, NAN]),
    "lbeta": (lambda: tf.lbeta([[2.0, 3]]), [-math.log(12)]),
    "lbeta_of_nothing": (lambda: tf.lbeta(tf.zeros([1, 0])), [-INF]),
    "bessel": (lambda: [tf.math.bessel_i0(-2.0), tf.math.bessel_i1(-2.0)], [2.279585, -1.590637]),
    "xlogy": (lambda: tf.math.xlogy(0.0, [NAN, -1, 0]), [0, 0, 0]),
    "multiply_no_nan": (lambda: tf.math.multiply_no_nan([INF, 0], [0, INF]), [0, NAN]),
    "reciprocal_no_nan": (lambda: tf.math.reciprocal_no_nan([0.0, 2]), [0, 0.5]),
    "logsumexp": (
        lambda: tf.math.cumulative_logsumexp([1e4, -INF, INF, INF]),
        [1e4, 1e4, INF, INF],
    ),
    "logsumexp_of_nothing": (
        lambda: tf.math.cumulative_logsumexp(np.float16([1, 2]), exclusive=True, reverse=True),
        [2, -65504],
    ),
    "unsigned": (lambda: tf.sign(tf.maximum(np.uint64([0, 2**63]), 0) ** 1 % 7), [0, 1]),
    "half_sums": (lambda: tf.segment_sum(tf.ones([3000], tf.float16), [0] * 3000), [3000]),
    "max_passes_over_nan": (lambda: tf.segment_max([NAN, -1, -2, NAN], [1, 1, 2, 2]), [0, -1, -2]),
    "no_segments": (lambda: tf.segment_max(tf.zeros([0, 2]), np.int32([])), np.zeros((0, 2))),
    "unsorted_mean": (
        lambda: tf.unsorted_segment_mean([[1, 2], [3, 4]], [[0, 0], [2, -1]], 3),
        [1.5, 0, 3],
    ),
    "unsorted_sqrt_n": (
        lambda: tf.unsorted_segment_sqrt_n(hidden([[1.0]] * 4), [1] * 4, 2),
        [[0], [2]],
    ),
    "ties": (
        lambda: tf.gradients(tf.segment_max(x := hidden([2.0, 2, 1]), [0] * 3), x),
        [[0.5, 0.5, 0]],
    ),
    "bincount": (lambda: tf.bincount([[1, 1], [5, 0]], maxlength=3), [1, 2, 0]),
    "bincount_of_nothing": (lambda: tf.bincount([], minlength=2), [0, 0]),
    "bins": (lambda: tf.histogram_fixed_width_bins([-3, 0.3, 1], [0, 1], 4), [0, 1, 3]),
    "confusion": (
        lambda: tf.confusion_matrix([[1], [1]], [0, 0], weights=[2, 3]),
        [[0, 0], [5, 0]],
    ),
    "polyval": (lambda: [tf.math.polyval(c, 2.0) for c in ([], [3.0], [1.0, 0, -1])], [0, 3, 3]),
    "monotonic": (lambda: [tf.is_strictly_increasing(x) for x in ([1], [[1], [1]])], [True, False]),
    "average_norm": (lambda: tf.clip_by_average_norm([3.0, 4], 1), [1.2, 1.6]),
}


@pytest.mark.parametrize("name", CASES)
def test_values(name, session):
    build, expected = CASES[name]
    actual = np.array(session.run(build()), float)
    np.testing.assert_allclose(actual, np.array(expected, float), rtol=1e-6, strict=True)


@pytest.mark.parametrize(
    "build",
    [
        lambda: tf.segment_sum([1.0, 2], [1, 0]),
        lambda: tf.segment_sum([1.0, 2], [-1, 0]),
        lambda: tf.segment_sum([1.0, 2], [0]),
        lambda: tf.segment_sum([1.0], np.int64([2**63 - 1])),
        lambda: tf.unsorted_segment_max([1.0], [2], 2),
        lambda: tf.sparse_segment_sum([1.0, 2], [0, 2], [0, 0]),
        lambda: tf.sparse_segment_mean([1.0, 2], [0, 1], [0, 3], num_segments=3),
        lambda: tf.sparse_segment_mean([1.0, 2], hidden([0, 1]), [0]),
        lambda: tf.raw_ops.SparseSegmentMeanGrad(
            grad=[1.0], indices=[0], segment_ids=[1], output_dim0=1
        ),
        lambda: tf.raw_ops.SparseSegmentMeanGrad(
            grad=[1.0], indices=[1], segment_ids=[0], output_dim0=1
        ),
        lambda: tf.bincount([-5]),
        lambda: tf.raw_ops.Bincount(arr=[0, 1], size=2, weights=hidden([1])),
        lambda: tf.histogram_fixed_width([NAN], [0.0, 1]),
        lambda: tf.histogram_fixed_width([1.0], [1.0, 1]),
        lambda: tf.histogram_fixed_width([1.0], hidden([1.0])),
        lambda: tf.raw_ops.Bucketize(input=[1], boundaries=[2, 1]),
        lambda: tf.confusion_matrix(hidden([2]), [0], 2),
        lambda: tf.confusion_matrix([1], hidden([-1])),
        lambda: tf.bitcast(hidden([1, 2, 3]), tf.int64),
        lambda: tf.raw_ops.CompareAndBitpack(input=hidden([1] * 9), threshold=0),
        lambda: tf.betainc(hidden([1.0, 2]), 1.0, [0.5]),
        lambda: tf.raw_ops.ClipByValue(t=hidden(1), clip_value_min=[0], clip_value_max=2),
        lambda: tf.accumulate_n([hidden([1]), hidden([1])], shape=[2]),
        lambda: tf.truncatemod(1, 0),
    ],
)
def test_bad_input(build, session):
    result = build()
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(result)


def test_a_verdict_on_shapes_joins_other_scalars(session):
    x = tf.placeholder(tf.float32, [None])
    differs = tf.raw_ops.NotEqual(x=x, y=[1.0, 2], incompatible_shape_error=False)
    assert differs.shape.ndims is None
    result = tf.cast(differs, tf.float32) + 1
    assert session.run(result, {x: [1, 2, 3]}) == 2
    assert session.run(result, {x: [1, 3]}).tolist() == [1, 2]


def test_every_listed_name_resolves():
    assert all(hasattr(tf.math, name) for name in dir(tf.math))
    assert tf.math.lgamma is tf.lgamma
