"""tf.image: resizing, geometry, colour, boxes and codecs."""

import base64
import struct
import zlib

import numpy as np
from kit import case, data, error_of, op, run, static

PHOTO = data((5, 7, 3), low=0, high=1)
BATCH = data((2, 5, 7, 3), low=0, high=1)
BYTES = data((5, 7, 3), "uint8", 0, 256)
CORNERS = data((17, 2), low=0, high=0.4)
BOXES = np.hstack([CORNERS, CORNERS + data((17, 2), low=0.3, high=0.6)])
SCORES = data((17,), low=0, high=1)


def image_op(name, build, image, grad=False, tol=1e-4):
    """`op` for `build(tf.image, image)`; a single image keeps its whole static shape."""
    op(
        name,
        lambda tf, x: build(tf.image, tf.reshape(x, image.shape) if image.ndim == 3 else x),
        image,
        grad=grad,
        tol=tol,
    )


def png(pixels):
    """A PNG file made without the module under test."""

    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    height, width, channels = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 8, {1: 0, 2: 4, 3: 2, 4: 6}[channels], 0, 0, 0)
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


def ramp(height, width):
    """A smooth picture, which JPEG keeps nearly intact."""
    y, x = np.mgrid[:height, :width]
    return np.stack([80 + 3 * x, 90 + 3 * y, 200 - 2 * x - y], -1).astype(np.uint8)


def draws(tf, tensor, count=60):
    with tf.Session() as session:
        return np.array([session.run(tensor) for _ in range(count)])


# Resizing.

for method in ("bilinear", "nearest_neighbor", "bicubic", "area"):
    for corners in (False, True):
        image_op(
            "resize_%s%s" % (method, "_align_corners" * corners),
            lambda im, x, m=method, c=corners: [
                getattr(im, "resize_" + m)(x, s, align_corners=c) for s in ([8, 12], [4, 3])
            ],
            BATCH,
            grad=method != "area",
            tol=2e-3 if method == "bicubic" else 1e-4,
        )
image_op(
    "resize_bilinear_half_pixel",
    lambda im, x: im.resize_bilinear(x, [9, 4], half_pixel_centers=True),
    BATCH,
    grad=True,
)
image_op(
    "resize_images_uint8",
    lambda im, x: [
        im.resize_images(x, [10, 4]),
        im.resize_images(x, (10, 14), im.ResizeMethod.NEAREST_NEIGHBOR),
        im.resize(x, [3, 3], method=3),
    ],
    BYTES,
)
image_op(
    "resize_images_keeps_aspect",
    lambda im, x: im.resize_images(x, [10, 20], preserve_aspect_ratio=True),
    PHOTO,
)
op(
    "resize_to_computed_size",
    lambda tf, x: tf.image.resize_nearest_neighbor(x, tf.shape(x)[1:3] * 2),
    data((1, 2, 3, 17)),
)

# Geometry.

image_op(
    "flips",
    lambda im, x: [im.flip_left_right(x), im.flip_up_down(x), im.transpose_image(x)],
    PHOTO,
    grad=True,
)
image_op("flips_batch", lambda im, x: [im.flip_left_right(x), im.flip_up_down(x)], BATCH)
image_op("rot90", lambda im, x: [im.rot90(x, k) for k in (1, 2, 3)], BYTES)
image_op(
    "crop_to_bounding_box", lambda im, x: im.crop_to_bounding_box(x, 1, 2, 3, 4), PHOTO, grad=True
)
image_op(
    "pad_to_bounding_box", lambda im, x: im.pad_to_bounding_box(x, 1, 2, 7, 9), BATCH, grad=True
)
image_op("central_crop", lambda im, x: im.central_crop(x, 0.5), BYTES)
image_op(
    "crop_or_pad",
    lambda im, x: [im.resize_image_with_crop_or_pad(x, h, w) for h, w in ((2, 4), (8, 10), (8, 2))],
    BYTES,
)
op(
    "extract_image_patches",
    lambda tf, x: tf.extract_image_patches(x, [1, 2, 3, 1], [1, 2, 2, 1], [1] * 4, "SAME"),
    BATCH,
)


@case
def geometry_rejects_bad_boxes(tf):
    return [
        error_of(f)
        for f in (
            lambda: tf.image.crop_to_bounding_box(PHOTO, 3, 0, 3, 3),
            lambda: tf.image.pad_to_bounding_box(PHOTO, 0, 0, 2, 2),
            lambda: tf.image.resize_images(PHOTO[0], [2, 2]),
        )
    ]


@case
def random_flips_and_crops_cover_their_choices(tf):
    grid = np.arange(9, dtype=np.int32).reshape(3, 3, 1)
    tensors = [
        tf.image.random_flip_left_right(grid),
        tf.image.random_flip_up_down(grid),
        tf.random_crop(grid, [2, 2, 1]),
    ]
    return [[static(t), np.unique(draws(tf, t, 120), axis=0)] for t in tensors]


