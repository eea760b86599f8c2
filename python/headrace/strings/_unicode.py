"""Unicode. `errors` is "strict", "ignore", or "replace", which uses `replacement_char`."""

from __future__ import annotations

from headrace import _array, dtypes, math, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.strings._text import one_string


def unicode_transcode(
    input: TensorLike,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    """Encodes each string anew, in "UTF-8", "UTF-16-BE" or "UTF-32-BE"."""
    return raw_ops.UnicodeTranscode(
        input=input,
        input_encoding=input_encoding,
        output_encoding=output_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
        name=name,
    )


def unicode_encode(
    input: TensorLike,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    name: str | None = None,
) -> Tensor:
    """Encodes the code points along the last axis as one string."""
    with name_scope(name, "UnicodeEncode", [input]):
        input = convert_to_tensor(input, dtypes.int32, name="input")
        shape = _array.shape(input)
        encoded = raw_ops.UnicodeEncode(
            input_values=_array.reshape(input, [-1]),
            input_splits=_array.range(math.reduce_prod(shape[:-1]) + 1) * shape[-1],
            output_encoding=output_encoding,
            errors=errors,
            replacement_char=replacement_char,
        )
        return _array.reshape(encoded, shape[:-1])


def unicode_decode_with_offsets(
    input: TensorLike,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The code points of one string, and the byte at which each starts."""
    with name_scope(name, "UnicodeDecodeWithOffsets", [input]):
        _, points, starts = raw_ops.UnicodeDecodeWithOffsets(
            input=one_string(input, "Decoding Unicode"),
            input_encoding=input_encoding,
            errors=errors,
            replacement_char=replacement_char,
            replace_control_characters=replace_control_characters,
        )
        return points, starts


def unicode_decode(
    input: TensorLike,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    """The code points of one string."""
    handling = (errors, replacement_char, replace_control_characters)
    return unicode_decode_with_offsets(input, input_encoding, *handling, name)[0]


def unicode_split_with_offsets(
    input: TensorLike,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The characters of one string, as a vector of strings, and the byte at which each starts."""
    with name_scope(name, "UnicodeSplitWithOffsets", [input]):
        points, starts = unicode_decode_with_offsets(
            input, input_encoding, errors, replacement_char
        )
        return unicode_encode(points[:, None], input_encoding, errors, replacement_char), starts


def unicode_split(
    input: TensorLike,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    name: str | None = None,
) -> Tensor:
    """The characters of one string, as a vector of strings."""
    return unicode_split_with_offsets(input, input_encoding, errors, replacement_char, name)[0]
