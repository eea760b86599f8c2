"""MatMul and BatchMatMulV2 against NumPy."""

import itertools

import ml_dtypes
import numpy as np
import pytest

import headrace as tf

FLOATS = [np.float32, np.float64]
TRANSPOSES = list(itertools.product([False, True], repeat=2))
# Between them these take every method, with and without packing, in one block and in several.
LARGE_SHAPES = [
    (100, 784, 10),
    (784, 100, 10),
    (130, 513, 257),
    (535, 257, 70),
    (13, 1025, 300),
    (75, 600, 330),
    (35, 1031, 70),
    (1, 700, 1001),
    (2, 300, 515),
    (7, 300, 515),
    (1001, 700, 1),
    (3001, 2, 3),
    (3, 3001, 2),
    (20, 2000, 20),
    (300, 1, 300),
    # The matrix unit takes these, where there is one.
    (305, 383, 337),
    (527, 250, 529),
    (289, 1001, 560),
]


def session(threads=0):
    return tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads))


def stored(matrix, transposed):
    return np.ascontiguousarray(np.swapaxes(matrix, -1, -2)) if transposed else matrix


def small_integers(rng, shape, dtype):
    """Their products are exact, so the order of summation cannot excuse a difference."""
    return rng.integers(-4, 5, shape).astype(dtype)


def check_shapes(shapes, dtype, transpose_a, transpose_b):
    rng = np.random.default_rng(0)
    with tf.Graph().as_default(), session(3) as sess:
        x, y = tf.placeholder(dtype), tf.placeholder(dtype)
        product = tf.raw_ops.MatMul(a=x, b=y, transpose_a=transpose_a, transpose_b=transpose_b)
        for m, k, n in shapes:
            a, b = small_integers(rng, (m, k), dtype), small_integers(rng, (k, n), dtype)
            got = sess.run(product, {x: stored(a, transpose_a), y: stored(b, transpose_b)})
            assert got.dtype == dtype
            assert np.array_equal(got, a @ b), (m, k, n)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("transposes", TRANSPOSES)
def test_every_small_shape(dtype, transposes):
    check_shapes(itertools.product(range(11), repeat=3), dtype, *transposes)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("transposes", TRANSPOSES)
def test_sizes_around_the_edges_of_tiles_and_blocks(dtype, transposes):
    edges = [edge + d for edge in (12, 16, 32, 48, 64, 128, 256, 512) for d in (-1, 0, 1)]
    sizes = np.random.default_rng(1).choice([*range(1, 11), *edges], (300, 3))
    check_shapes([*sizes, *LARGE_SHAPES], dtype, *transposes)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float16, np.complex64, np.complex128])
@pytest.mark.parametrize("transposes", TRANSPOSES)
def test_other_dtypes(dtype, transposes):
    check_shapes([(1, 1, 1), (2, 0, 3), (5, 7, 1), (1, 7, 5), (33, 70, 19)], dtype, *transposes)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_short_floats_sum_in_float32(dtype):
    with tf.Graph().as_default(), session() as sess:
        x = tf.placeholder(dtype)
        product = tf.raw_ops.MatMul(a=x, b=x, transpose_b=True)
        assert sess.run(product, {x: np.ones((1, 4096), dtype)})[0, 0] == 4096


def test_integers_wrap():
    a = np.array([[2**31 - 1, -(2**31)], [12345678, -87654321]], np.int32)
    with tf.Graph().as_default(), session() as sess:
        assert np.array_equal(sess.run(tf.raw_ops.MatMul(a=a, b=a)), a @ a)


@pytest.mark.parametrize("transposes", TRANSPOSES)
def test_a_nan_reaches_only_its_row_and_column(transposes):
    for m, k, n in [(7, 9, 11), (50, 37, 3), (3, 37, 50), (40, 300, 70), (310, 380, 330)]:
        a, b = np.zeros((m, k), np.float32), np.zeros((k, n), np.float32)
        a[1, 0], b[0, 2] = np.nan, np.inf
        expected = np.zeros((m, n), np.float32)
        expected[1, :] = expected[:, 2] = np.nan
        with tf.Graph().as_default(), session() as sess:
            product = tf.matmul(stored(a, transposes[0]), stored(b, transposes[1]), *transposes)
            np.testing.assert_array_equal(sess.run(product), expected)


def multiply(a, b, transposes=(False, False)):
    with tf.Graph().as_default(), session() as sess:
        return sess.run(tf.matmul(stored(a, transposes[0]), stored(b, transposes[1]), *transposes))


@pytest.mark.parametrize("transposes", TRANSPOSES)
@pytest.mark.parametrize("extreme", [np.inf, -np.inf, np.finfo(np.float32).max])
def test_extreme_elements_of_a_large_product_stay_numbers(extreme, transposes):
    a, b = np.zeros((310, 380), np.float32), np.full((380, 330), 0.5, np.float32)
    a[309, 379] = a[40, 7] = extreme
    expected = np.zeros((310, 330), np.float32)
    expected[[40, 309]] = extreme / 2
    np.testing.assert_array_equal(multiply(a, b, transposes), expected)
    np.testing.assert_array_equal(multiply(b.T, a.T, transposes), expected.T)


