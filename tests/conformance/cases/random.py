"""Random operations: exact streams where a seed is given, distributions where none is."""

import numpy as np
from kit import add, case, data, run, static


def stream(build, graph_seed=None):
    """Two runs in one session, then the first run of a new session."""

    def observe(tf):
        if graph_seed is not None:
            tf.set_random_seed(graph_seed)
        x, session = build(tf), tf.Session()
        return static(x), session.run(x), session.run(x), tf.Session().run(x)

    return observe


for name in ("random_uniform", "random_normal", "truncated_normal"):
    for dtype, tol in (("float32", 1e-4), ("float64", 1e-9), ("float16", 5e-3)):
        add(
            "%s_%s" % (name, dtype),
            stream(lambda tf, n=name, d=dtype: getattr(tf, n)([3, 11], dtype=d, seed=7)),
            tol,
        )
    add(name + "_scaled", stream(lambda tf, n=name: getattr(tf, n)([7], 3, 5, seed=1234)))
    add(name + "_with_both_seeds", stream(lambda tf, n=name: getattr(tf, n)([5], seed=2), 42))

    def large(tf, name=name):
        x, session = getattr(tf, name)([100003], seed=3), tf.Session()
        return session.run(x)[::4999], session.run(x)[-5:]

    add(name + "_large", large)

for name, build in {
    "uniform_int32": lambda tf: tf.random_uniform([33], -5, 10, tf.int32, seed=1),
    "uniform_int64": lambda tf: tf.random.uniform([7], 0, 2**50, tf.int64, seed=1),
    "scalar": lambda tf: tf.random.normal([], seed=5),
    "empty": lambda tf: tf.random.uniform([0, 3], seed=5),
    "seed_zero": lambda tf: tf.random.uniform([3], seed=0),
    "seed_negative": lambda tf: tf.random.uniform([3], seed=-1),
    "seed_large": lambda tf: tf.random.uniform([3], seed=2**40 + 17),
    "tensor_parameters": lambda tf: tf.random.normal(
        [2, 3], tf.constant([0.0, 10.0, 20.0]), tf.constant([[1.0], [0.1]]), seed=6
    ),
    "shuffle_vector": lambda tf: tf.random_shuffle(tf.range(33), seed=8),
    "shuffle_rows": lambda tf: tf.random.shuffle(data((7, 2)), seed=9),
    "shuffle_strings": lambda tf: tf.random.shuffle(list("abcde"), seed=10),
    "stateless_uniform": lambda tf: tf.random.stateless_uniform([7], [1, 2]),
    "stateless_normal": lambda tf: tf.random.stateless_normal([7], [3, 4]),
}.items():
    add(name, stream(build))
add("both_seeds_zero", stream(lambda tf: tf.random_uniform([3], seed=0), 0))

# With only a graph seed, an operation's stream depends on how many operations precede it.
for name, build in {
    "uniform": lambda tf: tf.random_uniform([5]),
    "normal": lambda tf: tf.random_normal([5]),
    "truncated_normal": lambda tf: tf.truncated_normal([5], stddev=0.1),
    "two_draws": lambda tf: tf.stack([tf.random_uniform([3]), tf.random_normal([3])]),
    "shuffle": lambda tf: tf.random_shuffle(tf.constant([1, 2, 3, 4, 5, 6, 7])),
}.items():
    add("graph_seed_" + name, stream(build, 1234))


@case
def graph_seed_variables(tf):
    tf.set_random_seed(1)
    x = tf.placeholder(tf.float32, [None, 3])
    w1, b1 = tf.Variable(tf.truncated_normal([3, 4], stddev=0.1)), tf.Variable(tf.zeros([4]))
    hidden = tf.tanh(tf.matmul(x, w1) + b1)
    w2 = tf.Variable(tf.random_normal([4, 1]))
    return run(tf, [w1, w2, tf.matmul(hidden, w2)], {x: data((2, 3))})


@case
def graph_seed_get_variable(tf):
    tf.random.set_random_seed(0)
    with tf.variable_scope("net"):
        made = [
            tf.get_variable("a", [3, 2]),
            tf.get_variable("b", [2], initializer=tf.zeros_initializer()),
            tf.get_variable("c", [2, 2]),
        ]
    return run(tf, made)


@case
def graph_seed_is_a_graph_property(tf):
    before = tf.get_default_graph().seed, tf.get_seed(None), tf.get_seed(3)
    tf.set_random_seed(5)
    return before, tf.get_default_graph().seed, tf.get_seed(3), tf.Graph().seed


