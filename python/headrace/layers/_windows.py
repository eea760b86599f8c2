"""The arguments of layers that slide a window, and the sizes that follow from them."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

from headrace._framework import TensorShape
from headrace.nn._windows import full_format


def normalize_tuple(value: Any, n: int, name: str) -> tuple[int, ...]:
    """`n` integers, from as many or from one for all."""
    is_sequence = isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0
    try:
        sizes = tuple(map(int, value)) if is_sequence else (operator.index(value),) * n
    except (TypeError, ValueError):
        sizes = ()
    if len(sizes) != n:
        raise ValueError(f"The `{name}` argument must be a tuple of {n} integers, not {value!r}")
    return sizes


def _one_of(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"The `{name}` argument must be one of {choices}, not {value!r}")
    return value.lower()


def normalize_padding(value: Any, choices: Sequence[str] = ("valid", "same")) -> str:
    """The kind of padding, in lower case."""
    return _one_of("padding", value, choices)


def normalize_data_format(value: Any) -> str:
    """ "channels_first", or "channels_last", which None also stands for."""
    return _one_of("data_format", value or "channels_last", ("channels_first", "channels_last"))


def convert_data_format(data_format: str, ndim: int) -> str:
    """What the operations call this format for inputs of `ndim` axes, such as "NHWC"."""
    last = full_format(None, ndim - 2)
    return f"NC{last[1:-1]}" if normalize_data_format(data_format) == "channels_first" else last


def conv_output_length(
    input_length: int | None, filter_size: int, padding: str, stride: int, dilation: int = 1
) -> int | None:
    """How many windows fit along an axis."""
    if input_length is None:
        return None
    reach = (filter_size - 1) * dilation
    starts = input_length + {"valid": -reach, "full": reach}.get(padding, 0)
    return -(-starts // stride)


def deconv_output_length(
    input_length: Any, filter_size: int, padding: str, stride: int, output_padding: Any = None
) -> Any:
    """The length of an axis after a transposed convolution. `input_length` may be a tensor."""
    if input_length is None:
        return None
    if output_padding is not None:
        margins = 2 * (filter_size // 2) if padding == "same" else 0
        return (input_length - 1) * stride + filter_size - margins + output_padding
    length = input_length * stride
    return length + max(filter_size - stride, 0) if padding == "valid" else length


class Layout:
    """Where the channels and the `rank` spatial axes of a batch of images are."""

    def __init__(self, rank: int, data_format: str) -> None:
        self.channels_first = data_format == "channels_first"
        self.format = convert_data_format(data_format, rank + 2)
        self.channel_axis = 1 if self.channels_first else -1
        first = 2 if self.channels_first else 1
        self.spatial_axes = range(first, first + rank)

    def arranged(self, batch: Any, spatial: Iterable[Any], channels: Any) -> list[Any]:
        """A value for each axis."""
        return [batch, channels, *spatial] if self.channels_first else [batch, *spatial, channels]

    def split(self, shape: Any) -> tuple[Any, list[Any], Any]:
        """The sizes of the batch, of the spatial axes and of the channels, each perhaps None."""
        sizes = TensorShape(shape).with_rank(len(self.format)).as_list()
        return sizes[0], [sizes[axis] for axis in self.spatial_axes], sizes[self.channel_axis]

    def channels(self, shape: Any) -> int:
        """The number of channels, which must be known."""
        count: int | None = self.split(shape)[2]
        if count is None:
            raise ValueError(f"The channel dimension of the inputs should be defined: {shape}")
        return count
