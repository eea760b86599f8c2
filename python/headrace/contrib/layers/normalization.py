"""Normalizing each example by its own statistics."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import headrace as tf
from headrace import _lazy
from headrace.contrib.framework._arg_scope import add_arg_scope
from headrace.contrib.layers import utils
from headrace.contrib.layers._support import Function, finished, layers_format, parameter
from headrace.layers._stock import ONES, ZEROS

__all__ = ["group_norm", "instance_norm", "layer_norm", "unit_norm"]
__dir__ = _lazy.directory(__all__)


def _rank(inputs: Any) -> int:
    if inputs.shape.ndims is None:
        raise ValueError(f"Inputs {inputs.name} has undefined rank")
    return int(inputs.shape.ndims)


def _beta_and_gamma(
    arguments: Mapping[str, Any], shape: Any, aligned_shape: Any = None
) -> list[Any]:
    """The offset and the factor, or None for either, given the `locals()` of a layer."""
    initializers = {"beta": ZEROS, "gamma": ONES, **(arguments.get("param_initializers") or {})}
    make = functools.partial(
        parameter,
        shape=shape,
        dtype=arguments["inputs"].dtype.base_dtype,
        variables_collections=arguments["variables_collections"],
        trainable=arguments["trainable"],
    )

    def made(role: str) -> Any:
        variable = make(role, initializer=initializers[role])
        return variable if aligned_shape is None else tf.reshape(variable, aligned_shape)

    wanted = {"beta": arguments["center"], "gamma": arguments["scale"]}
    return [made(role) if is_wanted else None for role, is_wanted in wanted.items()]


@add_arg_scope
def layer_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    activation_fn: Function | None = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> Any:
    """Normalizes over the axes from `begin_norm_axis` on (Ba et al., 2016)."""
    with tf.variable_scope(scope, "LayerNorm", [inputs], reuse=reuse) as opened:
        inputs = tf.convert_to_tensor(inputs)
        rank, shape = _rank(inputs), inputs.shape[begin_params_axis:]
        if max(begin_norm_axis, begin_params_axis) >= rank:
            raise ValueError(
                f"begin_params_axis and begin_norm_axis must be below the rank, {rank}"
            )
        if not shape.is_fully_defined():
            raise ValueError(f"The shape of the parameters, {shape}, is not fully defined")
        beta, gamma = _beta_and_gamma(locals(), shape)
        mean, variance = tf.nn.moments(inputs, list(range(rank))[begin_norm_axis:], keep_dims=True)
        epsilon = 1e-3 if inputs.dtype.base_dtype == tf.float16 else 1e-12
        outputs = tf.nn.batch_normalization(inputs, mean, variance, beta, gamma, epsilon)
        outputs.set_shape(inputs.shape)
        return finished(outputs, activation_fn, outputs_collections, opened.name)


@add_arg_scope
def instance_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Function | None = None,
    param_initializers: Mapping[str, Any] | None = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    """Normalizes each channel of each image (Ulyanov et al., 2016)."""
    inputs = tf.convert_to_tensor(inputs)
    rank, first = _rank(inputs), data_format == "NCHW"
    channels = utils.channel_dimension(inputs.shape, layers_format(data_format, "NHWC", "NCHW"))
    with tf.variable_scope(scope, "InstanceNorm", [inputs], reuse=reuse) as opened:
        aligned = [1, channels, *[1] * (rank - 2)] if first else None
        beta, gamma = _beta_and_gamma(locals(), [channels], aligned)
        axes = list(range(2, rank) if first else range(1, rank - 1))
        mean, variance = tf.nn.moments(inputs, axes, keep_dims=True)
        outputs = tf.nn.batch_normalization(
            inputs, mean, variance, beta, gamma, epsilon, "instancenorm"
        )
        return finished(outputs, activation_fn, outputs_collections, opened.name)


@add_arg_scope
def group_norm(
    inputs: Any,
    groups: int = 32,
    channels_axis: int = -1,
    reduction_axes: Sequence[int] = (-3, -2),
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Function | None = None,
    param_initializers: Mapping[str, Any] | None = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    mean_close_to_zero: bool = False,
) -> Any:
    """Normalizes each group of channels of each example (Wu and He, 2018)."""
    inputs = tf.convert_to_tensor(inputs)
    rank, given = _rank(inputs), [channels_axis, *reduction_axes]
    axis, *reduced = [each % rank for each in given]
    if not all(-rank <= each < rank for each in given) or axis in reduced:
        raise ValueError(f"The axes {given} must differ, and be in bounds for {inputs.shape}")
    channels = inputs.shape[axis].value
    if channels is None or channels % groups:
        raise ValueError(f"{channels} channels cannot be cut into {groups} groups")
    shape = tf.shape(inputs)
    sizes = [shape[i] if n is None else n for i, n in enumerate(inputs.shape.as_list())]
    split = [groups, channels // groups]
    grouped = tf.reshape(inputs, [*sizes[:axis], *split, *sizes[axis + 1 :]])
    axes = [axis + 1, *(each + (each > axis) for each in reduced)]
    with tf.variable_scope(scope, "GroupNorm", [grouped], reuse=reuse) as opened:
        aligned = [*[1] * axis, *split, *[1] * (rank - axis - 1)]
        beta, gamma = _beta_and_gamma(locals(), [channels], aligned)
        if mean_close_to_zero:  # one pass is then exact enough
            count, total, squares, _ = tf.nn.sufficient_statistics(grouped, axes, keep_dims=True)
            mean, variance = tf.nn.normalize_moments(count, total, squares, None)
        else:
            mean, variance = tf.nn.moments(grouped, axes, keep_dims=True)
        factor = tf.rsqrt(variance + epsilon)
        offset = -mean * factor
        if gamma is not None:
            factor, offset = factor * gamma, offset * gamma
        offset = offset if beta is None else offset + beta
        outputs = tf.reshape(grouped * factor + offset, sizes)
        return finished(outputs, activation_fn, outputs_collections, opened.name)


@add_arg_scope
def unit_norm(inputs: Any, dim: int, epsilon: float = 1e-7, scope: Any = None) -> Any:
    """Scales the vectors along axis `dim` to length one."""
    with tf.variable_scope(scope, "UnitNorm", [inputs]):
        inputs = tf.convert_to_tensor(inputs)
        if not 0 <= dim < _rank(inputs):
            raise ValueError(f"dim must be at least 0 and below the rank of {inputs.shape}")
        squares = tf.reduce_sum(tf.square(inputs), dim, keepdims=True)
        return tf.div(inputs, tf.sqrt(epsilon + squares))