# Colour.

image_op(
    "per_image_standardization",
    lambda im, x: [im.per_image_standardization(x), im.per_image_standardization(x * 0 + 2)],
    PHOTO,
)
image_op(
    "convert_from_uint8",
    lambda im, x: [im.convert_image_dtype(x, d) for d in ("float32", "uint16", "uint8")],
    BYTES,
)
image_op(
    "convert_to_uint8",
    lambda im, x: [
        im.convert_image_dtype(x, "uint8"),
        im.convert_image_dtype(x * 2 - 0.5, "uint8", saturate=True),
    ],
    PHOTO,
)
image_op(
    "grayscale",
    lambda im, x: [im.rgb_to_grayscale(x), im.grayscale_to_rgb(x[..., :1])],
    BATCH,
    grad=True,
)
image_op("hsv", lambda im, x: [im.rgb_to_hsv(x), im.hsv_to_rgb(x)], PHOTO)
image_op("yuv", lambda im, x: [im.rgb_to_yuv(x), im.yuv_to_rgb(x)], PHOTO)
for kind, amount in [
    ("brightness", 0.2),
    ("contrast", 1.7),
    ("saturation", 0.4),
    ("hue", -0.3),
    ("gamma", 2.2),
]:
    image_op(
        "adjust_" + kind, lambda im, x, k=kind, a=amount: getattr(im, "adjust_" + k)(x, a), PHOTO
    )
image_op("total_variation", lambda im, x: im.total_variation(x), BATCH, grad=True)
op(
    "psnr_and_ssim",
    lambda tf, a, b: [tf.image.psnr(a, a + b, 1.0), tf.image.ssim(a, a + b, 1.0)],
    data((2, 12, 13, 1), low=0, high=1),
    data((2, 12, 13, 1), low=-0.2, high=0.2),
    grad=False,
    tol=1e-3,
)


@case
def random_colour_changes_stay_in_range(tf):
    shifts = draws(tf, tf.image.random_brightness(PHOTO, 0.2)) - PHOTO
    factors = (
        draws(tf, tf.image.random_contrast(PHOTO, 0.5, 1.5))[..., 0].std((1, 2))
        / PHOTO[..., 0].std()
    )
    others = [tf.image.random_hue(PHOTO, 0.1), tf.image.random_saturation(PHOTO, 0.5, 1.5)]
    facts = [
        0.1 < abs(shifts).max() < 0.2001,
        shifts.std((1, 2, 3)).max() < 1e-5,
        0.499 < factors.min() < 0.9,
        1.1 < factors.max() < 1.501,
    ]
    return [bool(f) for f in facts + [draws(tf, t).std(0).max() > 0.01 for t in others]]


# Boxes.

op(
    "non_max_suppression",
    lambda tf, b, s: [
        tf.image.non_max_suppression(b, s, 17, 0.4),
        tf.image.non_max_suppression(b, s, 2),
        tf.image.non_max_suppression(b, s, 17, 0.6, 0.5),
    ],
    BOXES,
    SCORES,
)
op(
    "non_max_suppression_empty",
    lambda tf, b, s: tf.image.non_max_suppression(b, s, 5),
    BOXES[:0],
    SCORES[:0],
)
op(
    "crop_and_resize",
    lambda tf, x, b: tf.image.crop_and_resize(x, b, [1, 0, 1], [3, 4]),
    BATCH,
    BOXES[:3],
)
image_op(
    "crop_and_resize_outside_and_flipped",
    lambda im, x: im.crop_and_resize(
        x, [[-0.3, 0.1, 1.2, 0.9], [0.9, 0.8, 0.1, 0.2]], [0, 1], [4, 2], extrapolation_value=-1
    ),
    BATCH,
    grad=True,
)


@case
def distorted_bounding_box_obeys_its_limits(tf):
    begin, size, box = tf.image.sample_distorted_bounding_box(
        [60, 80, 3], [[[0.1, 0.1, 0.9, 0.9]]], min_object_covered=0.1, area_range=[0.3, 0.8]
    )
    drawn = draws(tf, tf.concat([begin, size], 0))
    area, end = drawn[:, 3] * drawn[:, 4] / 4800, drawn[:, :2] + drawn[:, 3:5]
    facts = [
        drawn[:, :2].min() >= 0,
        (end <= [60, 80]).all(),
        0.28 < area.min() < np.median(area) < 0.82,
    ]
    return (
        [static(t) for t in (begin, size, box)],
        np.unique(drawn[:, [2, 5]], axis=0),
        [bool(f) for f in facts],
    )


# Codecs.


