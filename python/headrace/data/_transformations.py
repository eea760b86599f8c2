"""Transformations for `Dataset.apply`. Each call returns a function from dataset to dataset."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from headrace import dtypes, raw_ops
from headrace._array import reshape, shape, where
from headrace._array.sparse_tensor import SparseTensor
from headrace._framework import Tensor, TensorLike, TensorSpec
from headrace.data import _arguments, _functions, _structure
from headrace.data._arguments import AUTOTUNE, flags, int64s
from headrace.data._dataset import Dataset

Transformation = Callable[[Dataset], Dataset]


def map_and_batch(
    map_func: Callable[..., Any],
    batch_size: TensorLike,
    num_parallel_batches: TensorLike | None = None,
    drop_remainder: TensorLike = False,
    num_parallel_calls: TensorLike | None = None,
) -> Transformation:
    """A parallel `map`, and then `batch`."""
    if num_parallel_calls is None:
        batches = num_parallel_batches
        num_parallel_calls = batch_size if batches is None else batch_size * batches
    elif num_parallel_batches is not None:
        raise ValueError("num_parallel_batches and num_parallel_calls are mutually exclusive")

    def apply(dataset: Dataset) -> Dataset:
        function = _functions.on_elements(map_func, "map_and_batch", dataset.element_spec)
        inputs = int64s(batch_size=batch_size, num_parallel_calls=num_parallel_calls)
        inputs |= flags(drop_remainder=drop_remainder)
        spec = _structure.batched(function.output_spec, _arguments.static_batch_size(inputs))
        return dataset._then("MapAndBatchDataset", spec, **function.keywords(), **inputs)

    return apply


def parallel_interleave(
    map_func: Callable[..., Dataset],
    cycle_length: TensorLike,
    block_length: TensorLike = 1,
    sloppy: TensorLike = False,
    buffer_output_elements: TensorLike | None = None,
    prefetch_input_elements: TensorLike | None = None,
) -> Transformation:
    """A parallel `interleave`. The last three arguments are hints: the order is always the same."""
    buffered, prefetched = buffer_output_elements, prefetch_input_elements
    return lambda dataset: dataset._nest(
        "ParallelInterleaveDataset",
        map_func,
        **int64s(cycle_length=cycle_length, block_length=block_length),
        **flags(sloppy=sloppy),
        **int64s(
            buffer_output_elements=2 * block_length if buffered is None else buffered,
            prefetch_input_elements=2 * cycle_length if prefetched is None else prefetched,
        ),
    )


def shuffle_and_repeat(
    buffer_size: TensorLike, count: TensorLike | None = None, seed: TensorLike | None = None
) -> Transformation:
    """`shuffle`, and then `repeat`."""
    return lambda dataset: dataset._then(
        "ShuffleAndRepeatDataset",
        **int64s(buffer_size=buffer_size, count=-1 if count is None else count),
        **_arguments.seeds(seed),
    )


def scan(initial_state: Any, scan_func: Callable[[Any, Any], Any]) -> Transformation:
    """A `map` with a state. `scan_func(state, element)` gives the next state and a result."""

    def next_state(result: Any) -> Any:
        if not isinstance(result, tuple) or len(result) != 2:
            raise TypeError("The scan function must return a pair of the new state and a value")
        return result[0]

    def apply(dataset: Dataset) -> Dataset:
        state = _structure.normalize(initial_state)
        function, _ = _functions.with_state(
            scan_func, "scan", _structure.spec_of(state), dataset.element_spec, next_state
        )
        inputs = {"initial_state": _structure.encode(state), **function.keywords()}
        return dataset._then("ScanDataset", function.output_spec[1], **inputs)

    return apply


def take_while(predicate: Callable[..., Any]) -> Transformation:
    """The elements before the first for which `predicate` does not hold."""

    def apply(dataset: Dataset) -> Dataset:
        function = _functions.predicate_on(predicate, "take_while", dataset.element_spec)
        return dataset._then("TakeWhileDataset", **function.keywords("predicate"))

    return apply


def ignore_errors() -> Transformation:
    """Passes over the elements that cannot be computed."""
    return lambda dataset: dataset._then("IgnoreErrorsDataset")


def unique() -> Transformation:
    """Drops repeated elements, which are single integers or strings."""

    def apply(dataset: Dataset) -> Dataset:
        if dataset.output_types not in (dtypes.int32, dtypes.int64, dtypes.string):
            raise TypeError(f"unique takes int32, int64 or strings, not {dataset.output_types}")
        return dataset._then("UniqueDataset")

    return apply


def unbatch() -> Transformation:
    """`Dataset.unbatch`."""
    return Dataset.unbatch


def enumerate_dataset(start: TensorLike = 0) -> Transformation:
    """`Dataset.enumerate`."""
    return lambda dataset: dataset.enumerate(start)


def prefetch_to_device(device: str, buffer_size: TensorLike | None = None) -> Transformation:
    """`Dataset.prefetch`. The device is a hint: elements wait in the host's memory."""
    return lambda dataset: dataset.prefetch(AUTOTUNE if buffer_size is None else buffer_size)


def copy_to_device(target_device: str, source_device: str = "/cpu:0") -> Transformation:
    """A hint: an element goes to a device when an operation there needs it."""
    return lambda dataset: dataset


def dense_to_sparse_batch(batch_size: TensorLike, row_shape: Any) -> Transformation:
    """Batches tensors of different shapes as a SparseTensor whose rows have `row_shape`."""

    def apply(dataset: Dataset) -> Dataset:
        if not isinstance(dataset.element_spec, TensorSpec):
            raise TypeError(f"The elements must be single tensors, not {dataset.element_spec}")
        wanted = _arguments.shape_vector(row_shape)

        def as_sparse(row: Tensor) -> SparseTensor:
            sizes = shape(row, out_type=dtypes.int64)
            fits = raw_ops.All(input=(wanted < 0) | (sizes <= wanted), axis=0)
            check = raw_ops.Assert(condition=fits, data=["Larger than row_shape:", sizes])
            with row.graph.control_dependencies([check]):
                indices = where(raw_ops.Fill(dims=sizes, value=True))
            return SparseTensor(indices, reshape(row, [-1]), raw_ops.Maximum(x=sizes, y=wanted))

        return dataset.map(as_sparse).batch(batch_size)

    return apply
