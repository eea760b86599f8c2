"""Attribute values on their way to and from the engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from headrace import _protos, dtypes
from headrace._framework import arrays
from headrace._framework.tensor_shape import as_shape

# The values of TF_AttrType, and one more for a serialized AttrValue.
STRING, INT, FLOAT, BOOL, TYPE, SHAPE, TENSOR, PLACEHOLDER, FUNC = range(9)
PROTO = -1

# A name, a kind and a value. A list holds several values; a shape is a tuple or None; and a tensor
# is an `arrays.EngineTensor`. Functions are a serialized AttrValue, be they one or several.
Attr = tuple[str, int, Any]


def _string(value: Any) -> bytes:
    if not isinstance(value, (str, bytes)):
        raise TypeError(f"expected a string, got {value!r}")
    return value.encode() if isinstance(value, str) else value


def _int(value: Any) -> int:
    if isinstance(value, (str, bytes)) or value is None:
        raise TypeError(f"expected an int, got {value!r}")
    number = int(value)
    if not -(2**63) <= number < 2**63:
        raise ValueError(f"{number} does not fit in 64 bits")
    return number


def _float(value: Any) -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if not isinstance(value, (int, float, np.integer, np.floating)):
        raise TypeError(f"expected a float, got {value!r}")
    return float(value)


def _bool(value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"expected a bool, got {value!r}")
    return bool(value)


def _functions(is_list: bool, value: Any) -> bytes:
    """Each function is a NameAttrList, its name in the graph's library, or has that as `name`."""
    message = _protos.AttrValue(list={}) if is_list else _protos.AttrValue()
    for function in value if is_list else [value]:
        named = message.list.func.add() if is_list else message.func
        if hasattr(function, "SerializeToString"):
            named.MergeFromString(function.SerializeToString())
        else:
            named.name = _string(getattr(function, "name", function))
    return bytes(message.SerializeToString())


_CONVERTERS: dict[int, Callable[[Any], Any]] = {
    STRING: _string,
    INT: _int,
    FLOAT: _float,
    BOOL: _bool,
    TYPE: lambda value: dtypes.as_dtype(value).base_dtype.as_datatype_enum,
    SHAPE: lambda value: as_shape(value)._sizes,
    TENSOR: lambda value: arrays.to_engine(*arrays.to_array(value)),
}


def from_python(kind: int, is_list: bool, value: Any) -> Any:
    """Return a user's value in the form that the bindings take."""
    if is_list and not isinstance(value, (list, tuple, range)):
        raise TypeError(f"expected a list, got {value!r}")
    if kind == FUNC:
        return _functions(is_list, value)
    convert = _CONVERTERS[kind]
    return [convert(item) for item in value] if is_list else convert(value)


def from_protos(values: Mapping[str, Any]) -> list[Attr]:
    """Return AttrValue messages, by name, in the form that the bindings take."""
    for name, value in values.items():
        if not hasattr(value, "SerializeToString"):
            raise TypeError(f"Attribute {name!r} must be an AttrValue, not {value!r}")
    return [(name, PROTO, value.SerializeToString()) for name, value in values.items()]


def to_python(kind: int, value: Any) -> Any:
    """Return what `Operation.get_attr` gives for a value from the bindings."""
    if kind == TYPE:
        return list(map(dtypes.DType, value)) if isinstance(value, list) else dtypes.DType(value)
    if kind != PROTO:
        return value
    message = _protos.AttrValue.FromString(value)
    if message.HasField("list"):
        return [item for _, items in message.list.ListFields() for item in items]
    return getattr(message, message.WhichOneof("value"))
