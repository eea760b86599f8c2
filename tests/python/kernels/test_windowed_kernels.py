"""Convolution, pooling and normalization, at sizes that reach every method and every edge."""

import numpy as np
import pytest
import window_references as ref

import headrace as tf

TOLERANCES = {np.float16: 2e-3, np.float32: 2e-5, np.float64: 1e-12}


def noise(shape, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(dtype)


def run(build, *arrays):
    """The results, which must have the same bits on one thread and on three."""
    xs = [tf.placeholder(array.dtype, array.shape) for array in arrays]
    fetches, results = build(*xs), []
    for threads in (1, 3):
        with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session:
            results.append(session.run(fetches, dict(zip(xs, arrays, strict=True))))
    np.testing.assert_equal(*results)
    return results[0]


def assert_close(results, references, dtype=np.float32):
    for result, reference in zip(results, references, strict=True):
        assert result.shape == reference.shape
        bound = TOLERANCES[dtype] * max(1, abs(reference).max(initial=0))
        np.testing.assert_allclose(result, reference, rtol=0, atol=bound)


def check_convolution(x_shape, w_shape, strides, padding, rates, dtype=np.float32, first=False):
    x, w = noise(x_shape, dtype), noise(w_shape, dtype)
    window = (strides, padding, rates)
    y = ref.convolve(x.astype(float), w.astype(float), *window)
    dy = noise(y.shape, dtype, 1)
    convolve, letters = (tf.nn.conv2d, "HW") if len(strides) == 2 else (tf.nn.conv3d, "DHW")

    def moved(images):
        return np.moveaxis(images, -1, 1) if first else images

    def build(x, w, dy):
        layout = f"NC{letters}" if first else f"N{letters}C"
        y = convolve(x, w, strides, padding, data_format=layout, dilations=rates)
        return [y, *tf.gradients(y, [x, w], dy)]

    dx = ref.to_input(x_shape, w.astype(float), dy, *window)
    dw = ref.to_filter(x.astype(float), w_shape, dy, *window)
    assert_close(run(build, moved(x), w, moved(dy)), [moved(y), moved(dx), dw], dtype)


@pytest.mark.parametrize("seed", range(40))
def test_random_convolutions(seed):
    random = np.random.default_rng(seed)
    count = 3 if seed % 4 == 0 else 2
    taps, strides, rates = (random.integers(1, n, count).tolist() for n in (5, 4, 4))
    padding = str(random.choice(["SAME", "VALID"]))
    least = [(k - 1) * r + 1 if padding == "VALID" else 1 for k, r in zip(taps, rates, strict=True)]
    groups = int(random.choice([1, 1, 2, 3]))
    inputs, outputs = random.choice([1, 2, 3, 8, 17, 35, 70][: 4 if count == 3 else 7], 2).tolist()
    x_shape = (2, *(n + int(random.integers(6)) for n in least), groups * inputs)
    dtype = list(TOLERANCES)[seed % 3]
    w_shape = (*taps, inputs, groups * outputs)
    check_convolution(x_shape, w_shape, strides, padding, rates, dtype, first=seed % 5 == 0)


@pytest.mark.parametrize(
    ("x_shape", "w_shape", "padding"),
    [
        ((3, 14, 13, 80), (3, 3, 80, 96), "SAME"),
        ((1, 16, 16, 144), (3, 3, 144, 144), "VALID"),
        ((4, 14, 15, 32), (5, 5, 32, 64), "SAME"),
        ((2, 6, 6, 96), (5, 5, 96, 96), "SAME"),  # too few of the larger tiles
        ((9, 21, 18, 80), (5, 5, 80, 48), "VALID"),
        ((8, 20, 20, 32), (4, 4, 32, 80), "SAME"),
        ((4, 15, 12, 48), (4, 4, 48, 32), [[0, 0], [5, 0], [1, 2], [0, 0]]),
    ],
)
def test_winograd(x_shape, w_shape, padding):
    check_convolution(x_shape, w_shape, [1, 1], padding, [1, 1])


@pytest.mark.parametrize(
    "w_shape", [(5, 5, 45, 90), (3, 3, 64, 94), (3, 3, 79, 64), (4, 4, 31, 47)]
)
def test_winograd_pads_channels(w_shape):
    check_convolution((8, 14, 15, w_shape[2]), w_shape, [1, 1], "SAME", [1, 1])


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize(
    ("channels", "inputs", "outputs"),
    [(37, 1, 37), (80, 1, 80), (1, 1, 32), (40, 40, 3), (48, 48, 7), (3, 3, 32), (64, 32, 2)],
)
def test_depthwise_and_narrow_convolutions(channels, inputs, outputs, stride):
    check_convolution((3, 30, 29, channels), (3, 3, inputs, outputs), [stride] * 2, "SAME", [1, 1])


@pytest.mark.parametrize("channels", [3, 64])
def test_a_packed_filter_follows_its_variable(channels, session):
    x, w = noise((2, 16, 16, channels)), noise((3, 3, channels, channels))
    images, variable = tf.placeholder(tf.float32, x.shape), tf.Variable(w)
    fetches = [tf.nn.conv2d(images, variable, stride, "SAME") for stride in (1, 2)]
    fetches.append(tf.nn.conv2d_transpose(images, variable, x.shape, 1))
    for value in (w, w, -w):
        variable.load(value, session)
        expected = [ref.convolve(x, value, [stride] * 2, "SAME") for stride in (1, 2)]
        expected.append(ref.to_input(x.shape, value, x, [1, 1], "SAME"))
        for _ in range(2):
            assert_close(session.run(fetches, {images: x}), expected)


@pytest.mark.parametrize("channels", [1, 16, 37])
@pytest.mark.parametrize(
    "window", [([2, 2], [2, 2], "VALID"), ([3, 4], [2, 1], "SAME"), ([1, 2], [3, 3], "SAME")]
)
@pytest.mark.parametrize("data_format", ["NHWC", "NCHW"])
def test_pooling(channels, window, data_format):
    x = noise((5, 21, 18, channels)).round()  # so that windows have ties
    dy = noise(ref.max_pool(x, *window).shape)

    def build(x, dy):
        into, back = ([0, 3, 1, 2], [0, 2, 3, 1]) if data_format == "NCHW" else ([0, 1, 2, 3],) * 2
        pools = (tf.nn.max_pool, tf.nn.avg_pool)
        ys = [tf.transpose(f(tf.transpose(x, into), *window, data_format), back) for f in pools]
        return ys + [tf.gradients(y, x, dy)[0] for y in ys]

    expected = [ref.max_pool(x, *window), ref.avg_pool(x, *window)]
    expected += [ref.max_pool_grad(x, dy, *window), ref.avg_pool_grad(x.shape, dy, *window)]
    assert_close(run(build, x, dy), expected)


@pytest.mark.parametrize("channels", [3, 37])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_batch_norm(channels, dtype):
    x, dy = noise((6, 21, 20, channels), dtype) + 30, noise((6, 21, 20, channels), dtype, 1)
    scale, offset = noise((channels,)), noise((channels,), seed=1)

    def build(x, scale, offset, dy):
        y = tf.nn.fused_batch_norm(x, scale, offset)[0]
        return [y, *tf.gradients(y, [x, scale, offset], dy)]

    wide = x.astype(float)
    expected = [ref.batch_norm(wide, scale, offset, 1e-3)]
    expected += ref.batch_norm_grad(dy.astype(float), wide, scale, 1e-3)
    assert_close(run(build, x, scale, offset, dy), expected, dtype)


@pytest.mark.parametrize(("radius", "beta"), [(0, 0.5), (4, 0.75), (100, 0.3)])
def test_lrn(radius, beta):
    x, dy = noise((3, 9, 8, 37)), noise((3, 9, 8, 37), seed=1)

    def build(x, dy):
        y = tf.nn.lrn(x, radius, 2, 0.1, beta)
        return [y, *tf.gradients(y, x, dy)]

    expected = [ref.lrn(x, radius, 2, 0.1, beta), ref.lrn_grad(dy, x, radius, 2, 0.1, beta)]
    assert_close(run(build, x, dy), expected)
