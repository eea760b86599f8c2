"""Layers without weights, and ways to chain layers."""

from collections.abc import Iterable
from typing import Any

import headrace as tf
from headrace.contrib.framework._arg_scope import add_arg_scope
from headrace.contrib.layers import utils
from headrace.contrib.layers._support import Function, layer_scope, layers_format, parameter
from headrace.layers._stock import ONES


def _sizes(tensor: Any) -> list[Any]:
    """The size of each axis: a number where it is known, and otherwise a tensor."""
    known = tensor.shape.as_list()
    return [tf.shape(tensor)[i] if size is None else size for i, size in enumerate(known)]


@add_arg_scope
def dropout(
    inputs: Any,
    keep_prob: Any = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    outputs_collections: Any = None,
    scope: Any = None,
    seed: int | None = None,
) -> Any:
    """In training, keeps each input with probability `keep_prob`, scaled up by its inverse."""
    with layer_scope(scope, "Dropout", inputs, None) as opened:
        inputs = tf.convert_to_tensor(inputs)
        layer = tf.layers.Dropout(1 - keep_prob, noise_shape, seed, opened.name, _scope=opened)
        outputs = layer(inputs, training=is_training)
        return utils.collect_named_outputs(outputs_collections, opened.name, outputs)


@add_arg_scope
def flatten(inputs: Any, outputs_collections: Any = None, scope: str | None = None) -> Any:
    """Merges all axes but the first."""
    with tf.name_scope(scope, "Flatten", [inputs]) as prefix:
        outputs = tf.layers.flatten(tf.convert_to_tensor(inputs))
        return utils.collect_named_outputs(outputs_collections, prefix, outputs)


