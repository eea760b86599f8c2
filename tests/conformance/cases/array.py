"""Making, reshaping, slicing, joining, gathering and sorting tensors."""

from operator import attrgetter

import numpy as np
from kit import add, case, data, op, run, static

V, M, T = data((7,)), data((3, 5)), data((3, 4, 5))
EMPTY = data((0, 3))


def call(path, *args, **kwargs):
    return lambda tf, *tensors: attrgetter(path)(tf)(*(tensors + args), **kwargs)


def values_only(name, build, *inputs):
    """For operations whose partial static shapes differ between TensorFlow releases."""

    def observe(tf):
        holes = [tf.placeholder(a.dtype, a.shape) for a in inputs]
        return run(tf, build(tf, *holes), dict(zip(holes, inputs)))

    add(name, observe)


def i32(values):
    return np.array(values, np.int32)


# Shapes and fills.
op(
    "shape_size_rank",
    lambda tf, x: [
        tf.shape(x),
        tf.size(x),
        tf.rank(x),
        tf.shape(x, out_type=tf.int64),
        tf.size(x, out_type=tf.int64),
    ],
    T,
)
op(
    "shape_of_scalar_and_empty",
    lambda tf, x, e: tf.shape_n([x, e]) + [tf.size(x), tf.size(e)],
    data(()),
    EMPTY,
)
op(
    "zeros_and_ones_like",
    lambda tf, x: [
        tf.zeros_like(x),
        tf.ones_like(x),
        tf.zeros_like(x, tf.int64),
        tf.ones_like(x, tf.bool),
    ],
    M,
    grad=False,
)
op(
    "zeros_with_dynamic_shape",
    lambda tf, x: [tf.zeros(tf.shape(x)), tf.ones([tf.shape(x)[0], 2], tf.int32)],
    M,
    grad=False,
)
op("fill", lambda tf, v: [tf.fill([2, 3], v), tf.fill([], v), tf.fill([0, 2], v)], data(()))
op("fill_with_fed_dims", lambda tf, d: tf.fill(d, 7), i32([2, 1, 3]))
op(
    "eye",
    lambda tf: [tf.eye(3), tf.eye(2, 4, dtype=tf.int32), tf.eye(2, batch_shape=[3]), tf.eye(0)],
)
op("broadcast_to", call("broadcast_to", [2, 3, 4, 5]), data((3, 1, 5)))
op("broadcast_dynamic_shape", call("broadcast_dynamic_shape"), i32([2, 1, 3]), i32([4, 1]))
op("ensure_shape", call("ensure_shape", [3, None]), M)
for name, shape in [
    ("flat", [-1]),
    ("inferred_first", [-1, 10]),
    ("inferred_middle", [2, -1, 5]),
    ("exact", (5, 12)),
]:
    op("reshape_" + name, call("reshape", shape), T)
op("reshape_to_scalar", call("reshape", []), data((1, 1)))
op("reshape_empty", lambda tf, x: [tf.reshape(x, [3, 0, 2]), tf.reshape(x, [-1, 6])], EMPTY)
op(
    "reshape_keeps_known_dims",
    lambda tf, x: [
        tf.reshape(x, [tf.shape(x)[0], 20]),
        tf.reshape(x, tf.stack([tf.shape(x)[0], 2, 10])),
    ],
    T,
)
op(
    "reshape_by_concatenated_shape",
    lambda tf, x: tf.reshape(x, tf.concat([tf.shape(x)[:1], [5, 4]], 0)),
    T,
)
op("reshape_by_fed_shape", call("reshape"), T, np.int64([6, -1]))
op("expand_dims", lambda tf, x: [tf.expand_dims(x, a) for a in (0, 1, 2, -1, -3)], M)
op(
    "squeeze",
    lambda tf, x: [
        tf.squeeze(x),
        tf.squeeze(x, 1),
        tf.squeeze(x, [-1, 1]),
        tf.squeeze(x, squeeze_dims=[3]),
    ],
    data((2, 1, 3, 1)),
)
for name, shape, perm in [
    ("default", (2, 3, 4), None),
    ("matrix", (33, 17), None),
    ("last_two", (2, 7, 9), [0, 2, 1]),
    ("identity", (2, 3), [0, 1]),
    ("nhwc_to_nchw", (2, 3, 5, 7), [0, 3, 1, 2]),
    ("heads", (2, 3, 4, 5), [0, 2, 1, 3]),
    ("rank_six", (2, 1, 3, 2, 2, 3), [5, 2, 0, 4, 1, 3]),
    ("empty", (2, 0, 3), [2, 0, 1]),
    ("vector", (7,), None),
]:
    op("transpose_" + name, call("transpose", perm), data(shape))
