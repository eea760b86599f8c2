"""The pieces of a fully connected layer."""

from __future__ import annotations

from headrace import linalg, raw_ops
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.nn._activations import relu


def _channel_layout(data_format: str | None) -> str:
    """The op's name for a layout of any rank, such as "NWC" or "NCDHW"."""
    if data_format is not None and data_format.startswith("NC"):
        return "NCHW"
    if data_format is None or (data_format.startswith("N") and data_format.endswith("C")):
        return "NHWC"
    raise ValueError(f"data_format must look like 'N...C' or 'NC...', but is {data_format!r}")


def bias_add(
    value: TensorLike, bias: TensorLike, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """Adds a vector along the channels: the last axis, or the second if the format is "NC..."."""
    layout = _channel_layout(data_format)
    with name_scope(name, "BiasAdd", [value, bias]) as scope:
        value = convert_to_tensor(value, name="input")
        bias = convert_to_tensor(bias, value.dtype.base_dtype, name="bias")
        return raw_ops.BiasAdd(value=value, bias=bias, data_format=layout, name=scope)


def _affine(x: TensorLike, weights: TensorLike, biases: TensorLike, name: str | None) -> Tensor:
    x = convert_to_tensor(x, name="x")
    weights = convert_to_tensor(weights, name="weights")
    biases = convert_to_tensor(biases, name="biases")
    return bias_add(linalg.matmul(x, weights), biases, name=name)


def xw_plus_b(
    x: TensorLike, weights: TensorLike, biases: TensorLike, name: str | None = None
) -> Tensor:
    """x @ weights + biases."""
    with name_scope(name, "xw_plus_b", [x, weights, biases]) as scope:
        return _affine(x, weights, biases, scope)


def relu_layer(
    x: TensorLike, weights: TensorLike, biases: TensorLike, name: str | None = None
) -> Tensor:
    """relu(x @ weights + biases)."""
    with name_scope(name, "relu_layer", [x, weights, biases]) as scope:
        return relu(_affine(x, weights, biases, None), name=scope)
