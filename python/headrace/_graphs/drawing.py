"""A graph as a Graphviz picture."""

from __future__ import annotations

import itertools
import math
import shutil
import subprocess
from collections.abc import Collection, Iterator

from headrace._framework import Graph, Operation, Tensor
from headrace._graphs.folding import Box, fold
from headrace._graphs.nodes import VARIABLE_OPS

_NO_DEVICE = "#f2f2f2"
_DEVICE_COLOURS = ["#cfe2f3", "#fce5cd", "#d9ead3", "#ead1dc", "#fff2cc", "#d9d2e9", "#d0e0e3"]
_MARKED = 'color="#b3261e" penwidth=2.2'
_FADED = 'color="#b8b8b8" fontcolor="#8c8c8c"'
# Beyond this Graphviz takes too long for a notebook, and the picture tells nothing.
_MOST_BOXES_IN_NOTEBOOK = 300


def to_dot(boxes: list[Box], needed: Collection[Operation] | None = None) -> str:
    """Return Graphviz source. If `needed` is given, those operations are marked."""
    devices = sorted({op.device for box in boxes for op in box.operations} - {""})
    colours = dict(zip(devices, itertools.cycle(_DEVICE_COLOURS)))
    ids = {box: f"box{i}" for i, box in enumerate(boxes)}
    wired = {each for box in boxes if box.inputs for each in (box, *box.inputs)}
    lines = [
        "digraph headrace {",
        'graph [fontname="Helvetica" fontsize=11 ranksep=0.3 nodesep=0.3]',
        'node [fontname="Helvetica" fontsize=11 shape=box color="#555555" margin="0.14,0.06"]',
        'edge [fontname="Helvetica" fontsize=9 color="#555555" arrowsize=0.7]',
    ]
    for box in boxes:
        lines.append(f"{ids[box]} [{_box_style(box, colours, needed)}]")
        for source, tensors in box.inputs.items():
            lines.append(
                f"{ids[source]} -> {ids[box]} [{_edge_style(box, source, tensors, needed)}]"
            )
    served = {each for box in boxes if box.undrawn for each in (box, *box.undrawn)}
    aside = [ids[box] for box in boxes if box in served and box not in wired]
    lines += _column("aside", "Edges not drawn", aside)
    for i, (device, colour) in enumerate(colours.items()):
        lines.append(f'device{i} [label={_quoted(device)} style=filled fillcolor="{colour}"]')
    lines += _column("devices", "Devices", [f"device{i}" for i in range(len(colours))])
    return "\n".join([*lines, "}", ""])


def render(dot: str, file_format: str) -> bytes:
    """Have Graphviz draw it. Raises OSError if that is not installed, or fails."""
    if shutil.which("dot") is None:
        raise OSError(
            "Graphviz is not installed: its `dot` must be on the path, or write a .dot file"
        )
    done = subprocess.run(
        ["dot", f"-T{file_format}"], input=dot.encode(), capture_output=True, check=False
    )
    if done.returncode:
        raise OSError(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()[:300]}")
    return done.stdout


def notebook_picture(graph: Graph) -> str | None:
    """Return SVG, or None for the notebook to show text."""
    boxes = fold(graph)
    if not 0 < len(boxes) <= _MOST_BOXES_IN_NOTEBOOK or shutil.which("dot") is None:
        return None
    return render(to_dot(boxes), "svg").decode()


def _quoted(*lines: str) -> str:
    """A string in which Graphviz takes nothing for an escape or an entity."""
    escapes = {ord("\\"): "\\\\", ord('"'): '\\"', ord("&"): "&amp;"}
    printable = ("".join(c if c.isprintable() else "?" for c in line) for line in lines)
    return '"' + "\\n".join(line.translate(escapes) for line in printable) + '"'


def _column(name: str, title: str, members: list[str]) -> Iterator[str]:
    if members:
        yield f'subgraph cluster_{name} {{ label="{title}" color="#d0d0d0" style=rounded'
        yield " -> ".join(members) + (" [style=invis] }" if len(members) > 1 else " }")


def _box_style(box: Box, colours: dict[str, str], needed: Collection[Operation] | None) -> str:
    operations = [op for op in box.operations if op.type != "Const"] or box.operations
    label = [box.name]
    if len(operations) > 1:
        label.append(_summary(operations))
    elif operations[0].type != box.name.rpartition("/")[2]:
        label.append(operations[0].type)
    if box.undrawn:
        label.append(
            f"takes from {len(box.undrawn)} more"
            if box.inputs
            else f"takes from {len(box.undrawn)}"
        )
    fills = [colours[each] for each in sorted({op.device for op in box.operations} - {""})]
    style = "striped" if len(fills) > 1 else "filled,rounded" if len(operations) > 1 else "filled"
    text = f'style="{style}" fillcolor="{":".join(fills) or _NO_DEVICE}"'
    if needed is not None:
        count = sum(op in needed for op in operations)
        label += [f"{count} needed"] * (0 < count < len(operations))
        text += " " + (_MARKED if count else _FADED)
    return f"label={_quoted(*label)} tooltip={_quoted(box.name)} {text}"


def _summary(operations: list[Operation]) -> str:
    """Such as "24 ops, 416 weights". What an optimizer keeps beside a variable is left out."""
    variables = {op.name: op for op in operations if op.type in VARIABLE_OPS}
    own = [op for name, op in variables.items() if name.rpartition("/")[0] not in variables]
    sizes = [[dim.size for dim in op.get_attr("shape").dim] for op in own]
    count = sum(math.prod(dims) for dims in sizes if min(dims, default=0) >= 0)
    return f"{len(operations)} ops" + f", {count:,} weights" * (count > 1)


def _edge_style(
    box: Box, source: Box, tensors: list[Tensor], needed: Collection[Operation] | None
) -> str:
    shapes = list(dict.fromkeys(_shape(tensor) for tensor in tensors))
    label = shapes if len(shapes) <= 2 else [f"{len(tensors)} tensors"]
    text = f"label={_quoted(*(f' {line}' for line in label))}" if tensors else "style=dashed"
    if needed is None:
        return text
    users = (op for op in box.operations if op in needed)
    taken = {each for op in users for each in (*(t.op for t in op.inputs), *op.control_inputs)}
    return f"{text} {_FADED if taken.isdisjoint(source.operations) else _MARKED}"


def _shape(tensor: Tensor) -> str:
    if tensor.shape.ndims is None:
        return "?..."
    sizes = ("?" if size is None else str(size) for size in tensor.shape.as_list())
    return "\N{MULTIPLICATION SIGN}".join(sizes) or "scalar"
