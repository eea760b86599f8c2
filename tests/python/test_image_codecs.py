import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import headrace as tf

ROWS, COLUMNS = np.mgrid[:17, :24]
RAMP = np.uint8(np.stack([80 + 3 * COLUMNS, 90 + 3 * ROWS, 200 - ROWS - COLUMNS, 9 * ROWS], -1))
RGB = RAMP[..., :3]


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


JPEG = saved(Image.fromarray(RGB), "JPEG", quality=95)


def distance(a, b):
    assert a.shape == b.shape
    return abs(a.astype(int) - b).max()


@pytest.mark.ops("EncodePng", "DecodePng")
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_png_keeps_every_bit(session, dtype, channels):
    pixels = np.random.default_rng(0).integers(
        np.iinfo(dtype).max, size=(3, 5, channels), dtype=dtype
    )
    decoded = tf.image.decode_png(tf.image.encode_png(tf.constant(pixels)), dtype=dtype)
    assert distance(session.run(decoded), pixels) == 0


def test_png_converts_channels_and_depth(session):
    contents = tf.image.encode_png(np.uint8([[[30, 200, 60]]]))
    assert session.run(tf.image.decode_png(contents, 1)).tolist() == [[[133]]]
    deep = session.run(tf.image.decode_png(contents, 4, tf.uint16))
    assert deep.tolist() == [[[30 * 257, 200 * 257, 60 * 257, 65535]]]


@pytest.mark.ops("DecodeJpeg", "DecodeAndCropJpeg", "ExtractJpegShape")
def test_jpeg_is_cropped_shrunk_and_measured(session):
    whole = session.run(tf.image.decode_jpeg(JPEG))
    assert distance(whole, RGB) < 8
    crop = tf.image.decode_and_crop_jpeg(JPEG, [1, 2, 3, 4], channels=3)
    assert crop.shape == [3, 4, 3]
    assert distance(session.run(crop), whole[1:4, 2:6]) == 0
    assert session.run(tf.image.decode_jpeg(JPEG, channels=1, ratio=8)).shape == (3, 3, 1)
    assert session.run(tf.image.extract_jpeg_shape(JPEG)).tolist() == [17, 24, 3]
    assert (
        session.run(tf.image.decode_jpeg(JPEG[:-9], try_recover_truncated=True)).shape == RGB.shape
    )


@pytest.mark.ops("EncodeJpeg", "EncodeJpegVariableQuality")
def test_jpeg_options_reach_the_file(session):
    options = {"progressive": True, "density_unit": "cm", "x_density": 7, "xmp_metadata": "x"}
    info = Image.open(io.BytesIO(session.run(tf.image.encode_jpeg(RGB, **options)))).info
    assert [info[key] for key in ("progressive", "jfif_unit", "jfif_density", "xmp")] == [
        1,
        2,
        (7, 300),
        b"x",
    ]
    poor, good = session.run([tf.image.adjust_jpeg_quality(RGB, quality) for quality in (5, 95)])
    assert distance(poor, RGB) > 8 > distance(good, RGB)


@pytest.mark.ops("DecodeGif", "DecodeBmp")
def test_decode_image_tells_the_formats_apart(session):
    contents = tf.placeholder(tf.string, [])
    decoded = tf.image.decode_image(contents)
    for format in ("PNG", "BMP"):
        for pixels in (RGB, RAMP):
            assert (
                distance(
                    session.run(decoded, {contents: saved(Image.fromarray(pixels), format)}), pixels
                )
                == 0
            )
    frames = np.stack([RGB[:8, :8], RGB[8:16, :8]])
    first, second = map(Image.fromarray, frames)
    gif = saved(first, "GIF", save_all=True, append_images=[second])
    assert distance(session.run(decoded, {contents: gif}), frames) == 0


@pytest.mark.parametrize(
    "build",
    [
        lambda: tf.image.decode_jpeg(""),
        lambda: tf.image.decode_jpeg(JPEG[:-9]),
        lambda: tf.image.decode_jpeg(JPEG, channels=4),
        lambda: tf.image.decode_jpeg(JPEG, ratio=3),
        lambda: tf.image.decode_and_crop_jpeg(JPEG, [16, 0, 2, 2]),
        lambda: tf.image.decode_bmp(JPEG),
        lambda: tf.image.encode_jpeg(RAMP),
        lambda: tf.image.encode_jpeg(RGB, quality=101),
        lambda: tf.image.encode_png(RGB[:0]),
    ],
)
def test_bad_input_is_refused(session, build):
    tensor = build()
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(tensor)


def test_a_missing_pillow_is_named(session, monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(tf.errors.UnimplementedError, match=r"Pillow.*headrace\[images\]"):
        session.run(tf.image.decode_jpeg(JPEG))


def test_a_host_without_the_python_kernels_is_told_so():
    program = """
import headrace as tf
tf._core.unregister_host_function("kernels")
try:
    tf.Session().run(tf.image.decode_png(""))
except tf.errors.UnimplementedError as error:
    print(error)
"""
    assert "Python package" in subprocess.check_output([sys.executable, "-c", program], text=True)
