"""Every element type: storage, casts, data movement, arithmetic and quantization."""

import numpy as np
from kit import add, case, data, error_of, op, run, static

FLOATS = ["float16", "bfloat16", "float32", "float64"]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16"]
WIDE_UNSIGNED = ["uint32", "uint64"]
COMPLEX = ["complex64", "complex128"]
QUANTIZED = ["qint8", "qint16", "qint32", "quint8", "quint16"]
PLAIN = FLOATS + INTEGERS + WIDE_UNSIGNED + COMPLEX + ["bool", "string"]
TOLERANCE = {"float16": 1e-2, "bfloat16": 5e-2, "float64": 1e-10, "complex128": 1e-10}


def sample(tf, name, shape, seed=0):
    """Small positive values that every numeric type holds exactly."""
    whole = data(shape, "int32", 1, 9, seed)
    if name == "string":
        return np.array([b"ab" * int(n - 1) for n in whole.ravel()], object).reshape(shape)
    if name == "bool":
        return whole > 4
    if name in QUANTIZED:
        return whole.astype(name[1:]).view(tf.as_dtype(name).as_numpy_dtype)
    values = whole + 1j * whole[::-1] if name in COMPLEX else whole / 4 if name in FLOATS else whole
    return values.astype(np.float32 if name == "bfloat16" else values.dtype).astype(
        tf.as_dtype(name).as_numpy_dtype
    )


def for_types(names, exact=False):
    """Register a case for each type. `build(tf, x, y)` gets a fed and a constant 3 by 7 matrix."""

    def register(build):
        for name in names:

            def observe(tf, name=name):
                x = tf.placeholder(name, [3, 7])
                results = build(tf, x, tf.constant(sample(tf, name, (3, 7), 1), name))
                return [static(t) for t in results], run(tf, results, {x: sample(tf, name, (3, 7))})

            add(
                "%s_%s" % (build.__name__, name), observe, 0 if exact else TOLERANCE.get(name, 1e-4)
            )

    return register


@for_types(PLAIN + QUANTIZED, exact=True)
def stored(tf, x, y):
    return [tf.identity(x), y, tf.reshape(x, [7, 3]), tf.shape(x)]


@for_types([n for n in PLAIN + QUANTIZED if n not in WIDE_UNSIGNED + ["qint16"]], exact=True)
def variable(tf, x, y):
    return [tf.identity(tf.Variable(y)), tf.identity(tf.assign(tf.Variable(y), x))]


@for_types(
    FLOATS[:2]
    + ["float64", "int8", "int16", "int64", "uint8", "uint16", "bool", "string"]
    + COMPLEX,
    exact=True,
)
def moved(tf, x, y):
    moves = [
        tf.transpose(x),
        tf.concat([x, y], 1),
        tf.stack([x[0], y[1]], 1),
        x[::-1, 1::3],
        tf.gather(x, [2, 0]),
        tf.split(x, [2, 5], 1)[0],
    ]
    return moves + [
        tf.where([True, False, True], x, y),
        tf.zeros_like(x[0]),
        tf.fill([2], x[0, 0]),
        tf.pad(x[0], [[1, 2]], constant_values=y[0, 0]),
    ]


@for_types(["float16", "bfloat16", "float64", "int8", "int16", "int64", "uint8"] + COMPLEX)
def arithmetic(tf, x, y):
    return [x + y, x * y[0], x + 1, tf.add_n([x, y, x]), tf.reduce_sum(x, 0)]


@for_types(["float16", "float64", "int16", "int64", "uint8"], exact=True)
def ordered(tf, x, y):
    return [
        x < y,
        x >= y,
        tf.equal(x, y),
        tf.reduce_max(x, 1),
        tf.reduce_min(x),
        tf.math.top_k(x, 2).values,
        x - y,
    ]


@for_types(["float16", "bfloat16", "float64", "int64", "complex128"])
def matmul(tf, x, y):
    return [tf.matmul(x, y, transpose_b=True)]


@for_types(["float16", "float64"])
def functions_and_gradients(tf, x, y):
    results = [
        tf.exp(x),
        tf.log(x + 1),
        tf.sqrt(x),
        tf.tanh(x),
        tf.sigmoid(x),
        x / y,
        x**y,
        tf.reduce_mean(x * x, 1),
    ]
    return results + [tf.gradients(r, x)[0] for r in results]


@for_types(["int8", "int16", "int64", "uint8", "uint16"] + WIDE_UNSIGNED, exact=True)
def bits(tf, x, y):
    b = tf.bitwise
    return [
        b.bitwise_and(x, y),
        b.bitwise_or(x, y),
        b.bitwise_xor(x, y),
        b.invert(x),
        b.left_shift(x, 3),
        b.right_shift(b.invert(x), 2),
    ]


