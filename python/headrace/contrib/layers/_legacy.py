"""The dense layer of before `arg_scope`, with its own names and collections."""

import functools
from collections.abc import Iterable
from typing import Any

import headrace as tf
from headrace._framework import GraphKeys
from headrace.contrib.layers import utils
from headrace.contrib.layers._support import Function
from headrace.contrib.layers.initializers import xavier_initializer
from headrace.layers._stock import ZEROS

_XAVIER = xavier_initializer()


def legacy_fully_connected(
    x: Any,
    num_output_units: int,
    activation_fn: Function | None = None,
    weight_init: Any = _XAVIER,
    bias_init: Any = ZEROS,
    name: Any = None,
    weight_collections: Iterable[str] | None = (GraphKeys.WEIGHTS,),
    bias_collections: Iterable[str] | None = (GraphKeys.BIASES,),
    output_collections: Iterable[str] | None = (GraphKeys.ACTIVATIONS,),
    trainable: bool = True,
    weight_regularizer: Any = None,
    bias_regularizer: Any = None,
) -> Any:
    """`activation_fn(x @ weights + bias)` over the last axis. Without `bias_init`, no bias."""

    def variable(name: str, shape: Any, initializer: Any, regularizer: Any, keys: Any) -> Any:
        keys = list(dict.fromkeys([*(keys or ()), GraphKeys.GLOBAL_VARIABLES]))
        dtype = x.dtype.base_dtype
        return tf.get_variable(name, shape, dtype, initializer, regularizer, trainable, keys)

    with tf.variable_scope(name, "fully_connected", [x]):
        x = tf.convert_to_tensor(x)
        shape = [utils.last_dimension(x.shape, 2), num_output_units]
        weights = variable("weights", shape, weight_init, weight_regularizer, weight_collections)
        y = tf.matmul(x, weights)
        if bias_init is not None:
            bias = variable("bias", shape[1:], bias_init, bias_regularizer, bias_collections)
            y = tf.nn.bias_add(y, bias)
        y = y if activation_fn is None else activation_fn(y)
        tf.add_to_collections(list(output_collections or ()), y)
        return y


legacy_linear = functools.partial(legacy_fully_connected, activation_fn=None)
legacy_relu = functools.partial(legacy_fully_connected, activation_fn=tf.nn.relu)
