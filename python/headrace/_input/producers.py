"""Queues that a runner fills with the rows of a tensor, epoch after epoch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import _array, dtypes, math, random
from headrace._control_flow import Assert
from headrace._files import matching_files
from headrace._framework import (
    GraphKeys,
    Tensor,
    TensorLike,
    constant,
    control_dependencies,
    convert_to_tensor,
    name_scope,
)
from headrace._input.queue_runner import QueueRunner, add_queue_runner
from headrace._variables import Variable
from headrace.math._casts import cast
from headrace.queue import FIFOQueue


def match_filenames_once(pattern: TensorLike, name: str | None = None) -> Any:
    """A local variable, which is initialized with the paths that match `pattern`."""
    with name_scope(name, "matching_filenames", [pattern]) as scope:
        return _local_variable(matching_files(pattern), scope, validate_shape=False)


def limit_epochs(tensor: Any, num_epochs: int | None = None, name: str | None = None) -> Any:
    """`tensor`, `num_epochs` times, and then OutOfRangeError. A local variable keeps the count."""
    if num_epochs is None:
        return tensor
    if num_epochs <= 0:
        raise ValueError(f"num_epochs must be > 0, not {num_epochs}")
    with name_scope(name, "limit_epochs", [tensor]) as scope:
        epochs = _local_variable(constant(0, dtypes.int64), "epochs")
        with control_dependencies([epochs.count_up_to(num_epochs)]):
            return _array.identity(tensor, name=scope)


def input_producer(
    input_tensor: TensorLike,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    summary_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    """A queue of the rows of `input_tensor`, which `shuffle` permutes anew for each epoch."""
    with name_scope(name, "input_producer", [input_tensor]):
        rows = convert_to_tensor(input_tensor, name="input_tensor")
        shape = rows.shape[1:].merge_with(element_shape)
        if not shape.is_fully_defined():
            raise ValueError(f"The rows have the shape {shape}: give all of it as element_shape")
        if shuffle:
            rows = random.shuffle(rows, seed=seed)
        rows = limit_epochs(rows, num_epochs)
        queue = FIFOQueue(
            capacity, [rows.dtype.base_dtype], [shape], shared_name=shared_name, name=name
        )
        add_queue_runner(QueueRunner(queue, [queue.enqueue_many([rows])], cancel_op=cancel_op))
        if summary_name is not None:
            summarize_fullness(summary_name, queue.size(), capacity)
        return queue


def string_input_producer(
    string_tensor: TensorLike,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    """A queue of the strings of a vector, such as the names of files for a reader."""
    complaint = "string_input_producer requires a non-null input tensor"
    if isinstance(string_tensor, Sequence) and not string_tensor:
        raise ValueError(complaint)
    with name_scope(name, "input_producer", [string_tensor]) as scope:
        strings = convert_to_tensor(string_tensor, dtypes.string)
        with control_dependencies([Assert(math.greater(_array.size(strings), 0), [complaint])]):
            strings = _array.identity(strings)
        summary = fullness_name(capacity)
        return input_producer(
            strings, [], num_epochs, shuffle, seed, capacity, shared_name, summary, scope, cancel_op
        )


def range_input_producer(
    limit: TensorLike,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> FIFOQueue:
    """A queue of the integers from 0 up to `limit`."""
    with name_scope(name, "input_producer", [limit]) as scope:
        summary = fullness_name(capacity)
        return input_producer(
            _array.range(limit),
            [],
            num_epochs,
            shuffle,
            seed,
            capacity,
            shared_name,
            summary,
            scope,
        )


def slice_input_producer(
    tensor_list: Sequence[TensorLike],
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> list[Tensor]:
    """One row of each tensor, from the same position, which every run moves on."""
    with name_scope(name, "input_producer", tensor_list):
        tensors = [convert_to_tensor(value) for value in tensor_list]
        if not tensors:
            raise ValueError("slice_input_producer needs at least one tensor")
        count = _array.shape(tensors[0])[0]
        index = range_input_producer(
            count, num_epochs, shuffle, seed, capacity, shared_name
        ).dequeue()
        return [_array.gather(tensor, index) for tensor in tensors]


def fullness_name(capacity: int) -> str:
    """The name of the summary of how full a queue is."""
    return f"fraction_of_{int(capacity)}_full"


def summarize_fullness(name: str, size: Tensor, capacity: int) -> None:
    """Add a scalar summary of `size / capacity`."""
    from headrace import summary  # tf.io needs this module, but not that one

    summary.scalar(name, cast(size, dtypes.float32) * (1.0 / capacity))


def _local_variable(value: Tensor, name: str, **options: Any) -> Any:
    collections = [GraphKeys.LOCAL_VARIABLES]
    return Variable(value, trainable=False, collections=collections, name=name, **options)
