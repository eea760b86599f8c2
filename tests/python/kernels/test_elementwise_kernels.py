"""Each elementwise op alone, against NumPy and against what TensorFlow 1.15 gives at the edges."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest

import headrace as tf

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NAN, INF = np.nan, np.inf
SIZES = [*range(11), 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 129, 511, 513, 8191, 8193, 20000]
TOLERANCES = {np.float16: 1e-3, ml_dtypes.bfloat16: 8e-3, np.float32: 2e-6, np.float64: 4e-15}
SIGNED = [np.int8, np.int16, np.int32, np.int64]
INTEGERS = [*SIGNED, np.uint8, np.uint16, np.uint32, np.uint64]
SELU_SCALE, SELU_DEPTH = 1.0507009873554805, 1.7580993408473768
ALPHA = float(np.float32(0.2))

UNARY = {
    "Neg": np.negative,
    "Abs": np.abs,
    "Sign": lambda x: np.sign(np.nan_to_num(x)),
    "Square": np.square,
    "Sqrt": np.sqrt,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Reciprocal": lambda x: 1 / x,
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Log": np.log,
    "Log1p": np.log1p,
    "Tanh": np.tanh,
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Erf": np.vectorize(math.erf, otypes=[float]),
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "Sinh": np.sinh,
    "Cosh": np.cosh,
    "Floor": np.floor,
    "Ceil": np.ceil,
    "Round": np.rint,
    "IsNan": np.isnan,
    "IsInf": np.isinf,
    "IsFinite": np.isfinite,
    "Relu": lambda x: np.maximum(x, 0),
    "Relu6": lambda x: np.clip(x, 0, 6),
    "LeakyRelu": lambda x: np.where(x > 0, x, x * ALPHA),
    "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "Selu": lambda x: np.where(x < 0, SELU_DEPTH * np.expm1(x), SELU_SCALE * x),
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Softsign": lambda x: x / (1 + abs(x)),
}
COMPARISONS = {
    "Equal": np.equal,
    "NotEqual": np.not_equal,
    "Less": np.less,
    "LessEqual": np.less_equal,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
}
BINARY = {
    **COMPARISONS,
    "Add": np.add,
    "AddV2": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "RealDiv": np.divide,
    "DivNoNan": lambda x, y: np.where(y == 0, 0, x / y),
    "FloorDiv": lambda x, y: np.floor(x / y),
    "FloorMod": np.mod,
    "Pow": np.power,
    "Maximum": lambda x, y: np.where(x < y, y, x),
    "Minimum": lambda x, y: np.where(y < x, y, x),
    "SquaredDifference": lambda x, y: (x - y) ** 2,
    "TanhGrad": lambda y, dy: dy * (1 - y * y),
    "SigmoidGrad": lambda y, dy: dy * y * (1 - y),
    "SqrtGrad": lambda y, dy: np.where(dy == 0, 0, dy / 2 / np.conj(y)),
    "RsqrtGrad": lambda y, dy: np.where(dy == 0, 0, -dy / 2 * np.conj(y**3)),
    "ReciprocalGrad": lambda y, dy: np.where(dy == 0, 0, -dy * np.conj(y * y)),
    "ReluGrad": lambda dy, x: dy * (x > 0),
    "Relu6Grad": lambda dy, x: dy * ((x > 0) & (x < 6)),
    "LeakyReluGrad": lambda dy, x: np.where(x > 0, dy, dy * ALPHA),
    "EluGrad": lambda dy, y: np.where(y < 0, dy * (y + 1), dy),
    "SeluGrad": lambda dy, y: dy * np.where(y < 0, y + SELU_DEPTH, SELU_SCALE),
    "SoftplusGrad": lambda dy, x: dy / (1 + np.exp(-x)),
    "SoftsignGrad": lambda dy, x: dy / (1 + abs(x)) ** 2,
}
# Near zero, these are only as accurate as the numbers that they subtract.
CANCELLING = {"Elu", "Selu", "SeluGrad"}


def apply(op, *operands, **attrs):
    graph = tf.get_default_graph()
    return graph.create_op(op, list(operands), attrs=attrs or None).outputs[0]


def run(function, *arrays):
    """Feeds the arrays, so that nothing is folded."""
    with tf.Graph().as_default(), tf.Session() as sess:
        inputs = [tf.placeholder(tf.as_dtype(array.dtype)) for array in arrays]
        return sess.run(function(*inputs), dict(zip(inputs, arrays, strict=True)))


def run_op(op, *arrays):
    return run(lambda *inputs: apply(op, *inputs), *arrays)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_rounds_to(op, actual, exact, dtype):
    if exact.dtype == bool:
        return assert_same(actual, exact)
    assert actual.dtype == dtype
    tolerance = TOLERANCES[dtype]
    floor = tolerance if op in CANCELLING else float(ml_dtypes.finfo(dtype).smallest_normal)
    actual, expected = actual.astype(float), exact.astype(dtype).astype(float)
    return np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=floor)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("op", UNARY)
def test_unary_float_ops(op, dtype):
    edges = [NAN, INF, 0, 1e-30, 1e-6, 0.5, 1, 1.5, 2.5, 6, 30, 88, 100, 1000, 1e30]
    ordinary = np.random.default_rng(0).standard_normal(301) * 3
    x = np.concatenate([edges, np.negative(edges), ordinary]).astype(dtype)
    assert_rounds_to(op, run_op(op, x), UNARY[op](x.astype(float)), dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_denormals_are_zero_as_in_tensorflow(dtype):
    x = np.full(100_001, np.finfo(dtype).smallest_normal / 4, dtype)
    for op, expected in [("Sqrt", 0), ("Rsqrt", INF), ("Log", -INF), ("Sign", 0)]:
        assert_same(run_op(op, x), np.full_like(x, expected))


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("op", BINARY)
def test_binary_float_ops(op, dtype):
    values = [NAN, INF, -INF, 0, 0.125, -0.5, 1, -1, 2, 3, -4, 6, 7.5]
    x, y = np.array(list(itertools.product(values, values))).T
    assert_rounds_to(op, run_op(op, x.astype(dtype), y.astype(dtype)), BINARY[op](x, y), dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("op", ["Tanh", "Exp", "Log", "Sigmoid", "Softplus", "Rsqrt", "Sin", "Neg"])
def test_a_result_does_not_depend_on_its_position(op, dtype):
    x = np.random.default_rng(0).uniform(0, 4, SIZES[-1]).astype(dtype)
    x[::7] *= 40
    whole, *ends = run(lambda *xs: [apply(op, x) for x in xs], x, *(x[x.size - n :] for n in SIZES))
    for end in ends:
        assert_same(end, whole[x.size - end.size :])


def extreme_pairs(dtype):
    info = np.iinfo(dtype)
    values = [info.min, info.min + 1, -7, -2, -1, 0, 1, 2, 7, info.max - 1, info.max]
    return np.array(
        list(itertools.product([v for v in values if v >= info.min], repeat=2)), dtype
    ).T


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_arithmetic_wraps_around(dtype):
    x, y = extreme_pairs(dtype)
    ops = ["Add", "Sub", "Mul", "ReluGrad", "Relu6Grad", *COMPARISONS]
    wide = dtype in (np.int32, np.int64)
    for op in ops + ["Maximum", "Minimum", "SquaredDifference"] * wide:
        assert_same(run_op(op, x, y), BINARY[op](x, y))
    for op in ["Relu", "Relu6"] + ["Abs"] * (dtype in SIGNED) + ["Neg", "Sign", "Square"] * wide:
        assert_same(run_op(op, x), UNARY[op](x))
    if wide:
        assert_same(run_op("Pow", x[y >= 0], y[y >= 0]), x[y >= 0] ** y[y >= 0])


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_division(dtype):
    x, y = extreme_pairs(dtype)
    x, y = x[y != 0], y[y != 0]
    assert_same(run_op("FloorDiv", x, y), x // y)
    assert_same(run_op("Div", x, y), x // y + ((x % y != 0) & ((x < 0) != (y < 0))))
    if dtype in (np.int32, np.int64):
        assert_same(run_op("FloorMod", x, y), x % y)


@pytest.mark.parametrize("size", [3, 100_000])
@pytest.mark.parametrize(
    ("op", "bad", "message"),
    [
        ("Div", 0, "division by zero"),
        ("FloorDiv", 0, "division by zero"),
        ("FloorMod", 0, "division by zero"),
        ("Pow", -1, "negative integer powers"),
    ],
)
def test_integer_errors(op, bad, message, size):
    x = np.ones(size, np.int32)
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        run_op(op, x, np.append(x[1:], np.int32(bad)))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_ops(dtype):
    x, y = (np.random.default_rng(0).standard_normal((2, 19, 2)) @ [1, 1j]).astype(dtype)
    tolerance = 100 * np.finfo(dtype).eps
    unary = "Neg Square Reciprocal Sqrt Rsqrt Exp Log Tanh Sigmoid Sin Cos Tan Sinh Cosh Atan"
    for op in [*unary.split(), "Expm1", "Log1p"]:
        np.testing.assert_allclose(run_op(op, x), UNARY[op](x), rtol=tolerance)
    binary = "Add Sub Mul Div DivNoNan Pow TanhGrad SigmoidGrad SqrtGrad RsqrtGrad ReciprocalGrad"
    for op in binary.split():
        np.testing.assert_allclose(run_op(op, x, y), BINARY[op](x, y), rtol=tolerance)
    np.testing.assert_allclose(run_op("Sign", x), x / abs(x), rtol=tolerance)
    np.testing.assert_allclose(run_op("SquaredDifference", x, y), abs(x - y) ** 2, rtol=tolerance)
    assert_same(run_op("Equal", x[:, None], x), np.eye(19, dtype=bool))


def test_logic():
    x, y = np.random.default_rng(0).random((2, 101)) < 0.5
    assert_same(run_op("LogicalAnd", x, y), x & y)
    assert_same(run_op("LogicalOr", x, y), x | y)
    assert_same(run_op("LogicalNot", x), ~x)
    assert_same(run_op("Equal", x, y), x == y)
    assert_same(run_op("NotEqual", x, y), x != y)


def test_strings_broadcast():
    x = np.array([[b"a"], [b""], [b"longer than a short string's buffer"]], object)
    y = np.array([b"", b"a"], object)
    assert_same(run_op("Add", x, y), x + y)
    assert_same(run_op("Add", x, x), x + x)
    assert_same(run_op("Equal", x, y), x == y)
    assert_same(run_op("NotEqual", x, y), x != y)
    assert_same(run_op("SelectV2", np.array([True, False]), x, y), np.where([True, False], x, y))


def broadcast_pairs(shape):
    """Every way in which two operands can share out the axes."""
    for owners in itertools.product(["x", "y", "xy"], repeat=len(shape)):
        yield [[n if name in o else 1 for n, o in zip(shape, owners, strict=True)] for name in "xy"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.uint8, np.int16, complex])
@pytest.mark.parametrize(
    "shape",
    [(), (0, 3), (100, 10), (3001, 3), (33, 257), (3, 9001), (41, 7, 65), (300, 3, 5, 2)],
    ids=str,
)
def test_every_broadcast(shape, dtype):
    rng = np.random.default_rng(0)
    with tf.Graph().as_default(), tf.Session() as sess:
        inputs = [tf.placeholder(tf.as_dtype(np.dtype(dtype))) for _ in range(2)]
        result = apply("Sub", *inputs)
        for shapes in broadcast_pairs(shape):
            x, y = (rng.integers(0, 100, s).astype(dtype) for s in shapes)
            y = y.reshape(list(itertools.dropwhile(lambda n: n == 1, y.shape)))
            assert_same(sess.run(result, {inputs[0]: x, inputs[1]: y}), x - y)


@pytest.mark.parametrize("size", SIZES)
def test_every_size(size):
    x, y = np.random.default_rng(0).standard_normal((2, size)).astype(np.float32)
    assert_same(run_op("Mul", x, y), x * y)
    assert_same(run_op("Sub", np.array(3, np.float32), y), 3 - y)
    assert_same(run_op("Less", x, y), x < y)
    assert_same(run_op("Select", x < y, x, y), np.minimum(x, y))


@pytest.mark.parametrize("shape", [(3, 3), (2, 3, 4, 5), (7, 3, 40, 41)], ids=str)
def test_operands_that_are_aligned_by_their_op(shape):
    x = np.random.default_rng(0).standard_normal(shape).astype(np.float32)
    bias = np.float32([10, 20, 30])
    added = run(lambda x, b: tf.raw_ops.BiasAdd(value=x, bias=b, data_format="NCHW"), x, bias)
    assert_same(added, np.moveaxis(np.moveaxis(x, 1, -1) + bias, -1, 1))
    rows = np.arange(shape[0]) % 2 == 0
    assert_same(run_op("Select", rows, x, -x), np.where(rows, x.T, -x.T).T)


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.float16])
@pytest.mark.parametrize("count", [1, 2, 3, 200])
def test_add_n(count, dtype):
    terms = np.random.default_rng(0).integers(-5, 5, (count, 77)).astype(dtype)
    assert_same(run(lambda *xs: tf.raw_ops.AddN(inputs=xs), *terms), terms.sum(0, dtype=dtype))


def cast(x, dtype, **attrs):
    return run(lambda x: tf.raw_ops.Cast(x=x, DstT=tf.as_dtype(dtype), **attrs), x)


CASTABLE = [*TOLERANCES, *INTEGERS, np.bool_, np.complex64, np.complex128]


@pytest.mark.parametrize("source", CASTABLE)
def test_casts_between_all_dtypes(source):
    x = (np.arange(75) * 1.5).astype(source)
    for dtype in CASTABLE:
        assert_same(cast(x, dtype), x.astype(complex).real.astype(dtype))


def test_casts_out_of_range_are_those_of_tensorflow():
    x = np.tile(np.float32([NAN, INF, -INF, 3e9, -1.5, 300.7]), 11)
    assert_same(cast(x, np.int32), np.int32([*[-(2**31)] * 4, -1, 300] * 11))
    assert_same(cast(x, np.int64), np.int64([*[-(2**63)] * 3, 3 * 10**9, -1, 300] * 11))
    assert_same(cast(x, np.uint8), np.uint8([0, 0, 0, 0, 255, 44] * 11))
    assert_same(cast(x, np.uint32), np.uint32([0, 0, 0, 3 * 10**9, 2**32 - 1, 300] * 11))
    assert cast(x, np.bool_).all()


@pytest.mark.parametrize(
    ("source", "dtype", "bits"),
    [(np.float32, ml_dtypes.bfloat16, 7), (np.float32, np.float16, 10), (float, np.float32, 23)],
)
def test_a_cast_may_truncate(source, dtype, bits):
    x = np.array([1 + 0.9 * 2.0**-bits, NAN], source)
    assert_same(cast(x, dtype, Truncate=True).astype(float), np.array([1, NAN]))
    assert_same(cast(x, dtype).astype(float), np.array([1 + 2.0**-bits, NAN]))


def test_strings_cannot_be_cast():
    with pytest.raises(tf.errors.UnimplementedError, match="Cast string to float"):
        cast(np.array([b"1"], object), np.float32)


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.float16, np.complex64])
@pytest.mark.parametrize("size", [0, 1, 9, 50_000])
def test_updates_in_place(size, dtype):
    x = (np.arange(size) % 100).astype(dtype)
    with tf.Graph().as_default(), tf.Session() as sess:
        variable = tf.Variable(x)
        sess.run(variable.initializer)
        assert_same(sess.run(tf.assign_add(variable, 2 * x)), 3 * x)
        assert_same(sess.run(tf.assign_sub(variable, x)), 2 * x)
