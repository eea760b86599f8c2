"""Variables that are cut into parts along one axis."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from headrace._array import concat, identity, split
from headrace._framework import (
    DType,
    Tensor,
    TensorLike,
    TensorShape,
    control_dependencies,
    name_scope,
    register_tensor_conversion_function,
)
from headrace._variables.variable import Variable


class PartitionInfo(NamedTuple):
    """Tells an initializer where in the whole variable the part that it fills begins."""

    full_shape: list[int]
    var_offset: list[int]

    def single_slice_dim(self, shape: Sequence[int]) -> int | None:
        """The axis along which a part of this shape is cut, or None if it is the whole."""
        sizes = enumerate(zip(shape, self.full_shape, strict=True))
        return next((axis for axis, (part, whole) in sizes if part != whole), None)

    def single_offset(self, shape: Sequence[int]) -> int:
        """Where along that axis the part begins."""
        axis = self.single_slice_dim(shape)
        return 0 if axis is None else self.var_offset[axis]


def checked_partitions(partitioner: Any, shape: TensorShape, dtype: DType) -> list[int]:
    """The number of parts along each axis, as `partitioner` wants it."""
    if not callable(partitioner):
        raise ValueError(f"Partitioner must be callable, but is {partitioner!r}")
    if not shape.is_fully_defined() or not shape.ndims:
        raise ValueError(
            f"Shape of a new partitioned variable must be fully defined and have an axis: {shape}"
        )
    counts = partitioner(shape=shape, dtype=dtype)
    if not isinstance(counts, Sequence):
        raise ValueError(f"Partitioner must return a sequence, not {counts!r}")
    sizes = shape.as_list()
    if len(counts) != len(sizes) or not all(
        1 <= count <= max(size, 1) for count, size in zip(counts, sizes, strict=True)
    ):
        raise ValueError(f"Partitioner returned {counts}, which does not fit the shape {shape}")
    if sum(count > 1 for count in counts) > 1:
        raise ValueError(f"Can only slice a variable along one dimension, not into {counts}")
    return [int(count) for count in counts]


def _cut_axis(partitions: Sequence[int]) -> int:
    return partitions.index(max(partitions))


def parts_of(shape: list[int], partitions: list[int]) -> Iterator[tuple[PartitionInfo, list[int]]]:
    """The place and the shape of each part. The first ones take what does not divide evenly."""
    axis = _cut_axis(partitions)
    length, excess = divmod(shape[axis], partitions[axis])
    for i in range(partitions[axis]):
        offset, size = [0] * len(shape), list(shape)
        offset[axis], size[axis] = i * length + min(i, excess), length + (i < excess)
        yield PartitionInfo(shape, offset), size


class PartitionedVariable:
    """Several variables that stand for their concatenation. Iterating gives them in order."""

    def __init__(
        self,
        name: str,
        shape: Any,
        dtype: DType,
        variable_list: Sequence[Variable],
        partitions: Sequence[int],
    ) -> None:
        self.name = name
        self.shape = TensorShape(shape)
        self.dtype = dtype
        self._variable_list = list(variable_list)
        self._partitions = list(partitions)

    def __iter__(self) -> Iterator[Variable]:
        return iter(self._variable_list)

    def __len__(self) -> int:
        return len(self._variable_list)

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def as_tensor(self) -> Tensor:
        """The parts, joined. No control dependency applies."""
        whole: TensorLike = self._variable_list[0]
        with control_dependencies(None), name_scope(None):
            if len(self) > 1:
                with name_scope(f"{self.name}/ConcatPartitions/"):
                    whole = concat(self._variable_list, _cut_axis(self._partitions))
            return identity(whole, name=self.name)

    def assign(
        self,
        value: TensorLike,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> list[Any]:
        """Gives each part its share of `value`, and returns the result for each."""
        return self._write("assign", value, use_locking, name, read_value)

    def assign_add(
        self,
        value: TensorLike,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> list[Any]:
        """Adds `value`. Otherwise like `assign`."""
        return self._write("assign_add", value, use_locking, name, read_value)

    def assign_sub(
        self,
        value: TensorLike,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> list[Any]:
        """Subtracts `value`. Otherwise like `assign`."""
        return self._write("assign_sub", value, use_locking, name, read_value)

    def _write(
        self, method: str, value: TensorLike, use_locking: bool, name: str | None, read: bool
    ) -> list[Any]:
        axis = _cut_axis(self._partitions)
        shares = split(value, [part.shape.as_list()[axis] for part in self], axis)
        return [
            getattr(part, method)(share, use_locking, name, read)
            for part, share in zip(self, shares, strict=True)
        ]


def _to_tensor(
    whole: PartitionedVariable,
    dtype: DType | None = None,
    name: str | None = None,
    as_ref: bool = False,
) -> Tensor:
    if dtype is not None and not dtype.is_compatible_with(whole.dtype):
        raise ValueError(
            f"Cannot convert the variable {whole.name}, of type {whole.dtype.name}, to {dtype.name}"
        )
    if as_ref:
        raise NotImplementedError(f"The partitioned variable {whole.name} has no one reference")
    return whole.as_tensor()


register_tensor_conversion_function(PartitionedVariable, _to_tensor)
