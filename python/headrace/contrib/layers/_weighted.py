"""Layers with weights, followed by biases or a normalizer, and then by an activation."""

import contextlib
import dataclasses
import functools
import inspect
import numbers
from collections.abc import Iterator, Mapping
from typing import Any

import headrace as tf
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
from headrace.contrib.layers.initializers import xavier_initializer
from headrace.layers._stock import ZEROS
from headrace.layers._windows import Layout

_XAVIER = xavier_initializer()
_RENAMES = {
    "bias": "biases",
    "kernel": "weights",
    "depthwise_kernel": "depthwise_weights",
    "pointwise_kernel": "pointwise_weights",
}
_CONVOLUTIONS = {3: tf.layers.Conv1D, 4: tf.layers.Conv2D, 5: tf.layers.Conv3D}


@dataclasses.dataclass
class _Recipe:
    """The arguments that all these layers take."""

    inputs: Any
    activation_fn: Function | None
    normalizer_fn: Function | None
    normalizer_params: Mapping[str, Any] | None
    weights_initializer: Any
    weights_regularizer: Any
    biases_initializer: Any
    biases_regularizer: Any
    reuse: Any
    variables_collections: Any
    outputs_collections: Any
    trainable: bool
    scope: Any

    @property
    def _has_biases(self) -> bool:
        return not self.normalizer_fn and self.biases_initializer is not None

    def apply(self, kind: Any, *args: Any, **kwargs: Any) -> Any:
        """Runs a layer of `tf.layers`, and what follows it."""
        if "depthwise_initializer" not in kwargs:
            kwargs["kernel_initializer"] = self.weights_initializer
            kwargs["kernel_regularizer"] = self.weights_regularizer
        layer = kind(
            *args,
            use_bias=self._has_biases,
            bias_initializer=self.biases_initializer,
            bias_regularizer=self.biases_regularizer,
            trainable=self.trainable,
            **placed_in(self.scope, self.reuse, self.inputs),
            **kwargs,
        )
        outputs = layer(self.inputs)
        for variable in layer.weights:
            role = "biases" if variable is layer.bias else "weights"
            collect_variable(variable, self.variables_collections, role)
        return self._finished(outputs)

    def weights(self, name: str, shape: Any) -> Any:
        """Weights for an operation that `tf.layers` has no layer for."""
        collections = utils.get_variable_collections(self.variables_collections, "weights")
        return self._variable(
            name, shape, collections, self.weights_initializer, self.weights_regularizer
        )

    def after(self, outputs: Any, layout: Layout) -> Any:
        """What follows an operation with `weights`."""
        if self._has_biases:
            shape = [layout.channels(outputs.shape)]
            plan = self.biases_initializer, self.biases_regularizer
            biases = self._variable("biases", shape, self.variables_collections, *plan)
            outputs = tf.nn.bias_add(outputs, biases, layout.format)
        return self._finished(outputs)

    def _variable(self, name: str, shape: Any, collections: Any, *plan: Any) -> Any:
        options = {"initializer": plan[0], "regularizer": plan[1], "trainable": self.trainable}
        return parameter(name, shape, self.inputs.dtype.base_dtype, collections, **options)

    def _finished(self, outputs: Any) -> Any:
        if self.normalizer_fn is not None:
            outputs = self.normalizer_fn(outputs, **(self.normalizer_params or {}))
        return finished(outputs, self.activation_fn, self.outputs_collections, self.scope.name)


@contextlib.contextmanager
def _opened(default_name: str, arguments: Mapping[str, Any]) -> Iterator[_Recipe]:
    """Enters the scope of a layer, given the `locals()` of its function."""
    recipe = _Recipe(*(arguments[field.name] for field in dataclasses.fields(_Recipe)))
    with layer_scope(recipe.scope, default_name, recipe.inputs, recipe.reuse, _RENAMES) as scope:
        recipe.scope, recipe.inputs = scope, tf.convert_to_tensor(recipe.inputs)
        yield recipe


