"""Reductions and scans against NumPy."""

import itertools

import numpy as np
import pytest

import headrace as tf

NAN, INF = np.nan, np.inf
SIZES = [*range(1, 11), 15, 16, 17, 31, 33, 127, 129, 255, 257, 1023, 1025, 4095, 4097]
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
REALS = [np.float16, np.float32, np.float64, *INTEGERS]
REDUCTIONS = [(tf.reduce_sum, np.sum), (tf.reduce_max, np.max), (tf.reduce_min, np.min)]


def run(function, array, threads=0):
    """Feeds the array, so that nothing is folded."""
    config = tf.ConfigProto(intra_op_parallelism_threads=threads)
    with tf.Graph().as_default(), tf.Session(config=config) as sess:
        x = tf.placeholder(tf.as_dtype(array.dtype))
        return sess.run(function(x), {x: array})


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def whole_numbers(shape, dtype, low=-9, high=10):
    """Their sums are exact in any order."""
    return np.random.default_rng(0).integers(low, high, shape).astype(dtype)


def subsets_of_axes(rank):
    return [c for n in range(rank + 1) for c in itertools.combinations(range(rank), n)]


def check(x, reductions, all_axes):
    cases = list(itertools.product(reductions, all_axes))
    results = run(lambda x: [ours(x, axes) for (ours, _), axes in cases], x)
    for result, ((_, numpys), axes) in zip(results, cases, strict=True):
        assert_same(result, numpys(x, axes).astype(x.dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", SIZES)
def test_rows_and_columns_of_every_size(size, dtype):
    for shape in [(size, 1), (size, 3), (size, 70), (9, size), (300, size)]:
        # Of one sign, so that padding a packet with zeros would show.
        for low in (-999, 1):
            check(whole_numbers(shape, dtype, low, low + 999) // 128, REDUCTIONS, [(0,), (1,)])


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("shape", [(3, 4, 2, 5), (2, 1, 7, 1, 3), (2, 300, 3)], ids=str)
def test_any_axes(shape, dtype):
    check(whole_numbers(shape, dtype), REDUCTIONS, subsets_of_axes(len(shape)))


@pytest.mark.parametrize("dtype", [*REALS, np.complex64, np.complex128])
def test_products(dtype):
    x = whole_numbers((3, 2, 2), dtype, 1, 3)
    x = x * dtype(1j) if np.iscomplexobj(x) else x
    check(x, [(tf.reduce_prod, np.prod), (tf.reduce_sum, np.sum)], subsets_of_axes(3))


def test_all_and_any():
    x = np.random.default_rng(0).random((3, 2, 40)) < 0.05
    for mask in (x, ~x, x[:, :0]):
        check(mask, [(tf.reduce_all, np.all), (tf.reduce_any, np.any)], subsets_of_axes(3))


@pytest.mark.parametrize(
    "dtype", [np.float16, np.float32, np.float64, np.complex64, np.int32, np.int8]
)
def test_means(dtype):
    x = whole_numbers((4, 16, 8), dtype, -100, 100)
    check(x, [(tf.reduce_mean, lambda x, a: np.mean(x * 1.0, a))], subsets_of_axes(3))


def test_integer_sums_wrap_around():
    assert run(tf.reduce_sum, np.full(3, 2**31 - 1, np.int32)) == 2**31 - 3


@pytest.mark.parametrize("dtype", REALS)
def test_reducing_nothing_gives_the_identity(dtype):
    is_float = np.issubdtype(dtype, np.floating)
    lowest, highest = (-INF, INF) if is_float else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    identities = {
        tf.reduce_sum: 0,
        tf.reduce_prod: 1,
        tf.reduce_mean: NAN if is_float else 0,
        tf.reduce_max: lowest,
        tf.reduce_min: highest,
    }
    results = run(lambda x: [f(x, 1) for f in identities], np.zeros((3, 0), dtype))
    assert_same(np.array(results), np.array([[v] * 3 for v in identities.values()], dtype))


def test_extremes_pass_over_nan():
    x = whole_numbers((19, 21), np.float32)
    np.fill_diagonal(x, NAN)
    check(x, [(tf.reduce_max, np.nanmax), (tf.reduce_min, np.nanmin)], [(0,), (1,), (0, 1)])
    assert_same(run(lambda x: tf.argmax(x, 1), x), np.nanargmax(x, 1))
    assert_same(run(lambda x: tf.argmin(x, 0), x), np.nanargmin(x, 0))


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((3_000_001,), (0,)), ((1_000_001, 3), (0,)), ((700, 2500), (0,)), ((40, 9, 5000), (0, 2))],
    ids=str,
)
def test_long_sums_are_accurate_and_alike_on_any_threads(shape, axes):
    x = np.random.default_rng(0).uniform(1, 2, shape).astype(np.float32)
    alone, shared = (run(lambda x: tf.reduce_sum(x, axes), x, threads) for threads in (1, 3))
    np.testing.assert_allclose(alone, x.sum(axes, dtype=float), rtol=5e-7)
    assert_same(shared, alone)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("shape", [(), (1,), (0, 2), (3, 7), (100, 101)], ids=str)
def test_l2_loss(shape, dtype):
    x = whole_numbers(shape, dtype, -3, 4)
    assert_same(run(lambda x: tf.raw_ops.L2Loss(t=x), x), dtype((x.astype(float) ** 2).sum() / 2))


@pytest.mark.parametrize("shape", [(100, 10), (0, 3), (1, 4), (2, 3, 4, 5)], ids=str)
@pytest.mark.parametrize(("layout", "channels"), [("NHWC", -1), ("NCHW", 1)])
def test_bias_add_grad(shape, layout, channels):
    x = whole_numbers(shape, np.float32)
    result = run(lambda x: tf.raw_ops.BiasAddGrad(out_backprop=x, data_format=layout), x)
    assert_same(result, np.moveaxis(x, channels, -1).sum(tuple(range(x.ndim - 1))))


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_the_first_extreme_is_found(axis, dtype):
    x = whole_numbers((5, 40, 7), dtype, -2, 3)
    largest, smallest = run(
        lambda x: [tf.argmax(x, axis), tf.argmin(x, axis, output_type=tf.int32)], x
    )
    assert_same(largest, x.argmax(axis))
    assert_same(smallest, x.argmin(axis).astype(np.int32))


def test_an_empty_axis_has_no_extreme():
    with pytest.raises(tf.errors.InvalidArgumentError, match="axis 1 is empty"):
        run(lambda x: tf.argmax(x, 1), np.zeros((2, 0)))


@pytest.mark.parametrize(
    "dtype", [np.float16, np.float32, np.float64, np.int8, np.int32, np.int64, complex]
)
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("exclusive", [False, True])
def test_scans(exclusive, reverse, dtype):
    x = whole_numbers((3, 1, 6, 4), dtype, -2, 3)
    for axis, (ours, ufunc) in itertools.product(
        range(4), [(tf.cumsum, np.add), (tf.cumprod, np.multiply)]
    ):
        rows = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1]
        if exclusive:
            rows = np.concatenate([np.full_like(rows[:1], ufunc.identity), rows[:-1]])
        expected = ufunc.accumulate(rows, dtype=dtype)[:: -1 if reverse else 1]
        result = run(lambda x, f=ours, axis=axis: f(x, axis, exclusive, reverse), x)
        assert_same(result, np.moveaxis(expected, 0, axis))


def test_a_scan_checks_its_axis():
    with pytest.raises(tf.errors.InvalidArgumentError):
        run(lambda x: tf.cumsum(x, 2), np.zeros((2, 3)))
