"""The dropout layer."""

from typing import Any

import headrace as tf
from headrace._control_flow.smart import smart_cond
from headrace._framework import Symbolic, TensorShape
from headrace.layers._stock import StockLayer, training_flag


class Dropout(StockLayer):
    """In training, zeroes each input with probability `rate`, and scales up the others.

    `noise_shape` is that of the mask, which is broadcast. A None in it is the size of the inputs.
    """

    def __init__(
        self,
        rate: Any = 0.5,
        noise_shape: Any = None,
        seed: int | None = None,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.rate = rate
        self.noise_shape = noise_shape
        self.seed = seed

    def call(self, inputs: Any, training: Any = False) -> Any:
        return smart_cond(
            training_flag(training),
            lambda: tf.nn.dropout(
                inputs, noise_shape=self._mask_shape(inputs), seed=self.seed, rate=self.rate
            ),
            lambda: tf.identity(inputs),
        )

    def _mask_shape(self, inputs: Any) -> Any:
        if self.noise_shape is None or isinstance(self.noise_shape, Symbolic):
            return self.noise_shape
        shape = tf.shape(inputs)
        sizes = [shape[i] if size is None else size for i, size in enumerate(self.noise_shape)]
        return tf.convert_to_tensor(sizes)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(input_shape)


def dropout(
    inputs: Any,
    rate: Any = 0.5,
    noise_shape: Any = None,
    seed: int | None = None,
    training: Any = False,
    name: Any = None,
) -> Any:
    """Applies a new `Dropout` to `inputs`. `training` is a bool or a tensor."""
    return Dropout(rate, noise_shape, seed, name)(inputs, training=training)
