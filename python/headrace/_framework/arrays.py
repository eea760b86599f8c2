"""Python values as the arrays that constants hold, under TensorFlow's rules for types."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from headrace import _core, dtypes, errors
from headrace._framework.dimension import Dimension
from headrace._framework.operand import Symbolic
from headrace._framework.tensor_shape import TensorShape
from headrace.dtypes import DType

Array = np.ndarray[Any, Any]
# A tensor as the bindings take and give it: its elements, and the number of its dtype.
EngineTensor = tuple[Array, int]

# By a dtype's kind, the kinds of Python value that it takes. Nothing is truncated on the way.
_ACCEPTED_KINDS = {"b": "b", "i": "bi", "u": "bi", "q": "bi", "f": "bif", "c": "bifc", "O": "O"}
_KIND_OF_TYPE: dict[type, str] = {
    bool: "b", int: "i", Dimension: "i", float: "f", complex: "c", str: "O", bytes: "O",
}  # fmt: skip
_SEQUENCES = (list, tuple, range, TensorShape)


def _kind(value: Any) -> str:
    """Return the kind of a scalar or an array, or "?" if no tensor can hold it."""
    if isinstance(value, (np.ndarray, np.generic)):
        dtype = dtypes._from_numpy(value.dtype)
        return "?" if dtype is None else "i" if dtype._kind in "uq" else dtype._kind
    return next((kind for cls, kind in _KIND_OF_TYPE.items() if isinstance(value, cls)), "?")


def _samples(value: Any) -> dict[str, Any]:
    """Return one leaf of each kind that nested sequences hold."""
    samples: dict[str, Any] = {}
    pending: list[tuple[Any, int]] = [([value], 0)]
    while pending:
        items, depth = pending.pop()
        if depth > 64:
            raise ValueError("Cannot convert sequences that are nested this deep to a tensor")
        for cls, item in dict(zip(map(type, items), items, strict=True)).items():
            if cls in _KIND_OF_TYPE:
                samples[_KIND_OF_TYPE[cls]] = item
            elif issubclass(cls, _SEQUENCES):
                pending += [(each, depth + 1) for each in items if type(each) is cls]
            else:
                samples.update((_kind(each), each) for each in items if type(each) is cls)
    return samples


def _describe(value: Any) -> str:
    return f"{reprlib.repr(value)} of type {type(value).__name__}"


def _default_dtype(value: Any, kinds: dict[str, Any]) -> DType:
    if "O" in kinds:
        return dtypes.string
    found = np.array(value)
    if found.dtype == object:  # Dimensions, or an integer of more than 64 bits
        try:
            found = found.astype(np.float64 if "f" in kinds else np.int64)
        except OverflowError:
            raise TypeError(f"No integer dtype holds {_describe(value)}") from None
    dtype = dtypes.as_dtype(found.dtype)
    if dtype is dtypes.int64 and (found.astype(np.int32) == found).all():
        return dtypes.int32
    return dtypes.float32 if dtype is dtypes.float64 else dtype


def _cast(array: Array, dtype: DType) -> Array:
    if dtype is dtypes.string:
        items = array.ravel().tolist()
        for item in items:
            if not isinstance(item, (str, bytes)):
                if isinstance(item, _SEQUENCES):
                    raise ValueError("Cannot convert sequences of unequal lengths to a tensor")
                raise TypeError(f"Expected string, got {_describe(item)}")
        encoded = [item.encode() if isinstance(item, str) else bytes(item) for item in items]
        return np.array(encoded, object).reshape(array.shape)
    target = np.dtype(dtype.as_numpy_dtype)
    if array.dtype == target:
        return array
    # Like a C cast, this wraps integers and lets floats overflow to infinity.
    with np.errstate(over="ignore", invalid="ignore"):
        return array.astype(target)


def _from_python(value: Any, dtype: DType | None) -> tuple[Array, DType]:
    kinds = _samples(value)
    if "?" in kinds:
        if isinstance(kinds["?"], Symbolic):
            raise TypeError(f"A constant cannot be made from the symbolic {kinds['?']!r}")
        raise TypeError(f"Cannot convert {_describe(kinds['?'])} to a tensor")
    if dtype is None:
        dtype = _default_dtype(value, kinds)
    for kind, sample in kinds.items():
        if kind not in _ACCEPTED_KINDS.get(dtype._kind, ""):
            raise TypeError(f"Expected {dtype.name}, got {_describe(sample)}")
    if dtype.is_quantized:  # NumPy reads a tuple as one record
        return np.array(value, dtype.as_numpy_dtype), dtype
    # Left to itself, NumPy drops a string's last zeros and rounds [0, 2**63] to floats.
    exact = dtype is dtypes.string or dtype is dtypes.uint64
    try:
        return _cast(np.array(value, object if exact else None), dtype), dtype
    except OverflowError:
        raise TypeError(f"{dtype.name} cannot hold {_describe(value)}") from None


def to_array(value: Any, dtype: DType | None = None) -> tuple[Array, DType]:
    """Return `value` as an array, which may share its memory, and the array's DType.

    NumPy values keep their type, or are cast to `dtype`. Python's become float32 or int32 where
    they fit, and are refused if `dtype` is of a narrower kind. Strings become bytes.
    """
    if dtype is not None:
        dtype = dtype.base_dtype
    # Most constants are small Python scalars.
    if type(value) in (int, float) and -(2**31) <= value < 2**31:
        natural = dtypes.int32 if type(value) is int else dtypes.float32
        if dtype is dtypes.float32 or dtype is natural or dtype is None:
            dtype = dtype or natural
            return np.array(value, dtype.name), dtype
    if value is None:
        raise ValueError("None cannot be converted to a tensor")
    if hasattr(value, "tensor_content"):  # a TensorProto
        value = from_proto(value)
    if isinstance(value, Symbolic) or not (
        hasattr(value, "__array__") or isinstance(value, (bytearray, memoryview))
    ):
        return _from_python(value, dtype)
    array = np.asarray(value)
    dtype = dtype or dtypes.as_dtype(array.dtype)
    return _cast(array, dtype), dtype


def to_engine(array: Array, dtype: DType) -> EngineTensor:
    """Return an array as the bindings take it: quantized elements are plain integers there."""
    return array[dtype.name] if dtype.is_quantized else array, dtype._number


def from_engine(array: Array, number: int) -> Array:
    """Undo `to_engine`."""
    dtype = DType(number)
    return array.view(dtype.as_numpy_dtype) if dtype.is_quantized else array


def from_proto(proto: Any) -> Array:
    """Return the value of a TensorProto."""
    try:
        return from_engine(*_core.tensor_from_proto(proto.SerializeToString()))
    except errors.InvalidArgumentError as error:
        raise ValueError(error.message) from None


def with_shape(array: Array, shape: Sequence[int], verify_shape: bool = False) -> Array:
    """Lay the elements out in `shape`. If there are too few, the last one fills the rest."""
    shape = tuple(int(size) for size in shape)
    if verify_shape and array.shape != shape:
        raise TypeError(f"Expected a value of shape {shape}, got one of shape {array.shape}")
    if any(size < 0 for size in shape):
        raise ValueError(f"The shape of a constant cannot have a negative size: {shape}")
    count = math.prod(shape)
    if array.size == count:
        return array.reshape(shape)
    if array.size > count > 0:
        raise ValueError(f"Shape {shape} holds {count} elements, but {array.size} were given")
    given = array.ravel()[:count]
    try:
        result = np.zeros(count, array.dtype)
    except MemoryError:
        message = f"Cannot allocate a constant of shape {shape}"
        raise errors.ResourceExhaustedError(None, None, message) from None
    if given.size:
        result[: given.size] = given
        result[given.size :] = given[-1]
    elif array.dtype == object:
        result[:] = b""
    return result.reshape(shape)
