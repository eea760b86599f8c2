import threading

import numpy as np
import pytest

import headrace as tf

# From TensorFlow 1.15: elements 1 and 1000 of the first run, and element 2 of the second.
STREAMS = {
    ("RandomUniform", "float16"): [0.413085938, 0.0537109375, 0.482421875],
    ("RandomUniform", "bfloat16"): [0.3046875, 0.4296875, 0.859375],
    ("RandomUniform", "float32"): [0.681813121, 0.284796596, 0.67608428],
    ("RandomUniform", "float64"): [0.74861880595138586, 0.29517141272873104, 0.66973710563979161],
    ("RandomStandardNormal", "float16"): [-0.145019531, 0.367675781, 0.842285156],
    ("RandomStandardNormal", "bfloat16"): [-0.145507812, 0.3671875, 0.84375],
    ("RandomStandardNormal", "float32"): [-0.145026758, 0.367570549, 0.842325807],
    ("RandomStandardNormal", "float64"): [
        -0.0098210134123710834,
        -1.451971751289433,
        0.74985544378287095,
    ],
    ("TruncatedNormal", "float16"): [-0.145019531, -0.368652344, -0.270751953],
    ("TruncatedNormal", "bfloat16"): [-0.145507812, -0.369140625, -0.271484375],
    ("TruncatedNormal", "float32"): [-0.145026758, -0.368740678, -0.270854712],
    ("TruncatedNormal", "float64"): [
        -0.0098210134123710834,
        1.0411092650734017,
        -0.17431545767047826,
    ],
}
SAMPLERS = [tf.random_uniform, tf.random_normal, tf.truncated_normal]


@pytest.mark.parametrize(("op", "dtype"), STREAMS)
def test_stream_is_tensorflows(session, op, dtype):
    x = getattr(tf.raw_ops, op)(shape=[1001], dtype=tf.as_dtype(dtype), seed=-11, seed2=2**40)
    first, second = (session.run(x).astype(np.float64) for _ in range(2))
    # The last bit of a logarithm or a sine is the C library's.
    tolerance = 1e-15 if dtype == "float64" else 3e-7
    np.testing.assert_allclose([first[1], first[-1], second[2]], STREAMS[op, dtype], tolerance)


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        (np.int32, [723425479, 1307955111, 1904637745]),
        (np.int64, [5617624429251958983, -3729133809153181903, 4936898889101537893]),
    ],
)
def test_integers_over_the_whole_range(session, dtype, expected):
    limits = np.iinfo(dtype)
    x = tf.random_uniform([3], limits.min, limits.max, dtype, seed=1)
    assert session.run(x).tolist() == expected


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_bits_do_not_depend_on_the_thread_count(sampler):
    x = sampler([200_003], seed=1)
    draws = set()
    for threads in 1, 2, 5:
        with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as other:
            draws.add(other.run(x).tobytes())
    assert len(draws) == 1


def test_plans_share_one_stream(session):
    x = tf.random_uniform([5], seed=1)
    mixed = [session.run(x), -session.run(-x), session.run([x, x + 1])[0]]
    with tf.Session() as fresh:
        np.testing.assert_array_equal(mixed, [fresh.run(x) for _ in range(3)])


def test_concurrent_runs_never_repeat_a_draw(session):
    x = tf.random_normal([8], seed=1)
    draws = []

    def draw():
        for _ in range(200):
            draws.append(session.run(x).tobytes())

    threads = [threading.Thread(target=draw) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(set(draws)) == 800


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_unseeded_sessions_differ(session, sampler):
    x = sampler([8])
    with tf.Session() as other:
        assert not np.array_equal(session.run(x), other.run(x))


@pytest.mark.parametrize(
    ("graph_seed", "op_seed", "expected"),
    [
        (None, None, (None, None)),
        (None, -1, (87654321, 2**31 - 2)),
        (None, 2**40, (87654321, 512)),
        (0, 0, (0, 2**31 - 1)),
        (0, 2**31 - 1, (0, 2**31 - 1)),
        (-5, None, (2**31 - 6, 1)),
    ],
)
def test_get_seed(graph_seed, op_seed, expected):
    tf.set_random_seed(graph_seed)
    tf.constant(1)
    assert tf.get_seed(op_seed) == expected


def test_nodes_are_tensorflows(session):
    tf.set_random_seed(3)
    tf.random_uniform([], 1, 5, tf.int32, name="i")
    x = tf.truncated_normal([2, 3], name="t")
    operations = session.graph.get_operations()
    assert [op.name for op in operations] == [
        *("i/shape", "i/min", "i/max", "i"),
        *("t/shape", "t/mean", "t/stddev", "t/TruncatedNormal", "t/mul", "t"),
    ]
    assert [operations[i].get_attr("seed2") for i in (3, 7)] == [3, 7]
    assert x.shape == [2, 3]


@pytest.mark.parametrize(
    ("error", "build"),
    [
        (ValueError, lambda: tf.random_uniform([2], dtype=tf.int32)),
        (ValueError, lambda: tf.random_uniform([2], maxval=3, dtype=tf.int8)),
        (ValueError, lambda: tf.random_uniform([2], [1, 2], 3, tf.int32)),
        (ValueError, lambda: tf.random_normal([-2])),
        (ValueError, lambda: tf.random_normal(3)),
        (ValueError, lambda: tf.random_normal([[3]])),
        (TypeError, lambda: tf.random_normal([2.0])),
        (TypeError, lambda: tf.random_normal([2], dtype=tf.int32)),
    ],
)
def test_mistake_is_caught_when_building(error, build):
    with pytest.raises(error):
        build()


def test_mistake_is_caught_when_running(session):
    shape, high = tf.placeholder(tf.int64), tf.placeholder(tf.int32)
    x = tf.random_uniform(shape, 3, high, tf.int32)
    for sizes, limit in ([2], 3), ([2], [4, 5]), ([-1], 4), (2, 4), ([2**62, 2**62], 4):
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(x, {shape: sizes, high: limit})
    assert session.run(x, {shape: [0], high: 3}).shape == (0,)
    assert session.run(x, {shape: [2], high: 4}).tolist() == [3, 3]
