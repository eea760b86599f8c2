"""Small tools for graphs and tensors."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

import headrace as tf
from headrace._control_flow.smart import smart_constant_value
from headrace._framework.defaults import graph_of
from headrace.losses import _weights


def get_graph_from_inputs(op_input_list: Iterable[Any], graph: Any = None) -> Any:
    """The one graph that these tensors belong to, or else `graph`, or else the default one."""
    inputs = [value for value in op_input_list if hasattr(value, "graph")]
    found = graph_of(inputs) if inputs or graph is None else graph
    if graph not in (None, found):
        raise ValueError(f"{inputs[0]} is not from the passed-in graph")
    return found


def get_placeholders(graph: Any) -> list[Any]:
    """The placeholders of a graph."""
    if not isinstance(graph, tf.Graph):
        raise TypeError(f"Input graph needs to be a Graph, not {graph!r}")
    return [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]


def reduce_sum_n(tensors: Any, name: str | None = None) -> Any:
    """The sum of all the elements of all the tensors."""
    if not tensors:
        raise ValueError("No tensors provided.")
    with tf.name_scope(name, "reduce_sum_n", tensors) as scope:
        sums = [tf.reduce_sum(t, name=f"{t.op.name}/sum") for t in tensors]
        return sums[0] if len(sums) == 1 else tf.add_n(sums, name=scope)


def with_shape(expected_shape: Any, tensor: Any) -> Any:
    """`tensor`, checked to have this shape: now if possible, and otherwise when it is computed."""
    known = tf.TensorShape(None)
    if not tf.is_tensor(expected_shape):
        known = tf.TensorShape(expected_shape)
        tensor.shape.assert_is_compatible_with(known)
        if tensor.shape.is_fully_defined():
            return tensor
        expected_shape = np.array([-1 if n is None else n for n in known.as_list()], np.int32)
    # An array is converted at each use, to add as many nodes as TensorFlow does.
    with tf.name_scope("with_shape"):
        shape = tf.shape(tensor)
        same_rank = tf.equal(tf.size(expected_shape), tf.rank(tensor))
        fits = tf.equal(expected_shape, shape) | tf.equal(expected_shape, -1)
        message = [f"Wrong shape for {tensor.name} [expected] [actual].", expected_shape, shape]
        with tf.control_dependencies([tf.Assert(same_rank & tf.reduce_all(fits), message)]):
            checked = tf.identity(tensor)
    checked.set_shape(known)
    return checked


def with_same_shape(expected_tensor: Any, tensor: Any) -> Any:
    """`tensor`, checked to have the shape of `expected_tensor`."""
    shape = expected_tensor.shape
    return with_shape(shape if shape.is_fully_defined() else tf.shape(expected_tensor), tensor)


def assert_scalar_int(tensor: Any, name: str | None = None) -> Any:
    """`tensor`, which must be one integer."""
    tensor = tf.convert_to_tensor(tensor)
    if not tensor.dtype.is_integer:
        raise ValueError(f"Expected integer type for {tensor.name}, not {tensor.dtype.name}")
    return tf.assert_scalar(tensor, name=name)


def smart_case(
    pred_fn_pairs: Any,
    default: Callable[[], Any] | None = None,
    exclusive: bool = False,
    name: str = "smart_case",
) -> Any:
    """Like `tf.case`, but without the branches that are already known not to be taken."""
    pairs = pred_fn_pairs.items() if isinstance(pred_fn_pairs, Mapping) else pred_fn_pairs
    undecided = []
    for pred, function in pairs:
        known = smart_constant_value(pred)
        if known and not exclusive:
            default = function
            break
        if known is not False:
            undecided.append((tf.convert_to_tensor(pred), function))
    if default is not None and not undecided:
        return default()
    return tf.case(undecided, default, exclusive, name=name)


def remove_squeezable_dimensions(predictions: Any, labels: Any, name: str | None = None) -> Any:
    """The two at one rank, if they differ by a last axis of size one."""
    return _weights.remove_squeezable_dimensions(labels, predictions, name=name)[::-1]
