"""A function for every op in the engine's registry, as in `raw_ops.MatMul(a=a, b=b)`.

Each takes keyword arguments only: the op's inputs, the attributes that they do not imply, and
`name`. None for an attribute means its default. It returns a tensor, a list of them, a named
tuple if the op has several outputs, or the operation itself if it has none.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from headrace import _core
from headrace._framework.op_function import OpFunction


def __getattr__(name: str) -> Callable[..., Any]:
    schema = None if name.startswith("_") else _core.op_schema(name)
    if schema is None:
        raise AttributeError(f"No op named {name!r} is registered")
    function = globals()[name] = OpFunction(name, *schema)
    return function


def __dir__() -> list[str]:
    return [name for name in _core.op_names() if not name.startswith("_")]
