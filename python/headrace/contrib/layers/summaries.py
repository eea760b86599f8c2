"""Summaries of activations, weights and other tensors."""

import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

import headrace as tf
from headrace import _lazy

__all__ = [
    "summarize_activation",
    "summarize_activations",
    "summarize_biases",
    "summarize_collection",
    "summarize_tensor",
    "summarize_tensors",
    "summarize_variables",
    "summarize_weights",
]
__dir__ = _lazy.directory(__all__)

Summarizer = Callable[[Any], Any]


def summarize_tensor(tensor: Any, tag: str | None = None) -> Any:
    """A scalar summary or a histogram, by the rank. None for what does not hold numbers."""
    if not (tensor.dtype.is_floating or tensor.dtype.is_integer):
        return None
    summarize = tf.summary.scalar if tensor.shape.ndims == 0 else tf.summary.histogram
    return summarize(tag or f"{tensor.op.name}_summary", tensor)


def summarize_activation(op: Any) -> Any:
    """A histogram and, for a ReLU, scalar summaries of how often it is saturated."""

    def fraction(label: str, compare: Callable[..., Any], bound: float) -> None:
        saturated = tf.to_float(compare(op, tf.cast(bound, op.dtype)))
        tf.summary.scalar(f"{op.op.name}/{label}", tf.reduce_mean(saturated))

    if op.op.type in ("Relu", "Softplus", "Relu6"):
        fraction("zeros", tf.less, 0.0)
    if op.op.type == "Relu6":
        fraction("sixes", tf.greater, 6.0)
    return tf.summary.histogram(f"{op.op.name}/activation", op)


def summarize_tensors(tensors: Iterable[Any], summarizer: Summarizer = summarize_tensor) -> Any:
    """A summary of each tensor."""
    return [summarizer(tensor) for tensor in tensors]


def summarize_collection(
    collection: str, name_filter: str | None = None, summarizer: Summarizer = summarize_tensor
) -> Any:
    """A summary of each member of a collection whose name matches `name_filter`."""
    members = [t for t in tf.get_collection(collection) if re.match(name_filter or "", t.op.name)]
    return summarize_tensors(members, summarizer)


def summarize_activations(
    name_filter: str | None = None, summarizer: Summarizer = summarize_activation
) -> Any:
    """`summarize_collection` for ACTIVATIONS."""
    return summarize_collection(tf.GraphKeys.ACTIVATIONS, name_filter, summarizer)


summarize_biases = functools.partial(summarize_collection, tf.GraphKeys.BIASES)
summarize_variables = functools.partial(summarize_collection, tf.GraphKeys.GLOBAL_VARIABLES)
summarize_weights = functools.partial(summarize_collection, tf.GraphKeys.WEIGHTS)
