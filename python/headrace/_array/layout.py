"""Repeating, reordering and padding the elements of a tensor."""

from __future__ import annotations

from headrace import dtypes
from headrace._array.filling import ones
from headrace._array.filling import range as range_
from headrace._array.gathering import gather
from headrace._array.joining import concat
from headrace._array.shapes import expand_dims, reshape, size
from headrace._array.shapes import shape as shape_of
from headrace._array.support import call, cast
from headrace._framework import (
    Tensor,
    TensorLike,
    convert_to_tensor,
    is_tensor,
    name_scope,
    renamed,
)


def tile(input: TensorLike, multiples: TensorLike, name: str | None = None) -> Tensor:
    """Repeat `input` along each axis, as many times as `multiples` says."""
    return call("Tile", input=input, multiples=multiples, name=name)


def broadcast_to(input: TensorLike, shape: TensorLike, name: str | None = None) -> Tensor:
    """Repeat `input` to fill `shape`, by NumPy's rules."""
    return call("BroadcastTo", input=input, shape=shape, name=name)


def transpose(
    a: TensorLike, perm: TensorLike = None, name: str | None = "transpose", conjugate: bool = False
) -> Tensor:
    """Make axis `perm[i]` of `a` the result's axis i. Without `perm`, reverse the axes."""
    with name_scope(name, "transpose", [a]) as scope:
        if perm is None or conjugate:
            a = convert_to_tensor(a, name="a")
        if perm is None and a.shape.ndims is not None:
            perm = list(range(a.shape.ndims))[::-1]
        elif perm is None:
            rank = call("Rank", input=a)
            perm = (rank - 1) - call("Range", start=0, limit=rank, delta=1)
        op_type = "ConjugateTranspose" if conjugate and a.dtype.is_complex else "Transpose"
        return call(op_type, x=a, perm=perm, name=scope)


def invert_permutation(x: TensorLike, name: str | None = None) -> Tensor:
    """The permutation y for which y[x[i]] == i."""
    return call("InvertPermutation", x=x, name=name)


def reverse(tensor: TensorLike, axis: TensorLike, name: str | None = None) -> Tensor:
    """Reverse the order of the elements along each of the axes in the vector `axis`."""
    return call("ReverseV2", tensor=tensor, axis=axis, name=name)


reverse_v2 = reverse


def reverse_sequence(
    input: TensorLike,
    seq_lengths: TensorLike,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
    seq_dim: int | None = None,
    batch_dim: int | None = None,
) -> Tensor:
    """Reverse the first `seq_lengths[i]` steps along `seq_axis`, for member i of the batch."""
    return call(
        "ReverseSequence",
        input=input,
        seq_lengths=seq_lengths,
        seq_dim=renamed("seq_axis", seq_axis, "seq_dim", seq_dim),
        batch_dim=renamed("batch_axis", batch_axis, "batch_dim", batch_dim),
        name=name,
    )


def roll(input: TensorLike, shift: TensorLike, axis: TensorLike, name: str | None = None) -> Tensor:
    """Move the elements `shift` places along `axis`. Those that fall off come round again."""
    return call("Roll", input=input, shift=shift, axis=axis, name=name)


def _repeat_all(x: Tensor, times: Tensor, axis: int, rank: int) -> Tensor:
    sizes = shape_of(x)
    multiples = [times if i == axis + 1 else 1 for i in range(rank + 1)]
    copies = tile(expand_dims(x, axis + 1), multiples)
    return reshape(copies, concat([sizes[:axis], [sizes[axis] * times], sizes[axis + 1 :]], 0))


def _repeat_each(x: Tensor, times: Tensor, axis: int) -> Tensor:
    times = broadcast_to(times, [shape_of(x)[axis]])
    times = call("Maximum", x=times, y=0)
    ends = call("Cumsum", x=times, axis=0)
    places = range_(call("Sum", input=times, axis=0))
    return gather(x, call("UpperBound", sorted_inputs=[ends], values=[places])[0], axis=axis)


def repeat(
    input: TensorLike, repeats: TensorLike, axis: int | None = None, name: str | None = None
) -> Tensor:
    """Repeat slice i along `axis` `repeats[i]` times, or all alike. Without an axis, flatten."""
    with name_scope(name, "Repeat", [input, repeats]):
        x = reshape(input, [-1]) if axis is None else convert_to_tensor(input, name="data")
        times = cast(convert_to_tensor(repeats, name="repeats"), dtypes.int32)
        times.shape.with_rank_at_most(1)
        x = expand_dims(x, 0) if x.shape.ndims == 0 else x
        rank, axis = x.shape.ndims, axis or 0
        if rank is None:
            return _repeat_each(x, times, axis)
        if not -rank <= axis < rank:
            raise ValueError(f"Axis {axis} is out of range for a tensor of rank {rank}")
        if times.shape.num_elements() == 1:
            return _repeat_all(x, reshape(times, []), axis % rank, rank)
        return _repeat_each(x, times, axis % rank)


def pad(
    tensor: TensorLike,
    paddings: TensorLike,
    mode: str = "CONSTANT",
    name: str | None = None,
    constant_values: TensorLike = 0,
) -> Tensor:
    """Add `paddings[i][0]` elements before axis i, and `paddings[i][1]` after it.

    They are `constant_values`, or mirror the tensor: with its edge in mode "SYMMETRIC", and
    without it in mode "REFLECT".
    """
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return call("MirrorPad", input=tensor, paddings=paddings, mode=mode, name=name)
    if mode != "CONSTANT":
        raise ValueError(f"mode must be CONSTANT, REFLECT or SYMMETRIC, not {mode!r}")
    if not is_tensor(constant_values) and constant_values == 0:
        return call("Pad", input=tensor, paddings=paddings, name=name)
    return call(
        "PadV2", input=tensor, paddings=paddings, constant_values=constant_values, name=name
    )


def meshgrid(*args: TensorLike, indexing: str = "xy", name: str | None = None) -> list[Tensor]:
    """Repeat each vector over the grid that they span. "xy" swaps the grid's first two axes."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")

    def along(vector: TensorLike, axis: int) -> Tensor:
        return reshape(vector, [-1 if i == axis else 1 for i in range(len(args))])

    with name_scope(name, "meshgrid", args):
        lines = [along(convert_to_tensor(x, name="stack"), axis) for axis, x in enumerate(args)]
        sizes = [size(x) for x in args]
        dtype = convert_to_tensor(args[0]).dtype if args else None
        if indexing == "xy" and len(args) > 1:
            lines[:2] = along(lines[0], 1), along(lines[1], 0)
            sizes[:2] = sizes[1], sizes[0]
        grid = ones(sizes, dtype) if args else None
        return [line * grid for line in lines]
