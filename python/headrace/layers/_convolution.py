"""Convolutions: plain, transposed and separable."""

from typing import Any, ClassVar

import headrace as tf
from headrace._framework import TensorShape
from headrace.layers import _by_name
from headrace.layers._input_spec import InputSpec
from headrace.layers._stock import ZEROS, StockLayer, as_function
from headrace.layers._windows import (
    Layout,
    conv_output_length,
    deconv_output_length,
    normalize_data_format,
    normalize_padding,
    normalize_tuple,
)
from headrace.nn._windows import strides_and_rates


class _Convolution(StockLayer):
    """`activation(convolution(inputs, kernel) + bias)`, with `filters` output channels."""

    rank: ClassVar[int]

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, **kwargs)
        self.filters = int(filters)
        self.kernel_size = normalize_tuple(kernel_size, self.rank, "kernel_size")
        self.strides = normalize_tuple(strides, self.rank, "strides")
        self.dilation_rate = normalize_tuple(dilation_rate, self.rank, "dilation_rate")
        causal = ["causal"] if self.rank == 1 else []
        self.padding = normalize_padding(padding, ["valid", "same", *causal])
        self.data_format = normalize_data_format(data_format)
        self.activation = _by_name.activation(activation)
        self.use_bias = use_bias
        self.activity_regularizer = _by_name.regularizer(activity_regularizer)
        self._plan_weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._plan_weight("bias", bias_initializer, bias_regularizer, bias_constraint)
        self._layout = Layout(self.rank, self.data_format)
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def build(self, input_shape: Any) -> None:
        channels = self._layout.channels(input_shape)
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={self._layout.channel_axis: channels})
        self._add_kernels(channels)
        self.bias = self._planned_weight("bias", [self.filters]) if self.use_bias else None
        self.built = True

    def _add_kernels(self, channels: int) -> None:
        self.kernel = self._planned_weight("kernel", [*self.kernel_size, channels, self.filters])

    def call(self, inputs: Any) -> Any:
        padding = self.padding.upper()
        if self.padding == "causal":
            reach = (self.kernel_size[0] - 1) * self.dilation_rate[0]
            inputs = tf.pad(inputs, self._layout.arranged([0, 0], [[reach, 0]], [0, 0]))
            padding = "VALID"
        outputs = self._affine(inputs, padding)
        return outputs if self.activation is None else self.activation(outputs)

    def _affine(self, inputs: Any, padding: str) -> Any:
        raise NotImplementedError

    def _biased(self, outputs: Any) -> Any:
        if not self.use_bias:
            return outputs
        if self._layout.channels_first and outputs.shape.ndims == 3:
            return outputs + tf.reshape(self.bias, [1, self.filters, 1])
        return tf.nn.bias_add(outputs, self.bias, self._layout.format)

    def _output_length(self, length: Any, i: int) -> Any:
        size, stride, rate = self.kernel_size[i], self.strides[i], self.dilation_rate[i]
        return conv_output_length(length, size, self.padding, stride, rate)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        batch, lengths, _ = self._layout.split(input_shape)
        lengths = [self._output_length(length, i) for i, length in enumerate(lengths)]
        return TensorShape(self._layout.arranged(batch, lengths, self.filters))


class _Plain(_Convolution):
    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        strides_and_rates(self.rank, self.strides, self.dilation_rate)
        with tf.init_scope():  # every call shares it, inside a branch or not
            self._rates = tf.constant(self.dilation_rate, name="dilation_rate")

    def _affine(self, inputs: Any, padding: str) -> Any:
        convolve: Any = (tf.nn.conv1d, tf.nn.conv2d, tf.nn.conv3d)[self.rank - 1]
        form = self._layout.format

        def undilated(images: Any, _: int, padding: str) -> Any:
            return convolve(images, self.kernel, self.strides, padding, data_format=form)

        return self._biased(
            tf.nn.with_space_to_batch(
                inputs, self._rates, padding, undilated, self.kernel.shape, data_format=form
            )
        )


class Conv1D(_Plain):
    """A convolution of sequences. With "causal" padding, no output depends on a later input."""

    rank = 1


class Conv2D(_Plain):
    """A convolution of images, with `filters` output channels, a bias and an activation."""

    rank = 2


class Conv3D(_Plain):
    """A convolution of volumes, with `filters` output channels, a bias and an activation."""

    rank = 3


def _passed_on(arguments: dict[str, Any], *kept_back: str) -> dict[str, Any]:
    """The `locals()` of an `__init__`, as keywords for that of the base class."""
    left_out = ("self", "__class__", "kwargs", *kept_back)
    return {**{k: v for k, v in arguments.items() if k not in left_out}, **arguments["kwargs"]}


