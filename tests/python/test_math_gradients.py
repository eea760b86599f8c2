"""First and second derivatives of the math and nn ops, against finite differences."""

import numpy as np
import pytest

import headrace as tf

STEP = 1e-6
# What the placeholders reveal of their shapes, which decides the form that a gradient takes.
KNOWLEDGE = {
    "known": lambda shape: shape,
    "rank": lambda shape: [None] * len(shape),
    "unknown": lambda shape: None,
}


def sample(shape, seed):
    """Numbers in [0.1, 0.9), where every function below is defined."""
    return np.random.default_rng(seed).uniform(0.1, 0.9, shape)


def either_sign(function):
    return lambda x: function(16 * x - 8)


def matmul_with(transpose_a, transpose_b):
    return lambda a, b: tf.matmul(a, b, transpose_a, transpose_b)


POSITIVE_ONLY = "sqrt rsqrt reciprocal log log1p tan asin acos"
EITHER_SIGN = "negative abs square exp expm1 erf sin cos atan sinh cosh tanh sigmoid"

CASES = {}
for name in POSITIVE_ONLY.split():
    CASES[name] = (getattr(tf, name), (5,))
for name in EITHER_SIGN.split():
    CASES[name] = (lambda x, name=name: getattr(tf, name)(4 * x - 2), (7,))
for name in ("relu", "relu6", "elu", "selu", "softplus", "softsign", "softmax", "log_softmax"):
    CASES[name] = (either_sign(getattr(tf.nn, name)), (3, 5))
for name in (
    *("add", "subtract", "multiply", "divide", "div_no_nan", "mod", "pow"),
    *("maximum", "minimum", "squared_difference"),
):
    CASES[name] = (getattr(tf, name), (2, 3), (2, 3))
    CASES[name + "_outer"] = (getattr(tf, name), (2, 1, 1), (1, 3))
    CASES[name + "_scalar"] = (getattr(tf, name), (), (3,))
for name in ("sum", "mean", "prod", "max", "min", "logsumexp"):
    reduce = getattr(tf, "reduce_" + name)
    CASES[name] = (reduce, (2, 3))
    CASES[name + "_axes"] = (lambda x, f=reduce: f(x, [-1, 0]), (2, 3, 2))
    CASES[name + "_keepdims"] = (lambda x, f=reduce: f(x, 1, True), (2, 3, 2))
for first in (False, True):
    for second in (False, True):
        flags = f"_{first}_{second}"
        a, b = (3, 2) if first else (2, 3), (4, 3) if second else (3, 4)
        CASES["matmul" + flags] = (matmul_with(first, second), a, b)
        CASES["batch_matmul" + flags] = (matmul_with(first, second), (2, 1, *a), (2, *b))
        CASES["cumsum" + flags] = (lambda x, e=first, r=second: tf.cumsum(x, 1, e, r), (2, 4))
        CASES["cumprod" + flags] = (lambda x, e=first, r=second: tf.cumprod(x, 1, e, r), (2, 4))
CASES |= {
    "leaky_relu": (either_sign(lambda x: tf.nn.leaky_relu(x, 0.25)), (7,)),
    "div_op": (lambda x, y: tf.raw_ops.Div(x=x, y=y), (2, 3), (3,)),
    "add_n": (lambda x, y: tf.add_n([x, y, x]), (3,), (3,)),
    "select": (lambda x, y: tf.where(x > y, x, y), (2, 3), (2, 3)),
    "select_rows": (lambda x, y: tf.where([True, False], x, y), (2, 3), (2, 3)),
    "select_v2": (lambda x, y: tf.raw_ops.SelectV2(condition=x > y, t=x, e=y), (2, 1), (3,)),
    "bias_add": (tf.nn.bias_add, (2, 2, 3), (3,)),
    "bias_add_nchw": (lambda x, b: tf.nn.bias_add(x, b, "NCHW"), (2, 3, 2, 2), (3,)),
    "l2_loss": (tf.nn.l2_loss, (2, 3)),
    "l2_normalize": (lambda x: tf.nn.l2_normalize(x, 1), (2, 3)),
    "clip_by_norm": (lambda x: tf.clip_by_norm(x, 0.1, [1]), (2, 3)),
    "softmax_first_axis": (lambda x: tf.nn.softmax(tf.reshape(x, [3, -1]), 0), (3, 2)),
    "sigmoid_cross_entropy": (
        lambda y, x: tf.nn.sigmoid_cross_entropy_with_logits(labels=y, logits=x - 0.5),
        (5,),
        (5,),
    ),
    "softmax_cross_entropy": (
        lambda x: tf.nn.softmax_cross_entropy_with_logits_v2([[0.2, 0.8, 0], [0, 0, 1]], x),
        (2, 3),
    ),
    "through_sparse_gradient": (lambda x, y: tf.gather(-(x * y - y), [1, 1, 0]), (2, 3), (3,)),
}


