"""Tensors of which only some elements are stored."""

from headrace._array import SparseTensor
from headrace._array import sparse_placeholder as placeholder
from headrace._array import sparse_tensor_to_dense as to_dense

__all__ = ["SparseTensor", "placeholder", "to_dense"]
