"""Kernels that need what only Python has at hand: Pillow, `re`, protobuf and the Unicode tables.

The engine calls `run` for each op that has its BindHostKernel. A kernel takes the op's inputs, and
by keyword its attributes, with bytes for strings. It raises ValueError for bad input.
"""

from collections.abc import Callable
from typing import Any

from headrace._kernels import codecs, examples, regexes, unicode

_KERNELS: dict[str, Callable[..., Any]] = {
    **codecs.KERNELS,
    **examples.KERNELS,
    **regexes.KERNELS,
    **unicode.KERNELS,
}


def run(op_type: bytes, num_inputs: int, *arguments: Any) -> Any:
    """Run a kernel on its inputs, which the name and the value of each attribute follow."""
    names, values = arguments[num_inputs::2], arguments[num_inputs + 1 :: 2]
    attrs = {
        name.decode(): value if isinstance(value, bytes) else value.item()
        for name, value in zip(names, values, strict=True)
    }
    return _KERNELS[op_type.decode()](*arguments[:num_inputs], **attrs)
