"""The kernels that move, find and scatter elements, against NumPy."""

import itertools

import numpy as np
import pytest

import headrace as tf

# One dtype for each element size, and strings.
DTYPES = [np.bool_, np.float16, np.float32, np.int64, np.complex128, object]
REALS = [
    *(np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64),
    *(np.float16, tf.bfloat16.as_numpy_dtype, np.float32, np.float64),
]
s_ = np.s_


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default():
        yield


def data(shape, dtype=np.float32, seed=0):
    numbers = np.random.default_rng(seed).integers(0, 2 if dtype is np.bool_ else 2000, shape)
    if dtype is object:  # long enough to live on the heap
        return np.array([b"%020d" % n for n in numbers.flat], object).reshape(shape)
    return np.asarray(
        numbers * (1 + 2j) if np.issubdtype(dtype, np.complexfloating) else numbers, dtype
    )


def zero(x):
    return b"" if x.dtype == object else 0


def run(build, *arrays, threads=0):
    """Feeds placeholders of unknown shape, so that nothing is folded or checked early."""
    holes = [tf.placeholder(np.asarray(array).dtype) for array in arrays]
    with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as sess:
        return sess.run(build(*holes), dict(zip(holes, arrays, strict=True)))


def assert_same(actual, expected):
    if isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    else:
        assert np.shape(actual) == np.shape(expected)
        np.testing.assert_array_equal(actual, expected)


def index_of(indices):
    return tuple(np.moveaxis(indices, -1, 0))