op("transpose_conjugate", call("transpose", conjugate=True), data((2, 3), "complex64"))
op("transpose_by_fed_permutation", call("transpose"), T, i32([1, 2, 0]))


@case
def transpose_large(tf):
    x, value = (
        tf.placeholder(tf.int32),
        np.arange(3 * 131 * 259, dtype=np.int32).reshape(3, 131, 259),
    )
    perms = [(0, 2, 1), (2, 1, 0), (1, 0, 2), (2, 0, 1)]
    got = run(tf, [tf.transpose(x, p) for p in perms], {x: value})
    return [np.array_equal(g, value.transpose(p)) for g, p in zip(got, perms)]


# Joining and splitting.
for axis, other in [(0, (2, 4, 5)), (1, (3, 1, 5)), (-1, (3, 4, 7))]:
    op("concat_axis_%d" % axis, lambda tf, x, y, a=axis: tf.concat([x, y, x], a), T, data(other))
op("concat_with_empty", lambda tf, x, e: tf.concat([e, x, e], 0), data((2, 3)), EMPTY)
op("concat_one", lambda tf, x: tf.concat([x], 1), M)
op("concat_many", lambda tf, x: tf.concat([x * float(i) for i in range(33)], 1), data((2, 1)))
op("concat_with_lists", lambda tf, x: tf.concat([[1, 2], x, np.float32([3])], 0), V)
op("stack", lambda tf, x, y: [tf.stack([x, y], a) for a in (0, 1, -1)], M, M + 1)
op("stack_scalars", lambda tf, x: [tf.stack([x, 2.0, x]), tf.stack([[x, 1.0], [0.0, x]])], data(()))
op("unstack", lambda tf, x: tf.unstack(x, axis=1) + tf.unstack(x, num=3), T)
op("unstack_one_output_used", lambda tf, x: tf.unstack(x, axis=-1)[3], M)
op("split_evenly", lambda tf, x: tf.split(x, 2, 1) + tf.split(x, 3) + tf.split(x, 1, -1), T)
op("split_by_sizes", lambda tf, x: tf.split(x, [1, 0, 4], -1), T)
op("split_with_inferred_size", lambda tf, x: tf.split(x, [1, -1], 1), T)
op("split_by_fed_sizes", lambda tf, x, s: tf.split(x, s, 1, num=2), M, i32([2, 3]))
op("tile", lambda tf, x: [tf.tile(x, m) for m in ([2, 1], [1, 3], [2, 2], [1, 1])], M)
op("tile_zero_times", call("tile", [0, 2]), M, grad=False)
op("tile_by_batch_size", lambda tf, x, y: tf.tile(y[None], [tf.shape(x)[0], 1]), M, V)
values_only("repeat", lambda tf, x: [tf.repeat(x, 2, 1), tf.repeat(x, [1, 0, 2], 0)], M)
for mode in ("CONSTANT", "REFLECT", "SYMMETRIC"):
    op("pad_" + mode.lower(), call("pad", [[1, 2], [0, 3]], mode), M)
    op(
        "pad_%s_images" % mode.lower(),
        call("pad", [[0, 0], [2, 1], [1, 2], [0, 0]], mode),
        data((2, 3, 3, 2)),
    )
op("pad_with_value", call("pad", [[2, 1]], constant_values=-1.5), V)
op("pad_empty", call("pad", [[1, 1], [0, 1]]), EMPTY)
op("pad_by_fed_amounts", call("pad"), M, i32([[0, 1], [2, 0]]))

