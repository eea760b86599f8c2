"""An old home of some array functions."""

from headrace._array import gather_nd, reshape, reverse, roll, scatter_nd, tile
from headrace._array.blocks import batch_to_space_nd, space_to_batch_nd

__all__ = [
    "batch_to_space_nd",
    "gather_nd",
    "reshape",
    "reverse",
    "roll",
    "scatter_nd",
    "space_to_batch_nd",
    "tile",
]
