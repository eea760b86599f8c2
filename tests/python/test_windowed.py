"""The functions of tf.nn for convolution, pooling and normalization, and their bad inputs."""

import numpy as np
import pytest
import window_references as ref
from finite_differences import check_gradients
from sample import signed

import headrace as tf

X, W = signed(2, 7, 8, 3), signed(3, 2, 3, 4)
ONES, TWOS = [1, 1, 1, 1], [1, 2, 2, 1]


def unshaped(array):
    """A tensor whose rank alone is known until it runs."""
    return tf.placeholder_with_default(array, [None] * array.ndim)


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("convert", [tf.constant, unshaped])
def test_dilated_convolution(count, padding, first, convert, session):
    x, w = signed(2, *[7, 8, 6][:count], 3), signed(*[3, 2, 2][:count], 3, 4)
    rates, layout = [2, 3, 1][:count], "NC" + "DHW"[-count:] if first else None
    images = convert(np.moveaxis(x, -1, 1) if first else x)
    y = tf.nn.convolution(images, w, padding, dilation_rate=rates, data_format=layout)
    assert y.shape[1 if first else -1] == 4
    y = np.moveaxis(session.run(y), 1 if first else -1, -1)
    np.testing.assert_allclose(y, ref.convolve(x, w, [1] * count, padding, rates))


@pytest.mark.parametrize("count", [1, 2, 3])
def test_transposed_convolution(count, session):
    shape = [2, *[7, 8, 6][:count], 3]
    w, dy = signed(*[3, 2, 2][:count], 3, 4), signed(2, *[4, 4, 3][:count], 4)
    for given in (shape, tf.constant(shape)):
        dx = session.run(tf.nn.conv_transpose(dy, w, given, 2))
        np.testing.assert_allclose(dx, ref.to_input(shape, w, dy, [2] * count, "SAME"))


def test_atrous_and_separable(session):
    y = ref.convolve(X, W, [1, 1], "VALID", [2, 2])
    np.testing.assert_allclose(session.run(tf.nn.atrous_conv2d(X, W, 2, "VALID")), y)
    dx = session.run(tf.nn.atrous_conv2d_transpose(y, W, X.shape, 2, "VALID"))
    np.testing.assert_allclose(dx, ref.to_input(X.shape, W, y, [1, 1], "VALID", [2, 2]))
    mixing = signed(1, 1, 12, 5)
    y = session.run(tf.nn.separable_conv2d(X, W, mixing, ONES, "SAME", rate=[2, 3]))
    depthwise = ref.convolve(X, W.reshape(3, 2, 1, 12), [1, 1], "SAME", [2, 3])
    np.testing.assert_allclose(y, depthwise @ mixing[0, 0])


@pytest.mark.parametrize("count", [1, 2, 3])
def test_pooling_in_every_rank(count, session):
    x, window = signed(2, *[7, 8, 6][:count], 3), [3] * count
    for pool, reference in ((tf.nn.max_pool_v2, ref.max_pool), (tf.nn.avg_pool_v2, ref.avg_pool)):
        y = session.run(pool(x, 3, 2, "SAME"))
        np.testing.assert_allclose(y, reference(x, window, [2] * count, "SAME"))
    y = session.run(tf.nn.pool(x, window, "MAX", "VALID", dilation_rate=[2] * count))
    np.testing.assert_allclose(y, ref.max_pool(x, window, [1] * count, "VALID", [2] * count))


def test_pooling_integers_and_channels(session):
    x = np.arange(24).reshape(1, 2, 2, 6) + 2**60
    assert (session.run(tf.nn.max_pool(tf.constant(x), 2, 2, "VALID")) == x[:, 1:, 1:]).all()
    threes = [1, 1, 1, 3]
    y = session.run(tf.nn.max_pool(tf.constant(X), threes, threes, "VALID"))
    assert (y == X.max(3, keepdims=True)).all()


