"""Pooling layers."""

from typing import Any

import headrace as tf
from headrace.contrib.framework._arg_scope import add_arg_scope
from headrace.contrib.layers import utils
from headrace.contrib.layers._support import Function, layers_format


def _pooling(kind: Any, name: str, default_scope: str, *formats: str) -> Function:
    def pooling(
        inputs: Any,
        kernel_size: Any,
        stride: Any = 2,
        padding: str = "VALID",
        data_format: str = formats[0],
        outputs_collections: Any = None,
        scope: str | None = None,
    ) -> Any:
        form = layers_format(data_format, *formats)
        with tf.name_scope(scope, default_scope, [inputs]) as prefix:
            layer = kind(kernel_size, stride, padding, form, _scope=prefix)
            outputs = layer(tf.convert_to_tensor(inputs))
            return utils.collect_named_outputs(outputs_collections, prefix, outputs)

    pooling.__name__ = pooling.__qualname__ = name
    pooling.__doc__ = kind.__doc__
    return add_arg_scope(pooling)


avg_pool2d = _pooling(tf.layers.AveragePooling2D, "avg_pool2d", "AvgPool2D", "NHWC", "NCHW")
avg_pool3d = _pooling(tf.layers.AveragePooling3D, "avg_pool3d", "AvgPool3D", "NDHWC", "NCDHW")
max_pool2d = _pooling(tf.layers.MaxPooling2D, "max_pool2d", "MaxPool2D", "NHWC", "NCHW")
max_pool3d = _pooling(tf.layers.MaxPooling3D, "max_pool3d", "MaxPool3D", "NDHWC", "NCDHW")


@add_arg_scope
def pool(
    inputs: Any,
    kernel_size: Any,
    pooling_type: str,
    padding: str = "VALID",
    data_format: str | None = None,
    dilation_rate: Any = 1,
    stride: Any = 1,
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Any:
    """Pooling of type "MAX" or "AVG", over one to three axes."""
    with tf.name_scope(scope, f"{pooling_type.lower()}_pool", [inputs]) as prefix:
        inputs = tf.convert_to_tensor(inputs)
        count = inputs.shape.with_rank_at_least(3).ndims - 2
        sizes, rates, strides = (
            utils.n_positive_integers(count, each) for each in (kernel_size, dilation_rate, stride)
        )
        outputs = tf.nn.pool(
            inputs, sizes, pooling_type, padding, rates, strides, prefix, data_format
        )
        return utils.collect_named_outputs(outputs_collections, prefix, outputs)
