"""Changing some rows or slices of a variable. Each change yields the variable's new value.

An index may repeat: the updates are applied in their order. For rows, one scalar may stand for all.
"""

from typing import Any

from headrace import raw_ops
from headrace._array import range as range_of
from headrace._array import reshape, shape, stack, zeros_like
from headrace._framework import IndexedSlices, TensorLike, convert_to_tensor, name_scope


class Scatters:
    """The methods through which a variable does that."""

    def scatter_update(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Any:
        """Replaces some rows."""
        return self._scatter("ScatterUpdate", *_parts(sparse_delta), use_locking, name)

    def scatter_add(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Any:
        """Adds to some rows."""
        return self._scatter("ScatterAdd", *_parts(sparse_delta), use_locking, name)

    def scatter_sub(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Any:
        """Subtracts from some rows."""
        return self._scatter("ScatterSub", *_parts(sparse_delta), use_locking, name)

    def scatter_mul(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Any:
        """Multiplies some rows."""
        return self._scatter("ScatterMul", *_parts(sparse_delta), use_locking, name)

    def scatter_div(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Any:
        """Divides some rows."""
        return self._scatter("ScatterDiv", *_parts(sparse_delta), use_locking, name)

    def scatter_min(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Any:
        """Lowers some rows to at most the given values."""
        return self._scatter("ScatterMin", *_parts(sparse_delta), use_locking, name)

    def scatter_max(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Any:
        """Raises some rows to at least the given values."""
        return self._scatter("ScatterMax", *_parts(sparse_delta), use_locking, name)

    def batch_scatter_update(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Any:
        """See `tf.batch_scatter_update`."""
        return batch_scatter_update(self, *_parts(sparse_delta), use_locking, name)

    def scatter_nd_update(
        self, indices: TensorLike, updates: TensorLike, name: str | None = None
    ) -> Any:
        """Replaces the slices that the last axis of `indices` names."""
        return self._scatter("ScatterNdUpdate", indices, updates, True, name)

    def scatter_nd_add(
        self, indices: TensorLike, updates: TensorLike, name: str | None = None
    ) -> Any:
        """Adds to the slices that the last axis of `indices` names."""
        return self._scatter("ScatterNdAdd", indices, updates, True, name)

    def scatter_nd_sub(
        self, indices: TensorLike, updates: TensorLike, name: str | None = None
    ) -> Any:
        """Subtracts from the slices that the last axis of `indices` names."""
        return self._scatter("ScatterNdSub", indices, updates, True, name)

    def _scatter(
        self, op_type: str, indices: TensorLike, updates: TensorLike, locks: bool, name: str | None
    ) -> Any:
        raise NotImplementedError


def _parts(sparse_delta: IndexedSlices) -> tuple[TensorLike, TensorLike]:
    if not isinstance(sparse_delta, IndexedSlices):
        raise TypeError(f"sparse_delta must be an IndexedSlices, not {sparse_delta!r}")
    return sparse_delta.indices, sparse_delta.values


def scatter(
    op_type: str,
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    locks: bool,
    name: str | None,
) -> Any:
    """Applies that op to a variable of either kind, or to a tensor that refers to one."""
    if isinstance(ref, Scatters):
        return ref._scatter(op_type, indices, updates, locks, name)
    write = getattr(raw_ops, op_type)
    return write(ref=ref, indices=indices, updates=updates, use_locking=locks, name=name)


def scatter_update(
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = True,
    name: str | None = None,
) -> Any:
    """Replaces the rows of `ref` at `indices`."""
    return scatter("ScatterUpdate", ref, indices, updates, use_locking, name)


def scatter_add(
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = False,
    name: str | None = None,
) -> Any:
    """Adds to the rows of `ref` at `indices`."""
    return scatter("ScatterAdd", ref, indices, updates, use_locking, name)


def scatter_sub(
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = False,
    name: str | None = None,
) -> Any:
    """Subtracts from the rows of `ref` at `indices`."""
    return scatter("ScatterSub", ref, indices, updates, use_locking, name)


def scatter_mul(
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = False,
    name: str | None = None,
) -> Any:
    """Multiplies the rows of `ref` at `indices`."""
    return scatter("ScatterMul", ref, indices, updates, use_locking, name)


def scatter_div(
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = False,
    name: str | None = None,
) -> Any:
    """Divides the rows of `ref` at `indices`."""
    return scatter("ScatterDiv", ref, indices, updates, use_locking, name)


def scatter_min(
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = False,
    name: str | None = None,
) -> Any:
    """Lowers the rows of `ref` at `indices` to at most the given values."""
    return scatter("ScatterMin", ref, indices, updates, use_locking, name)


def scatter_max(
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = False,
    name: str | None = None,
) -> Any:
    """Raises the rows of `ref` at `indices` to at least the given values."""
    return scatter("ScatterMax", ref, indices, updates, use_locking, name)


def scatter_nd_update(
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = True,
    name: str | None = None,
) -> Any:
    """Replaces the slices of `ref` that the last axis of `indices` names."""
    return scatter("ScatterNdUpdate", ref, indices, updates, use_locking, name)


def scatter_nd_add(
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = False,
    name: str | None = None,
) -> Any:
    """Adds to the slices of `ref` that the last axis of `indices` names."""
    return scatter("ScatterNdAdd", ref, indices, updates, use_locking, name)


def scatter_nd_sub(
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = False,
    name: str | None = None,
) -> Any:
    """Subtracts from the slices of `ref` that the last axis of `indices` names."""
    return scatter("ScatterNdSub", ref, indices, updates, use_locking, name)


def batch_scatter_update(
    ref: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = True,
    name: str | None = None,
) -> Any:
    """Sets `ref[b, indices[b, i]]` to `updates[b, i]`, where `b` runs over any number of axes."""
    with name_scope(name, "batch_scatter_update", [ref, indices, updates]):
        indices = convert_to_tensor(indices, name="indices")
        rank = indices.shape.ndims
        if rank is None:
            raise ValueError("batch_scatter_update needs indices of a known rank")
        sizes, zeros = shape(indices, out_type=indices.dtype), zeros_like(indices)
        batch = [
            zeros + reshape(range_of(sizes[axis]), [-1] + [1] * (rank - axis - 1))
            for axis in range(rank - 1)
        ]
        return scatter_nd_update(ref, stack([*batch, indices], -1), updates, use_locking)