@case
def fed_shape_continues_the_stream(tf):
    n = tf.placeholder(tf.int32, [])
    x, session = tf.random_normal([n, 2], seed=1), tf.Session()
    return static(x), [session.run(x, {n: size}) for size in (1, 3, 0, 2)]


@case
def equal_operations_have_their_own_streams(tf):
    a, b, session = tf.random_uniform([2], seed=1), tf.random_uniform([2], seed=1), tf.Session()
    return session.run(a), session.run(a), session.run(b), session.run([a, b])


@case
def reinitializing_draws_again(tf):
    v, session = tf.Variable(tf.random_uniform([3], seed=4)), tf.Session()
    return [(session.run(v.initializer), session.run(v), session.run(v)) for _ in range(2)]


@case
def unseeded_draws_all_differ(tf):
    a, b, session = tf.random_normal([8]), tf.random_normal([8]), tf.Session()
    draws = session.run([a, b]) + [session.run(a), tf.Session().run(a)]
    return len({d.tobytes() for d in draws}), bool(session.run(a - b).any())


@case
def gradient_uses_the_same_draw(tf):
    mean, spread = tf.constant([1.0, 2.0]), tf.constant([0.5, 3.0])
    x = tf.random_normal([2], mean, spread)
    value, (by_mean, by_spread) = run(tf, [x, tf.gradients(x, [mean, spread])])
    return by_mean, np.allclose(value, [1, 2] + by_spread * [0.5, 3], atol=1e-5)


N = 100000


def distribution(build, mean, variance, low, high):
    """The moment bounds are many standard errors wide, so a correct sampler does not fail by chance."""

    def observe(tf):
        x, session = build(tf), tf.Session()
        first = session.run(x)
        draws = first.astype(np.float64)
        return {
            "static": static(x),
            "mean": bool(np.all(abs(draws.mean(0) - mean) < 8 * np.sqrt(np.divide(variance, N)))),
            "variance": bool(np.all(abs(draws.var(0) / variance - 1) < 0.12)),
            "support": bool(low <= draws.min() and draws.max() <= high),
            "fresh": not np.array_equal(first, session.run(x)),
        }

    return observe


for name, row in {
    "uniform": (lambda tf: tf.random_uniform([N], -1, 3), 1, 4 / 3, -1, 3),
    "integers": (lambda tf: tf.random_uniform([N], 2, 5, tf.int32), 3, 2 / 3, 2, 4),
    "normal": (lambda tf: tf.random_normal([N], 1, 2), 1, 4, -20, 20),
    "truncated_normal": (lambda tf: tf.truncated_normal([N]), 0, 0.7737, -2, 2),
    "gamma": (
        lambda tf: tf.random_gamma([N], [0.5, 1.0, 7.5]),
        [0.5, 1, 7.5],
        [0.5, 1, 7.5],
        0,
        np.inf,
    ),
    "gamma_with_rate": (
        lambda tf: tf.random.gamma([N], 3.0, 2.0, tf.float64),
        1.5,
        0.75,
        0,
        np.inf,
    ),
    "poisson": (
        lambda tf: tf.random_poisson([0.5, 4.0, 150.0], [N]),
        [0.5, 4, 150],
        [0.5, 4, 150],
        0,
        np.inf,
    ),
    "poisson_integers": (lambda tf: tf.random.poisson(12.0, [N], tf.int32), 12, 12, 0, np.inf),
    "multinomial": (
        lambda tf: tf.transpose(tf.multinomial(np.log([[1, 2, 1], [8, 1, 1]]), N)),
        [1, 0.3],
        [0.5, 0.41],
        0,
        2,
    ),
    "categorical_large_logits": (
        lambda tf: tf.random.categorical([[-np.inf, 1000, 1000, -1e9]], N, tf.int32)[0],
        1.5,
        0.25,
        1,
        2,
    ),
}.items():
    add("distribution_" + name, distribution(*row))


@case
def seeded_samplers_repeat_in_a_new_session(tf):
    draws = [
        tf.multinomial(tf.zeros([2, 9]), 20, seed=1),
        tf.random_gamma([20], 2.0, seed=1),
        tf.random_poisson(9.0, [20], seed=1),
    ]
    return [np.array_equal(a, b) for a, b in zip(run(tf, draws), run(tf, draws))]


@case
def shuffle_reaches_every_order(tf):
    x, session = tf.random_shuffle([0, 1, 2]), tf.Session()
    return sorted({tuple(session.run(x).tolist()) for _ in range(300)})


@case
def random_crop_takes_every_window(tf):
    x, session = tf.random_crop(np.arange(6, dtype=np.int32).reshape(2, 3), [1, 2]), tf.Session()
    return static(x), sorted({tuple(session.run(x)[0].tolist()) for _ in range(300)})
