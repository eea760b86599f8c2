import itertools

import numpy as np
import pytest
from gpu_kit import DRIVER, FLOATS, agree, assert_close, data, with_gradients

import headrace as tf


def products(a_batch, b_batch, rows, depth, columns, dtype=np.float32, op=tf.matmul):
    for turns_a, turns_b in itertools.product([False, True], repeat=2):
        a = data((*a_batch, *((depth, rows) if turns_a else (rows, depth))), dtype)
        b = data((*b_batch, *((columns, depth) if turns_b else (depth, columns))), dtype)
        agree(lambda a, b, turns=(turns_a, turns_b): op(a, b, *turns), a, b)


@pytest.mark.kernels("MatMul")
@pytest.mark.parametrize("dtype", FLOATS)
def test_matrices(dtype):
    for shape in (
        (65, 17, 67),
        (9, 601, 8),
        (5, 33, 1),
        (2, 700, 3),
        (9, 0, 8),
        (3, 0, 2),
        (0, 4, 2),
    ):
        products((), (), *shape, dtype)


@pytest.mark.kernels("BatchMatMulV2 BatchMatMul")
def test_batches():
    for batches in [(3,), (3,)], [(2, 1), (3,)], [(3,), ()], [(), (2,)], [(0,), (0,)]:
        products(*batches, 9, 5, 11)
    products(
        (3,),
        (3,),
        2,
        5,
        3,
        op=lambda a, b, x, y: tf.raw_ops.BatchMatMul(x=a, y=b, adj_x=x, adj_y=y),
    )


@pytest.mark.slow_to_build
@pytest.mark.parametrize("dtype", FLOATS)
def test_large_matrices_by_the_library(dtype):
    products((), (), 101, 103, 105, dtype)


@pytest.mark.slow_to_build
def test_large_batches_by_the_library():
    for batches in [(3,), (3,)], [(), (3,)]:
        products(*batches, 71, 73, 75)


@pytest.mark.slow_to_build
def test_a_large_matrix_times_a_batch():
    agree(tf.matmul, data((513, 511)), data((2, 511, 515)))


@pytest.mark.slow_to_build
@pytest.mark.skipif(DRIVER == "cuda", reason="The emulator of cuBLAS is too slow for this size")
def test_a_batch_of_matrices_that_need_no_padding():
    agree(tf.matmul, data((2, 1024, 1024)), data((2, 1024, 1024), seed=1))


@pytest.mark.kernels("_AddMatMul")
@pytest.mark.parametrize("side", [35, pytest.param(103, marks=pytest.mark.slow_to_build)])
def test_a_product_adds_itself_to_a_total(side):
    agree(
        lambda a, b: tf.transpose(a) + tf.matmul(a, b),
        data((side, side)),
        data((side, side), seed=1),
    )


@pytest.mark.kernels("Conv2D Conv2DBackpropInput Conv2DBackpropFilter")
@pytest.mark.parametrize(
    ("images", "filters", "options"),
    [
        ((2, 9, 7, 9), (3, 3, 9, 11), {"padding": "SAME"}),
        ((2, 9, 8, 3), (3, 2, 3, 5), {"padding": "VALID", "strides": [2, 3]}),
        ((1, 9, 8, 8), (2, 3, 8, 8), {"padding": "SAME", "dilations": [2, 2]}),
        ((2, 5, 5, 8), (3, 3, 8, 9), {"padding": [[0, 0], [3, 1], [0, 2], [0, 0]], "strides": 2}),
        ((2, 8, 5, 7), (3, 3, 8, 9), {"padding": "SAME", "data_format": "NCHW"}),
        ((2, 5, 4, 16), (2, 2, 8, 18), {"padding": "SAME"}),
        ((3, 15, 15, 1), (3, 3, 1, 8), {"padding": "SAME"}),
    ],
)
def test_convolutions(images, filters, options):
    options = {"strides": 1, **options}
    agree(with_gradients(lambda x, w: tf.nn.conv2d(x, w, **options)), data(images), data(filters))


