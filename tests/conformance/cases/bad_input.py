"""Ordinary mistakes, the exception each raises, and a session that still works afterwards."""

import numpy as np
from kit import add, case, data, error_of

V, M, T = data((3,)), data((2, 3)), data((2, 3, 4))


def i32(values):
    return np.array(values, np.int32)


def attempt(tf, session, build, feed=None):
    """The stage that fails and the exception class, or None."""
    built = []
    error = error_of(lambda: built.append(build()))
    if error:
        return ["build", error]
    session.run(tf.global_variables_initializer())
    error = error_of(lambda: session.run(built[0], feed))
    return error and ["run", error]


def mistake(name, build, *inputs, forms=("constants", "placeholders")):
    """Make the mistake with constants, then with placeholders of unknown shape."""

    def observe(tf):
        found = {}
        for form in forms:
            with tf.Graph().as_default(), tf.Session() as session:
                healthy = tf.placeholder_with_default(20, []) + 1
                if form == "constants":
                    found[form] = attempt(tf, session, lambda: build(tf, *map(tf.constant, inputs)))
                else:
                    holes = [tf.placeholder(a.dtype) for a in inputs]
                    found[form] = attempt(
                        tf, session, lambda: build(tf, *holes), dict(zip(holes, inputs))
                    )
                found["after_" + form] = session.run(healthy)
        return found

    add(name, observe)


# Shapes that do not fit.
mistake("add_shapes", lambda tf, a, b: a + b, M, data((2,)))
mistake("compare_shapes", lambda tf, a, b: a < b, M, data((3, 2)))
mistake("broadcast_against_empty", lambda tf, a, b: a * b, V, data((0,)))
mistake("add_n_does_not_broadcast", lambda tf, a, b: tf.add_n([a, b]), M, V)
mistake("matmul_inner_sizes", lambda tf, a: tf.matmul(a, a), M)
mistake("matmul_of_a_vector", lambda tf, a, b: tf.matmul(a, b), M, V)
mistake("matmul_batch_sizes", lambda tf, a, b: tf.matmul(a, b), T, data((3, 4, 2)))
mistake("concat_sizes", lambda tf, a, b: tf.concat([a, b], 0), M, data((2, 4)))
mistake("concat_ranks", lambda tf, a, b: tf.concat([a, b], 0), M, V)
mistake("stack_shapes", lambda tf, a, b: tf.stack([a, b]), V, data((4,)))
mistake("unstack_count", lambda tf, a: tf.unstack(a, 3), M)
mistake("split_uneven", lambda tf, a: tf.split(a, 2, 1), M)
mistake("split_sizes", lambda tf, a: tf.split(a, [1, 1], 1), M)
mistake("reshape_size", lambda tf, a, s: tf.reshape(a, s), M, i32([4, 2]))
mistake("reshape_indivisible", lambda tf, a, s: tf.reshape(a, s), M, i32([4, -1]))
mistake(
    "reshape_two_unknowns",
    lambda tf, a, s: tf.reshape(a, s),
    M,
    i32([-1, -1]),
    forms=["placeholders"],
)
mistake("squeeze_wide_axis", lambda tf, a: tf.squeeze(a, [1]), M)
mistake("where_branch_shapes", lambda tf, c, a, b: tf.where(c, a, b), M > 0, M, V)
mistake("where_condition_shape", lambda tf, c, a: tf.where(c, a, a), V > 0, M)
mistake("broadcast_to_smaller", lambda tf, a, s: tf.broadcast_to(a, s), M, i32([2, 2]))
mistake("tile_rank", lambda tf, a, m: tf.tile(a, m), M, i32([2]))
mistake("pad_rank", lambda tf, a, p: tf.pad(a, p), M, i32([[1, 1]]))
mistake("ensure_shape", lambda tf, a: tf.ensure_shape(a, [None, 4]), M)
mistake("space_to_depth_indivisible", lambda tf, a: tf.space_to_depth(a, 2), data((1, 3, 4, 1)))
mistake("segment_ids_length", lambda tf, a, i: tf.segment_sum(a, i), M, i32([0, 0, 1]))
mistake("scatter_nd_update_shape", lambda tf, i, u: tf.scatter_nd(i, u, [4, 2]), i32([[0], [1]]), M)
mistake("assign_shape", lambda tf, a: tf.assign(tf.Variable(V), a), M)
mistake("assign_add_shape", lambda tf, a: tf.assign_add(tf.Variable(V), a), data((1,)))
mistake(
    "resource_assign_sub_shape", lambda tf, a: tf.Variable(V, use_resource=True).assign_sub(a), M
)
mistake(
    "scatter_update_shape", lambda tf, u: tf.scatter_update(tf.Variable(M), [0], u), data((1, 4))
)
mistake("bitcast_width", lambda tf, a: tf.bitcast(a, tf.float64), M)