def finite_differences(session, loss, feed, source):
    slopes = np.zeros(feed[source].shape)
    for index in np.ndindex(slopes.shape):
        step = np.zeros(slopes.shape)
        step[index] = STEP
        above, below = (session.run(loss, feed | {source: feed[source] + s}) for s in (step, -step))
        slopes[index] = (above - below) / (2 * STEP)
    return slopes


def check(function, shapes, knowledge, orders):
    with tf.Graph().as_default(), tf.Session() as session:
        feed = {
            tf.placeholder(tf.float64, KNOWLEDGE[knowledge](shape)): sample(shape, seed)
            for seed, shape in enumerate(shapes)
        }
        results = [function(*feed)]
        for _ in range(orders):
            # The squares make each gradient depend on the one that it is given.
            weights = [sample(np.shape(value), 9) for value in session.run(results, feed)]
            loss = sum(
                tf.reduce_sum(tf.square(r + w)) for r, w in zip(results, weights, strict=True)
            )
            results = [tf.convert_to_tensor(g) for g in tf.gradients(loss, list(feed))]
            for source, gradient in zip(feed, session.run(results, feed), strict=True):
                expected = finite_differences(session, loss, feed, source)
                assert gradient.shape == expected.shape
                np.testing.assert_allclose(gradient, expected, 0, 1e-6 * (1 + abs(expected).max()))


@pytest.mark.parametrize("knowledge", KNOWLEDGE)
@pytest.mark.parametrize("name", CASES)
def test_two_derivatives(name, knowledge):
    function, *shapes = CASES[name]
    check(function, shapes, knowledge, orders=2)


@pytest.mark.parametrize("knowledge", KNOWLEDGE)
def test_first_derivative_of_cross_entropies(knowledge):
    def soft(y, x):
        labels = y / tf.reduce_sum(y, 1, keepdims=True)
        return tf.nn.softmax_cross_entropy_with_logits_v2(labels, x, axis=1)

    def sparse(x):
        return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[[2, 0], [1, 1]], logits=x)

    check(soft, [(2, 3, 2), (2, 3, 2)], knowledge, orders=1)
    check(sparse, [(2, 2, 3)], knowledge, orders=1)


def gradient_at(function, value):
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.constant(value)
        return session.run(tf.gradients(function(x), x)[0]).tolist()


def test_gradients_where_differences_cannot_tell():
    assert gradient_at(tf.reduce_max, [3.0, 1.0, 3.0]) == [0.5, 0, 0.5]
    assert gradient_at(tf.reduce_prod, [2.0, 0.0, 3.0]) == [0, 6, 0]
    assert gradient_at(lambda x: tf.maximum(x, 1.0) + 2 * tf.minimum(1.0, x), 1.0) == 1
    assert gradient_at(lambda y: tf.pow([-2.0, 0.0], y), [2.0, 2.0]) == [0, 0]
    assert gradient_at(lambda x: tf.clip_by_norm(x, 1.0), [0.0, 0.0]) == [1, 1]
    assert gradient_at(lambda x: tf.reduce_mean(x, 1), np.zeros((0, 3))) == []
    assert gradient_at(lambda x: 3 * tf.cast(x, tf.float64), 1.0) == 3


COMPLEX_UNARY = (
    "conj negative square sqrt rsqrt reciprocal exp expm1 log log1p sin cos tan asin acos atan "
    "sinh cosh tanh sigmoid real imag angle abs norm reduce_mean reduce_prod cumsum cumprod"
)
COMPLEX = {name: getattr(tf, name) for name in COMPLEX_UNARY.split()}
for name in ("add", "subtract", "multiply", "divide", "div_no_nan", "pow"):
    COMPLEX[name] = lambda z, name=name: getattr(tf, name)(z, z[0] * 1j)
for flag in ("transpose_a", "transpose_b", "adjoint_a", "adjoint_b"):
    COMPLEX[flag] = lambda z, flag=flag: tf.matmul(z, z + 1, **{flag: True})
    COMPLEX["batch_" + flag] = lambda z, flag=flag: tf.matmul(z[None], z + 1, **{flag: True})


@pytest.mark.parametrize("name", COMPLEX)
def test_two_derivatives_through_complex_numbers(name):
    def mix_of_parts(real, imag):
        result = COMPLEX[name](tf.complex(real, imag))
        return tf.real(result) + 2 * tf.imag(result)

    check(mix_of_parts, [(2, 2), (2,)], "known", orders=2)
