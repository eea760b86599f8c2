import numpy as np
import pytest
from gpu_kit import FLOATS, agree, data, with_gradients

import headrace as tf


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((7, 3), [1]),
        ((3, 1031), [1]),
        ((67, 35), [0]),
        ((20011,), [0]),
        ((4099, 3), [0]),
        ((5, 33, 7), [1]),
        ((5, 3, 7, 2), [0, 2]),
        ((0, 3), [0]),
        ((3, 0), [0]),
    ],
)
def test_sums_and_means(shape, axes):
    agree(lambda x: [tf.reduce_sum(x, axes), tf.reduce_mean(x, axes)], data(shape, low=0))


@pytest.mark.kernels("Sum Mean Prod Max Min")
@pytest.mark.parametrize("dtype", [*FLOATS, np.int32, np.int64])
def test_each_rule(dtype):
    rules = [tf.reduce_sum, tf.reduce_mean, tf.reduce_prod, tf.reduce_max, tf.reduce_min]
    for shape, axis in ((5, 19), 1), ((5, 19), 0), ((5, 0), 1):
        agree(
            lambda x, axis=axis: [rule(x, axis) for rule in rules],
            data(shape, dtype, -9, 9),
            shapes=[None],
        )


@pytest.mark.kernels("Any All")
def test_logic():
    x = data((70, 3), bool)
    agree(
        lambda x: [rule(x, axis) for rule in (tf.reduce_any, tf.reduce_all) for axis in (0, 1)], x
    )


@pytest.mark.kernels("BiasAddGrad L2Loss")
def test_sums_of_layers():
    def build(x):
        biases = [tf.raw_ops.BiasAddGrad(out_backprop=x, data_format=f) for f in ("NHWC", "NCHW")]
        return biases, tf.nn.l2_loss(x)

    agree(build, data((9, 5, 31, 7), low=0))


@pytest.mark.kernels("ArgMax ArgMin Max")
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_the_first_extreme_wins_and_nan_never_does(dtype):
    x = data((5, 301, 3), dtype, -9, 9).round()
    if dtype is np.float32:
        x[0, 0], x[1] = np.nan, np.nan

    def build(x):
        return [[tf.argmax(x, axis), tf.argmin(x, axis)] for axis in range(3)], tf.reduce_max(x, 1)

    agree(build, x, slack=0)


@pytest.mark.kernels(
    "Softmax LogSoftmax SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits"
)
@pytest.mark.parametrize("dtype", FLOATS)
def test_softmax(dtype):
    def build(x, weights, labels):
        return [
            tf.nn.softmax(x),
            tf.nn.log_softmax(x),
            tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=x, labels=weights),
            tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=x, labels=weights[:1]),
            tf.raw_ops.SparseSoftmaxCrossEntropyWithLogits(features=x, labels=labels),
        ]

    for rows, columns in (131, 10), (3, 1031), (2, 1), (0, 4):
        x, weights = data((rows, columns), dtype, -20, 20), data((rows, columns), dtype, 0, 1)
        agree(build, x + 500, weights, data((rows,), np.int32, 0, columns))


@pytest.mark.kernels(
    " ".join(
        f"FusedBatchNorm{kind}{version}" for kind in ("", "Grad") for version in ("", "V2", "V3")
    )
)
@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("is_training", [True, False])
def test_batch_norm(layout, is_training):
    def build(x, scale, offset, mean, variance):
        results = []
        for version in "", "V2", "V3":
            outputs = getattr(tf.raw_ops, f"FusedBatchNorm{version}")(
                x=x, scale=scale, offset=offset, mean=mean, variance=variance,
                is_training=is_training, data_format=layout,
            )  # fmt: skip
            results += [outputs, tf.gradients(outputs[0], [x, scale, offset], x[::-1, ::-1])]
        return results

    for batch in 3, 0:
        vectors = [data((5,), low=0.5, seed=i) for i in range(4)]
        agree(build, data((batch, 5, 7, 5)), *vectors, slack=5)


@pytest.mark.kernels("LRN LRNGrad")
@pytest.mark.parametrize("radius", [1, 9])
def test_response_normalization(radius):
    agree(with_gradients(lambda x: tf.nn.lrn(x, radius, 1.5, 0.3, 0.75)), data((2, 3, 3, 7)))


@pytest.mark.kernels("Cumsum Cumprod")
@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_running_totals(dtype):
    def build(x):
        return [
            rule(x, axis, exclusive, reverse)
            for rule in (tf.cumsum, tf.cumprod)
            for axis, exclusive, reverse in [
                (0, False, False),
                (1, True, False),
                (1, False, True),
                (2, True, True),
            ]
        ]

    for shape in (3, 37, 5), (2, 1, 1301), (2, 0, 3):
        agree(
            build,
            data(shape, dtype, 0.9, 1.1) if dtype is np.float32 else data(shape, dtype, -9, 9),
        )


@pytest.mark.kernels("CheckNumerics")
def test_check_numerics(session):
    for size in 1301, 0:
        agree(lambda x: tf.check_numerics(x, "x"), data((size,)), slack=0)
    x = tf.placeholder(tf.float32, [2])
    for values, kinds in (
        ([1, np.inf], "Inf"),
        ([np.nan, 1], "NaN"),
        ([-np.inf, np.nan], "Inf and NaN"),
    ):
        with pytest.raises(
            tf.errors.InvalidArgumentError, match=f"odd : Tensor had {kinds} values"
        ):
            session.run(tf.check_numerics(x, "odd"), {x: values})
