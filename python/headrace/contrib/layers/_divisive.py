"""Generalized divisive normalization (Ballé et al., 2016)."""

from typing import Any

import numpy as np

import headrace as tf
from headrace._framework import TensorShape
from headrace.layers._stock import StockLayer, as_function
from headrace.layers._windows import Layout, normalize_data_format


def _at_least(x: Any, bound: float) -> Any:
    """The greater of the two, whose gradient can still lift an `x` that is below the bound."""

    @tf.custom_gradient
    def bounded(x: Any) -> Any:
        return tf.maximum(x, bound), lambda dy: dy * tf.cast((x >= bound) | (dy < 0), dy.dtype)

    return bounded(tf.convert_to_tensor(x))


class GDN(StockLayer):
    """x[i] / sqrt(beta[i] + sum_j gamma[j, i] x[j]^2), over the channels. `inverse` multiplies.

    The variables are the square roots of beta and gamma, offset by `reparam_offset`.
    """

    def __init__(
        self,
        inverse: bool = False,
        beta_min: float = 1e-6,
        gamma_init: float = 0.1,
        reparam_offset: float = 2**-18,
        data_format: str = "channels_last",
        activity_regularizer: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, activity_regularizer=activity_regularizer, **kwargs)
        self.inverse, self.data_format = inverse, normalize_data_format(data_format)
        self.beta_min, self.gamma_init, self.reparam_offset = beta_min, gamma_init, reparam_offset
        self.input_spec = tf.layers.InputSpec(min_ndim=3, max_ndim=5)

    def build(self, input_shape: Any) -> None:
        self._layout = Layout(len(input_shape) - 2, self.data_format)
        channels = self._layout.channels(input_shape)
        self.beta = self._bounded("reparam_beta", np.ones(channels), self.beta_min)
        self.gamma = self._bounded("reparam_gamma", self.gamma_init * np.eye(channels), 0.0)
        self.built = True

    def _bounded(self, name: str, start: Any, least: float) -> Any:
        pedestal = self.reparam_offset**2
        initializer = tf.constant_initializer(np.sqrt(start + pedestal))
        root = self.add_weight(name, start.shape, initializer=initializer)
        return tf.square(_at_least(root, (least + pedestal) ** 0.5)) - pedestal

    def call(self, inputs: Any) -> Any:
        form, window = self._layout.format, [1] * len(self._layout.spatial_axes)
        filters = tf.reshape(self.gamma, window + self.gamma.shape.as_list())
        pooled = tf.nn.convolution(tf.square(inputs), filters, "VALID", data_format=form)
        norm = tf.sqrt(tf.nn.bias_add(pooled, self.beta, form))
        return inputs * norm if self.inverse else inputs / norm

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(input_shape)


gdn = as_function(GDN, "gdn")