ROWS = np.int64([[2, 0], [1, 1], [0, 2]])
PADDINGS = [[1, 2], [0, 0], [3, 1]]
MOVES = {
    "tile": (lambda x: tf.tile(x, [2, 1, 3]), lambda x: np.tile(x, [2, 1, 3])),
    "broadcast": (
        lambda x: tf.broadcast_to(x[:, :1, 2:3], [2, 3, 6, 19]),
        lambda x: np.broadcast_to(x[:, :1, 2:3], [2, 3, 6, 19]),
    ),
    "fill": (lambda x: tf.fill([3, 11], x[1, 1, 1]), lambda x: np.tile(x[1, 1, 1:2], [3, 11])),
    "zeros_like": (tf.zeros_like, lambda x: np.full_like(x, zero(x))),
    "transpose": (lambda x: tf.transpose(x, [2, 0, 1]), lambda x: x.transpose(2, 0, 1)),
    "reverse": (lambda x: tf.reverse(x, [0, -1]), lambda x: x[::-1, :, ::-1]),
    "stack": (lambda x: tf.stack([x, x[::-1]], -1), lambda x: np.stack([x, x[::-1]], -1)),
    "unstack": (lambda x: tf.unstack(x, 4, 1), lambda x: list(x.swapaxes(0, 1))),
    "concat": (
        lambda x: tf.concat([x[..., :2], x[..., :0], x], -1),
        lambda x: np.concatenate([x[..., :2], x], -1),
    ),
    "split": (lambda x: tf.split(x, 2, 1), lambda x: np.split(x, 2, 1)),
    "split_sizes": (lambda x: tf.split(x, [1, 0, -1], 2), lambda x: np.split(x, [1, 1], 2)),
    "slice": (lambda x: tf.slice(x, [1, 0, 2], [2, -1, 2]), lambda x: x[1:3, :, 2:4]),
    "pad": (
        lambda x: tf.pad(x, PADDINGS),
        lambda x: np.pad(x, PADDINGS, constant_values=np.array(zero(x), x.dtype)),
    ),
    "pad_with_value": (
        lambda x: tf.pad(x, PADDINGS, constant_values=x[0, 0, 1]),
        lambda x: np.pad(x, PADDINGS, constant_values=x[0, 0, 1:2]),
    ),
    "reflect": (lambda x: tf.pad(x, PADDINGS, "REFLECT"), lambda x: np.pad(x, PADDINGS, "reflect")),
    "symmetric": (
        lambda x: tf.pad(x, PADDINGS, "SYMMETRIC"),
        lambda x: np.pad(x, PADDINGS, "symmetric"),
    ),
    "gather": (
        lambda x: [tf.gather(x, ROWS, axis=axis) for axis in (0, 1, -1)],
        lambda x: [x.take(ROWS, axis) for axis in (0, 1, -1)],
    ),
    "gather_in_batch": (
        lambda x: tf.gather(x, ROWS, axis=2, batch_dims=1),
        lambda x: np.stack([member[:, rows] for member, rows in zip(x, ROWS, strict=True)]),
    ),
    "gather_nd": (lambda x: tf.gather_nd(x, ROWS), lambda x: x[index_of(ROWS)]),
    "partition": (
        lambda x: tf.dynamic_partition(x, [2, 0, 2], 3),
        lambda x: [x[1:2], x[:0], x[::2]],
    ),
    "stitch": (
        lambda x: tf.dynamic_stitch([[3, 0, 1], 0], [x, x[0]]),
        lambda x: np.stack([x[0], x[2], np.full_like(x[0], zero(x)), x[0]]),
    ),
    "one_hot": (
        lambda x: tf.one_hot([1, -1, 2], 2, x[0, 0, 0], x[1, 0, 1], axis=0),
        lambda x: x.take([[21, 21, 21], [0, 21, 21]]),
    ),
    "sparse_to_dense": (
        lambda x: tf.sparse_to_dense([[0, 1], [1, 0]], [2, 2], x[0, 0, :2], x[0, 0, 2]),
        lambda x: x.take([[2, 0], [1, 2]]),
    ),
    "identity_n": (lambda x: tf.identity_n([x, x[0]]), lambda x: [x, x[0]]),
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", MOVES)
def test_moves_elements_of_every_size(name, dtype):
    build, reference = MOVES[name]
    x = data((3, 4, 5), dtype)
    assert_same(run(build, x), reference(x))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shape", [(33, 1, 65, 3), (2, 97, 31, 40), (1, 3, 9001, 2), (2, 0, 3, 1)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.complex128])
def test_every_transpose_across_tile_edges(dtype, shape, threads):
    x, orders = data(shape, dtype), list(itertools.permutations(range(4)))
    actual = run(lambda x: [tf.transpose(x, order) for order in orders], x, threads=threads)
    assert_same(actual, [x.transpose(order) for order in orders])


@pytest.mark.parametrize("threads", [1, 3])
def test_large_copies_are_shared_among_threads(threads):
    x, rows = data((701, 523)), np.random.default_rng(1).integers(0, 523, 4001)

    def build(x):
        return [
            tf.tile(x, [2, 2]),
            tf.pad(x, [[9, 1], [2, 30]]),
            x[::-1, ::-3],
            tf.gather(x, rows),
            tf.gather(x, rows, axis=1),
            tf.fill([1000003], x[0, 0]),
        ]

    expected = [
        np.tile(x, [2, 2]),
        np.pad(x, [[9, 1], [2, 30]]),
        x[::-1, ::-3],
        x[rows],
        x[:, rows],
    ]
    assert_same(run(build, x, threads=threads), [*expected, np.full(1000003, x[0, 0])])


def test_ranks_beyond_the_usual_limits():
    x = data((2,) * 12)
    assert_same(run(tf.transpose, x), x.T)
    assert_same(run(lambda x: tf.reverse(x, list(range(0, 12, 2))), x), np.flip(x, range(0, 12, 2)))


def test_every_slice_of_a_vector():
    bounds = [None, -(2**31), -6, -5, -2, 0, 3, 5, 2**31 - 1]
    steps = [None, 2, -1, -3, 2**31 - 1, -(2**31)]
    keys = [slice(*parts) for parts in itertools.product(bounds, bounds, steps)]
    x = data(5)
    assert_same(run(lambda x: [x[key] for key in keys], x), [x[key] for key in keys])


def test_random_subscripts():
    rng, x = np.random.default_rng(2), data((4, 3, 5, 2))
    entries = [0, -1, 1, s_[:], s_[1:], s_[::-2], s_[2:0:-1], s_[3:1]]
    keys = []
    for _ in range(200):
        key = [entries[i] for i in rng.integers(0, len(entries), rng.integers(0, 5))]
        for extra in rng.permutation([None, None, ...])[: rng.integers(0, 4)]:
            key.insert(rng.integers(0, len(key) + 1), extra)
        keys.append(tuple(key))
    assert_same(run(lambda x: [x[key] for key in keys], x), [x[key] for key in keys])


def test_a_stride_too_large_to_multiply():
    x, limits = data((3, 4)), np.iinfo(np.int64)
    for step in (limits.max, limits.min):
        assert_same(run(lambda x, step: x[::step], x, np.int64(step)), x[::step])


def test_empty_tensors():
    def build(x):
        return [
            tf.concat([x, x], 1),
            tf.tile(x, [2, 2]),
            tf.pad(x, [[1, 0], [0, 1]]),
            tf.reshape(x, [0, -1]),
            tf.unsorted_segment_sum(x, np.int32([]), 2),
            tf.scatter_nd(np.zeros((0, 1), np.int32), x, [2, 3]),
            tf.where(x),
            tf.unique(x[:, 0]).y,
            tf.dynamic_stitch([np.int32([])], [x]),
            *tf.dynamic_partition(x, np.int32([]), 1),
        ]

    shapes = [(0, 6), (0, 6), (1, 4), (0, 3), (2, 3), (2, 3), (0, 2), (0,), (0, 3), (0, 3)]
    assert_same(run(build, data((0, 3))), [np.zeros(shape) for shape in shapes])


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_ranges_span_their_whole_type(dtype):
    limits = np.iinfo(dtype)
    for bounds in [(limits.min, limits.max, limits.max), (limits.max, limits.min, limits.min)]:
        assert run(tf.range, *map(dtype, bounds)).tolist() == list(range(*bounds))


def test_real_sequences():
    assert_same(run(tf.range, 1.0, -0.1, -0.25), np.arange(1, -0.1, -0.25))
    assert_same(run(tf.linspace, 2.0, 3.0, np.int32(5)), np.linspace(2, 3, 5))
    assert_same(run(tf.linspace, 2.0, 3.0, np.int32(1)), np.float64([2]))


@pytest.mark.parametrize("dtype", REALS)
def test_searches_order_every_real_type(dtype):
    x = np.random.default_rng(3).integers(-9, 9, (5, 40)).astype(dtype)  # unsigned ones wrap
    order = 39 - np.argsort(x[:, ::-1], 1, "stable")[:, ::-1]
    values, indices = run(lambda x: tf.nn.top_k(x, 7), x)
    assert_same([values, indices], [np.take_along_axis(x, order[:, :7], 1), order[:, :7]])
    assert_same(run(tf.where, x), np.argwhere(x))
    y, positions, counts = run(tf.unique_with_counts, x[0])
    assert y.tolist() == list(dict.fromkeys(x[0].tolist()))
    assert_same([y[positions], counts], [x[0], np.bincount(positions)])


def test_nan_equals_nothing_and_the_zeros_are_equal():
    x = np.float32([np.nan, -0.0, np.inf, np.nan, 0.0, -1])
    assert run(tf.unique, x).idx.tolist() == [0, 1, 2, 3, 1, 4]
    assert run(tf.setdiff1d, x, np.float32([0, np.nan])).idx.tolist() == [0, 2, 3, 5]
    assert run(tf.where, x).ravel().tolist() == [0, 2, 3, 5]
    assert run(lambda x: tf.nn.top_k(x, 6), x).indices.tolist() == [0, 3, 2, 1, 4, 5]
    assert run(tf.where, np.complex64([0, 1j, -0.0, 1])).ravel().tolist() == [1, 3]


def test_searches_among_strings():
    x = np.array([b"b", b"", b"b", b"a\0"], object)
    assert run(tf.unique, x).y.tolist() == [b"b", b"", b"a\0"]
    assert run(tf.setdiff1d, x, np.array([b"b", b"a"], object)).out.tolist() == [b"", b"a\0"]


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float32, np.float64, np.complex64])
def test_sums_by_index(dtype):
    x, ids = data((4, 3, 19), dtype), np.int32([[0, 2, -1], [2, 2, 0], [4, 0, 1], [-7, 1, 1]])
    expected = np.zeros((5, 19), dtype)
    np.add.at(expected, ids[ids >= 0], x[ids >= 0])
    assert_same(run(lambda x, ids: tf.unsorted_segment_sum(x, ids, 5), x, ids), expected)
    kept = x[ids >= 0], ids[ids >= 0][:, None]
    assert_same(run(lambda x, ids: tf.scatter_nd(ids, x, [5, 19]), *kept), expected)