@pytest.mark.parametrize(
    ("images", "filters"), [((0, 4, 4, 2), (3, 3, 2, 3)), ((2, 4, 4, 2), (3, 3, 2, 0))]
)
def test_empty_convolutions(images, filters):
    agree(with_gradients(lambda x, w: tf.nn.conv2d(x, w, 1, "VALID")), data(images), data(filters))


@pytest.mark.kernels(
    " ".join(f"DepthwiseConv2dNative{p}" for p in ("", "BackpropInput", "BackpropFilter"))
)
@pytest.mark.parametrize("dtype", FLOATS)
def test_depthwise(dtype):
    convolve = with_gradients(lambda x, w: tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "SAME"))
    agree(convolve, data((2, 7, 6, 5), dtype), data((3, 2, 5, 2), dtype))


@pytest.mark.kernels(
    "Conv3D " + " ".join(f"Conv3DBackprop{p}{v}" for p in ("Input", "Filter") for v in ("", "V2"))
)
def test_volumes():
    window = {"strides": [1, 2, 1, 2, 1], "padding": "SAME"}

    def build(x, w):
        y, gradients = with_gradients(lambda x, w: tf.nn.conv3d(x, w, **window))(x, w)
        old = [tf.raw_ops.Conv3DBackpropInput, tf.raw_ops.Conv3DBackpropFilter]
        return y, gradients, [op(input=x, filter=w, out_backprop=y, **window) for op in old]

    agree(build, data((2, 5, 4, 3, 2)), data((2, 3, 2, 2, 3)))


@pytest.mark.kernels("MaxPool MaxPoolGrad MaxPoolV2 MaxPoolGradV2 AvgPool AvgPoolGrad")
@pytest.mark.parametrize("dtype", FLOATS)
def test_pooling(dtype):
    def second_version(x, sizes, strides, padding, layout):
        return tf.raw_ops.MaxPoolV2(
            input=x, ksize=sizes, strides=strides, padding=padding, data_format=layout
        )

    windows = [
        ([1, 2, 2, 1], [1, 2, 2, 1], "VALID", "NHWC"),
        ([1, 3, 2, 1], [1, 2, 1, 1], "SAME", "NHWC"),
        ([1, 1, 3, 2], [1, 1, 1, 3], "SAME", "NCHW"),
    ]
    pools = [tf.nn.max_pool, tf.nn.avg_pool, second_version]
    for pool, window, batch in itertools.product(pools, windows, [2, 0]):
        # Rounding makes ties.
        x = data((batch, 7, 5, 6), dtype).round()
        agree(with_gradients(lambda x, pool=pool, window=window: pool(x, *window)), x)
    agree(
        lambda x: tf.nn.max_pool(x, [1, 1, 1, 3], [1, 1, 1, 3], "VALID"), data((2, 3, 2, 6), dtype)
    )


@pytest.mark.kernels("MaxPool3D MaxPool3DGrad AvgPool3D AvgPool3DGrad")
def test_pooling_of_volumes():
    for pool in tf.nn.max_pool3d, tf.nn.avg_pool3d:
        build = with_gradients(
            lambda x, pool=pool: pool(x, [1, 2, 3, 2, 1], [1, 1, 2, 2, 1], "SAME")
        )
        agree(build, data((2, 3, 5, 4, 3)).round())


@pytest.mark.slow_to_build
@pytest.mark.skipif(DRIVER == "cuda", reason="Only CLBlast takes offsets")
def test_operands_far_into_the_memory():
    value, x = tf.placeholder(tf.float32, []), tf.placeholder(tf.float32, [103, 103])
    ballast = tf.Variable(tf.fill([260 << 20], value))
    config = tf.ConfigProto(device_count={"GPU": 1})
    config.gpu_options.experimental.virtual_devices.add(memory_limit_mb=[2200])
    a = data((103, 103))
    with tf.Session(config=config) as session:
        session.run(ballast.initializer, {value: 0})
        assert_close(session.run(x @ x, {x: a}), a @ a)