def test_ties_get_the_gradient_once_in_two_dimensions_and_each_in_three(session):
    flat, solid = tf.ones([1, 1, 2, 1]), tf.ones([1, 1, 1, 2, 1])
    pooled = [tf.nn.max_pool_v2(x, 2, 2, "SAME") for x in (flat, solid)]
    gradients = session.run(tf.gradients(pooled, [flat, solid]))
    assert [g.ravel().tolist() for g in gradients] == [[1, 0], [1, 1]]


def test_erosion_is_the_dual_of_dilation(session):
    kernel = signed(2, 2, 3)
    y = session.run(tf.nn.erosion2d(X, kernel, ONES, ONES, "VALID"))
    differences = ref.windows(X, [2, 2], [1, 1], "VALID") - kernel[::-1, ::-1].reshape(4, 3)
    np.testing.assert_allclose(y, differences.min(-2))


def test_fractional_pooling_draws_anew_unless_it_is_deterministic(session):
    x = tf.zeros([1, 100, 100, 1])
    for repeats in (False, True):
        rows = tf.nn.fractional_max_pool(x, [1, 1.5, 1.5, 1], deterministic=repeats)[1]
        assert np.array_equal(session.run(rows), session.run(rows)) == repeats


@pytest.mark.parametrize("data_format", ["NHWC", "NCHW"])
@pytest.mark.parametrize(
    "given", [{}, {"mean": np.ones(3), "variance": np.ones(3), "is_training": False}]
)
def test_batch_norm_has_higher_derivatives(data_format, given):
    def normalize(x, scale):
        return tf.nn.fused_batch_norm(x * x, scale, scale, data_format=data_format, **given)[0] ** 2

    check_gradients(normalize, signed(2, 3, 2, 3), signed(3), order=3)


def test_empty_operands_give_zero_gradients(session):
    x, w, scale = tf.zeros([0, 4, 4, 3]), tf.ones([3, 3, 3, 2]), tf.ones([2])
    y, mean, _ = tf.nn.fused_batch_norm(tf.nn.conv2d(x, w, 1, "SAME"), scale, scale)
    y = tf.nn.avg_pool(tf.nn.max_pool(tf.nn.lrn(y), 2, 2, "SAME"), 2, 1, "SAME")
    dx, dw, dscale = session.run(tf.gradients(y, [x, w, scale]))
    assert dx.shape == (0, 4, 4, 3)
    assert not dw.any()
    assert not dscale.any()
    assert np.isnan(session.run(mean)).all()