@for_types(["float16", "float64", "int8", "int64", "uint8", "complex64"])
def updated(tf, x, y):
    return [
        tf.assign_add(tf.Variable(y), x),
        tf.scatter_update(tf.Variable(y), [2], x[:1]),
        tf.Variable(y, use_resource=True).assign_add(x) + 0,
    ]


for source in FLOATS + INTEGERS + WIDE_UNSIGNED + COMPLEX + ["bool"]:

    def cast_to_all(tf, source=source):
        x = tf.placeholder(source, [7])
        targets = (
            FLOATS + INTEGERS + WIDE_UNSIGNED + COMPLEX + ([] if source in COMPLEX else ["bool"])
        )
        return dict(
            zip(targets, run(tf, [tf.cast(x, t) for t in targets], {x: sample(tf, source, (7,))}))
        )

    add("cast_from_" + source, cast_to_all, 0)

for name, values, targets in [
    (
        "truncates_toward_zero",
        np.float32([1.9, -1.9, 0.5, -0.5, 127.99]),
        ["int8", "int32", "int64"],
    ),
    (
        "integers_wrap",
        np.int64([-1, 128, 256, 65537, 2**31, -(2**40) - 5]),
        INTEGERS + WIDE_UNSIGNED,
    ),
    ("to_bool", np.float32([0, -0.0, 0.1, np.nan, -np.inf]), ["bool"]),
    (
        "to_half_rounds_to_even",
        np.float32([1 + 2**-11, 1 + 3 * 2**-11, 0.1, 65504, 70000, 1e-7, np.nan, -np.inf]),
        ["float16"],
    ),
    (
        "to_bfloat16_rounds",
        np.float32([1 + 2**-8, 1 + 3 * 2**-8, 0.1, 3e38, np.nan, np.inf]),
        ["bfloat16"],
    ),
    ("narrows_doubles", np.float64([0.1, 1e300, -1e300, 1e-300]), ["float32"]),
    (
        "large_integers_to_floats",
        np.int64([2**24 + 1, 2**53 + 1, -(2**63)]),
        ["float32", "float64"],
    ),
    ("large_unsigned", np.uint64([2**64 - 1, 2**63, 2**32]), ["float64", "int64", "uint32"]),
]:
    op(
        "cast_" + name,
        lambda tf, x, targets=targets: [tf.cast(x, t) for t in targets],
        values,
        grad=False,
        tol=0,
    )
