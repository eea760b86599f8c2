"""Moving blocks of an image to the batch or to the channels, and cutting it into patches."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from headrace import dtypes
from headrace._array.filling import zeros
from headrace._array.joining import stack
from headrace._array.support import call
from headrace._framework import (
    Tensor,
    TensorLike,
    constant_value,
    convert_to_tensor,
    name_scope,
    renamed,
)

__all__ = [
    "batch_to_space",
    "batch_to_space_nd",
    "depth_to_space",
    "extract_image_patches",
    "extract_volume_patches",
    "required_space_to_batch_paddings",
    "space_to_batch",
    "space_to_batch_nd",
    "space_to_depth",
]


def space_to_batch_nd(
    input: TensorLike, block_shape: TensorLike, paddings: TensorLike, name: str | None = None
) -> Tensor:
    """Pads the axes after the first, and makes a batch of each position within a block."""
    return call(
        "SpaceToBatchND", input=input, block_shape=block_shape, paddings=paddings, name=name
    )


def batch_to_space_nd(
    input: TensorLike, block_shape: TensorLike, crops: TensorLike, name: str | None = None
) -> Tensor:
    """The inverse of `space_to_batch_nd`."""
    return call("BatchToSpaceND", input=input, block_shape=block_shape, crops=crops, name=name)


def _square(block_size: int | None, block_shape: int | None) -> TensorLike:
    return np.array([renamed("block_shape", block_shape, "block_size", block_size)] * 2, np.int64)


def space_to_batch(
    input: TensorLike,
    paddings: TensorLike,
    block_size: int | None = None,
    name: str | None = None,
    block_shape: int | None = None,
) -> Tensor:
    """`space_to_batch_nd` for square blocks of NHWC images."""
    result = space_to_batch_nd(input, _square(block_size, block_shape), paddings, name)
    result.set_shape([None] * 4)
    return result


def batch_to_space(
    input: TensorLike,
    crops: TensorLike,
    block_size: int | None,
    name: str | None = None,
    block_shape: int | None = None,
) -> Tensor:
    """The inverse of `space_to_batch`."""
    result = batch_to_space_nd(input, _square(block_size, block_shape), crops, name)
    result.set_shape([None] * 4)
    return result


def required_space_to_batch_paddings(
    input_shape: TensorLike,
    block_shape: TensorLike,
    base_paddings: TensorLike = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The least paddings that make whole blocks, and the crops that remove what they add."""
    with name_scope(name, "required_space_to_batch_paddings", [input_shape, block_shape]):
        sizes = convert_to_tensor(input_shape, dtypes.int32, name="input_shape")
        blocks = convert_to_tensor(block_shape, dtypes.int32, name="block_shape")
        blocks.shape.assert_is_fully_defined()
        (count,) = blocks.shape.with_rank(1).as_list()
        assert count is not None
        if count == 0:
            return zeros([0, 2], dtypes.int32), zeros([0, 2], dtypes.int32)
        sizes.shape.assert_is_compatible_with([count])
        if base_paddings is None:
            base_paddings = zeros([count, 2], dtypes.int32)
        base = convert_to_tensor(base_paddings, dtypes.int32, name="base_paddings")
        base.shape.assert_is_compatible_with([count, 2])

        operands: list[TensorLike] = [constant_value(x) for x in (sizes, blocks, base)]
        if any(value is None for value in operands):
            operands = [sizes, blocks, base]
        size, block, margins = operands
        before, after = margins[:, 0], margins[:, 1]
        extra = (block - (size + before + after) % block) % block
        after = after + extra
        axes = range(count)
        paddings = stack([[before[i], after[i]] for i in axes], name="paddings")
        return paddings, stack([[0, extra[i]] for i in axes], name="crops")


def space_to_depth(
    input: TensorLike, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    """Makes one pixel of each square block, by joining their channels."""
    return call(
        "SpaceToDepth", input=input, block_size=block_size, data_format=data_format, name=name
    )


def depth_to_space(
    input: TensorLike, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    """The inverse of `space_to_depth`."""
    return call(
        "DepthToSpace", input=input, block_size=block_size, data_format=data_format, name=name
    )


def extract_image_patches(
    images: TensorLike,
    ksizes: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
    rates: Sequence[int] | None = None,
    padding: str | None = None,
    name: str | None = None,
    sizes: Sequence[int] | None = None,
) -> Tensor:
    """The pixels under each position of a window, flattened into the channels."""
    ksizes = renamed("sizes", sizes, "ksizes", ksizes)
    return call(
        "ExtractImagePatches",
        images=images,
        ksizes=ksizes,
        strides=strides,
        rates=rates,
        padding=padding,
        name=name,
    )


def extract_volume_patches(
    input: TensorLike,
    ksizes: Sequence[int],
    strides: Sequence[int],
    padding: str,
    name: str | None = None,
) -> Tensor:
    """`extract_image_patches` in three dimensions."""
    return call(
        "ExtractVolumePatches",
        input=input,
        ksizes=ksizes,
        strides=strides,
        padding=padding,
        name=name,
    )
