"""The element types of tensors."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from headrace import _lazy

__all__ = [
    "QUANTIZED_DTYPES", "DType", "as_dtype", "bfloat16", "bool", "complex64", "complex128",
    "double", "float16", "float32", "float64", "half", "int8", "int16", "int32", "int64", "qint8",
    "qint16", "qint32", "quint8", "quint16", "resource", "string", "uint8", "uint16", "uint32",
    "uint64", "variant",
]  # fmt: skip

# The output of a ref variable has the number of its dtype plus this.
_REF_OFFSET = 100

# By number: the name, the kind (in NumPy's letters, with "q" for quantized) and the size.
_TABLE = {
    1: ("float32", "f", 4),
    2: ("float64", "f", 8),
    3: ("int32", "i", 4),
    4: ("uint8", "u", 1),
    5: ("int16", "i", 2),
    6: ("int8", "i", 1),
    7: ("string", "O", 8),
    8: ("complex64", "c", 8),
    9: ("int64", "i", 8),
    10: ("bool", "b", 1),
    11: ("qint8", "q", 1),
    12: ("quint8", "q", 1),
    13: ("qint32", "q", 4),
    14: ("bfloat16", "f", 2),
    15: ("qint16", "q", 2),
    16: ("quint16", "q", 2),
    17: ("uint16", "u", 2),
    18: ("complex128", "c", 16),
    19: ("float16", "f", 2),
    20: ("resource", "V", 1),
    21: ("variant", "V", 1),
    22: ("uint32", "u", 4),
    23: ("uint64", "u", 8),
}


class DType:
    """The type of a tensor's elements. There is one instance for each type."""

    __slots__ = ("_base", "_kind", "_name", "_number", "_size")

    _base: DType
    _kind: str
    _name: str
    _number: int
    _size: int

    def __new__(cls, type_enum: int) -> DType:
        """Return the type that has this number in the C API and in protocol buffers."""
        try:
            return _BY_NUMBER[type_enum]
        except KeyError:
            raise TypeError(f"{type_enum!r} is not the number of a DType") from None

    @property
    def name(self) -> str:
        """A name such as "float32" or "float32_ref"."""
        return self._name

    @property
    def as_datatype_enum(self) -> int:
        """The type's number in the C API and in protocol buffers."""
        return self._number

    @property
    def as_numpy_dtype(self) -> Any:
        """The NumPy type that holds such elements. Quantized ones are records of one field."""
        name = self._base._name
        if self._kind == "q":
            return np.dtype([(name, name[1:])])
        if self._kind == "O":
            return object
        if self._kind == "V":
            raise TypeError(f"NumPy has no type for {name}")
        if name == "bfloat16":
            import ml_dtypes

            return ml_dtypes.bfloat16
        return np.dtype(name).type

    @property
    def base_dtype(self) -> DType:
        """This type, or the one that it is a reference to."""
        return self._base

    @property
    def real_dtype(self) -> DType:
        """The type of a complex number's parts, or else this type."""
        if self._kind != "c":
            return self
        return float32 if self._base is complex64 else float64

    @property
    def size(self) -> int:
        """Bytes per element."""
        return self._size

    @property
    def is_bool(self) -> builtins.bool:
        """Whether this is the boolean type."""
        return self._kind == "b"

    @property
    def is_integer(self) -> builtins.bool:
        """Whether this is an integer type that is not quantized."""
        return self._kind in "iu"

    @property
    def is_unsigned(self) -> builtins.bool:
        """Whether this is an unsigned integer type that is not quantized."""
        return self._kind == "u"

    @property
    def is_floating(self) -> builtins.bool:
        """Whether this is a real floating-point type."""
        return self._kind == "f"

    @property
    def is_complex(self) -> builtins.bool:
        """Whether this is a complex type."""
        return self._kind == "c"

    @property
    def is_quantized(self) -> builtins.bool:
        """Whether this is a quantized type."""
        return self._kind == "q"

    @property
    def is_numpy_compatible(self) -> builtins.bool:
        """Whether a NumPy array can hold such elements."""
        return self._kind != "V"

    @property
    def min(self) -> Any:
        """The lowest finite value."""
        return self._numeric_info().min

    @property
    def max(self) -> Any:
        """The highest finite value."""
        return self._numeric_info().max

    @property
    def limits(self) -> tuple[Any, Any]:
        """The range of intensities in an image of this type."""
        return 0, 1 if self._kind in "fb" else self.max

    def is_compatible_with(self, other: Any) -> builtins.bool:
        """Whether `other` is this type, or a reference to it."""
        dtype = as_dtype(other)
        return self is dtype or self is dtype._base

    @property
    def _is_ref_dtype(self) -> builtins.bool:
        return self is not self._base

    @property
    def _as_ref(self) -> DType:
        return _BY_NUMBER[self._base._number + _REF_OFFSET]

    def _numeric_info(self) -> Any:
        if self._base is bfloat16:
            import ml_dtypes

            return ml_dtypes.finfo(ml_dtypes.bfloat16)  # type: ignore[no-untyped-call]
        if self.is_floating:
            return np.finfo(self.as_numpy_dtype)
        if self.is_integer:
            return np.iinfo(self.as_numpy_dtype)
        raise TypeError(f"{self._name} has no lowest or highest value")

    def __eq__(self, other: object) -> builtins.bool:
        return self is (other if isinstance(other, DType) else _find(other))

    def __hash__(self) -> int:
        return self._number

    def __reduce__(self) -> tuple[Any, ...]:
        return DType, (self._number,)

    def __str__(self) -> str:
        return f"<dtype: {self._name!r}>"

    def __repr__(self) -> str:
        return f"tf.{self._name}"


