import numpy as np
import pytest

import headrace as tf

IMAGES = np.random.default_rng(0).random((2, 12, 15, 3), np.float32)
IMAGE = IMAGES[0]


def unknown(value):
    return tf.placeholder_with_default(value, [None] * np.ndim(value))


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (tf.image.flip_up_down, IMAGE[::-1]),
        (tf.image.transpose, IMAGE.transpose(1, 0, 2)),
        (lambda x: tf.image.rot90(x, -1), np.rot90(IMAGE, -1)),
        (lambda x: tf.image.central_crop(x, 0.5), IMAGE[3:9, 3:12]),
        (
            lambda x: tf.image.resize_with_crop_or_pad(x, unknown(9), 18),
            np.pad(IMAGE[1:10], [(0, 0), (1, 2), (0, 0)]),
        ),
        (
            lambda x: tf.image.resize_image_with_pad(x, 4, 9, 1),
            np.pad(IMAGE[::3, ::3], [(0, 0), (2, 2), (0, 0)]),
        ),
        (lambda x: tf.image.resize(x, [4, 9], 1, preserve_aspect_ratio=True), IMAGE[::3, ::3]),
    ],
)
def test_geometry_is_the_same_whatever_is_known_of_the_shape(session, build, expected):
    for image in (IMAGE, unknown(IMAGE)):
        np.testing.assert_array_equal(session.run(build(image)), expected)
    np.testing.assert_array_equal(session.run(build(unknown(IMAGES)))[0], expected)


def test_an_even_colour_survives_resizing_exactly(session):
    resized = tf.image.resize(np.full((7, 11, 3), 255, np.uint8), [23, 9])
    assert (session.run(resized) == 255).all()


def test_pure_colours_stay_in_range(session):
    colours = np.concatenate([IMAGES[..., :1], IMAGES[..., :1] * 0, IMAGES[..., :1] * 0 + 1], -1)
    for changed in session.run(
        [tf.image.adjust_hue(colours, 0.3), tf.image.adjust_saturation(IMAGES, 99)]
    ):
        assert changed.min() == 0
        assert changed.max() <= 1


@pytest.mark.parametrize("method", ["bilinear", "bicubic", "nearest_neighbor"])
def test_resizing_has_the_same_bits_on_any_number_of_threads(method):
    x = tf.constant(np.tile(IMAGES, (1, 9, 9, 1)))
    y = getattr(tf.image, "resize_" + method)(x, [150, 99], half_pixel_centers=True)
    fetches = [y, *tf.gradients(y, x, y)]
    results = []
    for threads in (1, 3):
        with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session:
            results.append([each.tobytes() for each in session.run(fetches, {x: session.run(x)})])
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "build",
    [
        lambda x: tf.image.resize_bilinear(x[:, :0], [2, 2]),
        lambda x: tf.image.resize_bilinear(x, unknown([-1, 2])),
        lambda x: tf.image.resize_bicubic(x, [2, 2], True, half_pixel_centers=True),
        lambda x: tf.image.crop_to_bounding_box(x, 10, 0, 3, 3),
        lambda x: tf.image.rgb_to_hsv(x[..., :2]),
        lambda x: tf.image.ssim(x, x, 1, filter_size=13),
        lambda x: tf.image.non_max_suppression([[0.0, 0, 1, 1]], [1.0], 1, 1.5),
        lambda x: tf.image.draw_bounding_boxes(x, tf.zeros([2, 1, 4]), colors=[[1.0]]),
        lambda x: tf.image.sample_distorted_bounding_box([5, 5, 3], tf.zeros([1, 0, 4])),
        lambda x: tf.image.sample_distorted_bounding_box([0, 5, 3], tf.zeros([1, 1, 4])),
    ],
)
def test_bad_input_is_refused(session, build):
    tensor = build(unknown(IMAGES))
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(tensor)


def test_boxes_may_be_anywhere(session):
    boxes = np.float32([[np.nan, 0, 1, 1], [-1e30, 5, np.inf, 1e30]])
    crops = tf.image.crop_and_resize(IMAGES, boxes, [0, 1], [2, 2], extrapolation_value=7)
    assert (session.run(crops) == 7).all()
    assert session.run(tf.image.draw_bounding_boxes(IMAGES, boxes[:, None])).shape == IMAGES.shape
    noise = session.run(tf.image.extract_glimpse(IMAGES, [4, 4], boxes[:, :2]))
    assert IMAGES.min() <= noise.min() < noise.max() <= IMAGES.max()
    with pytest.raises(tf.errors.OutOfRangeError):
        session.run(tf.image.crop_and_resize(IMAGES, boxes, [0, 2], [2, 2]))


@pytest.mark.ops("SampleDistortedBoundingBox", "SampleDistortedBoundingBoxV2")
def test_seeded_crops_are_those_of_tensorflow(session):
    arguments = {
        "image_size": [60, 80, 3],
        "bounding_boxes": [[[0.1, 0.1, 0.9, 0.9]]],
        "seed": 1,
        "seed2": 2,
    }
    for sample in (tf.image.sample_distorted_bounding_box, tf.raw_ops.SampleDistortedBoundingBox):
        crop = tf.concat(sample(**arguments)[:2], 0)
        assert [session.run(crop).tolist() for _ in range(2)] == [
            [6, 29, 0, 51, 50, -1],
            [3, 5, 0, 38, 37, -1],
        ]


def test_measures(session):
    def run(function, *arguments):
        return session.run(function(unknown(IMAGES), *arguments))

    np.testing.assert_allclose(run(tf.image.psnr, IMAGES + 0.1, 1), [20, 20], rtol=1e-5)
    np.testing.assert_allclose(
        run(tf.image.ssim_multiscale, IMAGES, 1, (0.5, 0.5), 3), 1, rtol=1e-5
    )
    assert (run(tf.image.ssim, 1 - IMAGES, 1) < -0.9).all()
    down, across = run(tf.image.image_gradients)
    np.testing.assert_allclose(
        run(tf.image.total_variation), (abs(down) + abs(across)).sum((1, 2, 3)), rtol=1e-5
    )
    slope = np.arange(9.0).reshape(1, 3, 3, 1)
    assert session.run(tf.image.sobel_edges(slope))[0, 1, 1, 0].tolist() == [24, 8]


def test_augmentation_adds_as_many_nodes_as_in_tensorflow(graph):
    def count(build, shape=(None, None, 3), dtype=tf.float32):
        image = tf.placeholder(dtype, shape)
        before = graph.version
        build(image)
        return graph.version - before

    assert count(tf.image.random_flip_left_right) == 41
    assert count(tf.image.random_flip_left_right, (2, 20, 24, 3)) == 26
    assert count(tf.image.per_image_standardization) == 45
    assert count(lambda x: tf.image.resize_image_with_crop_or_pad(x, 10, 30)) == 176
    assert count(lambda x: tf.image.central_crop(x, 0.5)) == 58
    assert count(lambda x: tf.image.adjust_contrast(x, 0.1), dtype=tf.uint8) == 12
    assert count(tf.image.decode_image, (), tf.string) == 76
