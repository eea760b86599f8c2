"""Layers of neural networks, as classes and as functions."""

from headrace import _lazy
from headrace.layers._base import Layer
from headrace.layers._dense import Dense, dense
from headrace.layers._input_spec import InputSpec

__all__ = ["Dense", "InputSpec", "Layer", "dense"]
__dir__ = _lazy.directory(__all__)
