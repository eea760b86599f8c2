"""Print the plan that a run of a model is compiled to.

It shows each step, what was folded and fused, and the size of the arena. The plan is not run, and
the variables hold zeros.
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

import numpy as np

import headrace as tf
from headrace._cli._failures import printable, reporting_failure
from headrace._framework.reach import needed_operations

if TYPE_CHECKING:
    from headrace._framework import Operation, Tensor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("model", help="a GraphDef, a MetaGraph, a SavedModel or a checkpoint")
    parser.add_argument(
        "--fetch",
        action="append",
        metavar="NAME",
        help="may be repeated; by default the signatures' outputs, the train op, "
        "or the last tensors",
    )
    parser.add_argument(
        "--feed",
        action="append",
        default=[],
        metavar="NAME=SIZES",
        help="such as images=32,784; a placeholder that is left out takes 1 for each unknown size",
    )


def main(options: argparse.Namespace) -> int:
    """Print the plan, and return the exit status."""
    return reporting_failure("explain", lambda: print(printable(_explain(options)), end=""))


def _explain(options: argparse.Namespace) -> str:
    from headrace._graphs.models import read_model
    from headrace._graphs.nodes import VARIABLE_OPS

    model = read_model(options.model)
    fetches = [model.find(name) for name in options.fetch or model.purpose]
    if not fetches:
        raise ValueError("The graph has no obvious output: give --fetch")
    sizes = {model.find_tensor(name): given for name, given in map(_parse_feed, options.feed)}
    needed = sorted(needed_operations(fetches, sizes), key=lambda op: op._index)
    sizes |= {op.outputs[0]: None for op in needed if op.type in ("Placeholder", "PlaceholderV2")}
    feeds = {tensor: _zeros(tensor, given) for tensor, given in sizes.items()}
    with tf.Session(graph=model.graph, config=tf.ConfigProto(allow_soft_placement=True)) as session:
        session.run([_zeroing(op) for op in needed if op.type in VARIABLE_OPS])
        plan = session._explain(fetches, feeds).decode(errors="replace")
    fed = ", ".join(f"{tensor.name} {list(value.shape)}" for tensor, value in feeds.items())
    return f"fetches: {', '.join(each.name for each in fetches)}\nfeeds: {fed or 'none'}\n{plan}"


def _parse_feed(text: str) -> tuple[str, list[int] | None]:
    name, equals, listed = text.partition("=")
    sizes = listed.split(",") if listed else []
    if not all(size.isdecimal() for size in sizes):
        raise ValueError(f"--feed takes a name and sizes, as in images=32,784, and not {text!r}")
    return name, [int(size) for size in sizes] if equals else None


def _zeros(tensor: Tensor, sizes: list[int] | None) -> Any:
    if sizes is None:
        known = tensor.shape.as_list() if tensor.shape.ndims else []
        sizes = [1 if size is None else size for size in known]
    dtype = tensor.dtype.base_dtype
    return (
        np.full(sizes, b"", object)
        if dtype.name == "string"
        else np.zeros(sizes, dtype.as_numpy_dtype)
    )


def _zeroing(variable: Operation) -> Any:
    """A plan is made for the shapes that the variables have, so they need values."""
    shape = tf.TensorShape(variable.get_attr("shape"))
    sizes = [size or 0 for size in shape.as_list()] if shape.ndims else []
    zeros = tf.zeros(sizes, variable.get_attr("dtype"))
    if variable.type == "VarHandleOp":
        return tf.raw_ops.AssignVariableOp(resource=variable.outputs[0], value=zeros)
    return tf.raw_ops.Assign(ref=variable.outputs[0], value=zeros, validate_shape=False).op
