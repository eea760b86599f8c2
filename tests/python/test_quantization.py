"""Quantized dtypes, the gradients of fake quantization, and bad ranges."""

import numpy as np
import pytest
from finite_differences import check_gradients

import headrace as tf

Q = tf.quantization
DTYPES = [tf.qint8, tf.quint8, tf.qint16, tf.quint16, tf.qint32]


@pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: dtype.name)
@pytest.mark.parametrize("use_resource", [False, True])
def test_levels_are_stored_and_moved(session, dtype, use_resource):
    values = np.arange(6).reshape(2, 3)
    fed = tf.placeholder(dtype, [2, 3])
    variable = tf.Variable(tf.constant(values, dtype), trainable=False, use_resource=use_resource)
    session.run(variable.initializer)
    joined = tf.concat([tf.transpose(variable), tf.reshape(fed, [3, 2])[::-1]], 1)
    moved = tf.stack([tf.gather(joined, 2), tf.zeros([4], dtype), tf.tile(joined[0, :2], [2])])
    assert session.run(moved, {fed: values}).tolist() == [[2, 5, 0, 1], [0] * 4, [0, 3, 0, 3]]
    assert session.run(variable.assign(fed), {fed: values + 1}).tolist() == (values + 1).tolist()


@pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: dtype.name)
@pytest.mark.parametrize("mode", ["MIN_COMBINED", "MIN_FIRST", "SCALED"])
def test_a_round_trip_is_within_one_step(session, dtype, mode):
    x = np.linspace(0, 3, 50, dtype=np.float32)
    restored = tf.dequantize(*tf.quantize(x, -1.0, 3.0, dtype, mode), mode)
    np.testing.assert_allclose(session.run(restored), x, atol=max(6 / 256**dtype.size, 1e-6))


@pytest.mark.ops(
    "FakeQuantWithMinMaxArgs",
    "FakeQuantWithMinMaxVars",
    "FakeQuantWithMinMaxVarsPerChannel",
    gradients=True,
)
def test_fine_fake_quantization_has_the_gradient_of_clipping():
    x = np.float32([[-0.4, 0.05], [0.02, 0.5]])
    low, high = np.float32([-0.1, -0.15]), np.float32([0.1, 0.12])
    check_gradients(lambda x: Q.fake_quant_with_min_max_args(x, -0.1, 0.1, 16), x)
    check_gradients(lambda *t: Q.fake_quant_with_min_max_vars(*t, 16), x, low[0], high[0])
    check_gradients(lambda *t: Q.fake_quant_with_min_max_vars_per_channel(*t, 16), x, low, high)


@pytest.mark.ops(
    "QuantizeAndDequantize", "QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3", gradients=True
)
def test_a_fine_round_trip_has_the_gradient_of_the_identity():
    def versions(x):
        return [
            tf.raw_ops.QuantizeAndDequantize(input=x, num_bits=50),
            Q.quantize_and_dequantize(x, 0, 0, num_bits=50),
            tf.raw_ops.QuantizeAndDequantizeV3(input=x, input_min=-2, input_max=2, num_bits=50),
        ]

    check_gradients(versions, np.float64([-1, 0.3, 0.7]))


def test_empty_tensors(session):
    x, low, high = tf.quantize(np.zeros([2, 0], np.float32), -1.0, 1.0, tf.quint8)
    product = tf.raw_ops.QuantizedMatMul(
        a=x, b=x, min_a=low, max_a=high, min_b=low, max_b=high, transpose_b=True
    )
    assert session.run(product.out).tolist() == [[0, 0], [0, 0]]
    assert session.run(Q.fake_quant_with_min_max_vars_gradient([], [], -1.0, 1.0))[1:] == (0, 0)


@pytest.mark.parametrize(
    "build",
    [
        lambda: tf.quantize([1.0], 1.0, 0.0, tf.quint8),
        lambda: tf.quantize([1.0], 0.0, 1.0, tf.quint8, "MIN_FIRST", "HALF_TO_EVEN"),
        lambda: tf.quantize([1.0], tf.placeholder_with_default(tf.zeros([0]), None), 1.0, tf.qint8),
        lambda: Q.fake_quant_with_min_max_args([1.0], 1, 1),
        lambda: Q.fake_quant_with_min_max_args([1.0], num_bits=17),
        lambda: Q.quantize_and_dequantize([1.0], 1.0, 0.0, range_given=True),
        lambda: Q.quantize_and_dequantize([1.0], 0.0, 0.0, num_bits=62),
    ],
)
def test_bad_settings_fail_when_run(session, build):
    result = build()
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(result)