# Slicing.
s = np.s_
SLICES = {
    "index": s[1],
    "negative_index": s[-1],
    "all_indices": s[2, -1, 0],
    "range": s[1:3],
    "open_ranges": s[:2, 1:, :-1],
    "column": s[:, 2],
    "step": s[::2, :, 1::3],
    "reversed": s[::-1],
    "negative_step": s[:, 3:0:-2, -2::-1],
    "ellipsis_first": s[..., 1],
    "ellipsis_middle": s[0, ..., 1:3],
    "ellipsis_alone": s[...],
    "ellipsis_of_nothing": s[0, 1, ..., 2],
    "newaxis": s[None, :, None],
    "newaxis_last": s[..., None],
    "newaxis_and_index": s[1, None, ..., None, -1],
    "past_the_ends": s[-99:99, 2:99],
    "past_the_ends_reversed": s[:, 99:-99:-1],
    "empty": s[:, 2:2],
    "backwards_is_empty": s[:, 3:1],
    "numpy_integers": s[np.int32(1), np.int32(0) : np.int32(2)],
}
for name, key in SLICES.items():
    op("getitem_" + name, lambda tf, x, key=key: x[key], T)
op(
    "getitem_tensor_index",
    lambda tf, x, i: [x[i], x[:, i], x[i : i + 1], x[..., ::i], x[-i]],
    T,
    i32(2),
)
op("getitem_int64_tensor_index", lambda tf, x, i: x[i], M, np.int64(1))
op("getitem_boolean_mask", lambda tf, x: x[x > 0], M)
op("getitem_chained", lambda tf, x: x[1:][:, ::-1][0][2:], T)
op("getitem_overlapping_gradients", lambda tf, x: x[2:] - 2 * x[1:-1] + x[:-2], data((33,)))
op(
    "slice",
    lambda tf, x: [tf.slice(x, [1, 0, 2], [2, -1, 3]), tf.slice(x, [0, 4, 0], [-1, 0, 1])],
    T,
)
op("slice_by_fed_begin", lambda tf, x, b: tf.slice(x, b, [2, 2]), M, i32([1, 3]))
op("strided_slice", call("strided_slice", [0, 3, 1], [2, 0, 5], [1, -1, 2]), T)
op(
    "strided_slice_masks",
    call(
        "strided_slice",
        [1, 2, 0],
        [2, 3, 2],
        [1, 1, 1],
        begin_mask=1,
        end_mask=4,
        shrink_axis_mask=2,
    ),
    T,
)
op("reverse", lambda tf, x: [tf.reverse(x, a) for a in ([0], [-1], [0, 2], [])], T)
op("reverse_sequence", call("reverse_sequence", seq_axis=1, batch_axis=0), T, i32([4, 0, 2]))
op(
    "reverse_sequence_time_major",
    call("reverse_sequence", seq_axis=0, batch_axis=1),
    T,
    np.int64([3, 1, 2, 0]),
)
op("roll", lambda tf, x: [tf.roll(x, 2, 1), tf.roll(x, [-1, 7], [0, 1])], M)

# Gathering and scattering.
op("gather_rows", call("gather"), data((5, 33)), i32([4, 0, 4, 2]))
op("gather_scalar_index", call("gather"), M, np.int64(2))
op("gather_matrix_of_indices", call("gather"), M, np.int64([[0, 2], [2, 2]]))
op(
    "gather_inner_axis",
    lambda tf, x, i: [tf.gather(x, i, axis=1), tf.gather(x, i, axis=-1)],
    T,
    i32([[3, 0], [1, 3]]),
)
op("gather_nothing", call("gather"), M, i32([]))
op("gather_batch_dims", call("gather", batch_dims=1, axis=1), T, i32([[0, 3], [1, 1], [2, 0]]))
op("batch_gather", call("batch_gather"), M, i32([[0, 4], [1, 1], [2, 0]]))
op("gather_nd_elements", call("gather_nd"), M, i32([[0, 4], [2, 1], [0, 4]]))
op("gather_nd_slices", call("gather_nd"), T, np.int64([[[2, 0]], [[1, 3]]]))
op("gather_nd_rows", call("gather_nd"), T, i32([[2], [0]]))
op("gather_nd_batch_dims", call("gather_nd", batch_dims=1), T, i32([[1], [0], [3]]))
op(
    "gather_nd_picks_one_per_row",
    lambda tf, x, a: tf.gather_nd(x, tf.stack([tf.range(tf.shape(x)[0]), a], 1)),
    M,
    i32([4, 0, 2]),
)
op("scatter_nd_adds_duplicates", call("scatter_nd", [6]), i32([[4], [1], [4]]), data((3,)))
op("scatter_nd_slices", call("scatter_nd", [2, 3, 5]), i32([[1, 2], [0, 0], [1, 0]]), M)
for name in ("update", "add", "sub"):
    op(
        "tensor_scatter_nd_" + name,
        call("tensor_scatter_nd_" + name),
        M,
        i32([[2, 4], [0, 1]]),
        data((2,)),
    )
