"""The backward passes of convolutions. The one to the input is the transposed convolution."""

from __future__ import annotations

from collections.abc import Sequence, Sized

from headrace import _array
from headrace._array.support import call
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope, renamed
from headrace.nn._windows import Padding, Row, Sizes, by_axis, full_format, padding_attrs


def conv2d_backprop_input(
    input_sizes: TensorLike,
    filter: TensorLike = None,
    out_backprop: TensorLike = None,
    strides: Sequence[int] | None = None,
    padding: Padding = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str | None = "NHWC",
    dilations: Sequence[int] = (1, 1, 1, 1),
    name: str | None = None,
    filters: TensorLike = None,
) -> Tensor:
    """The gradient of `conv2d` for its input."""
    return call(
        "Conv2DBackpropInput",
        input_sizes=input_sizes,
        filter=renamed("filters", filters, "filter", filter),
        out_backprop=out_backprop,
        strides=strides,
        **padding_attrs(padding),
        use_cudnn_on_gpu=use_cudnn_on_gpu,
        data_format=data_format,
        dilations=dilations,
        name=name,
    )


def conv2d_backprop_filter(
    input: TensorLike,
    filter_sizes: TensorLike,
    out_backprop: TensorLike,
    strides: Sequence[int],
    padding: Padding,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Sequence[int] = (1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    """The gradient of `conv2d` for its filter."""
    return call(
        "Conv2DBackpropFilter",
        input=input,
        filter_sizes=filter_sizes,
        out_backprop=out_backprop,
        strides=strides,
        **padding_attrs(padding),
        use_cudnn_on_gpu=use_cudnn_on_gpu,
        data_format=data_format,
        dilations=dilations,
        name=name,
    )


def conv3d_backprop_filter(
    input: TensorLike,
    filter_sizes: TensorLike,
    out_backprop: TensorLike,
    strides: Sequence[int],
    padding: str,
    data_format: str = "NDHWC",
    dilations: Sequence[int] = (1, 1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    """The gradient of `conv3d` for its filter."""
    return call(
        "Conv3DBackpropFilterV2",
        input=input,
        filter_sizes=filter_sizes,
        out_backprop=out_backprop,
        strides=strides,
        padding=padding,
        data_format=data_format,
        dilations=dilations,
        name=name,
    )


def depthwise_conv2d_backprop_input(
    input_sizes: TensorLike,
    filter: TensorLike,
    out_backprop: TensorLike,
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    dilations: Sequence[int] = (1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    """The gradient of `depthwise_conv2d_native` for its input."""
    return call(
        "DepthwiseConv2dNativeBackpropInput",
        input_sizes=input_sizes,
        filter=filter,
        out_backprop=out_backprop,
        strides=strides,
        padding=padding,
        data_format=data_format,
        dilations=dilations,
        name=name,
    )


def depthwise_conv2d_backprop_filter(
    input: TensorLike,
    filter_sizes: TensorLike,
    out_backprop: TensorLike,
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    dilations: Sequence[int] = (1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    """The gradient of `depthwise_conv2d_native` for its filter."""
    return call(
        "DepthwiseConv2dNativeBackpropFilter",
        input=input,
        filter_sizes=filter_sizes,
        out_backprop=out_backprop,
        strides=strides,
        padding=padding,
        data_format=data_format,
        dilations=dilations,
        name=name,
    )


def conv1d_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: Sizes,
    padding: str = "SAME",
    data_format: str | None = "NWC",
    dilations: Sizes = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv1d`, with filters of shape [width, out, in]."""
    row = Row(data_format)
    steps, rates = row.by_axis(strides, "strides"), row.by_axis(dilations, "dilations")
    with name_scope(name, "conv1d_transpose", [input, filters, output_shape]) as scope:

        def transpose(images: Tensor) -> Tensor:
            flat = _array.expand_dims(filters, 0)
            shape = _array.concat([output_shape[: row.axis], [1], output_shape[row.axis :]], 0)
            return conv2d_backprop_input(
                shape, flat, images, steps, padding, True, row.data_format, rates, scope
            )

        return row.apply(transpose, input)


def conv2d_transpose(
    value: TensorLike = None,
    filter: TensorLike = None,
    output_shape: TensorLike = None,
    strides: Sizes = None,
    padding: Padding = "SAME",
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: TensorLike = None,
    filters: TensorLike = None,
    dilations: Sizes = None,
) -> Tensor:
    """The transpose of `conv2d`, with filters of shape [height, width, out, in]."""
    value = renamed("input", input, "value", value)
    filter = renamed("filters", filters, "filter", filter)
    steps = by_axis(strides, 2, data_format, "strides")
    rates = by_axis(dilations, 2, data_format, "dilations")
    with name_scope(name, "conv2d_transpose", [value, filter, output_shape]) as scope:
        return conv2d_backprop_input(
            output_shape, filter, value, steps, padding, True, data_format, rates, scope
        )


def conv3d_transpose(
    value: TensorLike,
    filter: TensorLike = None,
    output_shape: TensorLike = None,
    strides: Sizes = None,
    padding: str = "SAME",
    data_format: str | None = "NDHWC",
    name: str | None = None,
    input: TensorLike = None,
    filters: TensorLike = None,
    dilations: Sizes = None,
) -> Tensor:
    """The transpose of `conv3d`, with filters of shape [depth, height, width, out, in]."""
    value = renamed("input", input, "value", value)
    filter = renamed("filters", filters, "filter", filter)
    with name_scope(name, "conv3d_transpose", [value, filter, output_shape]) as scope:
        return call(
            "Conv3DBackpropInputV2",
            input_sizes=output_shape,
            filter=filter,
            out_backprop=value,
            strides=by_axis(strides, 3, data_format, "strides"),
            padding=padding,
            data_format=data_format,
            dilations=by_axis(dilations, 3, data_format, "dilations"),
            name=scope,
        )


def conv_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: Sizes,
    padding: str = "SAME",
    data_format: str | None = None,
    dilations: Sizes = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `convolution`, in as many dimensions as `output_shape` implies."""
    with name_scope(name, "conv_transpose", [input, filters, output_shape]) as scope:
        if isinstance(output_shape, Sized) and not isinstance(output_shape, Tensor):
            rank: int | None = len(output_shape)
        else:
            rank = convert_to_tensor(output_shape).shape.with_rank(1)[0].value
        if rank is None:
            raise ValueError("The length of output_shape must be known")
        layout = full_format(data_format, rank - 2)
        transpose = (conv1d_transpose, conv2d_transpose, conv3d_transpose)[rank - 3]
        return transpose(
            input, filters, output_shape, strides, padding, layout, dilations=dilations, name=scope
        )


def atrous_conv2d_transpose(
    value: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    rate: int,
    padding: str,
    name: str | None = None,
) -> Tensor:
    """The transpose of `atrous_conv2d`."""
    if rate < 1:
        raise ValueError(f"rate must be positive, but is {rate}")
    name = name or "atrous_conv2d_transpose"
    return conv2d_transpose(value, filters, output_shape, 1, padding, name=name, dilations=rate)