op(
    "cast_gradient",
    lambda tf, x: [tf.cast(x, tf.float64) ** 2, tf.cast(tf.cast(x, tf.int32), tf.float32)],
    data((7,)),
)
op(
    "cast_shorthands",
    lambda tf, x: [
        tf.to_float(x),
        tf.to_double(x),
        tf.to_int32(x),
        tf.to_int64(x),
        tf.to_complex64(x),
    ],
    np.int16([3, -4]),
)
op(
    "saturate_cast",
    lambda tf, x, i: [
        tf.saturate_cast(t, d) for t in (x, i) for d in (tf.uint8, tf.int8, tf.int16)
    ],
    np.float32([-1e9, -3.5, 200.7, 1e9]),
    np.int32([-70000, 5, 300]),
)
op(
    "small_integers_wrap",
    lambda tf, a, b: [a + a, a * a, b + b, b - 200],
    np.int8([100, -128]),
    np.uint8([200, 3]),
)
op(
    "small_integer_division",
    lambda tf, a, b: [a / 2, a // 3, b / 4, b // 4],
    np.int16([7, -7]),
    np.uint8([200, 3]),
)
op("half_overflows", lambda tf, x: [x * x, x + 1], np.float16([300, 2048, 1e-4]), grad=False, tol=0)
op(
    "bitcast_same_width",
    lambda tf, x: [tf.bitcast(x, tf.int32), tf.bitcast(tf.bitcast(x, tf.uint32), tf.float32)],
    np.float32([1, -0.0, np.inf, 0.1]),
    grad=False,
    tol=0,
)
op(
    "bitcast_to_narrower",
    lambda tf, x, z: [tf.bitcast(x, tf.uint8), tf.bitcast(x, tf.int16), tf.bitcast(z, tf.float32)],
    np.int32([1, -2, 66051]),
    data((2,), "complex64"),
    tol=0,
)
op("bitcast_to_wider", lambda tf, x: tf.bitcast(x, tf.int64), data((3, 8), "uint8", 0, 256))
op(
    "strings_compare_and_join",
    lambda tf, a, b: [
        tf.equal(a, b),
        tf.not_equal(a, "x"),
        a + b,
        a + "!",
        tf.unique(a)[0],
        tf.tile(a, [2]),
    ],
    ["x", "", "x"],
    ["x", "y", "xx"],
)


@case
def negative_zero_keeps_its_sign(tf):
    x = tf.placeholder(tf.float32)
    return np.signbit(run(tf, [x, -x, x * -1, tf.abs(x), tf.ceil(x - 0.5)], {x: [0.0, -0.0]}))


@case
def integer_extremes_round_trip(tf):
    return run(
        tf,
        [
            tf.constant(np.array([np.iinfo(n).min, np.iinfo(n).max], n))
            for n in INTEGERS + WIDE_UNSIGNED
        ],
    )


@case
def type_properties(tf):
    flags = "is_integer is_floating is_complex is_bool is_unsigned is_quantized".split()
    types = [tf.as_dtype(n) for n in PLAIN[:-1] + QUANTIZED]
    return [
        [t.name, t.size, t.real_dtype.name] + [bool(getattr(t, f)) for f in flags] for t in types
    ]


@case(tol=0)
def type_limits(tf):
    floats = [[float(tf.as_dtype(n).min), float(tf.as_dtype(n).max)] for n in FLOATS]
    return (
        floats,
        [[int(tf.as_dtype(n).min), int(tf.as_dtype(n).max)] for n in INTEGERS + WIDE_UNSIGNED],
        error_of(lambda: tf.string.max),
    )


@case
def as_dtype_accepts_many_spellings(tf):
    spellings = [
        "float",
        "double",
        "half",
        np.float32,
        np.dtype("int16"),
        np.bool_,
        np.dtype("S3"),
        np.dtype(object),
        9,
        tf.uint8,
        tf.double,
        tf.half,
    ]
    return (
        [tf.as_dtype(s).name for s in spellings],
        error_of(lambda: tf.as_dtype("float24")),
        tf.DType(1) == tf.float32,
    )


@case
def types_compare_with_their_spellings(tf):
    equal = [
        tf.float32 == other
        for other in (tf.float32, np.float32, "float32", np.dtype("f4"), tf.float64, None)
    ]
    return (
        equal,
        {tf.int32: 1}[tf.as_dtype("int32")],
        [
            np.dtype(tf.as_dtype(n).as_numpy_dtype).name
            for n in INTEGERS + COMPLEX + ["bool", "string"]
        ],
    )


@case
def reference_types(tf):
    ref = tf.Variable(1.0).dtype
    return (
        repr(ref),
        ref.as_datatype_enum,
        ref == tf.float32,
        ref.base_dtype == tf.float32,
        ref.is_floating,
        tf.float32.is_compatible_with(ref),
        ref.is_compatible_with(tf.float32),
    )


# Quantization. The inputs stay clear of the midpoints between two levels.
LEVELS = np.float32([-4.0, -2.93, -1.01, 0.04, 0.52, 2.71, 5.9, 7.0])
for name, mode in [(n, "MIN_COMBINED") for n in QUANTIZED if n != "qint32"] + [
    ("quint8", "MIN_FIRST"),
    ("qint8", "MIN_FIRST"),
    ("qint8", "SCALED"),
    ("qint16", "SCALED"),
]:

    def round_trip(tf, name=name, mode=mode):
        x = tf.placeholder(tf.float32, [None])
        levels, low, high = tf.quantization.quantize(x, -3.0, 6.0, tf.as_dtype(name), mode)
        return static(levels), run(
            tf,
            [levels, low, high, tf.quantization.dequantize(levels, low, high, mode)],
            {x: LEVELS[1:-1] if mode == "SCALED" else LEVELS},
        )

    add("quantize_%s_%s" % (name, mode.lower()), round_trip)


@case
def dequantize_qint32(tf):
    levels = tf.bitcast(tf.constant([-(2**31), -(2**30), 2**29, 2**31 - 1]), tf.qint32)
    return run(tf, tf.dequantize(levels, -4.0, 4.0))


op("fake_quant", lambda tf, x: tf.fake_quant_with_min_max_args(x, -3, 6), LEVELS)
op(
    "fake_quant_narrow_four_bits",
    lambda tf, x: tf.fake_quant_with_min_max_args(x, -1.1, 3, 4, True),
    LEVELS,
)
op(
    "fake_quant_range_is_moved_to_hold_zero",
    lambda tf, x: tf.fake_quant_with_min_max_args(x, 0.5, 3),
    LEVELS,
)
op(
    "fake_quant_learned_range",
    lambda tf, *t: tf.fake_quant_with_min_max_vars(*t),
    LEVELS,
    np.float32(-2),
    np.float32(5),
)
op(
    "fake_quant_per_channel",
    lambda tf, *t: tf.fake_quant_with_min_max_vars_per_channel(*t),
    LEVELS.reshape(4, 2),
    np.float32([-2, -1]),
    np.float32([5, 3]),
)
op(
    "quantize_and_dequantize",
    lambda tf, x: tf.quantization.quantize_and_dequantize(
        x, -6.0, 6.0, range_given=True, narrow_range=True
    ),
    LEVELS[:-1],
)