op(
    "sparse_to_dense",
    lambda tf, i, v: tf.sparse_to_dense(i, [3, 4], v, -1.0),
    i32([[0, 1], [2, 3]]),
    data((2,)),
    grad=False,
)
op("one_hot", call("one_hot", 4), i32([0, 3, -1, 4, 2]))
op(
    "one_hot_options",
    lambda tf, i: [tf.one_hot(i, 3, 5, -1, axis=a) for a in (0, 1, -1)],
    np.int64([[0, 2], [1, 1]]),
)
op(
    "one_hot_dtypes",
    lambda tf, i: [
        tf.one_hot(i, 3, dtype=tf.int64),
        tf.one_hot(i, 3, True, False),
        tf.one_hot(i, 0),
    ],
    np.uint8(1),
)
op("where_selects", lambda tf, x, y: tf.where(x > y, x, y), data((3, 33)), data((3, 33), seed=1))
op("where_selects_rows", call("where"), np.array([True, False, True]), M, M + 1)
op("where_scalar_condition", call("where"), np.array(False), M, M + 1)
op(
    "where_ignores_unselected_nan",
    lambda tf, x: tf.where(tf.is_nan(x), tf.zeros_like(x), x),
    np.float32([1, np.nan, np.inf]),
)
op(
    "where_v2_broadcasts",
    call("where_v2"),
    np.array([True, False, True, True, False]),
    data((3, 1)),
    data(()),
)
op(
    "where_lists_coordinates",
    lambda tf, x: [tf.where(x > 0), tf.where(x > 9), tf.where(x[0, 0] > 0)],
    T,
)
op("where_of_numbers", call("where"), i32([[0, 3], [-1, 0]]))
op("boolean_mask_rows", call("boolean_mask"), M, np.array([True, False, True]))
op("boolean_mask_matrix", call("boolean_mask"), T, data((3, 4), "bool"))
op("boolean_mask_axis", call("boolean_mask", axis=1), T, np.array([False, True, True, False]))
op("boolean_mask_keeps_nothing", call("boolean_mask"), M, np.zeros(3, bool))
op("dynamic_partition", call("dynamic_partition", 4), data((5, 2)), i32([1, 0, 3, 1, 0]))
op("dynamic_partition_matrix", call("dynamic_partition", 2), M, data((3, 5), "int32", 0, 2))
op(
    "dynamic_stitch",
    lambda tf, x, y: tf.dynamic_stitch([[3, 0, 1], [4, 2]], [x, y]),
    M,
    data((2, 5)),
)
op(
    "dynamic_stitch_later_input_wins",
    lambda tf, x, y: tf.dynamic_stitch([[0, 1, 2], [1]], [x, y]),
    M,
    data((1, 5)),
    grad=False,
)
op(
    "sequence_mask",
    lambda tf, n: [tf.sequence_mask(n), tf.sequence_mask(n, 5, tf.float32), tf.sequence_mask(n, 2)],
    i32([1, 0, 3]),
)
op("sequence_mask_matrix", call("sequence_mask", 3), np.int64([[1, 3], [0, 2]]))

# Sets and order.
op("unique", lambda tf, x: tuple(tf.unique(x)), data((33,), "int32", 0, 9))
op(
    "unique_with_counts",
    lambda tf, x: tuple(tf.unique_with_counts(x, tf.int64)),
    np.float32([2.5, 1, 2.5, -3, 1, 2.5]),
    grad=False,
)
op("unique_empty", lambda tf, x: tuple(tf.unique(x)), i32([]))
op("setdiff1d", lambda tf, x, y: tuple(tf.setdiff1d(x, y)), i32([5, 1, 3, 1, 8]), i32([3, 9]))
op("invert_permutation", call("invert_permutation"), i32([3, 4, 0, 2, 1]))
op("unravel_index", call("unravel_index", [3, 4]), i32([0, 5, 11]))
for shape, k in [((7,), 1), ((3, 129), 5), ((2, 2, 7), 7), ((3, 4), 0)]:
    op(
        "top_%d_of_%d" % (k, shape[-1]),
        lambda tf, x, k=k: tuple(tf.math.top_k(x, k)),
        data(shape),
        grad=k > 0,
    )
