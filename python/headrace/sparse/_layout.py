"""Moving the elements of sparse tensors about."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import _array, _control_flow, dtypes, math, raw_ops
from headrace._array import SparseTensor
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    constant_value,
    control_dependencies,
    convert_to_tensor,
    name_scope,
    renamed,
)
from headrace.math._casts import cast_dense
from headrace.sparse._support import Sparse, as_sparse, copied_shape, parts, with_shape


def reorder(sp_input: Sparse, name: str | None = None) -> SparseTensor:
    """The same tensor, with its elements in row-major order."""
    x = as_sparse(sp_input)
    indices, values = raw_ops.SparseReorder(**parts(x, "input_"), name=name)
    return SparseTensor(indices, values, copied_shape(x))


def _known_reshape(old: TensorShape, shape: Tensor) -> TensorShape:
    wanted, count = constant_value(shape), old.num_elements()
    if wanted is None or count is None:
        return TensorShape(None)
    sizes = wanted.tolist()
    if sizes.count(-1) > 1:
        raise ValueError(f"Only one size may be -1, but the shape is {sizes}")
    others = TensorShape([size for size in sizes if size != -1]).num_elements()
    new = TensorShape([count // (others or 1) if size == -1 else size for size in sizes])
    if new.num_elements() != count:
        raise ValueError(f"Cannot reshape a sparse tensor of shape {old} to {sizes}")
    return new


def reshape(sp_input: Sparse, shape: TensorLike, name: str | None = None) -> SparseTensor:
    """The same elements in another shape. One size may be -1, to take what is left."""
    x = as_sparse(sp_input)
    with name_scope(name, "SparseReshape", [x.values]) as scope:
        shape = cast_dense(shape, dtypes.int64)
        indices, sizes = raw_ops.SparseReshape(
            input_indices=x.indices, input_shape=x.dense_shape, new_shape=shape, name=scope
        )
        return with_shape(indices, _array.identity(x.values), sizes, _known_reshape(x.shape, shape))


def transpose(sp_input: Sparse, perm: TensorLike = None, name: str | None = None) -> SparseTensor:
    """Make axis `perm[i]` the result's axis i. Without `perm`, reverse the axes."""
    x = as_sparse(sp_input)
    with name_scope(name, "SparseTranspose", [x.values]):
        if perm is None:
            rank = _array.rank(x)
            perm = (rank - 1) - _array.range(0, rank, 1)
        perm = convert_to_tensor(perm, name="perm")
        indices = _array.gather(x.indices, perm, axis=1)
        order = constant_value(perm)
        known = TensorShape(None if order is None else [x.shape[int(axis)] for axis in order])
        return reorder(with_shape(indices, x.values, _array.gather(x.dense_shape, perm), known))


def expand_dims(sp_input: Sparse, axis: TensorLike = None, name: str | None = None) -> SparseTensor:
    """Insert an axis of size 1, by default at the end."""
    x = as_sparse(sp_input)
    axis = -1 if axis is None else axis
    with name_scope(name, "expand_dims", [x.values]):
        rank = x.indices.shape[1].value
        if isinstance(axis, int) and rank is not None and not -rank - 1 <= axis <= rank:
            raise ValueError(f"Cannot insert axis {axis} in a sparse tensor of rank {rank}")
        axis %= (_array.rank(x) if rank is None else rank) + 1
        zeros = _array.zeros([_array.shape(x.indices)[0], 1], dtypes.int64)
        indices = _array.concat([x.indices[:, :axis], zeros, x.indices[:, axis:]], 1)
        shape = _array.concat([x.dense_shape[:axis], [1], x.dense_shape[axis:]], 0)
        return SparseTensor(indices, x.values, shape)


def _known_concat(shapes: Sequence[TensorShape], axis: int) -> TensorShape:
    if not all(shape.is_fully_defined() for shape in shapes):
        return TensorShape(None)
    by_axis = list(zip(*(shape.as_list() for shape in shapes), strict=True))
    axis += len(by_axis) if axis < 0 else 0
    return TensorShape([(sum if i == axis else max)(sizes) for i, sizes in enumerate(by_axis)])


