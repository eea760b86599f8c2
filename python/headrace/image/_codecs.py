"""Images to and from the bytes of their files. Running these needs Pillow.

`channels` asks a decoder for gray (1), RGB (3) or RGBA (4), and 0 for what the file has.
"""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, math, random, raw_ops
from headrace._control_flow import Assert, cond
from headrace._framework import (
    Tensor,
    TensorLike,
    as_dtype,
    control_dependencies,
    convert_to_tensor,
    name_scope,
)
from headrace.image._colors import convert_image_dtype
from headrace.strings import substr


def decode_jpeg(
    contents: TensorLike,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """Decodes a JPEG, shrunk by a `ratio` of 1, 2, 4 or 8. It takes a PNG or a still GIF too."""
    return raw_ops.DecodeJpeg(
        contents=contents,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
        try_recover_truncated=try_recover_truncated,
        acceptable_fraction=acceptable_fraction,
        dct_method=dct_method,
        name=name,
    )


def decode_and_crop_jpeg(
    contents: TensorLike,
    crop_window: TensorLike,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """The part [top, left, height, width] of what `decode_jpeg` gives."""
    return raw_ops.DecodeAndCropJpeg(
        contents=contents,
        crop_window=crop_window,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
        try_recover_truncated=try_recover_truncated,
        acceptable_fraction=acceptable_fraction,
        dct_method=dct_method,
        name=name,
    )


def extract_jpeg_shape(
    contents: TensorLike, output_type: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """The [height, width, channels] of a JPEG, from its header."""
    return raw_ops.ExtractJpegShape(contents=contents, output_type=output_type, name=name)


def decode_png(
    contents: TensorLike, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """Decodes a PNG to uint8 or uint16. It takes a JPEG or a still GIF too."""
    return raw_ops.DecodePng(contents=contents, channels=channels, dtype=dtype, name=name)


def decode_gif(contents: TensorLike, name: str | None = None) -> Tensor:
    """Decodes a GIF to [frames, height, width, 3]."""
    return raw_ops.DecodeGif(contents=contents, name=name)


def decode_bmp(contents: TensorLike, channels: int = 0, name: str | None = None) -> Tensor:
    """Decodes a BMP."""
    return raw_ops.DecodeBmp(contents=contents, channels=channels, name=name)


def _starts_with(contents: TensorLike, start: bytes, name: str | None) -> Tensor:
    return math.equal(substr(contents, 0, len(start)), start, name)


def is_jpeg(contents: TensorLike, name: str | None = None) -> Tensor:
    """Whether the bytes begin as a JPEG does."""
    with name_scope(name, "is_jpeg"):
        return _starts_with(contents, b"\xff\xd8\xff", name)


def decode_image(
    contents: TensorLike,
    channels: int | None = None,
    dtype: Any = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """Decodes a JPEG, PNG, BMP or GIF. A GIF has an axis of frames if `expand_animations`."""
    if channels not in (None, 0, 1, 3, 4):
        raise ValueError(f"channels must be None, 0, 1, 3 or 4, but is {channels}")
    count = channels or 0

    def jpeg() -> Tensor:
        with control_dependencies([Assert(math.not_equal(count, 4), ["A JPEG has no alpha"])]):
            return convert_image_dtype(decode_jpeg(contents, count), dtype)

    def png() -> Tensor:
        depth = dtypes.uint8 if as_dtype(dtype) == dtypes.uint8 else dtypes.uint16
        return convert_image_dtype(decode_png(contents, count, depth), dtype)

    def gif() -> Tensor:
        is_rgb = math.not_equal(count, 1) & math.not_equal(count, 4)
        with control_dependencies([Assert(is_rgb, ["A GIF has three channels"])]):
            frames = convert_image_dtype(decode_gif(contents), dtype)
            return frames if expand_animations else _array.gather(frames, 0)

    def bmp() -> Tensor:
        checks = [
            Assert(_starts_with(contents, b"BM", "is_bmp"), ["Not a JPEG, PNG, GIF or BMP file"]),
            Assert(math.not_equal(count, 1), ["A BMP cannot be decoded to one channel"]),
        ]
        with control_dependencies(checks):
            return convert_image_dtype(decode_bmp(contents), dtype)

    def gif_or_bmp() -> Any:
        return cond(math.equal(start, b"GIF", "is_gif"), gif, bmp, name="cond_gif")

    def not_jpeg() -> Any:
        return cond(_starts_with(contents, b"\x89PN", "is_png"), png, gif_or_bmp, name="cond_png")

    with name_scope(name, "decode_image", [contents]):
        start = substr(contents, 0, 3)
        image: Tensor = cond(is_jpeg(contents), jpeg, not_jpeg, name="cond_jpeg")
        return image


def encode_jpeg(
    image: TensorLike,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
    name: str | None = None,
) -> Tensor:
    """Encodes a gray or RGB image of uint8 as a JPEG."""
    return raw_ops.EncodeJpeg(
        image=image,
        format=format,
        quality=quality,
        progressive=progressive,
        optimize_size=optimize_size,
        chroma_downsampling=chroma_downsampling,
        density_unit=density_unit,
        x_density=x_density,
        y_density=y_density,
        xmp_metadata=xmp_metadata,
        name=name,
    )


def encode_png(image: TensorLike, compression: int = -1, name: str | None = None) -> Tensor:
    """Encodes an image of uint8 or uint16 as a PNG. `compression` is a level of zlib."""
    return raw_ops.EncodePng(image=image, compression=compression, name=name)


def adjust_jpeg_quality(
    image: TensorLike, jpeg_quality: TensorLike, name: str | None = None
) -> Tensor:
    """The image as it would come back from a JPEG of that quality, from 0 to 100."""
    with name_scope(name, "adjust_jpeg_quality", [image]):
        image = convert_to_tensor(image, name="image")
        pixels = convert_image_dtype(image, dtypes.uint8)
        contents = raw_ops.EncodeJpegVariableQuality(images=pixels, quality=jpeg_quality)
        return convert_image_dtype(decode_jpeg(contents), image.dtype.base_dtype)


def random_jpeg_quality(
    image: TensorLike, min_jpeg_quality: int, max_jpeg_quality: int, seed: int | None = None
) -> Tensor:
    """`adjust_jpeg_quality` to a random quality in [min_jpeg_quality, max_jpeg_quality)."""
    if not 0 <= min_jpeg_quality < max_jpeg_quality <= 100:
        raise ValueError("Need 0 <= min_jpeg_quality < max_jpeg_quality <= 100")
    quality = random.uniform([], min_jpeg_quality, max_jpeg_quality, dtypes.int32, seed)
    return adjust_jpeg_quality(image, quality)
