"""Loads the handwritten digits."""

from headrace.contrib.learn.python.learn.datasets.mnist import read_data_sets

__all__ = ["read_data_sets"]
