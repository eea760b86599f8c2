"""A function for every op in the engine's registry, as in `raw_ops.MatMul(a=a, b=b)`.

Each takes keyword arguments only: the op's inputs, the attributes that they do not imply, and
`name`. None for an attribute means its default. It returns a tensor, a list of them, a named
tuple if the op has several outputs, or the operation itself if it has none.
"""

# Only modules are imported, since a capitalized name could hide an op: there is one called Any.
import typing

from headrace import _core
from headrace._framework import op_function

if typing.TYPE_CHECKING:

    class _Result(typing.Any):  # type: ignore[misc]
        """Whatever the op returns. The typed function that calls it says which type that is."""


def __getattr__(name: str) -> "typing.Callable[..., _Result]":
    schema = None if name.startswith("_") else _core.op_schema(name)
    if schema is None:
        raise AttributeError(f"No op named {name!r} is registered")
    function = globals()[name] = op_function.OpFunction(name, *schema)
    return function


def __dir__() -> list[str]:
    return [name for name in _core.op_names() if not name.startswith("_")]
