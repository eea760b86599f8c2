"""Repeating, reordering and padding the elements of a tensor."""

from __future__ import annotations

from headrace._array.filling import ones
from headrace._array.shapes import reshape, size
from headrace._array.support import call
from headrace._framework import Tensor, TensorLike, convert_to_tensor, is_tensor, name_scope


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
