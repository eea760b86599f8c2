"""Configuration for TensorBoard."""

from headrace.contrib.tensorboard import plugins

__all__ = ["plugins"]
