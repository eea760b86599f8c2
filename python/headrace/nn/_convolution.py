"""Convolution in one to three dimensions, and morphological dilation."""

from __future__ import annotations

from collections.abc import Sequence

from headrace import _array, math
from headrace._array.support import call
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope, renamed
from headrace.nn._dilation import with_space_to_batch
from headrace.nn._windows import (
    Padding,
    Row,
    Sizes,
    by_axis,
    full_format,
    padding_attrs,
    spatial_axes,
    strides_and_rates,
)


def conv1d(
    value: TensorLike = None,
    filters: TensorLike = None,
    stride: Sizes = None,
    padding: str | None = None,
    use_cudnn_on_gpu: bool | None = None,
    data_format: str | None = None,
    name: str | None = None,
    input: TensorLike = None,
    dilations: Sizes = None,
) -> Tensor:
    """Correlates sequences with filters of shape [width, in, out]."""
    value = renamed("input", input, "value", value)
    row = Row(data_format)
    strides, rates = row.by_axis(stride, "stride"), row.by_axis(dilations, "dilations")
    with name_scope(name, "conv1d", [value, filters]) as scope:
        return row.apply(
            lambda images: conv2d(
                images,
                _array.expand_dims(filters, 0),
                strides,
                padding,
                use_cudnn_on_gpu,
                row.data_format,
                rates,
                scope,
            ),
            value,
        )


def conv2d(
    input: TensorLike,
    filter: TensorLike = None,
    strides: Sizes = None,
    padding: Padding = None,
    use_cudnn_on_gpu: bool | None = True,
    data_format: str | None = "NHWC",
    dilations: Sizes = (1, 1, 1, 1),
    name: str | None = None,
    filters: TensorLike = None,
) -> Tensor:
    """Correlates images with filters of shape [height, width, in, out].

    If the images have a multiple of `in` channels, each group of them has its own outputs.
    """
    return call(
        "Conv2D",
        input=input,
        filter=renamed("filters", filters, "filter", filter),
        strides=by_axis(strides, 2, data_format, "strides"),
        **padding_attrs(padding),
        use_cudnn_on_gpu=use_cudnn_on_gpu,
        data_format=data_format,
        dilations=by_axis(dilations, 2, data_format, "dilations"),
        name=name,
    )


def conv3d(
    input: TensorLike,
    filter: TensorLike = None,
    strides: Sizes = None,
    padding: str | None = None,
    data_format: str | None = "NDHWC",
    dilations: Sizes = (1, 1, 1, 1, 1),
    name: str | None = None,
    filters: TensorLike = None,
) -> Tensor:
    """Correlates volumes with filters of shape [depth, height, width, in, out]."""
    return call(
        "Conv3D",
        input=input,
        filter=renamed("filters", filters, "filter", filter),
        strides=by_axis(strides, 3, data_format, "strides"),
        padding=padding,
        data_format=data_format,
        dilations=by_axis(dilations, 3, data_format, "dilations"),
        name=name,
    )


def convolution(
    input: TensorLike,
    filter: TensorLike,
    padding: str,
    strides: Sizes = None,
    dilation_rate: Sizes = None,
    name: str | None = None,
    data_format: str | None = None,
    filters: TensorLike = None,
    dilations: Sizes = None,
) -> Tensor:
    """`conv1d`, `conv2d` or `conv3d`, by the rank of the operands."""
    filter = renamed("filters", filters, "filter", filter)
    dilation_rate = renamed("dilations", dilations, "dilation_rate", dilation_rate)
    with name_scope(name, "convolution", [input, filter]) as scope:
        input = convert_to_tensor(input, name="input")
        filter = convert_to_tensor(filter, name="filter", dtype_hint=input.dtype.base_dtype)
        rank = input.shape.rank or filter.shape.rank
        if rank is None:
            raise ValueError("The rank of the input or of the filter must be known")
        count = rank - 2
        layout = full_format(data_format, count)
        axes = spatial_axes(count, layout)
        steps = by_axis(strides, count, layout, "strides")
        rates = by_axis(dilation_rate, count, layout, "dilations")
        convolve = (conv1d, conv2d, conv3d)[count - 1]

        def undilated(images: Tensor, _: int, padding: str) -> Tensor:
            return convolve(images, filter, steps, padding, data_format=layout, name=scope)

        if all(rate == 1 for rate in rates):
            return undilated(input, count, padding)
        _, rates = strides_and_rates(count, [steps[i] for i in axes], [rates[i] for i in axes])
        return with_space_to_batch(input, rates, padding, undilated, filter.shape, axes, layout)


