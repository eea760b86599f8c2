"""Element-wise arithmetic, reductions, segments, matrix products and Fourier transforms."""

from operator import attrgetter

import numpy as np
from kit import add, case, data, op, run, static

NAN, INF = np.nan, np.inf


def call(path, *args, **kwargs):
    return lambda tf, *tensors: attrgetter(path)(tf)(*(tensors + args), **kwargs)


def f32(values):
    return np.array(values, np.float32)


# Unary functions, each on an interval where it is smooth.
UNARY = {
    (-2, 2): "abs negative sign square exp expm1 sin cos atan sinh cosh tanh asinh sigmoid "
    "log_sigmoid erf erfc floor ceil round rint bessel_i0e bessel_i1e",
    (0.2, 4): "sqrt rsqrt log log1p reciprocal lgamma digamma",
    (-0.9, 0.9): "asin acos atanh tan",
    (1.1, 5): "acosh",
}
for (low, high), names in UNARY.items():
    for name in names.split():
        op(name, call("math." + name), data((67,), low=low, high=high))
    op(
        "float64_%s_and_kin" % names.split()[0],
        lambda tf, x, names=names: [getattr(tf.math, n)(x) for n in names.split()],
        data((7,), "float64", low, high),
        tol=1e-9,
    )


def each_element(name, values):
    """Scalars are judged one by one, so a tiny result is not hidden by a huge neighbour."""

    def observe(tf):
        x = tf.placeholder(tf.float32, [None])
        return list(run(tf, getattr(tf.math, name)(x), {x: f32(values)}))

    return observe


SPECIAL = [NAN, INF, -INF, 0.0, 1.0, -1.0, 1e-6, -1e-6, 30.0, -30.0, 100.0, -100.0]
for name in "abs exp expm1 log log1p reciprocal tanh sigmoid log_sigmoid sin atan asin erf floor is_nan is_inf is_finite".split():
    add(name + "_special_values", each_element(name, SPECIAL))
for name in ("sqrt", "rsqrt"):
    add(name + "_special_values", each_element(name, [NAN, 0.0, -1.0, 1e-30, 1e30]))
add(
    "round_halves_to_even",
    each_element("round", [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 3.5, 8388609.0]),
    0,
)
add("cos_of_large_angles", each_element("cos", [100.0, -1000.5, 12345.678]), 1e-3)
add("lgamma_of_negatives_and_poles", each_element("lgamma", [-0.5, -2.5, 0.0, -1.0, 1.0, 200.0]))
op(
    "log1p_and_expm1_keep_precision",
    lambda tf, x: [tf.log1p(x) / x, tf.expm1(x) / x],
    f32([1e-10, -1e-8, 1e-5]),
    grad=False,
)
op("gradients_at_zero", lambda tf, x: [tf.abs(x), tf.sign(x), tf.square(x)], f32([0, -1, 1]))
op(
    "unary_on_integers",
    lambda tf, x: [tf.abs(x), -x, tf.sign(x), tf.square(x), tf.round(x)],
    data((33,), "int32", -9, 9),
)
op("unary_on_empty_and_scalar", lambda tf, x, y: [tf.exp(x), tf.exp(y)], data((0, 3)), data(()))

# Binary functions.
BINARY = "add subtract multiply divide truediv realdiv maximum minimum squared_difference atan2 floordiv floormod truncatemod div_no_nan"
for name in BINARY.split():
    smooth = name not in ("truncatemod", "atan2")
    op(
        name,
        call(name),
        data((3, 1, 7), low=-5, high=5),
        data((2, 7), low=0.5, high=2) * f32([[1], [-1]]),
        grad=smooth,
    )
BROADCASTS = {
    "same": ((129,), (129,)),
    "scalar_left": ((), (33,)),
    "scalar_right": ((33,), ()),
    "row": ((3, 33), (33,)),
    "column": ((7, 9), (7, 1)),
    "outer": ((7, 1), (1, 9)),
    "alternating": ((2, 1, 3, 1, 2), (3, 1, 2, 1)),
    "ones_raise_rank": ((5,), (1, 1, 1)),
    "empty": ((0, 3), (1, 3)),
    "empty_inner": ((2, 0), (2, 1)),
}
for name, (left, right) in BROADCASTS.items():
    op("broadcast_" + name, lambda tf, x, y: [x - y, x * y], data(left), data(right, seed=1))
