"""Image files, by way of Pillow. An image is an array of [height, width, channels]."""

from __future__ import annotations

import contextlib
import io
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from headrace._kernels.support import Array

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels
_END_OF_JPEG = b"\xff\xd9"
# libpng's weights for a gray, in units of 2 ** -15.
_GRAY_WEIGHTS = (9797, 19234, 3737)


def _pillow() -> Any:
    try:
        from PIL import Image
    except ImportError:
        raise NotImplementedError(
            "Image files need Pillow: pip install 'headrace[images]'"
        ) from None
    return Image


@contextlib.contextmanager
def _opened(contents: bytes, *formats: str) -> Iterator[ImageFile]:
    """The file's header. Damage that is found within the context is a ValueError."""
    pillow = _pillow()
    try:
        with pillow.open(io.BytesIO(contents), formats=formats) as file:
            yield file
    except pillow.UnidentifiedImageError:
        raise ValueError(f"The {len(contents)} bytes are no {' or '.join(formats)} file") from None
    except (
        OSError,
        SyntaxError,
        EOFError,
        IndexError,
        struct.error,
        pillow.DecompressionBombError,
    ) as error:
        raise ValueError(f"Cannot decode the image: {error}") from None


def _pixels(image: Any) -> Array:
    return np.atleast_3d(np.asarray(image))


def _with_channels(pixels: Array, channels: int) -> Array:
    """Converts among gray, RGB and RGBA. A gray image may have an alpha too."""
    own = pixels.shape[-1]
    if channels in (0, own):
        return pixels
    color = pixels[..., : 1 if own < 3 else 3]
    if channels == 1:
        if own < 3:
            return color
        rounding = 1 << 14 if pixels.dtype == np.uint16 else 0
        gray: Array = color @ _GRAY_WEIGHTS + rounding
        return (gray >> 15).astype(pixels.dtype)[..., None]
    result = np.full((*pixels.shape[:-1], channels), np.iinfo(pixels.dtype).max, pixels.dtype)
    result[..., :3] = color
    if channels == 4 and own == 2:
        result[..., 3] = pixels[..., 1]
    return result


