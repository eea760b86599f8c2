"""The `gen_*_ops` modules: each raw op under its name in snake case, with positional arguments."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

from headrace import raw_ops


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


@functools.cache
def _op_types() -> dict[str, str]:
    # Underscores do not count, which also admits the `_max_pool_grad` of releases before 1.7.
    return {_letters(op_type): op_type for op_type in dir(raw_ops)}


def __getattr__(name: str) -> Callable[..., Any]:
    if name.startswith("__") or _letters(name) not in _op_types():
        raise AttributeError(f"No op matches the name {name!r}")
    op: Any = getattr(raw_ops, _op_types()[_letters(name)])

    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > len(op.keywords):
            raise TypeError(f"{len(args)} arguments are too many for {op!r}")
        return op(**dict(zip(op.keywords, args, strict=False)), **kwargs)

    call.__name__ = call.__qualname__ = name
    globals()[name] = call
    return call


def __dir__() -> list[str]:
    word_starts = r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])"
    return [re.sub(word_starts, "_", op_type).lower() for op_type in dir(raw_ops)]
