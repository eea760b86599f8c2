"""tf.test: help with testing a program."""

from headrace.test._jacobians import compute_gradient, compute_gradient_error

__all__ = ["compute_gradient", "compute_gradient_error"]
