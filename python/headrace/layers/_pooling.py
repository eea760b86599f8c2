"""Layers that keep the greatest value, or the mean, of each window."""

from typing import Any, ClassVar

import headrace as tf
from headrace._framework import TensorShape
from headrace.layers._input_spec import InputSpec
from headrace.layers._stock import StockLayer, as_function
from headrace.layers._windows import (
    Layout,
    conv_output_length,
    normalize_data_format,
    normalize_padding,
    normalize_tuple,
)


class _Pooling(StockLayer):
    rank: ClassVar[int]
    _op_type: ClassVar[str]

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.pool_size = normalize_tuple(pool_size, self.rank, "pool_size")
        self.strides = normalize_tuple(strides, self.rank, "strides")
        self.padding = normalize_padding(padding)
        self.data_format = normalize_data_format(data_format)
        self._layout = Layout(self.rank, self.data_format)
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def call(self, inputs: Any) -> Any:
        if self.rank == 2:
            return self._pooled(inputs, self._layout, self.pool_size, self.strides)
        if self.rank == 3:
            return self._pooled_channels_last(inputs, self.pool_size, self.strides)
        axis = self._layout.spatial_axes[0] + 1
        columns = tf.expand_dims(inputs, axis)
        columns = self._pooled_channels_last(columns, (*self.pool_size, 1), (*self.strides, 1))
        return tf.squeeze(columns, [axis])

    def _pooled_channels_last(self, inputs: Any, sizes: Any, strides: Any) -> Any:
        layout, last = Layout(len(sizes), "channels_last"), len(sizes) + 1
        if not self._layout.channels_first:
            return self._pooled(inputs, layout, sizes, strides)
        inputs = tf.transpose(inputs, [0, *range(2, last + 1), 1])
        return tf.transpose(
            self._pooled(inputs, layout, sizes, strides), [0, last, *range(1, last)]
        )

    def _pooled(self, inputs: Any, layout: Layout, sizes: Any, strides: Any) -> Any:
        return getattr(tf.raw_ops, self._op_type)(
            **{"value" if self._op_type == "AvgPool" else "input": inputs},
            ksize=layout.arranged(1, sizes, 1),
            strides=layout.arranged(1, strides, 1),
            padding=self.padding.upper(),
            data_format=layout.format,
        )

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        batch, lengths, channels = self._layout.split(input_shape)
        lengths = [
            conv_output_length(length, size, self.padding, stride)
            for length, size, stride in zip(lengths, self.pool_size, self.strides, strict=True)
        ]
        return TensorShape(self._layout.arranged(batch, lengths, channels))


class AveragePooling1D(_Pooling):
    """The mean of each window of sequences."""

    rank, _op_type = 1, "AvgPool"


class AveragePooling2D(_Pooling):
    """The mean of each window of images."""

    rank, _op_type = 2, "AvgPool"


class AveragePooling3D(_Pooling):
    """The mean of each window of volumes."""

    rank, _op_type = 3, "AvgPool3D"


class MaxPooling1D(_Pooling):
    """The greatest value of each window of sequences."""

    rank, _op_type = 1, "MaxPool"


class MaxPooling2D(_Pooling):
    """The greatest value of each window of images."""

    rank, _op_type = 2, "MaxPool"


class MaxPooling3D(_Pooling):
    """The greatest value of each window of volumes."""

    rank, _op_type = 3, "MaxPool3D"


average_pooling1d = as_function(AveragePooling1D, "average_pooling1d")
average_pooling2d = as_function(AveragePooling2D, "average_pooling2d")
average_pooling3d = as_function(AveragePooling3D, "average_pooling3d")
max_pooling1d = as_function(MaxPooling1D, "max_pooling1d")
max_pooling2d = as_function(MaxPooling2D, "max_pooling2d")
max_pooling3d = as_function(MaxPooling3D, "max_pooling3d")