def _read_jpeg(
    contents: bytes,
    file: Any,
    channels: int,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: bytes = b"",
) -> Array:
    if channels == 4:
        raise ValueError("A JPEG has no alpha channel")
    if ratio not in (1, 2, 4, 8):
        raise ValueError(f"ratio must be 1, 2, 4 or 8, but is {ratio}")
    if dct_method not in (b"", b"INTEGER_FAST", b"INTEGER_ACCURATE"):
        raise ValueError("dct_method must be empty, 'INTEGER_FAST' or 'INTEGER_ACCURATE'")
    if try_recover_truncated:
        contents += _END_OF_JPEG
    elif acceptable_fraction < 1 and _END_OF_JPEG not in contents[-1024:]:
        raise NotImplementedError("acceptable_fraction is not supported: set try_recover_truncated")
    mode = "L" if channels == 1 and file.mode == "RGB" else file.mode
    size = [-(-each // ratio) for each in file.size]
    layout = "CMYK;I" if mode == "CMYK" else mode
    # Pillow has the fast transform only together with plain upscaling of the chroma.
    is_subsampled = mode != "L" and len({layer[1:3] for layer in file.layer}) > 1
    is_fast = not fancy_upscaling if is_subsampled else dct_method != b"INTEGER_ACCURATE"
    image = _pillow().frombytes(mode, size, contents, "jpeg", layout, "", ratio, is_fast)
    return _pixels(image.convert("RGB") if mode == "CMYK" else image)


def _read_deep_png(contents: bytes, color_type: int) -> Array:
    """Pillow keeps 8 bits of a colour. Told the wrong byte order, it keeps the other 8."""

    def read(layout: str) -> Array:
        with _opened(contents, "PNG") as file:
            file.tile = [file.tile[0]._replace(args=layout)]
            return _pixels(file)

    if color_type == _PNG_COLOR_TYPES[2]:
        return read("RGBA").view(">u2").astype(np.uint16)
    mode = "RGB" if color_type == _PNG_COLOR_TYPES[3] else "RGBA"
    pixels: Array = read(f"{mode};16B").astype(np.uint16) << 8 | read(f"{mode};16L")
    return pixels


def _read_png(contents: bytes, file: ImageFile, channels: int) -> Array:
    depth, color_type = contents[24:26]
    if depth == 16:
        return (
            _read_deep_png(contents, color_type) if color_type else _pixels(file).astype(np.uint16)
        )
    if "transparency" in file.info and (file.mode == "P" or channels == 4):
        return _pixels(file.convert("RGBA"))
    return _pixels(file.convert({"P": "RGB", "1": "L"}.get(file.mode, file.mode)))


def _frames(file: ImageFile) -> Array:
    frames = []
    for number in range(getattr(file, "n_frames", 1) if file.format == "GIF" else 1):
        file.seek(number)
        frames.append(_pixels(file.convert("RGBA"))[..., :3])
    return np.stack(frames)


def _decode(contents: bytes, channels: int, dtype: bytes = b"uint8", **jpeg: Any) -> Array:
    """Any of three formats, whichever op asks: data sets have files under the wrong suffix."""
    if channels not in (0, 1, 3, 4):
        raise ValueError(f"channels must be 0, 1, 3 or 4, but is {channels}")
    with _opened(contents, "JPEG", "PNG", "GIF") as file:
        if file.format == "PNG":
            pixels = _read_png(contents, file, channels)
        elif file.format == "GIF":
            pixels, *others = _frames(file)
            if others:
                raise ValueError("The GIF has several frames: use decode_gif")
        else:
            pixels = _read_jpeg(contents, file, channels, **jpeg)
    pixels = _with_channels(pixels, channels)
    if pixels.dtype == dtype.decode():
        return pixels
    return (pixels >> 8).astype(np.uint8) if dtype == b"uint8" else pixels.astype(np.uint16) * 257


def _decode_and_crop(contents: bytes, window: Array, **attrs: Any) -> Array:
    pixels = _decode(contents, **attrs)
    top, left, height, width = window.tolist()
    crop = pixels[top : top + height, left : left + width]
    if min(top, left) < 0 or crop.size == 0 or crop.shape[:2] != (height, width):
        raise ValueError(f"The window {window} does not fit an image of shape {pixels.shape}")
    return crop


def _decode_gif(contents: bytes) -> Array:
    with _opened(contents, "GIF", "JPEG", "PNG") as file:
        return _frames(file)


def _decode_bmp(contents: bytes, channels: int) -> Array:
    with _opened(contents, "BMP") as file:
        own = {8: 1, 32: 4}.get(contents[28], 3)  # by the bits in a pixel
        if channels not in (0, own):
            raise ValueError(f"The BMP has {own} channels, not {channels}")
        if own == 4 and file.mode == "RGB":  # Pillow would skip the fourth byte
            tile: Any = file.tile[0]
            arguments = ("raw", "BGRA", *tile.args[1:])
            return _pixels(
                _pillow().frombytes("RGBA", file.size, contents[tile.offset :], *arguments)
            )
        if own == 1 and file.mode == "P":
            return _pixels(file)
        return _pixels(file.convert({1: "L", 3: "RGB", 4: "RGBA"}[own]))


def _jpeg_shape(contents: bytes, output_type: bytes) -> Array:
    with _opened(contents, "JPEG") as file:
        return np.array([file.height, file.width, len(file.getbands())], output_type.decode())


def _encode_jpeg(
    image: Array,
    quality: int,
    format: bytes = b"",
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: bytes = b"in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: bytes = b"",
) -> bytes:
    allowed = {b"": (1, 3), b"grayscale": (1,), b"rgb": (3,)}[format]
    if image.shape[2] not in allowed or image.size == 0:
        raise ValueError(f"Cannot encode an image of shape {image.shape} as a JPEG of that format")
    if not 0 <= quality <= 100:
        raise ValueError(f"quality must be in [0, 100], but is {quality}")
    is_gray = image.shape[2] == 1
    file = io.BytesIO()
    _pillow().fromarray(image[..., 0] if is_gray else image).save(
        file,
        "JPEG",
        quality=int(quality),
        progressive=progressive,
        optimize=optimize_size,
        subsampling="4:2:0" if chroma_downsampling and not is_gray else "4:4:4",
        xmp=xmp_metadata,
    )
    # Pillow knows only inches. The density is at a fixed place in the header that it writes.
    file.seek(13)
    file.write(struct.pack(">BHH", 1 if density_unit == b"in" else 2, x_density, y_density))
    return file.getvalue()


def _png_chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def _encode_png(image: Array, compression: int, T: bytes) -> bytes:
    """Written here because Pillow cannot write colours of 16 bits."""
    height, width, channels = image.shape
    if channels not in _PNG_COLOR_TYPES or image.size == 0:
        raise ValueError(f"Cannot encode an image of shape {image.shape} as a PNG")
    if not -1 <= compression <= 9:
        raise ValueError(f"compression must be in [-1, 9], but is {compression}")
    rows = image.astype(image.dtype.newbyteorder(">")).reshape(height, -1).view(np.uint8)
    # A row starts with the number of its filter, and 2 subtracts the row above.
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1)
    header = struct.pack(">IIBBxxx", width, height, 8 * image.itemsize, _PNG_COLOR_TYPES[channels])
    chunks = {
        b"IHDR": header,
        b"IDAT": zlib.compress(filtered.tobytes(), compression),
        b"IEND": b"",
    }
    return _PNG_SIGNATURE + b"".join(_png_chunk(*chunk) for chunk in chunks.items())


KERNELS: dict[str, Callable[..., Any]] = {
    "DecodeAndCropJpeg": _decode_and_crop,
    "DecodeBmp": _decode_bmp,
    "DecodeGif": _decode_gif,
    "DecodeJpeg": _decode,
    "DecodePng": _decode,
    "EncodeJpeg": _encode_jpeg,
    "EncodeJpegVariableQuality": _encode_jpeg,
    "EncodePng": _encode_png,
    "ExtractJpegShape": _jpeg_shape,
}