@pytest.mark.parametrize("dtype", [np.float16, tf.bfloat16.as_numpy_dtype])
def test_short_floats_are_summed_in_float32(dtype):
    total = run(lambda x: tf.unsorted_segment_sum(x, [0] * 4096, 1), np.ones(4096, dtype))
    assert total.tolist() == [4096]


BAD_CALLS = {
    "gather": lambda x, i: tf.gather(x, i + 3),
    "gather_batch": lambda x, i: tf.gather(x, i[:1], axis=1, batch_dims=1),
    "gather_nd": lambda x, i: tf.gather_nd(x, -i),
    "scatter_nd": lambda x, i: tf.scatter_nd(i[:, None], x, [1, 3]),
    "segment_ids": lambda x, i: tf.unsorted_segment_sum(x, i[:1], 2),
    "stitch_index": lambda x, i: tf.dynamic_stitch([-i], [x]),
    "stitch_rows": lambda x, i: tf.dynamic_stitch([i, i], [x, x[:, 1:]]),
    "partition": lambda x, i: tf.dynamic_partition(x, -i, 2),
    "slice_begin": lambda x, i: tf.slice(x, -i, [1, 1]),
    "slice_of_full_size": lambda x, i: tf.slice(x, i, [2, 3]),
    "slice_lists": lambda x, i: tf.strided_slice(x, i, i[:1], i + 1),
    "split_sizes": lambda x, i: tf.split(x, i * 5 - 1, num=2),
    "mirror": lambda x, i: tf.pad(x, [i * 2, i], "REFLECT"),
    "sparse_order": lambda x, i: tf.sparse_to_dense(i[::-1], [2], 1.0),
    "sparse_bounds": lambda x, i: tf.sparse_to_dense(i, [1], 1.0, validate_indices=False),
    "sparse_values": lambda x, i: tf.sparse_to_dense(i, [2], x[0]),
    "range_of_nan": lambda x, i: tf.range(x[0, 0] * np.nan),
    "overflow": lambda x, i: tf.tile(x, tf.cast(i + 1, tf.int64) * 2**40),
    "size_beyond_int32": lambda x, i: tf.shape(tf.reshape(x[:0], tf.cast(i, tf.int64) * 2**40)),
}


@pytest.mark.parametrize("name", BAD_CALLS)
def test_bad_input_is_refused(name):
    with pytest.raises(tf.errors.InvalidArgumentError):
        run(BAD_CALLS[name], data((2, 3)), np.int32([0, 1]))


def test_a_result_too_large_to_allocate():
    with pytest.raises(tf.errors.ResourceExhaustedError):
        run(lambda dims: tf.fill(dims, 1.0), np.int64([2**30, 2**30]))
