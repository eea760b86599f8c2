"""Named outputs of layers, and tools for writing layers in this style."""

import collections as containers
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import headrace as tf
from headrace import _lazy
from headrace._control_flow import smart
from headrace.layers._windows import normalize_tuple

__all__ = [
    "append_tensor_alias",
    "channel_dimension",
    "collect_named_outputs",
    "constant_value",
    "convert_collection_to_dict",
    "gather_tensors_aliases",
    "get_tensor_aliases",
    "get_variable_collections",
    "last_dimension",
    "n_positive_integers",
    "smart_cond",
    "static_cond",
    "two_element_tuple",
]
__dir__ = _lazy.directory(__all__)


def append_tensor_alias(tensor: Any, alias: str) -> Any:
    """Adds a name to `tensor.aliases`, and returns the tensor."""
    tensor.aliases = [*getattr(tensor, "aliases", ()), alias.removesuffix("/")]
    return tensor


def collect_named_outputs(collections: Any, alias: str, outputs: Any) -> Any:
    """Adds `outputs` to the collections, if there are any, under the name `alias`."""
    if collections:
        tf.add_to_collections(collections, append_tensor_alias(outputs, alias))
    return outputs


def get_tensor_aliases(tensor: Any) -> list[str]:
    """The aliases of a tensor, or else its name."""
    return list(getattr(tensor, "aliases", None) or [tensor.name.removesuffix(":0")])


def gather_tensors_aliases(tensors: Iterable[Any]) -> list[str]:
    """The aliases of all these tensors."""
    return [alias for tensor in tensors for alias in get_tensor_aliases(tensor)]


def convert_collection_to_dict(collection: str, clear_collection: bool = False) -> dict[str, Any]:
    """The tensors of a collection by their aliases, in order: a network's end points."""
    tensors = tf.get_collection(collection)
    if clear_collection:
        tf.get_default_graph().clear_collection(collection)
    return containers.OrderedDict((name, t) for t in tensors for name in get_tensor_aliases(t))


def get_variable_collections(variables_collections: Any, name: str) -> Any:
    """The collections for one variable, from those for all or from a dict of them by name."""
    if isinstance(variables_collections, Mapping):
        return variables_collections.get(name)
    return variables_collections


def constant_value(value_or_tensor_or_var: Any, dtype: Any = None) -> Any:
    """A value itself, that of a constant tensor, or None if only a run can tell."""
    value = value_or_tensor_or_var
    if value is None:
        raise ValueError("value_or_tensor_or_var cannot be None")
    if dtype and tf.is_tensor(value) and value.dtype != dtype:
        raise ValueError(f"{value.name} has the wrong type {value.dtype} instead of {dtype}")
    return tf.get_static_value(value)


def static_cond(pred: Any, fn1: Callable[[], Any], fn2: Callable[[], Any]) -> Any:
    """`fn1()` if the Python value `pred` is true, or else `fn2()`."""
    return smart.smart_cond(bool(pred), fn1, fn2)


def smart_cond(
    pred: Any, fn1: Callable[[], Any], fn2: Callable[[], Any], name: str | None = None
) -> Any:
    """Like `tf.cond`, but if `pred` is known now, only its branch is called."""
    return smart.smart_cond(pred, fn1, fn2, name)


def _known_size(shape: Any, axis: int, min_rank: int) -> int:
    if shape.ndims is None or shape.ndims < min_rank:
        raise ValueError(f"The rank of shape {shape} must be at least {min_rank}")
    if shape[axis].value is None:
        raise ValueError(f"Axis {axis} of shape {shape} must be known")
    return int(shape[axis])


def last_dimension(shape: Any, min_rank: int = 1) -> int:
    """The size of the last axis, which must be known."""
    return _known_size(shape, -1, min_rank)


def channel_dimension(shape: Any, data_format: str, min_rank: int = 1) -> int:
    """The number of channels, which must be known."""
    return _known_size(shape, 1 if data_format == "channels_first" else -1, min_rank)


def n_positive_integers(n: int, value: Any) -> tuple[int, ...]:
    """`n` positive integers, from as many or from one for all."""
    sizes = normalize_tuple(value, n, "value")
    if min(sizes, default=0) <= 0:
        raise ValueError(f"Expected {n} positive integers, not {value!r}")
    return sizes


def two_element_tuple(int_or_tuple: Any) -> tuple[int, ...]:
    """A height and a width, from both or from one for both."""
    is_single = isinstance(int_or_tuple, list | tuple) and len(int_or_tuple) == 1
    return normalize_tuple(int_or_tuple[0] if is_single else int_or_tuple, 2, "int_or_tuple")
