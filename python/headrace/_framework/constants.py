"""Constants, and the values that are known before a graph runs."""

from __future__ import annotations

from typing import Any

import numpy as np

from headrace import _core, _protos, dtypes
from headrace._framework import arrays, attrs
from headrace._framework.defaults import get_default_graph
from headrace._framework.operand import Symbolic, TensorLike
from headrace._framework.tensor import Tensor
from headrace._framework.tensor_shape import TensorShape, unknown_shape

__all__ = ["constant", "get_static_value", "make_ndarray", "make_tensor_proto"]


def constant(
    value: Any,
    dtype: Any = None,
    shape: Any = None,
    name: str | None = "Const",
    verify_shape: bool = False,
) -> Tensor:
    """Add a constant that holds a copy of `value`.

    With `shape`, the elements are laid out in it, and the last one fills what remains.
    """
    array, dtype = arrays.to_array(value, None if dtype is None else dtypes.as_dtype(dtype))
    if shape is not None:
        array = arrays.with_shape(array, shape, verify_shape)
    graph = get_default_graph()
    content = arrays.to_engine(array, dtype)
    values = [("dtype", attrs.TYPE, dtype._number), ("value", attrs.TENSOR, content)]
    node_name = graph._new_node_name("Const" if name is None else name)
    return graph._add_op("Const", node_name, [], values)._outputs[0]


def make_tensor_proto(
    values: Any,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> Any:
    """Return a TensorProto, under the rules of `constant`.

    With `allow_broadcast`, `values` must either fill `shape` or be a single element.
    """
    if allow_broadcast and verify_shape:
        raise ValueError("allow_broadcast and verify_shape cannot both be set")
    if isinstance(values, _protos.TensorProto):
        return values
    array, dtype = arrays.to_array(values, None if dtype is None else dtypes.as_dtype(dtype))
    if shape is not None:
        must_match = allow_broadcast and array.size not in (1, TensorShape(shape).num_elements())
        array = arrays.with_shape(array, shape, verify_shape or must_match)
    return _protos.TensorProto.FromString(_core.tensor_to_proto(arrays.to_engine(array, dtype)))


def make_ndarray(tensor: Any) -> arrays.Array:
    """Return the value of a TensorProto as an array."""
    return arrays.from_proto(tensor)


def get_static_value(tensor: TensorLike, partial: bool = False) -> Any:
    """Return a tensor's value if it is plain from the graph, and otherwise None.

    What is not symbolic comes back as it is. With `partial`, an integer vector of which only some
    elements are known gives an array that has None for the others. A tensor whose value has been
    relied on in this way can no longer be fed.
    """
    if not isinstance(tensor, Tensor):
        return None if isinstance(tensor, Symbolic) else tensor
    handle = tensor._graph._handle
    if value := handle.static_value(tensor._output):
        tensor._graph.prevent_feeding(tensor)
        return arrays.from_engine(*value)
    elements = handle.known_elements(tensor._output) if partial else None
    if elements and any(element is not None for element in elements):
        return np.array(elements, object)
    return None


constant_value = get_static_value


def constant_value_as_shape(tensor: Tensor) -> TensorShape:
    """Return what is known of the shape that an integer vector describes."""
    value = get_static_value(tensor)
    if value is not None and value.ndim == 0:
        if value != -1:
            raise ValueError(f"The only scalar that describes a shape is -1, not {value}")
        return unknown_shape()
    length = tensor.shape.with_rank(1)[0].value
    sizes = (
        tensor._graph._handle.known_elements(tensor._output) if value is None else value.tolist()
    )
    if sizes is None:
        return unknown_shape(length)
    return TensorShape([None if size is None or size < 0 else size for size in sizes])
