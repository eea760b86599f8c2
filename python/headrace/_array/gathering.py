"""Reading a tensor at indices which are themselves tensors."""

from __future__ import annotations

import contextlib

from headrace import raw_ops
from headrace._array.joining import concat
from headrace._array.shapes import reshape, shape, squeeze
from headrace._array.support import call, cast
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
    """The elements or slices of `params` whose coordinates are the last axis of `indices`.

    The first `batch_dims` axes of both are a batch, each member of which has its own indices.
    """
    if batch_dims == 0:
        with contextlib.suppress(AttributeError):  # as in `gather`
            slices: Tensor = params.gather_nd(indices, name=name)
            return slices
        return call("GatherNd", params=params, indices=indices, name=name)
    with name_scope(name, "BatchGatherND", [params, indices]) as scope:
        params = convert_to_tensor(params, name="params")
        indices = convert_to_tensor(indices, name="indices")
        if batch_dims < 0:
            raise ValueError(f"batch_dims must not be negative, but is {batch_dims}")
        params.shape.with_rank_at_least(batch_dims + 1)
        indices.shape.with_rank_at_least(batch_dims + 1)
        params.shape[:batch_dims].assert_is_compatible_with(indices.shape[:batch_dims])
        whole = concat([_batch_coordinates(indices, batch_dims), indices], -1)
        if (depth := indices.shape[-1:].num_elements()) is not None:
            whole.set_shape(indices.shape[:-1].concatenate([batch_dims + depth]))
        return call("GatherNd", params=params, indices=whole, name=scope)


def _batch_coordinates(indices: Tensor, batch_dims: int) -> Tensor:
    """For each tuple of `indices`, its own position along the first `batch_dims` axes."""
    tuples = shape(indices)[:-1]
    positions = call("Where", condition=call("Fill", dims=tuples, value=True))[:, :batch_dims]
    return reshape(cast(positions, indices.dtype.base_dtype), concat([tuples, [batch_dims]], 0))


def batch_gather(params: TensorLike, indices: TensorLike, name: str | None = None) -> Tensor:
    """`gather` with all axes of `indices` but the last as the batch."""
    with name_scope(name, "BatchGather", [params, indices]):
        indices = convert_to_tensor(indices, name="indices")
        if indices.shape.ndims is None:
            raise ValueError("batch_gather needs indices of a known rank")
        return gather(params, indices, batch_dims=indices.shape.ndims - 1)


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
