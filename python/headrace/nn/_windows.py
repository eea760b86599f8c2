"""The arguments that describe a sliding window."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Sized
from typing import Any

from headrace import _array
from headrace._framework import Tensor, TensorLike

# One number for every spatial axis, one for each of them, or one for each axis of the images.
Sizes = int | Sequence[int] | None
# "SAME", "VALID", or the sizes before and after each axis of the images.
Padding = str | Sequence[Sequence[int]] | None

_SPATIAL_LETTERS = {1: "W", 2: "HW", 3: "DHW"}


def has_channels_first(data_format: str | None) -> bool:
    return data_format is not None and data_format.startswith("NC")


def full_format(data_format: str | None, count: int) -> str:
    """Check the format of images with `count` spatial axes. By default, channels come last."""
    if count not in _SPATIAL_LETTERS:
        raise ValueError(f"Images must have 1, 2 or 3 spatial axes, not {count}")
    letters = _SPATIAL_LETTERS[count]
    formats = [f"N{letters}C", f"NC{letters}"]
    if data_format is not None and data_format not in formats:
        raise ValueError(f"data_format must be one of {formats}, but is {data_format!r}")
    return data_format or formats[0]


def by_axis(value: Sizes, count: int, data_format: str | None, what: str) -> list[int]:
    """A size for each axis of images with `count` spatial ones: 1 for the batch and channels."""
    sizes: list[Any] = list(value) if isinstance(value, Sized) else [1 if value is None else value]
    if len(sizes) == count + 2:
        return sizes
    if len(sizes) == 1:
        sizes *= count
    if len(sizes) != count:
        raise ValueError(f"{what} must have 1, {count} or {count + 2} entries, but is {value}")
    return [1, 1, *sizes] if has_channels_first(data_format) else [1, *sizes, 1]


def spatial_axes(count: int, data_format: str | None) -> list[int]:
    first = 2 if has_channels_first(data_format) else 1
    return list(range(first, first + count))


def strides_and_rates(
    count: int, strides: Sequence[int] | None, rates: Sequence[int] | None
) -> tuple[list[int], list[int]]:
    """Check that there is one of each for every spatial axis, and that not both exceed 1."""
    both = [[1] * count if given is None else [int(n) for n in given] for given in (strides, rates)]
    for what, sizes in zip(("strides", "dilation_rate"), both, strict=True):
        if len(sizes) != count or min(sizes) < 1:
            raise ValueError(f"{what} must be {count} positive numbers, but is {sizes}")
    if max(both[0]) > 1 and max(both[1]) > 1:
        raise ValueError("Strides and dilation rates cannot both exceed 1")
    return both[0], both[1]


def padding_attrs(padding: Padding) -> dict[str, Any]:
    """The attributes of a two-dimensional convolution."""
    if not isinstance(padding, (list, tuple)):
        if padding == "EXPLICIT":
            raise ValueError("Explicit padding is given as a list of pairs")
        return {"padding": padding}
    if len(padding) != 4 or any(not isinstance(p, (list, tuple)) or len(p) != 2 for p in padding):
        raise ValueError(f"Explicit padding must be four pairs of sizes, but is {padding}")
    return {"padding": "EXPLICIT", "explicit_paddings": [n for pair in padding for n in pair]}


class Row:
    """Lets a two-dimensional op serve for one dimension, on images that are one row high."""

    def __init__(self, data_format: str | None) -> None:
        if data_format not in ("NHWC", "NCHW"):
            data_format = full_format(data_format, 1)
        self.data_format = "NCHW" if has_channels_first(data_format) else "NHWC"
        self.axis = spatial_axes(1, data_format)[0]

    def by_axis(self, value: Sizes, what: str) -> list[int]:
        return [1, *by_axis(value, 1, self.data_format, what)]

    def apply(self, op: Callable[[Tensor], Tensor], sequences: TensorLike) -> Tensor:
        return _array.squeeze(op(_array.expand_dims(sequences, self.axis)), [self.axis])