@add_arg_scope
def fully_connected(
    inputs: Any,
    num_outputs: int,
    activation_fn: Function | None = tf.nn.relu,
    normalizer_fn: Function | None = None,
    normalizer_params: Mapping[str, Any] | None = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """A dense layer, with a ReLU by default. A `normalizer_fn` takes the place of the biases."""
    if not isinstance(num_outputs, numbers.Integral):
        raise ValueError(f"num_outputs should be an int, not {num_outputs!r}")
    with _opened("fully_connected", locals()) as recipe:
        return recipe.apply(tf.layers.Dense, num_outputs)


elu = functools.partial(fully_connected, activation_fn=tf.nn.elu)
linear = functools.partial(fully_connected, activation_fn=None)
relu = functools.partial(fully_connected, activation_fn=tf.nn.relu)
relu6 = functools.partial(fully_connected, activation_fn=tf.nn.relu6)


def _convolution(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    activation_fn: Function | None = tf.nn.relu,
    normalizer_fn: Function | None = None,
    normalizer_params: Mapping[str, Any] | None = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    conv_dims: int | None = None,
) -> Any:
    """A convolution, with a ReLU by default. A `normalizer_fn` takes the place of the biases."""
    form = layers_format(data_format, None, "NWC", "NCW", "NHWC", "NCHW", "NDHWC", "NCDHW")
    with _opened("Conv", locals()) as recipe:
        rank = recipe.inputs.shape.ndims
        if rank not in _CONVOLUTIONS or conv_dims not in (None, rank - 2):
            expected = "3, 4 or 5" if conv_dims is None else conv_dims + 2
            raise ValueError(f"Convolution expects input with rank {expected}, got {rank}")
        kind = _CONVOLUTIONS[rank]
        return recipe.apply(kind, num_outputs, kernel_size, stride, padding, form, rate)


def _transposed(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    activation_fn: Function | None = tf.nn.relu,
    normalizer_fn: Function | None = None,
    normalizer_params: Mapping[str, Any] | None = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    conv_dims: int = 2,
) -> Any:
    """A transposed convolution, with a ReLU by default, which enlarges its inputs by `stride`."""
    formats = ("NHWC", "NCHW") if conv_dims == 2 else ("NDHWC", "NCDHW")
    form = layers_format(data_format, None, *formats)
    with _opened(f"Conv{conv_dims}d_transpose", locals()) as recipe:
        kind = tf.layers.Conv2DTranspose if conv_dims == 2 else tf.layers.Conv3DTranspose
        return recipe.apply(kind, num_outputs, kernel_size, stride, padding, form)


def _variant(function: Function, name: str, **fixed: Any) -> Function:
    """`function` with some arguments fixed, which `arg_scope` tells from its other variants."""
    signature = inspect.signature(function)
    free = [p for p in signature.parameters.values() if p.name not in fixed]
    variant = functools.partial(function, **fixed)
    vars(variant).update(
        __name__=name,
        __qualname__=name,
        __module__=function.__module__,
        __doc__=function.__doc__,
        __signature__=signature.replace(parameters=free),
    )
    return add_arg_scope(variant)


convolution = _variant(_convolution, "convolution")
conv1d = convolution1d = _variant(_convolution, "convolution1d", conv_dims=1)
conv2d = convolution2d = _variant(_convolution, "convolution2d", conv_dims=2)
conv3d = convolution3d = _variant(_convolution, "convolution3d", conv_dims=3)
convolution2d_transpose = _variant(_transposed, "convolution2d_transpose", conv_dims=2)
convolution3d_transpose = _variant(_transposed, "convolution3d_transpose", conv_dims=3)
conv2d_transpose, conv3d_transpose = convolution2d_transpose, convolution3d_transpose


@add_arg_scope
def separable_convolution2d(
    inputs: Any,
    num_outputs: int | None,
    kernel_size: Any,
    depth_multiplier: int = 1,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    rate: Any = 1,
    activation_fn: Function | None = tf.nn.relu,
    normalizer_fn: Function | None = None,
    normalizer_params: Mapping[str, Any] | None = None,
    weights_initializer: Any = _XAVIER,
    pointwise_initializer: Any = None,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """A convolution of each channel alone and then, unless `num_outputs` is None, a mixing."""
    form = layers_format(data_format, "NHWC", "NCHW")
    with _opened("SeparableConv2d", locals()) as recipe:
        size, strides, rates = map(utils.two_element_tuple, (kernel_size, stride, rate))
        if num_outputs is not None:
            return recipe.apply(
                tf.layers.SeparableConv2D,
                *(num_outputs, size, strides, padding, form, rates, depth_multiplier),
                depthwise_initializer=weights_initializer,
                pointwise_initializer=pointwise_initializer or weights_initializer,
                depthwise_regularizer=weights_regularizer,
                pointwise_regularizer=weights_regularizer,
            )
        layout = Layout(2, form)
        shape = [*size, layout.channels(recipe.inputs.shape), depth_multiplier]
        weights, steps = recipe.weights("depthwise_weights", shape), layout.arranged(1, strides, 1)
        outputs = tf.nn.depthwise_conv2d(
            recipe.inputs, weights, steps, padding, rates, data_format=data_format
        )
        return recipe.after(outputs, layout)


@add_arg_scope
def convolution2d_in_plane(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    activation_fn: Function | None = tf.nn.relu,
    normalizer_fn: Function | None = None,
    normalizer_params: Mapping[str, Any] | None = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """A convolution of every channel alone with one and the same filter."""
    with _opened("ConvInPlane", locals()) as recipe:
        layout = Layout(2, "channels_last")
        weights = recipe.weights("weights", [*utils.two_element_tuple(kernel_size), 1, 1])
        filters = tf.tile(weights, [1, 1, layout.channels(recipe.inputs.shape), 1])
        steps = layout.arranged(1, utils.two_element_tuple(stride), 1)
        return recipe.after(tf.nn.depthwise_conv2d(recipe.inputs, filters, steps, padding), layout)


conv2d_in_plane, separable_conv2d = convolution2d_in_plane, separable_convolution2d


@add_arg_scope
def bias_add(
    inputs: Any,
    activation_fn: Function | None = None,
    initializer: Any = ZEROS,
    regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    """Adds a bias to each channel."""
    form = layers_format(data_format, "NHWC", "NCHW")
    with tf.variable_scope(scope, "BiasAdd", [inputs], reuse=reuse) as opened:
        inputs = tf.convert_to_tensor(inputs)
        shape, dtype = [utils.channel_dimension(inputs.shape, form, 2)], inputs.dtype.base_dtype
        options = {"initializer": initializer, "regularizer": regularizer, "trainable": trainable}
        biases = parameter("biases", shape, dtype, variables_collections, **options)
        outputs = tf.nn.bias_add(inputs, biases, data_format)
        return finished(outputs, activation_fn, outputs_collections, opened.name)