@pytest.mark.parametrize("transposes", TRANSPOSES)
@pytest.mark.parametrize("scale", [1e-25, 1, 1e30])
def test_a_large_product_keeps_every_bit_of_its_operands(scale, transposes):
    values = np.random.default_rng(0).uniform(scale, 8 * scale, (320, 320)).astype(np.float32)
    identity = np.eye(320, dtype=np.float32)
    np.testing.assert_array_equal(multiply(values, identity, transposes), values)
    np.testing.assert_array_equal(multiply(identity, values, transposes), values)


@pytest.mark.parametrize("depth", [128, 1000])
@pytest.mark.parametrize("least", [-1, 0])
def test_error_is_within_a_tenth_of_that_of_summing_in_order(depth, least):
    rng = np.random.default_rng(0)
    a, b = (rng.uniform(least, 1, s).astype(np.float32) for s in [(320, depth), (depth, 320)])
    exact = a.astype(np.float64) @ b
    in_order = sum(np.outer(column, row) for column, row in zip(a.T, b, strict=True))
    assert np.linalg.norm(multiply(a, b) - exact) <= 1.1 * np.linalg.norm(in_order - exact)


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.complex64])
@pytest.mark.parametrize("adjoints", TRANSPOSES)
def test_batches_broadcast(dtype, adjoints):
    rng = np.random.default_rng(0)

    def operand(shape):
        real = small_integers(rng, shape, dtype)
        return real + 1j * small_integers(rng, shape, dtype) if dtype == np.complex64 else real

    batches = [((3,), (3,)), ((2, 1), (3,)), ((), (2, 3)), ((5,), ()), ((4,), (1, 1)), ((0,), (1,))]
    shapes = [(1, 1, 1), (2, 0, 3), (5, 3, 1), (70, 90, 3), (40, 90, 70)]
    shapes += [(256, 256, 256)] * (dtype == np.float32)  # only floats have a method for large ones
    with tf.Graph().as_default(), session(4) as sess:
        x, y = tf.placeholder(dtype), tf.placeholder(dtype)
        attrs = {"adj_x": adjoints[0], "adj_y": adjoints[1]}
        for (left, right), (m, k, n) in itertools.product(batches, shapes):
            a, b = operand((*left, m, k)), operand((*right, k, n))
            p, q = (
                stored(v.conj(), True) if adj else v
                for v, adj in zip((a, b), adjoints, strict=True)
            )
            products = [
                tf.raw_ops.BatchMatMulV2(x=first, y=second, **attrs)
                for first, second in [(x, y), (p, y), (x, q)]
            ]
            for got in sess.run(products, {x: p, y: q}):
                np.testing.assert_array_equal(got, a @ b, strict=True)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("transposes", TRANSPOSES)
def test_bits_depend_on_neither_threads_nor_packed_copies(dtype, transposes):
    rng = np.random.default_rng(0)
    for m, k, n in LARGE_SHAPES:
        a = stored(rng.standard_normal((m, k)).astype(dtype), transposes[0])
        b = stored(rng.standard_normal((k, n)).astype(dtype), transposes[1])
        results = set()
        with tf.Graph().as_default():
            x, y = tf.placeholder(dtype), tf.placeholder(dtype)
            products = [tf.matmul(p, q, *transposes) for p, q in [(x, y), (a, y), (x, b)]]
            for threads in (1, 2, 5):
                with session(threads) as sess:
                    results.update(got.tobytes() for got in sess.run(products, {x: a, y: b}))
        assert len(results) == 1, (m, k, n)


@pytest.mark.parametrize("use_resource", [False, True])
def test_packed_copies_follow_every_write(use_resource):
    rng = np.random.default_rng(0)
    a, w = small_integers(rng, (40, 120), np.float32), small_integers(rng, (120, 120), np.float32)
    with tf.Graph().as_default(), session() as sess:
        x = tf.placeholder(tf.float32)
        variable = tf.Variable(w, use_resource=use_resource)
        products = [
            tf.matmul(x, variable),
            tf.matmul(x, variable, transpose_b=True),
            tf.matmul(x, tf.reshape(variable, [120, 120]), transpose_b=True),
        ]
        descend = tf.train.GradientDescentOptimizer(1.0).minimize(tf.reduce_sum(variable))
        for write, value in [
            (variable.initializer, w),
            (variable.assign(2 * w), 2 * w),
            (variable.assign_add(w), 3 * w),
            (descend, 3 * w - 1),
        ]:
            sess.run(write)
            for _ in range(2):
                expected = [a @ value, a @ value.T, a @ value.T]
                np.testing.assert_array_equal(sess.run(products, {x: a}), expected)
