"""The samplers that take parameters, and the stateless ones."""

import math

import numpy as np
import pytest

import headrace as tf

LOGITS = [[0.0, 1, 2, -np.inf], [1, 1, 1, 1]]

# What TensorFlow 1.15 gives on the second run.
STREAMS = [
    (lambda: tf.multinomial(np.ones([2, 9], np.float16), 3, seed=1), [[1, 0, 7], [6, 2, 6]]),
    (
        lambda: tf.random_gamma([2], [0.3, 1.0, 4.0], seed=1),
        [[0.0580539, 0.5359645, 3.9248164], [0.0342191, 0.5759209, 7.0358462]],
    ),
    (
        lambda: tf.random_poisson([0.3, 5.0, 40.0], [2], seed=1),
        [[0.0, 2.0, 34.0], [0.0, 4.0, 47.0]],
    ),
    (
        lambda: tf.random_poisson(tf.constant([0.3, 5.0, 40.0], tf.float32), [2], seed=1),
        [[0.0, 2.0, 34.0], [0.0, 4.0, 47.0]],
    ),
    (lambda: tf.random_poisson([3, 400], [2], tf.int32, seed=1), [[3, 408], [4, 400]]),
    (lambda: tf.raw_ops.RandomPoisson(shape=[3], rate=np.float64(20), seed=1), [28, 22, 18]),
    (lambda: tf.random_shuffle(tf.range(9), seed=1), [2, 7, 4, 8, 0, 5, 1, 3, 6]),
    (lambda: tf.random_crop(tf.range(99), [2], seed=1), [13, 14]),
]


@pytest.mark.ops("Multinomial", "RandomGamma", "RandomPoisson", "RandomPoissonV2", "RandomShuffle")
def test_streams_are_tensorflows(session):
    for sampler, expected in STREAMS:
        x = sampler()
        np.testing.assert_allclose([session.run(x) for _ in range(2)][1], expected, 1e-5)


@pytest.mark.ops("RandomUniform", "RandomUniformInt", "RandomStandardNormal", "TruncatedNormal")
def test_a_stateless_sampler_has_the_distribution_of_its_namesake(session):
    integers = {"maxval": 5, "dtype": tf.int32}
    kinds = [("uniform", {}), ("uniform", integers), ("normal", {}), ("truncated_normal", {})]
    for name, options in kinds:
        samplers = [(name, 1), (f"stateless_{name}", [1, 2])]
        a, b = session.run([getattr(tf.random, n)([9999], seed=s, **options) for n, s in samplers])
        np.testing.assert_allclose([a.mean(), a.std()], [b.mean(), b.std()], atol=0.06)


def bounded_normal(shape, low, high, mean=0.0, deviation=1.0):
    return tf.raw_ops.ParameterizedTruncatedNormal(
        shape=shape, means=mean, stdevs=deviation, minvals=low, maxvals=high, seed=1
    )


def test_bits_do_not_depend_on_threads():
    draws = [
        tf.multinomial(tf.zeros([999, 50]), 7, seed=1),
        tf.random_gamma([5000], [0.5, 3], seed=1),
        tf.random_poisson([3.0, 50], [5000], seed=1),
        tf.random_shuffle(tf.range(99_999), seed=1),
        bounded_normal([9999], -1.0, 3.0),
    ]
    results = []
    for threads in (1, 3):
        with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session:
            results.append([value.tobytes() for value in session.run(draws)])
    assert results[0] == results[1]


def test_nothing_is_drawn_for_an_empty_result(session):
    draws = [
        tf.multinomial(LOGITS, 0),
        tf.multinomial(tf.zeros([0, 3]), 2),
        tf.random_gamma([2], []),
        tf.random_poisson([1.0], [0]),
        tf.random_shuffle(tf.zeros([5, 0])),
        bounded_normal([0, 2], 0.0, 1.0),
    ]
    assert [x.shape for x in session.run(draws)] == [(2, 0), (0, 2), (2, 0), (0, 1), (5, 0), (0, 2)]


def test_parameters_out_of_range_end_the_search(session):
    odd = np.array([np.nan, -1, 0, np.inf, 1e300])
    gamma = tf.raw_ops.RandomGamma(shape=[20], alpha=odd)
    floats, integers = (tf.random_poisson(odd, [20], dtype) for dtype in (tf.float64, tf.int32))
    gamma, floats, integers = session.run([gamma, floats, integers])
    np.testing.assert_allclose(gamma, [[np.nan, np.nan, 0, np.inf, 1e300]] * 20)
    np.testing.assert_allclose(floats, [[np.nan, 0, 0, np.inf, 1e300]] * 20)
    assert integers.tolist() == [[0, 0, 0, 2**31 - 1, 2**31 - 1]] * 20


@pytest.mark.ops("ParameterizedTruncatedNormal")
@pytest.mark.parametrize(
    ("low", "high"), [(-np.inf, np.inf), (-0.5, 1.0), (0.5, 9.0), (3.0, 3.2), (-np.inf, -5.0)]
)
def test_a_truncated_normal_has_its_mean_and_stays_in_bounds(session, low, high):
    x = session.run(bounded_normal([2, 20_000], [low, 2 * low], [high, 2 * high], 0.0, [1, 2]))
    x[1] /= 2
    mass = (math.erfc(-high / math.sqrt(2)) - math.erfc(-low / math.sqrt(2))) / 2
    mean = (math.exp(-(low**2) / 2) - math.exp(-(high**2) / 2)) / math.sqrt(2 * math.pi) / mass
    assert np.float32(low) <= x.min() <= x.max() <= np.float32(high)
    np.testing.assert_allclose(x.mean(1), mean, atol=5 * x.std() / math.sqrt(20_000))


def test_a_truncated_normal_needs_sound_parameters(session):
    assert session.run(bounded_normal([1], 1e30, np.inf, 0.0, 1e-30)) == np.float32(1e30)
    for arguments in [(1.0, 1.0), (np.nan, 1.0), (0.0, 1.0, np.inf), (0.0, 1.0, 0.0, 0.0)]:
        with pytest.raises(tf.errors.InvalidArgumentError, match="Invalid parameters"):
            session.run(bounded_normal([1], *arguments))
    with pytest.raises(ValueError, match="must be equal"):
        bounded_normal([3], [0.0, 0.0], 1.0)


@pytest.mark.ops("RandomGamma", "RandomGammaGrad", gradients=True)
def test_a_gamma_sample_keeps_its_quantile_as_alpha_moves(session):
    alpha = tf.constant(np.array([0.3, 1.0, 20.0]))
    x = tf.random_gamma([1, 1], alpha, dtype=tf.float64, seed=1)[0, 0]
    (slope,) = tf.gradients(x, alpha)
    moved = [tf.igamma(alpha + step, x + step * slope) for step in (-1e-5, 1e-5)]
    np.testing.assert_allclose(*session.run(moved), rtol=1e-10)


def test_a_crop_must_fit(session):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"Need value\.shape >= size"):
        session.run(tf.random_crop(tf.zeros([3]), tf.placeholder_with_default([4], [1])))