# Indices out of range.
mistake("index_too_large", lambda tf, a: a[2], M)
mistake("index_too_negative", lambda tf, a, i: a[:, i], M, i32(-4))
mistake("too_many_indices", lambda tf, a: a[0, 0, 0], M)
mistake("zero_step", lambda tf, a, i: a[::i], V, i32(0))
mistake("slice_past_the_end", lambda tf, a, b: tf.slice(a, b, [1, 3]), M, i32([0, 1]))
mistake("gather_too_large", lambda tf, a, i: tf.gather(a, i), M, i32([0, 2]))
mistake("gather_negative", lambda tf, a, i: tf.gather(a, i, axis=1), M, i32([-1]))
mistake("gather_int64_beyond_32_bits", lambda tf, a, i: tf.gather(a, i), M, np.int64([2**32]))
mistake(
    "gather_from_a_resource",
    lambda tf, i: tf.gather(tf.Variable(M, use_resource=True), i),
    i32([5]),
)
mistake("gather_nd_too_large", lambda tf, a, i: tf.gather_nd(a, i), M, i32([[0, 3]]))
mistake("gather_nd_too_deep", lambda tf, a, i: tf.gather_nd(a, i), M, i32([[0, 0, 0]]))
mistake("scatter_nd_too_large", lambda tf, i, u: tf.scatter_nd(i, u, [4]), i32([[0], [4], [1]]), V)
mistake("scatter_add_too_large", lambda tf, i: tf.scatter_add(tf.Variable(V), i, [1.0]), i32([3]))
mistake(
    "scatter_nd_update_negative",
    lambda tf, i: tf.scatter_nd_update(tf.Variable(V), i, [1.0]),
    i32([[-1]]),
)
mistake("segment_ids_unsorted", lambda tf, a, i: tf.segment_sum(a, i), V, i32([1, 0, 1]))
mistake(
    "segment_id_too_large", lambda tf, a, i: tf.unsorted_segment_sum(a, i, 2), V, i32([0, 2, 1])
)
mistake("partition_too_large", lambda tf, a, i: tf.dynamic_partition(a, i, 2), V, i32([0, 2, 1]))
mistake(
    "reverse_sequence_too_long", lambda tf, a, n: tf.reverse_sequence(a, n, 1, 0), M, i32([4, 1])
)
mistake("top_k_too_many", lambda tf, a, k: tf.math.top_k(a, k), M, i32(4))
mistake("reflect_pad_too_wide", lambda tf, a, p: tf.pad(a, p, "REFLECT"), V, i32([[3, 0]]))

# Axes and permutations.
mistake("reduce_axis", lambda tf, a, i: tf.reduce_sum(a, i), M, i32(2))
mistake("reduce_negative_axis", lambda tf, a: tf.reduce_mean(a, -3), M)
mistake("argmax_axis", lambda tf, a: tf.argmax(a, 2), M)
mistake("argmax_of_nothing", lambda tf, a: tf.argmax(a, 1), data((2, 0)))
mistake("cumsum_axis", lambda tf, a, i: tf.cumsum(a, i), M, i32(2))
mistake("concat_axis", lambda tf, a: tf.concat([a, a], 2), M)
mistake("expand_dims_axis", lambda tf, a: tf.expand_dims(a, 3), M)
mistake("reverse_axis", lambda tf, a, i: tf.reverse(a, i), M, i32([2]))
mistake("transpose_repeats_an_axis", lambda tf, a, p: tf.transpose(a, p), T, i32([0, 1, 1]))
mistake("transpose_short_permutation", lambda tf, a, p: tf.transpose(a, p), T, i32([1, 0]))
mistake("transpose_axis_too_large", lambda tf, a, p: tf.transpose(a, p), M, i32([0, 2]))
mistake("invert_a_non_permutation", lambda tf, p: tf.invert_permutation(p), i32([0, 0, 2]))

