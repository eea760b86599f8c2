"""A fused group has the bits of its ops run one by one, on any number of threads."""

import numpy as np
import pytest

import headrace as tf

raw = tf.raw_ops

# Cheap ops, which are chained in registers, come up most often.
STEPS = [
    *[
        lambda x, y: raw.Add(x=x, y=y),
        lambda x, y: raw.Sub(x=x, y=y),
        lambda x, y: raw.Mul(x=x, y=y),
        lambda x, y: raw.Tanh(x=x),
    ]
    * 4,
    lambda x, y: raw.RealDiv(x=x, y=raw.Square(x=y) + 1),
    lambda x, y: raw.RealDiv(x=raw.Neg(x=y), y=raw.Exp(x=raw.Softsign(features=x))),
    lambda x, y: raw.Maximum(x=x, y=y),
    lambda x, y: raw.Relu(features=x),
    lambda x, y: raw.LeakyRelu(features=x, alpha=0.3),
    lambda x, y: raw.Sigmoid(x=x),
    lambda x, y: raw.Sin(x=x),
    lambda x, y: raw.TanhGrad(y=raw.Tanh(x=x + y), dy=x - y),
    lambda x, y: raw.SigmoidGrad(y=raw.Sigmoid(x=x + y), dy=x - y),
    lambda x, y: raw.ReluGrad(gradients=x + y, features=x - y),
    lambda x, y: raw.AddN(inputs=[x * y, x - y, x * y]),
    lambda x, y: raw.SelectV2(condition=raw.Less(x=x, y=y), t=x, e=y * 0.5),
    lambda x, y: tf.cast(raw.LogicalOr(x=x > y, y=x < 0), x.dtype) - y,
    lambda x, y: tf.cast(tf.cast(x, tf.float64) * 1.1, x.dtype),
    lambda x, y: tf.cast(tf.cast(raw.Tanh(x=x) * 50, tf.int8), x.dtype) / 32,
]


def random_graph(rng, inputs):
    values, fetches = list(inputs), []
    for _ in range(rng.integers(2, 40)):
        operands = [values[-1] if rng.random() < 0.7 else values[rng.integers(len(values))]]
        operands.insert(rng.integers(2), values[rng.integers(len(values))])
        values.append(STEPS[rng.integers(len(STEPS))](*operands))
        if rng.random() < 0.1:
            fetches.append(values[-1])
    # A sum of the last value keeps it in the arena, where it may overwrite an input.
    return [*fetches, values[-1] if rng.random() < 0.5 else tf.reduce_sum(values[-1])]


def run(monkeypatch, fetches, feeds, *, optimize, threads):
    monkeypatch.setenv("HEADRACE_OPTIMIZE", str(int(optimize)))
    with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as sess:
        return sess.run(fetches, feeds)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 8), (3, 7), (100, 10), (9, 257), (3001, 5), (37, 1500)], ids=str
)
def test_random_groups(monkeypatch, shape, dtype):
    rng = np.random.default_rng(shape)
    shapes = [(), shape[1:], (shape[0], 1), shape, shape]
    for _ in range(8):
        with tf.Graph().as_default():
            feeds = {tf.placeholder(dtype, s): rng.standard_normal(s) for s in shapes}
            fetches = random_graph(rng, feeds)
            expected = run(monkeypatch, fetches, feeds, optimize=False, threads=1)
            for threads in (1, 3):
                fused = run(monkeypatch, fetches, feeds, optimize=True, threads=threads)
                for actual, wanted in zip(fused, expected, strict=True):
                    np.testing.assert_array_equal(actual, wanted, strict=True)


@pytest.mark.parametrize("size", [1, 7, 64, 200, 70_000])
def test_a_product_is_rounded_before_it_is_added(size):
    a, b, c = np.random.default_rng(0).standard_normal((3, size)).astype(np.float32)
    with tf.Graph().as_default(), tf.Session() as sess:
        x, y, z = (tf.placeholder(tf.float32) for _ in range(3))
        result = sess.run(2 - (x * y + z) * x, {x: a, y: b, z: c})
    np.testing.assert_array_equal(result, 2 - (a * b + c) * a)


@pytest.mark.parametrize("size", [4, 100_000])
def test_an_error_is_blamed_on_its_member(size):
    with tf.Graph().as_default(), tf.Session() as sess:
        x = tf.placeholder(tf.int32)
        result = raw.FloorDiv(x=x, y=x - 1, name="quotient") + x
        with pytest.raises(tf.errors.InvalidArgumentError, match="division by zero") as caught:
            sess.run(result, {x: np.arange(size)[::-1]})
        assert caught.value.op.name == "quotient"
        assert sess.run(result, {x: 2}) == 4
