"""The layer that makes a row of each example."""

from typing import Any

import headrace as tf
from headrace._framework import TensorShape
from headrace.layers._input_spec import InputSpec
from headrace.layers._stock import StockLayer
from headrace.layers._windows import normalize_data_format


class Flatten(StockLayer):
    """Merges all axes but the first. Channels that come first are moved last beforehand."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format = normalize_data_format(data_format)
        self.input_spec = InputSpec(min_ndim=1)

    def call(self, inputs: Any) -> Any:
        rank = inputs.shape.ndims
        if self.data_format == "channels_first" and rank > 1:
            inputs = tf.transpose(inputs, [0, *range(2, rank), 1])
        shape = self.compute_output_shape(inputs.shape)
        rows, width = shape.as_list()
        # A known width is given as it is, since -1 has no meaning in an empty batch.
        outputs = tf.reshape(inputs, (rows or tf.shape(inputs)[0], -1 if width is None else width))
        outputs.set_shape(shape)
        return outputs

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        shape = TensorShape(input_shape)
        return TensorShape([shape[0], shape[1:].num_elements()])


def flatten(inputs: Any, name: Any = None, data_format: str | None = "channels_last") -> Any:
    """Applies a new `Flatten` to `inputs`."""
    return Flatten(data_format, name=name)(inputs)