SIGNED, DIVISORS = np.int32([7, -7, 7, -7, 0, 6, -6]), np.int32([2, 2, -2, -2, 3, 3, 3])
for name in "div floordiv floormod truncatediv truncatemod truediv".split():
    op("integer_" + name, call(name), SIGNED, DIVISORS)
op(
    "integer_overflow_wraps",
    lambda tf, x: [x + x, x * x, -x - x],
    np.int32([2**31 - 1, -(2**31) + 1, 65536]),
)
op(
    "int64_is_exact",
    lambda tf, x: [x + 1, x // 3, x % 1000, tf.reduce_sum(x)],
    np.int64([2**60 + 1, -(2**55) - 3]),
)
op("pow", call("pow"), data((3, 7), low=0.2, high=3), data((7,)))
op("pow_negative_base", call("pow"), f32([-2, -2, -3, 0, 2]), f32([2, 3, -1, 2, 0]))
op(
    "pow_special_values",
    call("pow"),
    f32([0, -8, 0, INF, NAN, 1]),
    f32([0, 0.5, -1, -1, 0, NAN]),
    grad=False,
)
op(
    "pow_constant_exponents",
    lambda tf, x: [x**p for p in (0.5, 1, 2, 3, -1, -0.5)],
    data((7,), low=0.2, high=3),
)
op("pow_integers", call("pow"), np.int32([2, -3, 0, 5, 1]), np.int32([10, 3, 0, 1, 30]))
op(
    "float_division_by_zero",
    lambda tf, x, y: [x / y, tf.div_no_nan(x, y)],
    f32([1, -1, 0, INF]),
    f32([0, 0, 0, INF]),
    grad=False,
)
op("div_no_nan_gradient_at_zero", call("div_no_nan"), f32([1, 2, 0]), f32([0, 4, 0]))
op("multiply_no_nan", call("math.multiply_no_nan"), f32([NAN, INF, 2]), f32([0, 0, 3]), grad=False)
op(
    "xlogy_and_xdivy",
    lambda tf, x, y: [tf.math.xlogy(x, y), tf.math.xdivy(x, y)],
    f32([0, 2, 3]),
    f32([0, 0.5, 4]),
    grad=False,
)
op(
    "nan_times_zero_stays_nan",
    lambda tf, x, y: [x * y, x - x],
    f32([NAN, INF, 1]),
    f32([0, 0, 0]),
    grad=False,
)
op(
    "relu_written_with_maximum",
    lambda tf, x: [tf.maximum(x, 0.0), tf.minimum(x, 0.0)],
    f32([-1, 0, 1]),
)
op("atan2_gradient", call("atan2"), data((7,)), data((7,), seed=1))
op("atan2_on_the_axes", call("atan2"), f32([0, 0, 1, -1, 0]), f32([1, -1, 0, 0, 0]), grad=False)
op(
    "add_n",
    lambda tf, *x: tf.add_n([x[0], x[1], x[0], x[2]]),
    *[data((3, 11), seed=i) for i in range(3)],
)
op("add_n_of_many", lambda tf, x: tf.add_n([x * float(i) for i in range(19)]), data((7,)))
op(
    "accumulate_n",
    lambda tf, x, y: tf.accumulate_n([x, y, x]),
    data((2, 3)),
    data((2, 3), seed=1),
    grad=False,
)
op("scalar_mul", lambda tf, x: tf.scalar_mul(2.5, x), data((7,)))
op("polyval", lambda tf, x: tf.math.polyval([2.0, -1.0, 0.5], x), data((7,)))
op("cross", call("cross"), data((4, 3)), data((4, 3), seed=1))

# Comparisons, logic and bits.
for name in "equal not_equal less less_equal greater greater_equal".split():
    op(
        name,
        lambda tf, a, b, c, d, name=name: [getattr(tf, name)(a, b), getattr(tf, name)(c, d)],
        f32([[NAN], [INF], [0.0], [1.5]]),
        f32([NAN, INF, -INF, -0.0, 1.5]),
        data((33,), "int64"),
        data((33,), "int64", seed=1),
    )
for name in "logical_and logical_or logical_xor".split():
    op(name, call(name), data((3, 1), "bool"), data((33,), "bool"))
op("logical_not", call("logical_not"), data((67,), "bool"))
for name in "bitwise_and bitwise_or bitwise_xor".split():
    op(
        name,
        call("bitwise." + name),
        data((3, 7), "int32", -999, 999),
        data((7,), "int32", -999, 999),
    )
op(
    "invert",
    lambda tf, x, y: [tf.bitwise.invert(x), tf.bitwise.invert(y)],
    SIGNED,
    np.uint8([0, 1, 255]),
)
op("left_shift", call("bitwise.left_shift"), np.int32([1, 3, 255, 1]), np.int32([0, 4, 8, 30]))
op(
    "right_shift",
    call("bitwise.right_shift"),
    np.int32([-17, 17, -1, 1024]),
    np.int32([2, 2, 31, 10]),
)
op(
    "monotonic",
    lambda tf, x: [tf.is_non_decreasing(x), tf.is_strictly_increasing(x)],
    f32([1, 2, 2, 3]),
)

# Reductions.
for name in "sum mean prod max min logsumexp".split():
    reduce = "reduce_" + name
    op(
        reduce + "_axes",
        lambda tf, x, r=reduce: [getattr(tf, r)(x, a) for a in (None, 0, 1, -1, [0, 2], [])],
        data((3, 2, 5), low=0.5, high=1.5),
    )
    op(
        reduce + "_long",
        lambda tf, x, r=reduce: [getattr(tf, r)(x, a, keepdims=True) for a in (0, 1)],
        data((3, 129), low=0.8, high=1.2),
    )
for name in "sum mean prod max min".split():
    op(
        "reduce_%s_empty" % name,
        lambda tf, x, r="reduce_" + name: [getattr(tf, r)(x, a) for a in (None, 0, 1)],
        data((0, 3)),
        grad=False,
    )
    op(
        "reduce_%s_integers" % name,
        lambda tf, x, r="reduce_" + name: [getattr(tf, r)(x, a) for a in (0, 1)],
        data((3, 7), "int32", -9, 9),
    )
op(
    "reduce_all_and_any",
    lambda tf, x, e: [
        f(t, a) for f in (tf.reduce_all, tf.reduce_any) for t in (x, e) for a in (None, 0, -1)
    ],
    data((2, 7), "bool"),
    data((0, 2), "bool"),
)
op(
    "reduce_old_argument_names",
    lambda tf, x: tf.reduce_sum(x, reduction_indices=[1], keep_dims=True),
    data((3, 7)),
)
op(
    "reduce_axis_is_a_tensor",
    lambda tf, x, a: [tf.reduce_mean(x, a), tf.reduce_sum(x, a, True)],
    data((3, 4, 5)),
    np.int32([-1, 0]),
)
op("reduce_rank_six", call("reduce_sum", [1, 3, 4]), data((2, 3, 2, 2, 3, 2)))
op("reduce_scalar", lambda tf, x: [tf.reduce_sum(x), tf.reduce_mean(x), tf.reduce_max(x)], data(()))
op("reduce_max_shares_gradient", call("reduce_max", 1), f32([[1, 3, 3], [2, 2, 2]]))
op(
    "reduce_prod_gradient_with_zeros",
    call("reduce_prod", 1),
    f32([[2, 0, 3], [0, 0, 4], [1, 2, 3]]),
)
op(
    "reduce_sum_non_finite",
    call("reduce_sum", 1),
    f32([[1, NAN], [INF, 1], [INF, -INF]]),
    grad=False,
)
op(
    "reduce_logsumexp_extremes",
    call("reduce_logsumexp", 1),
    f32([[1000, 1001], [-1000, -1001], [-INF, -INF], [-INF, 0]]),
    grad=False,
)
op(
    "reduce_std_and_variance",
    lambda tf, x: [tf.math.reduce_std(x, 1), tf.math.reduce_variance(x, 0, True)],
    data((4, 33)),
)
op("reduce_euclidean_norm", call("math.reduce_euclidean_norm", 1), data((4, 7)), grad=False)
op(
    "count_nonzero",
    lambda tf, x: [tf.count_nonzero(x), tf.count_nonzero(x, 1, True, tf.int32)],
    data((3, 33), "int32", -1, 2),
)


@case
def long_sums_stay_accurate(tf):
    x = tf.placeholder(tf.float32, [None, None])
    return run(
        tf,
        [tf.reduce_sum(x), tf.reduce_mean(x), tf.reduce_sum(x, 1)],
        {x: data((3, 300001), low=0, high=1)},
    )


@case
def large_element_wise_chain(tf):
    x, y = tf.placeholder(tf.float32, [None, 517]), tf.constant(data((517,)))
    value = run(tf, tf.tanh(x * y + 1.0) - tf.square(x), {x: data((1031, 517))})
    return value[::103, ::47], value[-1, -3:], value.astype(np.float64).sum(0)[::11]


for name in ("argmax", "argmin"):
    op(name, lambda tf, x, n=name: [getattr(tf, n)(x, a) for a in (None, 1, -1)], data((3, 4, 67)))
    op(
        name + "_int32_output",
        lambda tf, x, n=name: getattr(tf, n)(x, dimension=1, output_type=tf.int32),
        np.int64([[4, 9, -2], [7, 1, 3]]),
    )
for name in ("cumsum", "cumprod"):
    op(
        name,
        lambda tf, x, n=name: [getattr(tf, n)(x, a) for a in (0, -1)],
        data((3, 33), low=0.7, high=1.3),
    )
    op(
        name + "_exclusive_reverse",
        lambda tf, x, n=name: [
            getattr(tf, n)(x, 1, e, r) for e, r in ((True, False), (False, True), (True, True))
        ],
        data((2, 5, 2), low=0.5),
    )
op(
    "cumsum_integers_and_empty",
    lambda tf, x, e: [tf.cumsum(x), tf.cumsum(e, 1)],
    SIGNED,
    data((2, 0)),
    grad=False,
)

# Segments and counting.
for name in "sum mean max min prod".split():
    op(
        "segment_" + name,
        call("segment_" + name),
        data((7, 3)),
        np.int32([0, 0, 1, 3, 3, 3, 4]),
        grad=name != "prod",
    )
for name in "sum mean sqrt_n max min prod".split():
    op(
        "unsorted_segment_" + name,
        call("unsorted_segment_" + name, 4),
        data((7, 3)),
        np.int64([2, 0, 2, 3, 1, 0, 2]),
    )
op(
    "unsorted_segment_sum_drops_negative_ids",
    call("unsorted_segment_sum", 4),
    data((2, 3, 2)),
    np.int32([[0, -1, 3], [3, 0, -1]]),
)
op(
    "unsorted_segment_max_of_nothing_is_lowest",
    call("unsorted_segment_max", 3),
    np.int32([5, 7]),
    np.int32([2, 2]),
)
for name in "sum mean sqrt_n".split():
    op(
        "sparse_segment_" + name,
        call("sparse_segment_" + name),
        data((5, 3)),
        np.int32([4, 0, 0, 2]),
        np.int32([0, 0, 2, 2]),
    )
op(
    "bincount",
    lambda tf, x, w: [tf.bincount(x), tf.bincount(x, w, minlength=9), tf.bincount(x, maxlength=3)],
    data((33,), "int32", 0, 6),
    data((33,)),
    grad=False,
)
op(
    "confusion_matrix",
    call("confusion_matrix", num_classes=4),
    data((33,), "int32", 0, 4),
    data((33,), "int32", 0, 4, 1),
)
op("histogram_fixed_width", call("histogram_fixed_width", [-1.0, 1.0], nbins=5), data((67,)))

# Matrix products.
for m, k, n in [
    (1, 1, 1),
    (1, 129, 7),
    (7, 33, 1),
    (7, 1, 9),
    (17, 7, 33),
    (5, 67, 5),
    (0, 3, 2),
    (3, 0, 2),
]:
    op("matmul_%dx%dx%d" % (m, k, n), call("matmul"), data((m, k)), data((k, n), seed=1))
for a, b in [(True, False), (False, True), (True, True)]:
    op(
        "matmul_transpose_%s_%s" % (a, b),
        call("matmul", a, b),
        data((9, 7) if a else (7, 9)),
        data((5, 9) if b else (9, 5)),
    )
    op(
        "batch_matmul_transpose_%s_%s" % (a, b),
        call("matmul", a, b),
        data((2, 5, 3) if a else (2, 3, 5)),
        data((2, 7, 5) if b else (2, 5, 7)),
    )


def large_product(m, k, n, dtype, transposed):
    def observe(tf):
        a, b = data((m, k), dtype), data((k, n), dtype, seed=1)
        x = tf.placeholder(dtype)
        product = tf.matmul(x, b.T if transposed else b, transposed, transposed)
        value = run(tf, product, {x: a.T if transposed else a})
        return value[::29, ::31], value[-1], value[:, -1], np.abs(value).astype(np.float64).sum(0)

    return observe


for row in [
    (129, 67, 131, "float32", False),
    (259, 515, 67, "float32", True),
    (67, 1031, 259, "float32", False),
    (131, 259, 67, "float64", True),
]:
    add(
        "matmul_large_%dx%dx%d_%s" % row[:4],
        large_product(*row),
        1e-4 if row[3] == "float32" else 1e-10,
    )
op("batch_matmul_rank_four", call("matmul"), data((2, 3, 2, 7)), data((2, 3, 7, 3)))
op("batch_matmul_broadcasts", call("matmul"), data((2, 1, 3, 4)), data((3, 4, 2)))
op("batch_matmul_with_a_matrix", call("matmul"), data((3, 2, 7)), data((7, 5)))
op(
    "matmul_int32",
    call("matmul"),
    data((7, 33), "int32", -999, 999),
    data((33, 5), "int32", -999, 999),
)
op(
    "matmul_complex",
    lambda tf, a, b: [
        tf.matmul(a, b),
        tf.matmul(a, b, adjoint_a=True),
        tf.matmul(a, b, transpose_b=True),
    ],
    data((5, 5), "complex64"),
    data((5, 5), "complex64", seed=1),
)
op(
    "matmul_non_finite",
    call("matmul"),
    f32([[0, 1], [INF, 1]]),
    f32([[NAN, 1], [1, 1]]),
    grad=False,
)
op(
    "matmul_sparse_hint",
    call("matmul", a_is_sparse=True),
    np.maximum(data((5, 7)), 0),
    data((7, 3)),
)
op("matvec", call("linalg.matvec"), data((2, 3, 7)), data((2, 7)))
EINSUM = {
    "ij,jk->ik": [(3, 7), (7, 5)],
    "ij,kj": [(3, 7), (5, 7)],
    "i,i->": [(33,), (33,)],
    "i,j->ij": [(3,), (7,)],
    "ijk->kij": [(2, 3, 4)],
    "ij->j": [(3, 7)],
    "bij,bjk->bik": [(2, 3, 4), (2, 4, 5)],
    "bqhd,bkhd->bhqk": [(2, 3, 2, 4), (2, 5, 2, 4)],
    "bi,ijk,bj->bk": [(2, 3), (3, 4, 5), (2, 4)],
    "...ij,...jk->...ik": [(2, 3, 4), (2, 4, 2)],
    "ij,ij->i": [(3, 7), (3, 7)],
}
for equation, shapes in EINSUM.items():
    op(
        "einsum_" + equation,
        lambda tf, *x, e=equation: tf.einsum(e, *x),
        *[data(s, seed=i) for i, s in enumerate(shapes)],
    )
for name, axes, other in [
    ("outer", 0, (2,)),
    ("one", 1, (4, 5)),
    ("two", 2, (3, 4, 2)),
    ("lists", [[0, -1], [2, 0]], (4, 5, 2)),
]:
    op("tensordot_" + name, call("tensordot", axes), data((2, 3, 4)), data(other))

# Clipping, norms and sequences.
op("clip_by_value", call("clip_by_value", -1.0, 0.5), data((33,)))
op(
    "clip_by_value_tensor_bounds",
    call("clip_by_value"),
    data((3, 7)),
    data((7,), low=-1, high=0),
    data((3, 1), low=0, high=1),
)
op(
    "clip_by_norm",
    lambda tf, x: [tf.clip_by_norm(x, 1.0), tf.clip_by_norm(x, 99.0), tf.clip_by_norm(x, 2.0, [1])],
    data((3, 7)),
)
op("clip_by_norm_of_zeros", call("clip_by_norm", 1.0), np.zeros(3, np.float32), grad=False)
op(
    "clip_by_global_norm",
    lambda tf, x, y: (lambda c, n: [c[0], c[2], n])(*tf.clip_by_global_norm([x, None, y], 2.0)),
    data((3, 7)),
    data((5,)),
)
for order in ("euclidean", 1, 3, INF):
    op(
        "norm_%s" % order,
        lambda tf, x, o=order: [tf.norm(x, o), tf.norm(x, o, -1, True)],
        data((3, 7)),
    )
op(
    "norm_of_matrices",
    lambda tf, x: [tf.norm(x, o, [-2, -1]) for o in ("fro", 1, INF)],
    data((2, 3, 4)),
)


@case(tol=1e-6)
def range_forms(tf):
    forms = [
        (5,),
        (2, 9, 3),
        (5, 0, -2),
        (3, 3),
        (0.0, 1.0, 0.25),
        (1, 2.5),
        (np.int64(2**40), np.int64(2**40 + 2)),
    ]
    ranges = [tf.range(*f) for f in forms] + [tf.range(3, dtype=tf.float64)]
    return [static(t) for t in ranges], run(tf, ranges)


op("range_to_a_tensor_limit", lambda tf, n: tf.range(1, n), np.int32(7))


@case(tol=1e-5)
def linspace_forms(tf):
    lines = [
        tf.linspace(0.0, 1.0, 7),
        tf.linspace(3.0, -3.0, 33),
        tf.linspace(2.0, 5.0, 1),
        tf.lin_space(np.float64(0), 1, 3),
    ]
    return [static(t) for t in lines], run(tf, lines)


# Complex numbers and special functions.
Z = data((7,), "complex64")
op("complex_parts", lambda tf, z: [tf.real(z), tf.imag(z), tf.abs(z), tf.angle(z), tf.conj(z)], Z)
op(
    "complex_parts_of_reals",
    lambda tf, x: [tf.real(x), tf.imag(x), tf.conj(x)],
    data((3,)),
    grad=False,
)
op(
    "complex_arithmetic",
    lambda tf, a, b: [a + b, a * b, a / b, -a, tf.square(a), tf.reduce_mean(a), tf.equal(a, b)],
    Z,
    data((7,), "complex64", seed=1),
)
op(
    "complex_functions",
    lambda tf, z: [
        f(z) for f in (tf.exp, tf.log, tf.sqrt, tf.sin, tf.tanh, tf.sign, tf.reciprocal)
    ],
    Z,
)
op(
    "gradient_through_complex",
    lambda tf, x, y: tf.abs(tf.exp(tf.complex(x, y)) * tf.constant(Z) + 1),
    data((7,)),
    data((7,), seed=1),
)
POSITIVE = [data((7,), low=0.5, high=4, seed=i) for i in range(2)]
op("igamma", lambda tf, a, x: [tf.igamma(a, x), tf.igammac(a, x)], *POSITIVE, grad=False)
op("betainc", call("betainc"), *POSITIVE, data((7,), low=0.1, high=0.9), grad=False)
op("zeta", call("zeta"), POSITIVE[0] + 1, POSITIVE[1], grad=False)
op("polygamma", call("polygamma"), f32([1, 2, 3, 1, 2, 3, 1]), POSITIVE[1], grad=False)
op("lbeta", call("lbeta"), data((3, 4), low=0.5, high=4))

# Fourier transforms.
for size in (1, 8, 33, 67):
    op(
        "fft_%d" % size,
        lambda tf, z: [tf.signal.fft(z), tf.signal.ifft(z)],
        data((2, size), "complex64"),
    )
op("fft2d", lambda tf, z: [tf.fft2d(z), tf.ifft2d(z)], data((2, 4, 6), "complex64"))
op("fft3d", lambda tf, z: [tf.fft3d(z), tf.ifft3d(z)], data((2, 3, 4), "complex64"))
op(
    "rfft",
    lambda tf, x: [tf.signal.rfft(x), tf.signal.rfft(x, [16]), tf.signal.rfft(x, [4])],
    data((2, 9)),
)
op(
    "rfft_filter",
    lambda tf, x: tf.signal.irfft(tf.signal.rfft(x) * data((9,), "complex64")),
    data((2, 16)),
)
op(
    "rfft2d_round_trip",
    lambda tf, x: [tf.abs(tf.signal.rfft2d(x)), tf.signal.irfft2d(tf.signal.rfft2d(x))],
    data((2, 4, 6)),
)
op("fftshift", lambda tf, x: [tf.signal.fftshift(x, 1), tf.signal.ifftshift(x, 1)], data((2, 5)))
op("stft_magnitude", lambda tf, x: tf.abs(tf.signal.stft(x, 16, 8)), data((2, 40)), grad=False)