class _Transposed(_Convolution):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        extra = kwargs.pop("output_padding", None)
        super().__init__(**_passed_on(locals(), "extra"))
        strides_and_rates(self.rank, self.strides, self.dilation_rate)
        if extra is not None:
            extra = normalize_tuple(extra, self.rank, "output_padding")
            if any(size >= stride for size, stride in zip(extra, self.strides, strict=True)):
                raise ValueError(f"Stride {self.strides} must exceed output padding {extra}")
        self.output_padding = extra

    def _add_kernels(self, channels: int) -> None:
        self.kernel = self._planned_weight("kernel", [*self.kernel_size, self.filters, channels])

    def _output_length(self, length: Any, i: int) -> Any:
        size = (self.kernel_size[i] - 1) * self.dilation_rate[i] + 1
        extra = self.output_padding[i] if self.output_padding else None
        return deconv_output_length(length, size, self.padding, self.strides[i], extra)

    def _affine(self, inputs: Any, padding: str) -> Any:
        layout, shape = self._layout, tf.shape(inputs)
        batch, *lengths = [shape[axis] for axis in (0, *layout.spatial_axes)]
        lengths = [self._output_length(length, i) for i, length in enumerate(lengths)]
        output_shape = tf.stack(layout.arranged(batch, lengths, self.filters))
        if self.rank == 2:
            _ = output_shape[0]  # TensorFlow adds these nodes, and later seeds count them
        transpose: Any = tf.nn.conv2d_transpose if self.rank == 2 else tf.nn.conv3d_transpose
        outputs = transpose(
            inputs,
            self.kernel,
            output_shape,
            self.strides,
            padding,
            layout.format,
            dilations=self.dilation_rate,
        )
        outputs.set_shape(self.compute_output_shape(inputs.shape))
        return self._biased(outputs)


class Conv2DTranspose(_Transposed):
    """The transpose of a convolution of images, which enlarges them by `strides`."""

    rank = 2


class Conv3DTranspose(_Transposed):
    """The transpose of a convolution of volumes, which enlarges them by `strides`."""

    rank = 3


class _Separable(_Convolution):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        dilation_rate: Any = 1,
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = None,
        pointwise_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        arguments = _passed_on(locals(), "depth_multiplier")
        super().__init__(**{k: v for k, v in arguments.items() if "wise_" not in k})
        self.depth_multiplier = depth_multiplier
        self._plan_weight(
            "depthwise", depthwise_initializer, depthwise_regularizer, depthwise_constraint
        )
        self._plan_weight(
            "pointwise", pointwise_initializer, pointwise_regularizer, pointwise_constraint
        )

    def _add_kernels(self, channels: int) -> None:
        depthwise = [*self.kernel_size, channels, self.depth_multiplier]
        pointwise = [*[1] * self.rank, channels * self.depth_multiplier, self.filters]
        self.depthwise_kernel = self._planned_weight("depthwise", depthwise, "depthwise_kernel")
        self.pointwise_kernel = self._planned_weight("pointwise", pointwise, "pointwise_kernel")

    def _separably(self, images: Any, kernels: Any, strides: Any, padding: str, rates: Any) -> Any:
        layout = Layout(2, self.data_format)
        depthwise, pointwise = kernels
        strides = layout.arranged(1, strides, 1)
        return self._biased(
            tf.nn.separable_conv2d(
                images, depthwise, pointwise, strides, padding, rates, data_format=layout.format
            )
        )


class SeparableConv1D(_Separable):
    """A convolution of each channel of sequences alone, and then a mixing of the channels."""

    rank = 1

    def _affine(self, inputs: Any, padding: str) -> Any:
        (axis,) = self._layout.spatial_axes
        rows = tf.expand_dims(inputs, axis)
        kernels = [tf.expand_dims(k, 0) for k in (self.depthwise_kernel, self.pointwise_kernel)]
        rows = self._separably(rows, kernels, self.strides * 2, padding, (1, *self.dilation_rate))
        return tf.squeeze(rows, [axis])


class SeparableConv2D(_Separable):
    """A convolution of each channel of images alone, and then a mixing of the channels."""

    rank = 2

    def _affine(self, inputs: Any, padding: str) -> Any:
        kernels = self.depthwise_kernel, self.pointwise_kernel
        return self._separably(inputs, kernels, self.strides, padding, self.dilation_rate)


conv1d = as_function(Conv1D, "conv1d")
conv2d = as_function(Conv2D, "conv2d")
conv3d = as_function(Conv3D, "conv3d")
conv2d_transpose = as_function(Conv2DTranspose, "conv2d_transpose")
conv3d_transpose = as_function(Conv3DTranspose, "conv3d_transpose")
separable_conv1d = as_function(SeparableConv1D, "separable_conv1d")
separable_conv2d = as_function(SeparableConv2D, "separable_conv2d")