def test_an_empty_image_may_be_all_padding(session):
    x, margins = tf.zeros([1, 0, 2, 1]), [[0, 0], [1, 1], [0, 0], [0, 0]]
    assert session.run(tf.nn.conv2d(x, tf.ones([2, 2, 1, 1]), 1, margins)).tolist() == [[[[0]]]]
    assert session.run(tf.space_to_batch(x, margins[1:3], 2)).tolist() == [[[[0]]]] * 4


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: tf.nn.conv2d(x, W, [2, 1, 1, 1], "SAME"),
        lambda x: tf.nn.conv2d(x, signed(3, 3, 2, 4), 1, "SAME"),
        lambda x: tf.nn.conv2d(x, signed(9, 3, 3, 4), 1, "VALID"),
        lambda x: tf.nn.conv2d_transpose(x, signed(2, 2, 5, 3), [2, 20, 16, 5], 2),
        lambda x: tf.nn.conv2d_transpose(x, signed(2, 2, 5, 4), [2, 14, 16, 5], 2),
        lambda x: tf.nn.conv2d_backprop_filter(x, W.shape, x, ONES, "SAME"),
        lambda x: tf.nn.depthwise_conv2d(x, signed(2, 2, 4, 1), ONES, "SAME"),
        lambda x: tf.nn.dilation2d(x, signed(2, 2, 4), ONES, ONES, "SAME"),
        lambda x: tf.nn.fused_batch_norm(x, signed(4), signed(4))[0],
        lambda x: tf.nn.lrn(x, -1),
        lambda x: tf.nn.fractional_avg_pool(x, [1, 9, 1, 1])[0],
        lambda x: tf.space_to_batch(x, [[0, 0], [0, 0]], 2),
        lambda x: tf.batch_to_space_nd(x, [2], [[9, 9]]),
        lambda x: tf.depth_to_space(x, 2),
        lambda x: tf.raw_ops.MaxPoolGradGrad(
            orig_input=x, orig_output=x, grad=x, ksize=TWOS, strides=TWOS, padding="SAME"
        ),
        lambda x: tf.raw_ops.MaxPoolGradWithArgmax(
            input=x,
            grad=x,
            argmax=np.full(X.shape, X[0].size),
            ksize=ONES,
            strides=ONES,
            padding="SAME",
        ),
        lambda x: tf.raw_ops.FractionalAvgPoolGrad(
            orig_input_tensor_shape=X.shape,
            out_backprop=x,
            row_pooling_sequence=np.arange(8) * 2,
            col_pooling_sequence=np.arange(9),
        ),
    ],
)
def test_mistakes_that_only_a_run_finds(mistake, session):
    result = mistake(unshaped(X))
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(result)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: tf.nn.conv2d(X, W, 0, "SAME"), "positive"),
        (lambda: tf.nn.conv2d(X, W, [1, 1, 1], "SAME"), "entries"),
        (lambda: tf.nn.conv2d(X, W, 1, [[1, 1]] * 4), "explicit_paddings"),
        (lambda: tf.nn.convolution(X, W, "SAME", 2, 2), "both exceed"),
        (lambda: tf.nn.max_pool(X, 0, 1, "SAME"), "positive"),
        (lambda: tf.nn.pool(X, [2, 2], "MAX", "SAME", [2, 2]), "VALID"),
        (lambda: tf.space_to_batch_nd(X, [0], [[0, 0]]), "positive"),
    ],
)
def test_mistakes_that_building_finds(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


def test_huge_windows_neither_overflow_nor_hang(session):
    most = 2**31 - 1
    y = session.run(tf.nn.max_pool(tf.constant(X), most, most, "SAME"))
    assert (y == X.max((1, 2), keepdims=True)).all()
    x, w = tf.constant(X), tf.constant(W)
    gradients = session.run(tf.gradients(tf.nn.conv2d(x, w, most, "VALID"), [x, w]))
    np.testing.assert_allclose(gradients[0][0, :3, :2], W.sum(-1))
    with pytest.raises((tf.errors.InvalidArgumentError, tf.errors.ResourceExhaustedError)):
        session.run(tf.nn.conv2d(X, W, 1, "SAME", dilations=most))


@pytest.mark.parametrize(
    ("build", "forward", "backward"),
    [
        (lambda x, w: tf.nn.conv2d(x, w, 1, "SAME"), 1, 4),
        (lambda x, w: tf.nn.atrous_conv2d(x, w, 2, "SAME"), 13, 6),
        (lambda x, w: tf.nn.depthwise_conv2d(x, w, ONES, "SAME"), 3, 5),
        (lambda x, w: tf.nn.conv2d_transpose(x, w, [2, 8, 8, 3], 1), 2, 4),
        (lambda x, _: tf.nn.avg_pool(x, 2, 2, "SAME"), 1, 3),
        (lambda x, _: tf.nn.fused_batch_norm(x, [1.0] * 3, [0.0] * 3)[0], 5, 7),
    ],
)
def test_calls_add_as_many_nodes_as_in_tensorflow(build, forward, backward, graph):
    x, w = tf.placeholder(tf.float32, [2, 8, 8, 3]), tf.placeholder(tf.float32, [3, 3, 3, 3])
    y = build(x, w)
    assert len(graph.get_operations()) == 2 + forward
    tf.gradients(y, [x, w], y)
    assert len(graph.get_operations()) == 2 + forward + backward
