"""Quantized tensors and fake quantization. The outputs are those of TensorFlow 1.15."""

import numpy as np
from sample import Sample

import headrace as tf

X = np.float32([-9, -1, -0.31, 0, 0.5, 0.8, 9])
DY = np.float32([1, 2, 4, 8, 16, 32, 64])


def levels(values, dtype):
    return np.array(values, dtype.as_numpy_dtype)


IMAGE = levels([1, 2, 2, 2, 5, 255, 7, 9, 250], tf.quint8).reshape(1, 3, 3, 1)
SLIDE = {"input": IMAGE, "max_input": 5.0, "strides": [1, 1, 1, 1], "padding": "SAME"}


def pooled(op, expected):
    outputs = (np.reshape(expected, IMAGE.shape), -1, 5)
    return Sample(op, outputs, min_input=-1.0, ksize=[1, 2, 2, 1], **SLIDE)


def convolved(low, expected, bound):
    return Sample(
        "QuantizedConv2D",
        (np.reshape(expected, IMAGE.shape), -bound, bound),
        filter=levels([1, 2, 3, 200], tf.quint8).reshape(2, 2, 1, 1),
        min_input=low,
        min_filter=-2.0,
        max_filter=3.0,
        **SLIDE,
    )


def quantize(expected, x, low, high, dtype, mode, **more):
    return Sample(
        "QuantizeV2",
        expected,
        input=np.float32(x),
        min_range=low,
        max_range=high,
        T=dtype,
        mode=mode,
        **more,
    )


def dequantize(expected, low, high, mode):
    x = levels([-128, -127, 0, 1, 127], tf.qint8)
    return Sample("Dequantize", expected, input=x, min_range=low, max_range=high, mode=mode)


def round_trip(version, expected, **arguments):
    return Sample("QuantizeAndDequantize" + version, expected, input=X, **arguments).varying()


WIDE = {
    "input": levels([-(2**29), 0, 2**27, 2**30], tf.qint32),
    "input_min": -8.0,
    "input_max": 8.0,
}
# Zero falls between two levels, so the range moves to [-3, 4].
MOVED = {"min": -2.5, "max": 4.5, "num_bits": 3}
# The first channel has no range yet.
CHANNELS = {
    "inputs": np.float32([[1, -3], [-1, 3]]),
    "min": np.float32([0, -1]),
    "max": np.float32([0, 2]),
    "num_bits": 2,
}

SAMPLES = [
    quantize(
        ([0, 64, 128, 255, 0], 0, 2), [-1, 0.5, 1, 3, np.nan], 1.0, 2.0, tf.quint8, "MIN_COMBINED"
    ),
    quantize(([0, 128, 255], 0, 0.01), [0, 0.005, 1], 0.0, 0.0, tf.quint8, "MIN_COMBINED"),
    quantize(
        ([-128, -127, -1, 1], 0, 255),
        [0.5, 1.5, 127.5, 128.5],
        0.0,
        255.0,
        tf.qint8,
        "MIN_COMBINED",
    ),
    quantize(
        ([-32768, -12823, -4275, 32767], -1, 1.3),
        [-2, -0.3, 0, 2],
        -1.0,
        1.3,
        tf.qint16,
        "MIN_FIRST",
    ),
    quantize(
        ([-128, -10, 16, 127], -4, 3.96875), [-9, -0.3, 0.5, 9], -4.0, 2.0, tf.qint8, "SCALED"
    ),
    quantize(
        ([-2, 0, 2], -128, 127),
        [-2.5, 0.5, 1.5],
        -127.0,
        127.0,
        tf.qint8,
        "SCALED",
        round_mode="HALF_TO_EVEN",
    ),
    dequantize([-1, -0.98824, 0.50588, 0.51765, 2], -1.0, 2.0, "MIN_COMBINED"),
    dequantize([-1.09412, -1.08196, 0.46196, 0.47412, 2.00588], -1.1, 2.0, "MIN_FIRST"),
    dequantize([-4, -3.96875, 0, 0.03125, 3.96875], -4.0, 2.0, "SCALED"),
    Sample("RequantizationRange", (-2, 4), **WIDE),
    Sample("QuantizeDownAndShrinkRange", ([0, 85, 106, 255], -2, 4), **WIDE, out_type=tf.quint8),
    Sample(
        "Requantize",
        ([0, 68, 100, 255], -1.1, 3),
        **WIDE,
        requested_output_min=-1.1,
        requested_output_max=3.0,
        out_type=tf.quint8,
    ),
    Sample(
        "QuantizedMatMul",
        ([[5494, -1284], [39316, 32620]], -435936.72, 435936.72),
        a=levels([[1, 2, 200], [4, 5, 6]], tf.quint8),
        b=levels([[7, 9, 11], [8, 100, 12]], tf.quint8),
        min_a=-1.0,
        max_a=2.3,
        min_b=-3.0,
        max_b=1.0,
        transpose_b=True,
    ),
    pooled("QuantizedAvgPool", [2, 66, 128, 5, 129, 252, 8, 129, 250]),
    pooled("QuantizedMaxPool", [5, 255, 255, 9, 255, 255, 9, 250, 250]),
    convolved(-1.0, [8677, 32779, -16847, 8173, 6290, -41905, 7036, -17266, -20907], 990765.3),
    convolved(
        1.0, [-12937, 11165, -38247, -13441, -15324, -63305, -14471, -38773, -31714], 660510.25
    ),
    Sample(
        "QuantizedConcat",
        ([0, 51, 128, 64, 69, 255], -1, 5),
        concat_dim=0,
        values=[levels([0, 100, 255], tf.quint8), levels([0, 7, 255], tf.quint8)],
        input_mins=[-1.0, 0.5],
        input_maxes=[2.0, 5.0],
    ),
    round_trip(
        "",
        np.array([-4, -2, 0, 0, 1, 1, 3]) * 2 / 3,
        num_bits=3,
        range_given=True,
        input_min=-0.5,
        input_max=2.0,
    ),
    round_trip(
        "V2",
        np.array([0, 0, 0, 0, 2, 3, 7]) * 2 / 7,
        input_min=-0.5,
        input_max=2.0,
        signed_input=False,
        num_bits=3,
        range_given=True,
    ),
    round_trip(
        "V3", np.array([-8, -7, -2, 0, 4, 6, 7]) / 7, input_min=-1.0, input_max=1.0, num_bits=4
    ),
    Sample("FakeQuantWithMinMaxArgs", [-3, -1, 0, 0, 1, 1, 4], inputs=X, **MOVED).varying(),
    Sample("FakeQuantWithMinMaxVars", [-3, -1, 0, 0, 1, 1, 4], inputs=X, **MOVED).varying(),
    Sample("FakeQuantWithMinMaxVarsPerChannel", [[0, -1], [0, 2]], **CHANNELS).varying(),
    Sample("FakeQuantWithMinMaxArgsGradient", DY * (abs(X) < 9), gradients=DY, inputs=X, **MOVED),
    Sample(
        "FakeQuantWithMinMaxVarsGradient",
        (DY * (abs(X) < 9), 1, 64),
        gradients=DY,
        inputs=X,
        **MOVED,
    ),
    Sample(
        "FakeQuantWithMinMaxVarsPerChannelGradient",
        ([[1, 0], [4, 0]], [0, 2], [0, 8]),
        gradients=DY[:4].reshape(2, 2),
        **CHANNELS,
    ),
]