def _define(number: int) -> DType:
    dtype = object.__new__(DType)
    name, dtype._kind, dtype._size = _TABLE[number % _REF_OFFSET]
    dtype._name = name if number < _REF_OFFSET else name + "_ref"
    dtype._number = number
    dtype._base = _BY_NUMBER.get(number - _REF_OFFSET, dtype)
    return dtype


_BY_NUMBER: dict[int, DType] = {}
for _number in [*_TABLE, *(number + _REF_OFFSET for number in _TABLE)]:
    _BY_NUMBER[_number] = _define(_number)

_BY_NAME = {dtype.name: dtype for dtype in _BY_NUMBER.values()}
for _alias, _name in {"half": "float16", "float": "float32", "double": "float64"}.items():
    _BY_NAME[_alias] = _BY_NAME[_name]
    _BY_NAME[_alias + "_ref"] = _BY_NAME[_name + "_ref"]

float16 = half = _BY_NAME["float16"]
bfloat16 = _BY_NAME["bfloat16"]
float32 = _BY_NAME["float32"]
float64 = double = _BY_NAME["float64"]
int8 = _BY_NAME["int8"]
int16 = _BY_NAME["int16"]
int32 = _BY_NAME["int32"]
int64 = _BY_NAME["int64"]
uint8 = _BY_NAME["uint8"]
uint16 = _BY_NAME["uint16"]
uint32 = _BY_NAME["uint32"]
uint64 = _BY_NAME["uint64"]
bool = _BY_NAME["bool"]
string = _BY_NAME["string"]
complex64 = _BY_NAME["complex64"]
complex128 = _BY_NAME["complex128"]
qint8 = _BY_NAME["qint8"]
qint16 = _BY_NAME["qint16"]
qint32 = _BY_NAME["qint32"]
quint8 = _BY_NAME["quint8"]
quint16 = _BY_NAME["quint16"]
resource = _BY_NAME["resource"]
variant = _BY_NAME["variant"]

QUANTIZED_DTYPES = frozenset(dtype for dtype in _BY_NUMBER.values() if dtype.is_quantized)

# NumPy works a dtype's name out anew each time, which takes microseconds.
_BY_NUMPY_DTYPE = {
    np.dtype(dtype.name): dtype
    for dtype in map(DType, _TABLE)
    if dtype._kind in "biufc" and dtype is not bfloat16
}


def _from_numpy(dtype: np.dtype[Any]) -> DType | None:
    if found := _BY_NUMPY_DTYPE.get(dtype):
        return found
    if dtype.kind in "OSUT":
        return string
    if dtype.names is None:
        return _BY_NAME.get(dtype.name)
    found = _BY_NAME.get(dtype.names[0])
    return found if found and found.is_quantized and found.as_numpy_dtype == dtype else None


def _find(value: object) -> DType | None:
    if isinstance(value, np.dtype):
        return _from_numpy(value)
    if isinstance(value, str):
        return _BY_NAME.get(value)
    if isinstance(value, (int, np.integer)):
        return _BY_NUMBER.get(int(value))
    if value is float:
        return float32
    if value is builtins.bool:
        return bool
    if value is object:
        return string
    if isinstance(value, type) and issubclass(value, np.generic):
        try:
            return _from_numpy(np.dtype(value))
        except TypeError:  # an abstract type, such as np.floating
            return None
    return None


def as_dtype(type_value: Any) -> DType:
    """Return the DType that a name, a number or a NumPy or Python type stands for."""
    if isinstance(type_value, DType):
        return type_value
    dtype = _find(type_value)
    if dtype is None:
        raise TypeError(f"Cannot convert {type_value!r} to a DType")
    return dtype


_CONVERSIONS = ["as_string", "cast", "complex", "saturate_cast"]
__getattr__ = _lazy.attributes(__name__, {"headrace": _CONVERSIONS})
__dir__ = _lazy.directory(__all__, _CONVERSIONS)
