"""Draw a graph, with its name scopes folded into boxes.

The edges show shapes, and the colours devices. Any format but .dot needs Graphviz.
"""

from __future__ import annotations

import argparse
import os

from headrace._cli._failures import reporting_failure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("model", help="a GraphDef, a MetaGraph, a SavedModel or a checkpoint")
    parser.add_argument(
        "-o",
        "--output",
        default="graph.svg",
        help="an .svg, .png, .pdf or .dot; by default graph.svg",
    )
    parser.add_argument(
        "--fetch", action="append", metavar="NAME", help="mark what this needs; may be repeated"
    )
    parser.add_argument(
        "--feed",
        action="append",
        default=[],
        metavar="NAME",
        help="stop the marking at this tensor",
    )
    parser.add_argument("--depth", type=int, help="how many levels of scopes to show")


def main(options: argparse.Namespace) -> int:
    """Write the picture, and return the exit status."""
    return reporting_failure("draw", lambda: _draw(options))


def _draw(options: argparse.Namespace) -> None:
    from headrace._framework.reach import needed_operations
    from headrace._graphs import drawing, folding
    from headrace._graphs.models import read_model

    file_format = os.path.splitext(options.output)[1][1:].lower()
    if file_format not in ("svg", "png", "pdf", "dot"):
        raise ValueError(f"{options.output} must end in .svg, .png, .pdf or .dot")
    if options.depth is not None and options.depth < 1:
        raise ValueError("--depth must be at least 1")
    if options.feed and not options.fetch:
        raise ValueError("--feed needs --fetch")
    model = read_model(options.model)
    feeds = set(map(model.find_tensor, options.feed))
    needed = needed_operations(map(model.find, options.fetch), feeds) if options.fetch else None
    dot = drawing.to_dot(folding.fold(model.graph, options.depth), needed)
    picture = dot.encode() if file_format == "dot" else drawing.render(dot, file_format)
    with open(options.output, "wb") as file:
        file.write(picture)