def concat(
    axis: int | None,
    sp_inputs: Sequence[Sparse],
    name: str | None = None,
    expand_nonconcat_dim: bool = False,
    concat_dim: int | None = None,
    expand_nonconcat_dims: bool | None = None,
) -> SparseTensor:
    """Join tensors along an axis. If they are to be expanded, the other sizes may differ."""
    along: int = renamed("axis", axis, "concat_dim", concat_dim)
    xs = [as_sparse(x) for x in sp_inputs]
    if len(xs) == 1:
        return xs[0]
    shapes = [x.dense_shape for x in xs]
    if expand_nonconcat_dim or expand_nonconcat_dims:
        largest = math.reduce_max(shapes, 0)
        place = [[along % _array.size(largest)]]
        shapes = [_array.tensor_scatter_nd_update(largest, place, [each[along]]) for each in shapes]
    indices, values, shape = raw_ops.SparseConcat(
        indices=[x.indices for x in xs],
        values=[x.values for x in xs],
        shapes=shapes,
        concat_dim=along,
        name=name,
    )
    return with_shape(indices, values, shape, _known_concat([x.shape for x in xs], along))


def slice(
    sp_input: Sparse, start: TensorLike, size: TensorLike, name: str | None = None
) -> SparseTensor:
    """The part of the box of shape `size` at `start` that lies inside the tensor."""
    x = as_sparse(sp_input)
    with name_scope(name, "SparseSlice", [x.values]) as scope:
        start, size = (convert_to_tensor(each, dtypes.int64) for each in (start, size))
        return SparseTensor(
            *raw_ops.SparseSlice(**parts(x, ""), start=start, size=size, name=scope)
        )


def split(
    keyword_required: None = None,
    sp_input: Sparse | None = None,
    num_split: int | None = None,
    axis: TensorLike = None,
    name: str | None = None,
    split_dim: TensorLike = None,
) -> list[SparseTensor]:
    """Cut a tensor into `num_split` parts along an axis. The first may be longer by one."""
    axis = renamed("axis", axis, "split_dim", split_dim)
    if keyword_required is not None or sp_input is None or num_split is None or axis is None:
        raise ValueError("Pass sp_input, num_split and axis, all by name")
    pieces = raw_ops.SparseSplit(axis=axis, **parts(sp_input, ""), num_split=num_split, name=name)
    return [SparseTensor(*piece) for piece in zip(*pieces, strict=True)]


def retain(sp_input: Sparse, to_retain: TensorLike) -> SparseTensor:
    """Keep those of the stored elements for which the vector `to_retain` is true."""
    x = as_sparse(sp_input)
    to_retain = convert_to_tensor(to_retain)
    x.values.shape.assert_is_compatible_with(to_retain.shape.with_rank(1))
    kept = _array.reshape(_array.where(to_retain), [-1])
    indices, values = _array.gather(x.indices, kept), _array.gather(x.values, kept)
    return SparseTensor(indices, values, _array.identity(x.dense_shape))


def fill_empty_rows(
    sp_input: Sparse, default_value: TensorLike, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    """The tensor with `default_value` at the start of each empty row, and which those were."""
    x = as_sparse(sp_input)
    with name_scope(name, "SparseFillEmptyRows", [x.values]):
        indices, values, is_empty, _ = raw_ops.SparseFillEmptyRows(
            indices=x.indices,
            values=x.values,
            dense_shape=x.dense_shape,
            default_value=default_value,
        )
        return SparseTensor(indices, values, x.dense_shape), is_empty


def reset_shape(sp_input: Sparse, new_shape: Any = None) -> SparseTensor:
    """The same elements in a shape that is no smaller, or else in the smallest that holds them."""
    x = as_sparse(sp_input)
    if new_shape is None:
        shape = math.maximum(math.reduce_max(x.indices, 0), -1) + 1
        return SparseTensor(x.indices, x.values, shape)
    shape = cast_dense(new_shape, dtypes.int64)
    shape.shape.with_rank(1).assert_is_compatible_with(x.dense_shape.shape)
    known = constant_value(shape)
    if known is not None and x.shape.is_fully_defined():
        if any(known < x.shape.as_list()):
            raise ValueError(f"Shape {known} is too small for a sparse tensor of shape {x.shape}")
        return SparseTensor(x.indices, x.values, shape)
    shape = _array.reshape(shape, _array.shape(x.dense_shape))
    fits = math.reduce_all(x.dense_shape <= shape)
    with control_dependencies([_control_flow.Assert(fits, ["The new shape is too small:", shape])]):
        return SparseTensor(x.indices, x.values, _array.identity(shape))