def atrous_conv2d(
    value: TensorLike, filters: TensorLike, rate: int, padding: str, name: str | None = None
) -> Tensor:
    """`conv2d` with the filter's taps `rate` pixels apart."""
    return convolution(value, filters, padding, dilation_rate=rate, name=name)


def depthwise_conv2d_native(
    input: TensorLike,
    filter: TensorLike,
    strides: Sequence[int],
    padding: str,
    data_format: str | None = "NHWC",
    dilations: Sequence[int] = (1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    """Correlates each channel with its own filters, of shape [height, width, in, multiplier]."""
    return call(
        "DepthwiseConv2dNative",
        input=input,
        filter=filter,
        strides=strides,
        padding=padding,
        data_format=data_format,
        dilations=dilations,
        name=name,
    )


def _depthwise(
    input: Tensor,
    filter: Tensor,
    strides: Sequence[int],
    padding: str,
    rate: TensorLike,
    data_format: str | None,
    name: str,
) -> Tensor:
    def undilated(images: Tensor, _: int, padding: str) -> Tensor:
        return depthwise_conv2d_native(images, filter, strides, padding, data_format, name=name)

    rate = [1, 1] if rate is None else rate
    return with_space_to_batch(
        input, rate, padding, undilated, _array.shape(filter), data_format=data_format
    )


def depthwise_conv2d(
    input: TensorLike,
    filter: TensorLike,
    strides: Sequence[int],
    padding: str,
    rate: TensorLike = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: TensorLike = None,
) -> Tensor:
    """`depthwise_conv2d_native`, dilated by a rate for the height and one for the width."""
    rate = renamed("dilations", dilations, "rate", rate)
    with name_scope(name, "depthwise", [input, filter]) as scope:
        input = convert_to_tensor(input, name="tensor_in")
        filter = convert_to_tensor(filter, name="filter_in")
        return _depthwise(input, filter, strides, padding, rate, data_format, scope)


def separable_conv2d(
    input: TensorLike,
    depthwise_filter: TensorLike,
    pointwise_filter: TensorLike,
    strides: Sequence[int],
    padding: str,
    rate: TensorLike = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: TensorLike = None,
) -> Tensor:
    """A depthwise convolution, and then one of 1 by 1 that mixes the channels."""
    rate = renamed("dilations", dilations, "rate", rate)
    with name_scope(name, "separable_conv2d", [input, depthwise_filter, pointwise_filter]) as scope:
        input = convert_to_tensor(input, name="tensor_in")
        spatial = convert_to_tensor(depthwise_filter, name="depthwise_filter")
        mixing = convert_to_tensor(pointwise_filter, name="pointwise_filter")
        mixing.shape.assert_is_compatible_with([1, 1, None, None])
        filtered = _depthwise(input, spatial, strides, padding, rate, data_format, "depthwise")
        return conv2d(filtered, mixing, 1, "VALID", data_format=data_format, name=scope)


def dilation2d(
    input: TensorLike,
    filter: TensorLike = None,
    strides: Sequence[int] | None = None,
    rates: Sequence[int] | None = None,
    padding: str | None = None,
    name: str | None = None,
    filters: TensorLike = None,
    dilations: Sequence[int] | None = None,
) -> Tensor:
    """The greatest sum of a pixel and a tap of the filter [height, width, channels]."""
    filter = renamed("filters", filters, "filter", filter)
    rates = renamed("dilations", dilations, "rates", rates)
    return call(
        "Dilation2D",
        input=input,
        filter=filter,
        strides=strides,
        rates=rates,
        padding=padding,
        name=name,
    )


def erosion2d(
    value: TensorLike,
    kernel: TensorLike,
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
    name: str | None = None,
) -> Tensor:
    """The least difference of a pixel and a tap of the reflected kernel."""
    with name_scope(name, "erosion2d", [value, kernel]) as scope:
        negated = math.negative(value)
        return math.negative(
            dilation2d(negated, _array.reverse(kernel, [0, 1]), strides, rates, padding, scope)
        )
