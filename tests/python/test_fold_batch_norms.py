"""Batch norms that are folded into constant filters, and those that must not be."""

import numpy as np
import pytest

import headrace as tf

CHANNELS = 6


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


SCALE, OFFSET, MEAN, BIAS, VARIANCE = normal(5, CHANNELS)
FILTER = normal(3, 3, 3, CHANNELS)


def convolved(x, **options):
    return tf.nn.conv2d(x, FILTER, 1, "SAME", **options)


def norm(x, scale=SCALE, is_training=False, **options):
    statistics = [] if is_training else [MEAN, VARIANCE**2]
    return tf.nn.fused_batch_norm(x, scale, OFFSET, *statistics, is_training=is_training, **options)


def rows(x):
    return tf.reshape(x, [-1, CHANNELS])


def twice(y):
    return [norm(y)[0], y]


def shared_filter(x):
    weights = tf.constant(normal(CHANNELS, CHANNELS))
    return (rows(x) @ weights * SCALE) @ weights * SCALE


FOLDED = {
    "fused": lambda x: norm(convolved(x))[0],
    "biased": lambda x: norm(tf.identity(tf.nn.bias_add(convolved(x), BIAS)))[0],
    "two in a row": lambda x: norm(norm(convolved(x))[0])[0],
    "depthwise": lambda x: norm(tf.nn.depthwise_conv2d(x, FILTER[..., :2], [1] * 4, "SAME"))[0],
    "spelled out": lambda x: tf.nn.batch_normalization(
        convolved(x), MEAN, VARIANCE**2, OFFSET, SCALE, 1e-3
    ),
    "volumes": lambda x: tf.nn.conv3d(x[None], FILTER[None], [1] * 5, "SAME") * SCALE,
    "product": lambda x: SCALE[None] * (BIAS + rows(x) @ normal(CHANNELS, CHANNELS)),
    "transposed": lambda x: tf.matmul(rows(x), normal(CHANNELS, CHANNELS), False, True) * SCALE,
    "in a branch": lambda x: tf.cond(tf.size(x) > 0, lambda: norm(convolved(x))[0], lambda: x),
}
KEPT = {
    "training": lambda x: norm(convolved(x), is_training=True)[0],
    "statistics fetched": lambda x: norm(convolved(x))[:2],
    "product fetched": lambda x: twice(convolved(x)),
    "shared filter": shared_filter,
    "not linear": lambda x: norm(tf.nn.relu(convolved(x)))[0],
    "infinite": lambda x: convolved(x) * (SCALE * np.inf),
    "by column": lambda x: convolved(x) * SCALE[:, None],
    "more axes": lambda x: convolved(x) * SCALE.reshape(1, 1, 1, 1, -1),
    "channels first": lambda x: norm(convolved(x), data_format="NCHW")[0],
}


def with_and_without_optimizing(build, shape, monkeypatch):
    x = tf.placeholder(tf.float32, shape)
    fetches, results = build(x), []
    for optimize in "20":
        monkeypatch.setenv("HEADRACE_OPTIMIZE", optimize)
        with tf.Session() as session:
            results.append(session.run(fetches, {x: normal(2, CHANNELS, CHANNELS, 3)}))
    return results


@pytest.mark.parametrize("shape", [None, [2, CHANNELS, CHANNELS, 3]], ids=str)
@pytest.mark.parametrize("case", FOLDED)
def test_folding_changes_only_the_rounding(case, shape, monkeypatch):
    folded, plain = with_and_without_optimizing(FOLDED[case], shape, monkeypatch)
    np.testing.assert_allclose(folded, plain, atol=2e-6 * abs(plain).max())
    assert (folded != plain).any()


@pytest.mark.parametrize("case", KEPT)
def test_what_cannot_be_folded_keeps_its_bits(case, monkeypatch):
    np.testing.assert_equal(*with_and_without_optimizing(KEPT[case], None, monkeypatch))


def test_parameters_that_do_not_fit_are_still_refused(session):
    x, scale = tf.placeholder(tf.float32), tf.placeholder_with_default(SCALE[1:], None)
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(norm(convolved(x), scale)[0], {x: normal(1, 4, 4, 3)})
