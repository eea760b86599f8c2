"""Norms, and scaling by them."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from headrace import _array, raw_ops
from headrace._framework import (
    Tensor,
    TensorLike,
    colocate_with,
    constant,
    convert_to_tensor,
    name_scope,
    renamed,
)
from headrace.math._arithmetic import maximum, multiply, pow
from headrace.math._casts import cast
from headrace.math._complex import conj, real
from headrace.math._elementary import abs, rsqrt, sqrt, square
from headrace.math._reductions import reduce_max, reduce_sum
from headrace.math._slices import values_of


def _check_order(ord: str | float, is_matrix: bool) -> None:
    if not is_matrix:
        if ord != "euclidean" and (isinstance(ord, str) or not ord > 0):
            raise ValueError(f"A vector norm's ord is 'euclidean' or positive, but is {ord!r}")
    elif ord not in ("euclidean", "fro", 1, 2, inf):
        raise ValueError(f"A matrix norm's ord is 'euclidean', 'fro', 1, 2 or inf, but is {ord!r}")


def _spectral_norm(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """The greatest singular value of the matrices on two axes, which are kept."""
    rank = x.shape.ndims
    order: TensorLike
    if rank is None:
        positions = _array.range(_array.rank(x))
        last = _array.stack([positions[axis] for axis in axes])
        order = _array.concat([_array.setdiff1d(positions, last).out, last], 0)
    elif all(-rank <= axis < rank for axis in axes):
        order = sorted(range(rank), key=lambda axis: axis in axes or axis - rank in axes)
    else:
        raise ValueError(f"A tensor of shape {x.shape} has no axes {axes}")
    values = raw_ops.Svd(input=_array.transpose(x, order), compute_uv=False).s
    greatest = reduce_max(real(values), -1)[..., None, None]
    return _array.transpose(cast(greatest, x.dtype), _array.invert_permutation(order))


def norm(
    tensor: TensorLike,
    ord: str | float = "euclidean",
    axis: int | Sequence[int] | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The norm of the vectors along one axis, of the matrices on two, or of all the elements."""
    keepdims = renamed("keepdims", keepdims, "keep_dims", keep_dims)
    axes = None if axis is None else tuple(axis) if isinstance(axis, Sequence) else (axis,)
    if axes is not None and (len(axes) not in (1, 2) or len(set(axes)) != len(axes)):
        raise ValueError(f"axis must be None, an integer or two distinct integers, but is {axis}")
    _check_order(ord, is_matrix=axes is not None and len(axes) == 2)

    with name_scope(name, "norm", [tensor]):
        x = convert_to_tensor(tensor)
        if ord == 2 and axes is not None and len(axes) == 2:
            result = _spectral_norm(x, axes)
        elif isinstance(ord, str) or ord == 2:
            result = sqrt(reduce_sum(x * conj(x), axes, keepdims=True))
        elif axes is not None and len(axes) == 2:
            summed, greatest = axes if ord == 1 else reversed(axes)
            result = reduce_max(reduce_sum(abs(x), summed, keepdims=True), greatest, keepdims=True)
        elif ord == 1:
            result = reduce_sum(abs(x), None if axes is None else axes[0], keepdims=True)
        elif ord == inf:
            result = reduce_max(abs(x), None if axes is None else axes[0], keepdims=True)
        else:
            result = pow(reduce_sum(pow(abs(x), ord), axes, keepdims=True), 1 / ord)
        return result if keepdims else _array.squeeze(result, axes)


def normalize(
    tensor: TensorLike,
    ord: str | float = "euclidean",
    axis: int | Sequence[int] | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The tensor over its norms, and those norms with their axes kept."""
    with name_scope(name, "normalize", [tensor]):
        x = convert_to_tensor(tensor)
        norms = cast(norm(x, ord, axis, keepdims=True), x.dtype)
        return x / norms, norms


def global_norm(t_list: Sequence[TensorLike], name: str | None = None) -> Tensor:
    """The Euclidean norm of the elements of all the tensors together. None is skipped."""
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError("t_list must be a sequence of tensors")
    with name_scope(name, "global_norm", list(t_list)):
        tensors = [
            convert_to_tensor(values_of(t), name=f"t_{i}")
            for i, t in enumerate(t_list)
            if t is not None
        ]
        half_squares = []
        for tensor in tensors:
            with colocate_with(tensor):
                half_squares.append(raw_ops.L2Loss(t=tensor))
        total = reduce_sum(_array.stack(half_squares))
        return sqrt(total * constant(2.0, total.dtype), name="global_norm")


def l2_normalize(
    x: TensorLike,
    axis: TensorLike = None,
    epsilon: TensorLike = 1e-12,
    name: str | None = None,
    dim: TensorLike = None,
) -> Tensor:
    """x over its Euclidean norm along axes, or over sqrt(epsilon) if that is greater."""
    axis = renamed("axis", axis, "dim", dim)
    with name_scope(name, "l2_normalize", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        squared_norm = reduce_sum(square(x), axis, keepdims=True)
        return multiply(x, rsqrt(maximum(squared_norm, epsilon)), name=scope)