op(
    "top_k_fed_k",
    lambda tf, x, k: tuple(tf.math.top_k(x, k)),
    i32([[4, -9, 7, 0], [1, 2, 3, 4]]),
    i32(2),
)
op("sort", lambda tf, x: [tf.sort(x), tf.sort(x, direction="DESCENDING")], data((67,)))
values_only(
    "sort_along_axes", lambda tf, x: [tf.sort(x), tf.sort(x, 0, "DESCENDING")], data((3, 33))
)
values_only("argsort", lambda tf, x: [tf.argsort(x), tf.argsort(x, 1, "DESCENDING")], T)
op(
    "sort_integers_and_infinities",
    lambda tf, i, x: [tf.sort(i), tf.sort(x)],
    i32([5, -3, 0, 99, -3]),
    np.float32([1, np.inf, -np.inf, 0]),
    grad=False,
)
op(
    "searchsorted",
    lambda tf, x, v: [tf.searchsorted(x, v), tf.searchsorted(x, v, "right", tf.int64)],
    np.float32([[0, 1, 1, 3]]),
    np.float32([[-1, 1, 2, 9]]),
)

# Grids, blocks and diagonals.
op("meshgrid", lambda tf, x, y: tf.meshgrid(x, y), data((3,)), data((2,)))
op("meshgrid_ij", call("meshgrid", indexing="ij"), i32([1, 2]), i32([3, 4, 5]), i32([6, 7]))
op("space_to_depth", call("space_to_depth", 2), data((2, 4, 6, 3)))
op("depth_to_space", call("depth_to_space", 3), data((1, 2, 3, 18)))
op("space_to_batch", call("space_to_batch", [[1, 0], [0, 2]], 2), data((2, 3, 4, 2)))
op("batch_to_space", call("batch_to_space", [[0, 1], [1, 1]], 2), data((8, 2, 3, 1)))
op("space_to_batch_nd", call("space_to_batch_nd", [3], [[1, 1]]), data((2, 7, 2)))
op("batch_to_space_nd", call("batch_to_space_nd", [2, 3], [[0, 0], [2, 0]]), data((6, 2, 2, 2)))
for padding in ("VALID", "SAME"):
    op(
        "extract_image_patches_" + padding.lower(),
        call("extract_image_patches", [1, 2, 3, 1], [1, 2, 2, 1], [1, 1, 1, 1], padding),
        data((2, 5, 5, 2)),
    )
op("diag", call("diag"), data((4,)))
op("diag_of_matrix", call("diag"), data((2, 2)))
op("diag_part", call("diag_part"), data((4, 4)))
op("matrix_diag", call("matrix_diag"), data((2, 3)))
op("matrix_diag_part", call("matrix_diag_part"), T)
op("matrix_set_diag", call("matrix_set_diag"), T, data((3, 4)))
op("matrix_transpose", call("matrix_transpose"), T)
op("identity_n", lambda tf, x, i: tf.identity_n([x, i]), M, i32([1, 2]), grad=False)
op("check_numerics_passes_finite_values", call("check_numerics", "finite"), M)


def unknown_rank(build):
    def observe(tf):
        x = tf.placeholder(tf.float32)
        y = build(tf, x)
        return static(y), run(tf, y, {x: T})

    return observe


for name, build in {
    "reshape": lambda tf, x: tf.reshape(x, [-1, 6]),
    "transpose": lambda tf, x: tf.transpose(x),
    "transpose_with_permutation": lambda tf, x: tf.transpose(x, [1, 0, 2]),
    "getitem": lambda tf, x: x[..., None, 1],
    "concat": lambda tf, x: tf.concat([x, tf.ones([3, 4, 1])], -1),
    "shape": lambda tf, x: tf.shape(x),
    "gather": lambda tf, x: tf.gather(x, [1, 0], axis=-1),
    "pad": lambda tf, x: tf.pad(x, [[0, 0], [1, 0], [0, 0]]),
    "reduce": lambda tf, x: tf.reduce_sum(x),
    "tile": lambda tf, x: tf.tile(x, [1, 2, 1]),
}.items():
    add("unknown_rank_" + name, unknown_rank(build))
