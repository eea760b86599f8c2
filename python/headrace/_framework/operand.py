"""The base classes of everything that stands for a value in a graph."""

from __future__ import annotations

import functools
import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from headrace._framework.tensor import Tensor
    from headrace._framework.tensor_shape import TensorShape
    from headrace.dtypes import DType

# A tensor, or anything that `convert_to_tensor` takes.
TensorLike = Any


@functools.cache
def _load(module: str, name: str) -> Any:
    """Find a function late: the modules that define the operators import this one."""
    return getattr(importlib.import_module(module), name)


def _binary(name: str, x: TensorLike, y: TensorLike) -> Tensor:
    result: Tensor = _load("headrace.math._operators", "binary")(name, x, y)
    return result


def _unary(name: str, x: TensorLike) -> Tensor:
    result: Tensor = _load("headrace.math._operators", "unary")(name, x)
    return result


class Symbolic:
    """What `is_tensor` accepts: a dense or sparse value that a session can compute."""


class Reference:
    """A tensor or variable as a key of a set or a dictionary."""

    def __init__(self, wrapped: Operand) -> None:
        self._wrapped = wrapped

    def deref(self) -> Operand:
        """Return the tensor or variable."""
        return self._wrapped

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and self._wrapped is other._wrapped

    def __hash__(self) -> int:
        return id(self._wrapped)

    def __repr__(self) -> str:
        return f"<Reference wrapping {self._wrapped!r}>"


class Operand(Symbolic):
    """Gives tensors and variables Python's operators. `==` still compares identity."""

    # This makes NumPy leave `array + tensor` to `__radd__`.
    __array_priority__ = 100

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        raise NotImplementedError

    @property
    def shape(self) -> TensorShape:
        """What is known of the shape before the graph runs."""
        raise NotImplementedError

    def experimental_ref(self) -> Reference:
        """Return a hashable object that equals only the references to this very one."""
        return Reference(self)

    def __add__(self, y: TensorLike) -> Tensor:
        return _binary("add", self, y)

    def __radd__(self, x: TensorLike) -> Tensor:
        return _binary("add", x, self)

    def __sub__(self, y: TensorLike) -> Tensor:
        return _binary("sub", self, y)

    def __rsub__(self, x: TensorLike) -> Tensor:
        return _binary("sub", x, self)

    def __mul__(self, y: TensorLike) -> Tensor:
        return _binary("mul", self, y)

    def __rmul__(self, x: TensorLike) -> Tensor:
        return _binary("mul", x, self)

    def __truediv__(self, y: TensorLike) -> Tensor:
        return _binary("truediv", self, y)

    def __rtruediv__(self, x: TensorLike) -> Tensor:
        return _binary("truediv", x, self)

    def __div__(self, y: TensorLike) -> Tensor:
        return _binary("div", self, y)

    def __rdiv__(self, x: TensorLike) -> Tensor:
        return _binary("div", x, self)

    def __floordiv__(self, y: TensorLike) -> Tensor:
        return _binary("floordiv", self, y)

    def __rfloordiv__(self, x: TensorLike) -> Tensor:
        return _binary("floordiv", x, self)

    def __mod__(self, y: TensorLike) -> Tensor:
        return _binary("mod", self, y)

    def __rmod__(self, x: TensorLike) -> Tensor:
        return _binary("mod", x, self)

    def __pow__(self, y: TensorLike) -> Tensor:
        return _binary("pow", self, y)

    def __rpow__(self, x: TensorLike) -> Tensor:
        return _binary("pow", x, self)

    def __matmul__(self, y: TensorLike) -> Tensor:
        return _binary("matmul", self, y)

    def __rmatmul__(self, x: TensorLike) -> Tensor:
        return _binary("matmul", x, self)

    def __and__(self, y: TensorLike) -> Tensor:
        return _binary("and", self, y)

    def __rand__(self, x: TensorLike) -> Tensor:
        return _binary("and", x, self)

    def __or__(self, y: TensorLike) -> Tensor:
        return _binary("or", self, y)

    def __ror__(self, x: TensorLike) -> Tensor:
        return _binary("or", x, self)

    def __xor__(self, y: TensorLike) -> Tensor:
        return _binary("xor", self, y)

    def __rxor__(self, x: TensorLike) -> Tensor:
        return _binary("xor", x, self)

    def __lt__(self, y: TensorLike) -> Tensor:
        return _binary("lt", self, y)

    def __le__(self, y: TensorLike) -> Tensor:
        return _binary("le", self, y)

    def __gt__(self, y: TensorLike) -> Tensor:
        return _binary("gt", self, y)

    def __ge__(self, y: TensorLike) -> Tensor:
        return _binary("ge", self, y)

    def __neg__(self) -> Tensor:
        return _unary("neg", self)

    def __abs__(self) -> Tensor:
        return _unary("abs", self)

    def __invert__(self) -> Tensor:
        return _unary("invert", self)

    def __getitem__(self, key: Any) -> Tensor:
        result: Tensor = _load("headrace._array.indexing", "getitem")(self, key)
        return result
