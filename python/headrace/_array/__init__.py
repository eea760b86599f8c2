"""Making, reshaping, joining, slicing and gathering tensors: all of it in the top-level namespace.

`headrace.math` imports this package, so its modules use `raw_ops` for the arithmetic they need.
"""

from headrace._array.filling import (
    fill,
    lin_space,
    linspace,
    one_hot,
    ones,
    ones_like,
    range,
    sequence_mask,
    zeros,
    zeros_like,
)
from headrace._array.gathering import boolean_mask, dynamic_partition, gather, gather_nd
from headrace._array.indexing import newaxis, slice, strided_slice
from headrace._array.joining import concat, split, stack, unstack
from headrace._array.layout import (
    broadcast_to,
    invert_permutation,
    meshgrid,
    pad,
    reverse,
    reverse_v2,
    tile,
    transpose,
)
from headrace._array.placeholders import (
    identity,
    identity_n,
    placeholder,
    placeholder_with_default,
    stop_gradient,
)
from headrace._array.scattering import (
    dynamic_stitch,
    scatter_nd,
    unsorted_segment_sum,
)
from headrace._array.searching import setdiff1d, unique, unique_with_counts, where, where_v2
from headrace._array.shapes import (
    broadcast_dynamic_shape,
    broadcast_static_shape,
    ensure_shape,
    expand_dims,
    rank,
    reshape,
    shape,
    shape_n,
    size,
    squeeze,
)
from headrace._array.sparse import (
    convert_to_tensor_or_sparse_tensor,
    sparse_placeholder,
    sparse_tensor_to_dense,
    sparse_to_dense,
)
from headrace._array.sparse_tensor import SparseTensor, SparseTensorValue

__all__ = [
    "SparseTensor",
    "SparseTensorValue",
    "boolean_mask",
    "broadcast_dynamic_shape",
    "broadcast_static_shape",
    "broadcast_to",
    "concat",
    "convert_to_tensor_or_sparse_tensor",
    "dynamic_partition",
    "dynamic_stitch",
    "ensure_shape",
    "expand_dims",
    "fill",
    "gather",
    "gather_nd",
    "identity",
    "identity_n",
    "invert_permutation",
    "lin_space",
    "linspace",
    "meshgrid",
    "newaxis",
    "one_hot",
    "ones",
    "ones_like",
    "pad",
    "placeholder",
    "placeholder_with_default",
    "range",
    "rank",
    "reshape",
    "reverse",
    "reverse_v2",
    "scatter_nd",
    "sequence_mask",
    "setdiff1d",
    "shape",
    "shape_n",
    "size",
    "slice",
    "sparse_placeholder",
    "sparse_tensor_to_dense",
    "sparse_to_dense",
    "split",
    "squeeze",
    "stack",
    "stop_gradient",
    "strided_slice",
    "tile",
    "transpose",
    "unique",
    "unique_with_counts",
    "unsorted_segment_sum",
    "unstack",
    "where",
    "where_v2",
    "zeros",
    "zeros_like",
]
