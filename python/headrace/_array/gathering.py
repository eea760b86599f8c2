"""Reading a tensor at indices which are themselves tensors."""

from __future__ import annotations

import contextlib

from headrace import raw_ops
from headrace._array.joining import concat
from headrace._array.shapes import reshape, shape, squeeze
from headrace._array.support import call
from headrace._framework import Tensor, TensorLike, convert_to_tensor, is_tensor, name_scope


def gather(
    params: TensorLike,
    indices: TensorLike,
    validate_indices: bool | None = None,
    name: str | None = None,
    axis: TensorLike = None,
    batch_dims: int = 0,
) -> Tensor:
    """The slices of `params` at `indices` along `axis`. Indices are always validated.

    The first `batch_dims` axes of both are a batch, each member of which has its own indices.
    """
    if axis is None:
        axis = batch_dims
    if not is_tensor(axis) and axis == 0 and batch_dims == 0:
        # A resource variable can read some rows without the rest.
        with contextlib.suppress(AttributeError):
            rows: Tensor = params.sparse_read(indices, name=name)
            return rows
    return call(
        "GatherV2", params=params, indices=indices, axis=axis, batch_dims=batch_dims, name=name
    )


def gather_nd(
    params: TensorLike, indices: TensorLike, name: str | None = None, batch_dims: int = 0
) -> Tensor:
    """The elements or slices of `params` whose coordinates are the last axis of `indices`."""
    if batch_dims != 0:
        raise NotImplementedError("gather_nd does not support batch_dims")
    with contextlib.suppress(AttributeError):  # as in `gather`
        slices: Tensor = params.gather_nd(indices, name=name)
        return slices
    return call("GatherNd", params=params, indices=indices, name=name)


def dynamic_partition(
    data: TensorLike, partitions: TensorLike, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    """Deal each `data[i]` to the result number `partitions[i]`, in order."""
    parts: list[Tensor] = raw_ops.DynamicPartition(
        data=data, partitions=partitions, num_partitions=num_partitions, name=name
    )
    return parts


def boolean_mask(
    tensor: TensorLike, mask: TensorLike, name: str | None = "boolean_mask", axis: int | None = None
) -> Tensor:
    """The slices of `tensor` where `mask`, which covers its axes from `axis` on, is true."""
    with name_scope(name, "boolean_mask", [tensor, mask]):
        tensor = convert_to_tensor(tensor, name="tensor")
        mask = convert_to_tensor(mask, name="mask")
        if not mask.shape.ndims:
            raise ValueError(f"A mask needs a known rank of 1 or more, but has shape {mask.shape}")
        first = axis or 0
        last = first + mask.shape.ndims
        static = tensor.shape
        static[first:last].assert_is_compatible_with(mask.shape)

        count = call("Prod", input=shape(tensor)[first:last], axis=[0])
        flat = reshape(tensor, concat([shape(tensor)[:first], [count], shape(tensor)[last:]], 0))
        merged = [static[first:last].num_elements()]
        flat.set_shape(static[:first].concatenate(merged).concatenate(static[last:]))
        chosen = squeeze(call("Where", condition=reshape(mask, [-1])), [1])
        return gather(flat, chosen, axis=first)