@case
def png_decode(tf):
    pictures = [data((3, 5, c), "uint8", 0, 256) for c in (1, 3, 4)]
    tensors = [tf.image.decode_png(png(p), channels=c) for p in pictures for c in (0, 3)]
    return [static(t) for t in tensors], run(tf, tensors)


@case
def png_round_trip_through_a_file(tf):
    run(tf, tf.write_file("a.png", tf.image.encode_png(BYTES)))
    contents = tf.read_file("a.png")
    return run(
        tf,
        [
            tf.substr(contents, 0, 8),
            tf.image.decode_png(contents),
            tf.image.decode_image(contents),
            tf.image.decode_jpeg(contents, 3),
        ],
    )


@case
def jpeg_round_trip_is_close(tf):
    picture = ramp(17, 33)
    encoded = tf.image.encode_jpeg(picture, quality=95)
    colour, gray, shape = run(
        tf,
        [
            tf.image.decode_jpeg(encoded),
            tf.image.decode_jpeg(encoded, channels=1),
            tf.image.extract_jpeg_shape(encoded),
        ],
    )
    return (
        colour.dtype.name,
        bool(abs(colour.astype(int) - picture).max() < 10),
        list(gray.shape),
        shape,
    )


@case
def decoders_reject_other_bytes(tf):
    decoders = [tf.image.decode_png, tf.image.decode_jpeg, tf.image.decode_image]
    return [
        error_of(lambda: run(tf, f(contents)))
        for f in decoders
        for contents in (b"not a picture", png(BYTES)[:60])
    ]


@case(tol=3e-2)
def jpeg_decode_baseline(tf):
    contents = base64.b64decode(
        "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAMCAgMCAgMDAwMEAwMEBQgFBQQEBQoHBwYIDAoMDAsKCwsNDhIQDQ4RDgsLEBYQERMU"
        "FRUVDA8XGBYUGBIUFRT/2wBDAQMEBAUEBQkFBQkUDQsNFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQU"
        "FBQUFBQUFBT/wAARCAALABMDASIAAhEBAxEB/8QAFgABAQEAAAAAAAAAAAAAAAAABQYA/8QAHhAAAQMEAwAAAAAAAAAAAAAAAAEE"
        "IgIDBjEREiH/xAAWAQEBAQAAAAAAAAAAAAAAAAAHBQb/xAAaEQADAAMBAAAAAAAAAAAAAAAAAwUBESEC/9oADAMBAAIRAxEAPwAJ"
        "pjmojLXHNQKdq3t+QQYat7fKQQ11Ws3pAjUmcJOnG4pExf0t7fVIIYP8127EzzSZrB//2Q=="
    )
    picture = tf.image.decode_jpeg(contents, channels=3)
    return static(picture), run(tf, tf.cast(picture, tf.float32))


@case(tol=3e-2)
def jpeg_decode_progressive(tf):
    contents = base64.b64decode(
        "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAMCAgMCAgMDAwMEAwMEBQgFBQQEBQoHBwYIDAoMDAsKCwsNDhIQDQ4RDgsLEBYQERMU"
        "FRUVDA8XGBYUGBIUFRT/2wBDAQMEBAUEBQkFBQkUDQsNFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQU"
        "FBQUFBQUFBT/wgARCAALABMDAREAAhEBAxEB/8QAFAABAAAAAAAAAAAAAAAAAAAABP/EABYBAQEBAAAAAAAAAAAAAAAAAAUGB//a"
        "AAwDAQACEAMQAAABBYmNGdSYupHNGDPKMW//xAAZEAADAQEBAAAAAAAAAAAAAAAAAQIEEhT/2gAIAQEAAQUCnOTnPMTKJlHKP//E"
        "ABgRAAMBAQAAAAAAAAAAAAAAAAABAxEh/9oACAEDAQE/AY2I2FbhFsi2JvD/xAAYEQADAQEAAAAAAAAAAAAAAAAAAQMCEf/aAAgB"
        "AgEBPwGtytx3KtlWx6fT/8QAFBABAAAAAAAAAAAAAAAAAAAAIP/aAAgBAQAGPwJf/8QAGhAAAQUBAAAAAAAAAAAAAAAAAAERMVFh"
        "If/aAAgBAQABPyHMzE4gqFQRiD//2gAMAwEAAgADAAAAEIZYf//EABcRAQEBAQAAAAAAAAAAAAAAACEAMRH/2gAIAQMBAT8QzbNj"
        "MZjNzG//xAAZEQEBAAMBAAAAAAAAAAAAAAAhAAERMVH/2gAIAQIBAT8Q7t3Zct7pzbhv/8QAGBABAQEBAQAAAAAAAAAAAAAAACER"
        "MQH/2gAIAQEAAT8Q5nFgIJaPJYEv/9k="
    )
    picture = tf.image.decode_jpeg(contents, channels=3)
    return static(picture), run(tf, tf.cast(picture, tf.float32))