@add_arg_scope
def one_hot_encoding(
    labels: Any,
    num_classes: Any,
    on_value: Any = 1.0,
    off_value: Any = 0.0,
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Any:
    """A row for each label, which has `on_value` at that index."""
    with tf.name_scope(scope, "OneHotEncoding", [labels, num_classes]) as prefix:
        labels = tf.convert_to_tensor(labels)
        if labels.dtype == tf.int32:
            labels = tf.to_int64(labels)
        outputs = tf.one_hot(labels, num_classes, on_value, off_value)
        return utils.collect_named_outputs(outputs_collections, prefix, outputs)


@add_arg_scope
def softmax(logits: Any, scope: Any = None) -> Any:
    """The softmax over the last axis."""
    with tf.variable_scope(scope, "softmax", [logits]):
        rows = tf.reshape(logits, [-1, utils.last_dimension(logits.shape, 2)])
        outputs = tf.reshape(tf.nn.softmax(rows), tf.shape(logits))
        outputs.set_shape(logits.shape)
        return outputs


@add_arg_scope
def maxout(inputs: Any, num_units: int, axis: int = -1, scope: Any = None) -> Any:
    """The greatest value in each of `num_units` groups of features (Goodfellow et al., 2013)."""
    with tf.variable_scope(scope, "MaxOut", [inputs]):
        inputs = tf.convert_to_tensor(inputs)
        features = inputs.shape[axis].value
        if features is None or features % num_units:
            raise ValueError(f"{features} features are not a multiple of num_units, {num_units}")
        sizes = _sizes(inputs)
        sizes[axis] = num_units
        return tf.reduce_max(tf.reshape(inputs, [*sizes, features // num_units]), -1)


@add_arg_scope
def spatial_softmax(
    features: Any,
    temperature: Any = None,
    name: Any = None,
    variables_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
) -> Any:
    """The expected position in [-1, 1] x [-1, 1] of each channel (Levine et al., 2016)."""
    form = layers_format(data_format, "NHWC", "NCHW")
    with tf.variable_scope(name, "spatial_softmax"):
        channels = utils.channel_dimension(features.shape, form, 4)
        start = ONES if temperature is None else tf.constant_initializer(temperature)
        options = {"initializer": start, "trainable": trainable}
        temperature = parameter("temperature", (), tf.float32, variables_collections, **options)
        planes = features if data_format == "NCHW" else tf.transpose(features, [0, 3, 1, 2])
        height, width = _sizes(planes)[2:]
        lines = [tf.linspace(-1.0, 1.0, size) for size in (height, width)]
        positions = tf.reshape(tf.stack(tf.meshgrid(*lines, indexing="ij"), -1), [-1, 2])
        attention = tf.nn.softmax(tf.reshape(planes, [-1, height * width]) / temperature)
        return tf.reshape(tf.matmul(attention, positions), [-1, 2 * channels])


@add_arg_scope
def dense_to_sparse(
    tensor: Any, eos_token: Any = 0, outputs_collections: Any = None, scope: Any = None
) -> Any:
    """A sparse tensor of the elements other than `eos_token`."""
    with tf.variable_scope(scope, "dense_to_sparse", [tensor]) as opened:
        tensor = tf.convert_to_tensor(tensor)
        indices = tf.where(tf.not_equal(tensor, tf.constant(eos_token, tensor.dtype)))
        values = tf.gather_nd(tensor, indices)
        outputs = tf.SparseTensor(indices, values, tf.shape(tensor, out_type=tf.int64))
        return utils.collect_named_outputs(outputs_collections, opened.name, outputs)


@add_arg_scope
def images_to_sequence(
    inputs: Any, data_format: str = "NHWC", outputs_collections: Any = None, scope: Any = None
) -> Any:
    """The rows of images as a batch of sequences, of shape [width, batch * height, channels]."""
    layers_format(data_format, "NHWC", "NCHW")
    with tf.name_scope(scope, "ImagesToSequence", [inputs]) as prefix:
        columns = tf.transpose(inputs, [3, 0, 2, 1] if data_format == "NCHW" else [2, 0, 1, 3])
        width, batch, height, channels = _sizes(columns)
        outputs = tf.reshape(columns, [width, batch * height, channels])
        return utils.collect_named_outputs(outputs_collections, prefix, outputs)


@add_arg_scope
def sequence_to_images(
    inputs: Any,
    height: int,
    output_data_format: str = "channels_last",
    outputs_collections: Any = None,
    scope: Any = None,
) -> Any:
    """The inverse of `images_to_sequence`."""
    order = [1, 3, 2, 0] if output_data_format == "channels_first" else [1, 2, 0, 3]
    with tf.name_scope(scope, "SequenceToImages", [inputs]) as prefix:
        inputs = tf.convert_to_tensor(inputs)
        width, _, channels = inputs.shape.as_list()
        outputs = tf.transpose(tf.reshape(inputs, [width, -1, height, channels]), order)
        return utils.collect_named_outputs(outputs_collections, prefix, outputs)


def scale_gradient(inputs: Any, gradient_multiplier: Any) -> Any:
    """`inputs`, whose gradient is multiplied on its way back."""
    return tf.custom_gradient(lambda x: (tf.identity(x), lambda dy: dy * gradient_multiplier))(
        inputs
    )


def _chained(
    default_scope: str, inputs: Any, layer: Function, arguments: Iterable[Any], **kwargs: Any
) -> Any:
    scope = kwargs.pop("scope", None)
    with tf.variable_scope(scope, default_scope, [inputs]):
        outputs = tf.convert_to_tensor(inputs)
        named = layer if hasattr(layer, "__name__") else getattr(layer, "func", None)
        stem = scope or getattr(named, "__name__", default_scope.lower())
        for i, args in enumerate(arguments, 1):
            outputs = layer(outputs, *args, **kwargs, scope=f"{stem}_{i}")
        return outputs


def repeat(inputs: Any, repetitions: int, layer: Function, *args: Any, **kwargs: Any) -> Any:
    """Applies `layer` several times, in the scopes `scope`/`scope`_1, `scope`/`scope`_2..."""
    return _chained("Repeat", inputs, layer, [args] * repetitions, **kwargs)


def stack(inputs: Any, layer: Function, stack_args: Any, **kwargs: Any) -> Any:
    """Like `repeat`, with the next of `stack_args` as the positional arguments each time."""
    if not isinstance(stack_args, list | tuple):
        raise ValueError(f"stack_args must be a list or a tuple, not {stack_args!r}")
    arguments = [args if isinstance(args, list | tuple) else [args] for args in stack_args]
    return _chained("Stack", inputs, layer, arguments, **kwargs)
