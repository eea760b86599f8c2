"""Differentiation, and gradients that a program defines for itself."""

from headrace._gradients.parts import Gradient as Gradient
from headrace._gradients.registry import (
    NoGradient,
    NotDifferentiable,
    RegisterGradient,
    no_gradient,
)
from headrace._gradients.symbolic import AggregationMethod, UnconnectedGradients, gradients

__all__ = [
    "AggregationMethod",
    "NoGradient",
    "NotDifferentiable",
    "RegisterGradient",
    "UnconnectedGradients",
    "gradients",
    "no_gradient",
]
