"""What cells that programs write take from `rnn_cell_impl`."""

from __future__ import annotations

from typing import Any

from headrace._array import concat, reshape
from headrace._framework import Tensor, as_shape
from headrace._rnn.batches import static_shape

BIAS = "bias"
KERNEL = "kernel"


def concat_sizes(prefix: Any, suffix: Any, static: bool = False) -> Any:
    """Join two shapes, each of which may be a size, a TensorShape or a tensor.

    The result is a tensor, or with `static` a list of what is known of the sizes.
    """
    if static:
        shape = static_shape(prefix).concatenate(static_shape(suffix))
        return None if shape.ndims is None else shape.as_list()
    parts = [reshape(x, [-1]) if isinstance(x, Tensor) else as_shape(x) for x in (prefix, suffix)]
    return concat(parts, 0)
