"""Configuration for TensorBoard's plugins."""

from headrace.contrib.tensorboard.plugins import projector

__all__ = ["projector"]
