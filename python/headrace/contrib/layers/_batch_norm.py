"""Batch normalization, with more ways to keep its averages than `tf.layers` has."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import headrace as tf
from headrace._control_flow.smart import smart_cond, smart_constant_value
from headrace.contrib.framework._arg_scope import add_arg_scope
from headrace.contrib.layers import utils
from headrace.contrib.layers._support import (
    Function,
    collect_variable,
    finished,
    layer_scope,
    layers_format,
    parameter,
    placed_in,
)
from headrace.layers._batch_normalization import fused_normalization, parameter_dtype
from headrace.layers._stock import ONES, ZEROS
from headrace.train._moving_averages import assign_moving_average

_INITIALIZERS = {"beta": ZEROS, "gamma": ONES, "moving_mean": ZEROS, "moving_variance": ONES}


@add_arg_scope
def batch_norm(
    inputs: Any,
    decay: Any = 0.999,
    center: bool = True,
    scale: bool = False,
    epsilon: float = 0.001,
    activation_fn: Function | None = None,
    param_initializers: Mapping[str, Any] | None = None,
    param_regularizers: Mapping[str, Any] | None = None,
    updates_collections: Any = tf.GraphKeys.UPDATE_OPS,
    is_training: Any = True,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    batch_weights: Any = None,
    fused: bool | None = None,
    data_format: str = "NHWC",
    zero_debias_moving_mean: bool = False,
    scope: Any = None,
    renorm: bool = False,
    renorm_clipping: Mapping[str, Any] | None = None,
    renorm_decay: Any = 0.99,
    adjustment: Function | None = None,
) -> Any:
    """Normalizes each channel. See `tf.layers.BatchNormalization`.

    With `updates_collections=None` the averages move whenever the outputs are computed in training.
    `batch_weights` weighs the examples in the statistics.
    """
    form = layers_format(data_format, "NHWC", "NCHW")
    inputs = tf.convert_to_tensor(inputs)
    rank = inputs.shape.ndims
    initializers: dict[str, Any] = _INITIALIZERS | dict(param_initializers or {})
    regularizers = param_regularizers or {}
    is_usual = batch_weights is None and not zero_debias_moving_mean
    is_usual = is_usual and updates_collections == tf.GraphKeys.UPDATE_OPS
    if (renorm or adjustment) and not is_usual:
        raise ValueError(
            "renorm and adjustment are not supported with batch_weights, updates_collections or "
            "zero_debias_moving_mean"
        )
    fuses = (fused is None or fused) and batch_weights is None and not (renorm or adjustment)
    fuses = fuses and rank in (2, 4) and parameter_dtype(inputs.dtype) == tf.float32

    if is_usual and not (fuses and rank == 2):
        with layer_scope(scope, "BatchNorm", inputs, reuse) as opened:
            layer = tf.layers.BatchNormalization(
                axis=1 if data_format == "NCHW" else -1,
                momentum=decay,
                epsilon=epsilon,
                center=center,
                scale=scale,
                **{f"{role}_initializer": initializers[role] for role in _INITIALIZERS},
                beta_regularizer=regularizers.get("beta"),
                gamma_regularizer=regularizers.get("gamma"),
                renorm=renorm,
                renorm_clipping=renorm_clipping,
                renorm_momentum=renorm_decay,
                fused=fused,
                trainable=trainable,
                adjustment=adjustment,
                **placed_in(opened, reuse, inputs),
            )
            outputs = layer(inputs, training=is_training)
            for role in ("moving_mean", "moving_variance", "beta", "gamma"):
                collect_variable(getattr(layer, role), variables_collections, role)
            return finished(outputs, activation_fn, outputs_collections, opened.name)

    # As in TensorFlow, the variables that debias the mean are model variables only if unfused.
    plain_scope = tf.variable_scope(scope, "BatchNorm", [inputs], reuse=reuse)
    with plain_scope if fuses else layer_scope(scope, "BatchNorm", inputs, reuse) as opened:
        shape = [utils.channel_dimension(inputs.shape, form, 2)]

        def variable(role: str) -> Any:
            return parameter(
                *(role, shape, parameter_dtype(inputs.dtype), variables_collections),
                initializer=initializers[role],
                regularizer=regularizers.get(role),
                trainable=trainable and not role.startswith("moving"),
            )

        norm = _Normalization(
            *(variable, shape, center, scale, epsilon, data_format),
            *(is_training, decay, zero_debias_moving_mean, updates_collections),
        )
        outputs = norm.fused(inputs) if fuses else norm.unfused(inputs, batch_weights)
        return finished(outputs, activation_fn, outputs_collections, opened.name)


@dataclasses.dataclass
class _Normalization:
    """For the arguments that `tf.layers.BatchNormalization` has nothing like."""

    variable: Function
    shape: list[int]
    center: bool
    scale: bool
    epsilon: float
    data_format: str
    is_training: Any
    decay: Any
    debiases_mean: bool
    updates_collections: Any

    def fused(self, inputs: Any) -> Any:
        images = inputs
        if inputs.shape.ndims == 2:
            sizes = [1, 1, *self.shape] if self.data_format == "NHWC" else [*self.shape, 1, 1]
            images = tf.reshape(inputs, [-1, *sizes])
        beta = self.variable("beta") if self.center else tf.constant(0.0, shape=self.shape)
        gamma = self.variable("gamma") if self.scale else tf.constant(1.0, shape=self.shape)
        moving = self._averages()
        outputs, *measured = fused_normalization(
            images, (gamma, beta), moving, self.epsilon, self.data_format, self.is_training
        )
        if smart_constant_value(self.is_training) is not False:
            (outputs,) = self._updating(moving, measured, [outputs], [outputs])
        outputs.set_shape(images.shape)
        return outputs if images is inputs else tf.reshape(outputs, tf.shape(inputs))

    def unfused(self, inputs: Any, weights: Any) -> Any:
        rank, first = inputs.shape.ndims, self.data_format == "NCHW"
        axes = [axis for axis in range(rank) if axis != (1 if first else rank - 1)]
        if weights is not None:
            weights = tf.reshape(weights, [-1, *[1] * (rank - 1)])
        beta = self.variable("beta") if self.center else None
        gamma = self.variable("gamma") if self.scale else None
        statistics = moving = self._averages()
        if smart_constant_value(self.is_training) is not False:
            values = tf.cast(inputs, parameter_dtype(inputs.dtype))
            if weights is None:
                measured: Any = tf.nn.moments(values, axes, keep_dims=first)
            else:
                measured = tf.nn.weighted_moments(values, axes, weights, keep_dims=first)
            measured = [tf.reshape(each, [-1]) if first else each for each in measured]
            statistics = self._updating(moving, measured, measured, moving)
            if self.updates_collections is not None:
                statistics = smart_cond(self.is_training, lambda: measured, lambda: moving)

        def aligned(value: Any) -> Any:
            value = tf.cast(value, inputs.dtype.base_dtype)
            return tf.reshape(value, [1, *self.shape, *[1] * (rank - 2)]) if first else value

        mean, variance, beta, gamma = (
            None if value is None else aligned(value) for value in (*statistics, beta, gamma)
        )
        return tf.nn.batch_normalization(inputs, mean, variance, beta, gamma, self.epsilon)

    def _averages(self) -> list[Any]:
        with tf.variable_scope(tf.get_variable_scope()) as unpartitioned:
            unpartitioned.set_partitioner(None)
            return [self.variable("moving_mean"), self.variable("moving_variance")]

    def _updating(self, moving: Any, measured: Any, results: Any, otherwise: Any) -> Any:
        """`results`, which wait for the averages to move unless those updates are collected."""

        def updates() -> list[Any]:
            return [
                assign_moving_average(moving[0], measured[0], self.decay, self.debiases_mean),
                assign_moving_average(moving[1], measured[1], self.decay, False),
            ]

        def after_updates() -> list[Any]:
            with tf.control_dependencies(updates()):
                return [tf.identity(result) for result in results]

        if self.updates_collections is None:
            return tf.nest.flatten(smart_cond(self.is_training, after_updates, lambda: otherwise))
        for update in smart_cond(self.is_training, updates, lambda: moving):
            tf.add_to_collections(self.updates_collections, update)
        return results
