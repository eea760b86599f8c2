"""Gradients on their way to and from the engine."""

from collections.abc import Sequence

from headrace._framework import Graph, IndexedSlices, Tensor, convert_to_tensor

Gradient = Tensor | IndexedSlices
# To the bindings, a gradient is three of these: its values, its indices and its dense shape.
Part = tuple[int, int] | None


def to_parts(graph: Graph, gradient: Gradient | None) -> list[Part]:
    """A gradient as the bindings take it."""
    parts = [gradient, None, None]
    if isinstance(gradient, IndexedSlices):
        parts = [gradient.values, gradient.indices, gradient.dense_shape]
    return [None if t is None else graph._as_outputs([convert_to_tensor(t)])[0] for t in parts]


def from_parts(graph: Graph, parts: Sequence[Part]) -> Gradient | None:
    """A gradient that the bindings have given."""
    values, indices, dense_shape = (None if p is None else graph._tensor(p) for p in parts)
    if values is None or indices is None:
        return values
    return IndexedSlices(values, indices, dense_shape)