# Sizes and values.
mistake("fill_negative_size", lambda tf, s: tf.fill(s, 1.0), i32([2, -1]))
mistake("random_negative_size", lambda tf, s: tf.random_normal(s), i32([-3]))
mistake("tile_negative", lambda tf, a, m: tf.tile(a, m), V, i32([-1]))
mistake("pad_negative", lambda tf, a, p: tf.pad(a, p), V, i32([[-1, 0]]))
mistake("one_hot_negative_depth", lambda tf, d: tf.one_hot([0], d), i32(-2))
mistake("range_zero_step", lambda tf, d: tf.range(0, 5, d), i32(0))
mistake("range_wrong_direction", lambda tf, n: tf.range(5, n), i32(0))
mistake("bincount_negative", lambda tf, a: tf.bincount(a), i32([1, -1]))
mistake("random_integers_empty_range", lambda tf, n: tf.random_uniform([2], 3, n, tf.int32), i32(3))
mistake("integer_division_by_zero", lambda tf, a, b: a // b, i32([1, 2]), i32([1, 0]))
mistake("integer_remainder_by_zero", lambda tf, a, b: a % b, np.int64([1, 2]), np.int64(0))
mistake(
    "integer_negative_power", lambda tf, a, b: a**b, i32([2]), i32([-1]), forms=["placeholders"]
)
mistake(
    "check_numerics_nan", lambda tf, a: tf.check_numerics(tf.log(a), "loss"), np.float32([1, -1])
)
mistake(
    "check_numerics_inf",
    lambda tf, a: tf.verify_tensor_all_finite(1 / a, "loss"),
    np.float32([1, 0]),
)
mistake("inverse_of_singular", lambda tf, a: tf.matrix_inverse(a), np.float32([[1, 2], [2, 4]]))
mistake("inverse_of_non_square", lambda tf, a: tf.matrix_inverse(a), M)
mistake("cholesky_of_indefinite", lambda tf, a: tf.cholesky(a), np.float32([[1, 2], [2, 1]]))
mistake("solve_sizes", lambda tf, a, b: tf.matrix_solve(a, b), np.eye(3, dtype=np.float32), M)

# Types and arguments.
mistake("matmul_mixed_types", lambda tf, a, b: tf.matmul(a, b), M, M.T.astype(np.float64))
mistake("concat_mixed_types", lambda tf, a, b: tf.concat([a, b], 0), V, i32([1]))
mistake("float_indices", lambda tf, a: tf.gather(a, a), V)
mistake("float_shape", lambda tf, a: tf.reshape(a, [1.5, 2]), V)
mistake("float_condition", lambda tf, a: tf.where(a, a, a), V)
mistake("list_as_index", lambda tf, a: a[[0.5]], V)
mistake("unknown_pad_mode", lambda tf, a: tf.pad(a, [[1, 1]], "WRAP"), V)
mistake("none_in_a_shape", lambda tf, a: tf.reshape(a, [None, 3]), M)


def wrong_feed(make_feed):
    def observe(tf):
        x = tf.placeholder(tf.float32, [None, 3], "x")
        total, session = tf.reduce_sum(x), tf.Session()
        return error_of(lambda: session.run(total, make_feed(tf, x))), session.run(total, {x: M})

    return observe


for name, make_feed in {
    "missing": lambda tf, x: {},
    "wrong_size": lambda tf, x: {x: M.T},
    "wrong_rank": lambda tf, x: {x: V},
    "ragged": lambda tf, x: {x: [[1, 2, 3], [4]]},
    "text_for_numbers": lambda tf, x: {x: [["a", "b", "c"]]},
    "tensor_as_value": lambda tf, x: {x: tf.ones([1, 3])},
    "operation_name_as_key": lambda tf, x: {"x": M},
    "absent_name_as_key": lambda tf, x: {x: M, "y:0": M},
    "number_as_key": lambda tf, x: {x: M, 3: M},
    "operation_as_key": lambda tf, x: {x.op: M},
}.items():
    add("feed_" + name, wrong_feed(make_feed))


@case
def error_names_the_failing_operation(tf):
    i = tf.placeholder(tf.int32)
    picked = tf.gather(V, i, name="pick")
    try:
        tf.Session().run(picked + 1, {i: 3})
    except tf.errors.OpError as error:
        return (
            error.op is picked.op,
            error.node_def.name,
            error.error_code == tf.errors.INVALID_ARGUMENT,
            isinstance(error.message, str),
            "pick" in str(error),
        )


@case
def error_classes_and_codes(tf):
    kinds = "Cancelled Unknown InvalidArgument DeadlineExceeded NotFound AlreadyExists PermissionDenied ResourceExhausted FailedPrecondition Aborted OutOfRange Unimplemented Internal Unavailable DataLoss Unauthenticated"
    errors = [getattr(tf.errors, k + "Error")(None, None, "text") for k in kinds.split()]
    return [
        (int(e.error_code), e.message, isinstance(e, tf.OpError), isinstance(e, ValueError))
        for e in errors
    ]


@case
def failure_skips_dependent_updates(tf):
    v, i = tf.Variable(0.0), tf.placeholder(tf.int32)
    update, session = v.assign_add(tf.gather([1.0, 2.0], i)), tf.Session()
    session.run(v.initializer)
    return [
        (error_of(lambda: session.run(update, {i: n})), session.run(v)) for n in (0, 5, 1, -1, 1)
    ]


@case
def unneeded_mistake_does_not_fail_the_run(tf):
    broken = tf.gather([1, 2], 7)
    return tf.Session().run(tf.constant(1) + 1), tf.Session().run(broken + 1, {broken: 4})
