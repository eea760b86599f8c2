import numpy as np
import pytest
from gpu_kit import FLOATS, agree, data

import headrace as tf

UNARY = """Neg Abs Square Reciprocal Inv Floor Ceil Round Rint Sqrt Rsqrt Exp Expm1 Log Log1p Sin
Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Erf Erfc Lgamma IsNan IsInf IsFinite Tanh Sigmoid
Relu Relu6 LeakyRelu Elu Selu Softplus Softsign Sign"""
COMPARISONS = "Maximum Minimum Equal NotEqual Less LessEqual Greater GreaterEqual"
BINARY = f"""Add AddV2 Sub Mul Div RealDiv DivNoNan MulNoNan Xdivy FloorDiv Mod TruncateMod
FloorMod Pow SquaredDifference Atan2 ReciprocalGrad InvGrad SqrtGrad RsqrtGrad TanhGrad SigmoidGrad
ReluGrad Relu6Grad LeakyReluGrad EluGrad SeluGrad SoftplusGrad SoftsignGrad {COMPARISONS}"""
INTEGER_UNARY = "Neg Abs Square Sign Invert Relu Relu6"
INTEGER_BINARY = f"""Add Sub Mul Div TruncateDiv Mod FloorDiv FloorMod SquaredDifference BitwiseAnd
BitwiseOr BitwiseXor ReluGrad Relu6Grad {COMPARISONS}"""


def call(op, *operands):
    names = [name for name, *_ in tf._core.op_schema(op)[0]]
    return getattr(tf.raw_ops, op)(**dict(zip(names, operands, strict=True)))


def fused(unary, binary):
    """Every op's result. Each is also added to a total, which joins them in few kernels."""

    def build(x, y):
        results, total = {}, x
        for op in [*unary.split(), *binary.split()]:
            results[op] = call(op, x) if op in unary.split() else call(op, x, y)
            total += tf.cast(results[op], x.dtype)
        return [*results.values(), tf.equal(total, total) | tf.not_equal(total, total)]

    return build


def all_pairs(values, dtype):
    return [each.copy() for each in np.meshgrid(*[np.array(values, dtype)] * 2)]


@pytest.mark.kernels(f"{UNARY} {BINARY} Cast LogicalOr")
@pytest.mark.parametrize("dtype", FLOATS)
def test_floating_point_formulas(dtype):
    values = [0, 0.3, -0.7, 0.5, 1, -1, 1.7, 2, -2.5, 3, 6.5, np.inf, -np.inf, np.nan]
    agree(fused(UNARY, BINARY), *all_pairs(values, dtype))


@pytest.mark.kernels(f"{INTEGER_UNARY} {INTEGER_BINARY}")
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integer_formulas_wrap_around(dtype):
    limits = np.iinfo(dtype)
    x, y = all_pairs([0, 1, -1, 2, -3, 7, -8, 100, limits.min, limits.max], dtype)
    agree(fused(INTEGER_UNARY, INTEGER_BINARY), x, np.where(y == 0, 5, y).astype(dtype))


@pytest.mark.kernels("LogicalAnd LogicalOr LogicalNot Select SelectV2")
def test_logic_takes_any_byte_for_true():
    p = np.array([0, 1, 2, 255] * 25, np.uint8).reshape(10, 10).view(bool)
    q, x = data((10, 10), bool), data((10, 10))
    build = lambda p, q, x: [tf.where_v2(~p | q, tf.where(p & q, x, -x), 1.0)]  # noqa: E731
    expected = np.where(
        (p.view(np.uint8) == 0) | q, np.where((p.view(np.uint8) != 0) & q, x, -x), 1
    )
    with tf.Session() as session:
        holes = [tf.placeholder(a.dtype, a.shape) for a in (p, q, x)]
        got = session.run(build(*holes), dict(zip(holes, (p, q, x), strict=True)))
    np.testing.assert_array_equal(got[0], expected)
    agree(build, p.view(np.uint8) != 0, q, x)


@pytest.mark.kernels("Select")
def test_select_by_rows():
    agree(tf.where, data((7,), bool), data((7, 5)), data((7, 5), seed=1))


@pytest.mark.kernels("Cast")
def test_casts():
    def build(x):
        single = tf.raw_ops.Cast(x=x, DstT=tf.float32, Truncate=True)
        results = [single, *(tf.cast(x, to) for to in (tf.float32, tf.int32, tf.int64, tf.bool))]
        results += [tf.cast(single, tf.int32), tf.cast(results[3], tf.int32)]
        results.append(tf.cast(results[2], tf.uint8))
        return results, tf.add_n([tf.cast(each, tf.float64) for each in results])

    values = [0, 0.1, -0.9, 1 + 2**-24 + 2**-30, 255.5, -300.7, 3e9, -3e9, 1e19, np.inf, np.nan]
    agree(build, np.tile(values, (9, 1)), slack=0)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((257, 3), (3,)),
        ((5, 1, 7), (3, 1)),
        ((2, 3, 1, 5), (2, 1, 4, 5)),
        ((300,), ()),
        ((0, 3), (3,)),
    ],
)
def test_broadcasts(left, right):
    agree(lambda x, y: x * y + x, data(left), data(right), slack=0)


@pytest.mark.kernels("BiasAdd BiasAddV1")
def test_biases():
    def build(x, bias):
        by_rows = tf.nn.bias_add(x, bias, "NCHW")
        return by_rows, tf.raw_ops.BiasAddV1(value=tf.nn.bias_add(x, bias), bias=bias)

    agree(build, data((2, 3, 5, 3)), data((3,)), slack=0)


@pytest.mark.kernels("AddN")
@pytest.mark.parametrize("count", [3, 95])
def test_long_sums(count):
    agree(lambda *xs: tf.add_n(xs), *[data((5, 3), seed=i) for i in range(count)], slack=0)


def test_shapes_that_do_not_broadcast_are_unequal():
    def build(x, y):
        return [
            op(x=x, y=y, incompatible_shape_error=False)
            for op in (tf.raw_ops.Equal, tf.raw_ops.NotEqual)
        ]

    assert agree(build, data((3,)), data((2,))) == [False, True]
