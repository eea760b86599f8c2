"""A graph as a few boxes: its name scopes, and the tensors between them."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterable, Iterator

from headrace._framework import Graph, Operation, Tensor
from headrace._graphs.nodes import VARIABLE_OPS

# What reads or sets the variables of this many boxes is an optimizer, a saver or an initializer.
_FEWEST_SERVED = 3


@dataclasses.dataclass(eq=False)
class Box:
    """A name scope, or one operation."""

    name: str
    operations: list[Operation] = dataclasses.field(default_factory=list)
    # The tensors from each other box. There are none if it only has to wait for that.
    inputs: dict[Box, list[Tensor]] = dataclasses.field(default_factory=dict)
    # Gradients, optimizers and savers touch every layer, and their edges would hide the model.
    undrawn: set[Box] = dataclasses.field(default_factory=set)


def fold(graph: Graph, depth: int | None = None) -> list[Box]:
    """Boxes for the scopes at `depth`, by default for the outermost that show a model's parts."""
    operations = graph.get_operations()
    gradients = {
        op.name.partition("_grad/")[0].partition("/")[0] for op in operations if "_grad/" in op.name
    }
    opened = (
        set() if depth else _wrappers(op.name for op in operations if _top(op) not in gradients)
    )
    boxes: dict[str, Box] = {}
    box_of = {}
    for op in operations:
        name = _box_name(op.name, 1 if _top(op) in gradients and not depth else depth or 1, opened)
        box_of[op] = boxes.setdefault(name, Box(name))
        box_of[op].operations.append(op)

    # A constant that stands alone is only an argument, such as an axis.
    shown = [box for box in boxes.values() if any(op.type != "Const" for op in box.operations)]
    shown = shown or list(boxes.values())
    is_shown = set(shown)
    for box in shown:
        edges = [(box_of[op], op, tensor) for op, tensor in _edges(box.operations)]
        edges = [edge for edge in edges if edge[0] is not box and edge[0] in is_shown]
        served = {source for source, op, tensor in edges if tensor is None or _is_variable(op)}
        for source, op, tensor in edges:
            is_service = len(served) >= _FEWEST_SERVED and (tensor is None or _is_variable(op))
            if is_service or not gradients.isdisjoint([_top(op), _top(box.operations[0])]):
                box.undrawn.add(source)
            else:
                tensors = box.inputs.setdefault(source, [])
                tensors += [tensor] if tensor is not None and tensor not in tensors else []
    return shown


def _top(op: Operation) -> str:
    return op.name.partition("/")[0]


def _box_name(name: str, depth: int, opened: set[str]) -> str:
    parts = name.split("/")
    while "/".join(parts[:depth]) in opened and depth < len(parts):
        depth += 1
    return "/".join(parts[:depth])


def _wrappers(names: Iterable[str]) -> set[str]:
    """The scopes that hold most of the graph, such as "import", which would be all of a picture."""
    opened: set[str] = set()
    names = list(names)
    while names:
        sizes = collections.Counter(_box_name(name, 1, opened) for name in names)
        largest, size = sizes.most_common(1)[0]
        if size == 1 or 2 * size <= len(names) or largest in opened:
            break
        opened.add(largest)
    return opened


def _edges(operations: list[Operation]) -> Iterator[tuple[Operation, Tensor | None]]:
    for op in operations:
        yield from ((tensor.op, tensor) for tensor in op.inputs)
        yield from ((control, None) for control in op.control_inputs)


def _is_variable(op: Operation) -> bool:
    """Whether it is one, or reads one."""
    if op.type in ("Identity", "ReadVariableOp"):
        op = op.inputs[0].op
    return op.type in VARIABLE_OPS
