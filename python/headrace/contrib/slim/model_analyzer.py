"""The sizes of a model's variables and operations."""

from collections.abc import Iterable
from typing import Any

from headrace import _lazy

__all__ = ["analyze_ops", "analyze_vars", "tensor_description"]
__dir__ = _lazy.directory(__all__)

_RULE = "-" * 9


def tensor_description(var: Any) -> str:
    """The dtype and the shape, as in "(float32 8x?)"."""
    return f"({var.dtype.name} {'x'.join(map(str, var.shape.dims or ()))})"


def _size(tensor: Any) -> int:
    return tensor.shape.num_elements() or 0


def analyze_ops(graph: Any, print_info: bool = False) -> int:
    """The number of elements in all the outputs of known shape. It can print each operation's."""
    lines, total = [_RULE, "Operations: name -> (type shapes) [size]", _RULE], 0
    for op in graph.get_operations():
        size = sum(map(_size, op.outputs))
        lines.append(f"{op.name} \t-> {', '.join(map(tensor_description, op.outputs))} [{size}]")
        total += size
    if print_info:
        print(*lines, sep="\n")
    return total


def analyze_vars(variables: Iterable[Any], print_info: bool = False) -> tuple[int, int]:
    """The numbers of elements and of bytes in these variables. It can print each one's."""
    lines, elements, memory = [_RULE, "Variables: name (type shape) [size]", _RULE], 0, 0
    for variable in variables:
        size, size_in_bytes = _size(variable), _size(variable) * variable.dtype.size
        described = f"{variable.name} {tensor_description(variable)}"
        lines.append(f"{described} [{size}, bytes: {size_in_bytes}]")
        elements, memory = elements + size, memory + size_in_bytes
    if print_info:
        totals = f"Total size of variables: {elements}", f"Total bytes of variables: {memory}"
        print(*lines, *totals, sep="\n")
    return elements, memory
