"""The names that `data.experimental` had at first, and some that it did not keep."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from headrace import _lazy, raw_ops
from headrace._framework import TensorLike
from headrace.data import Dataset, TFRecordDataset, _functions, _structure
from headrace.data._transformations import Transformation
from headrace.data.experimental import (
    AUTOTUNE,
    Counter,
    CsvDataset,
    Optional,
    RandomDataset,
    Reducer,
    TFRecordWriter,
    bucket_by_sequence_length,
    choose_from_datasets,
    copy_to_device,
    dense_to_sparse_batch,
    enumerate_dataset,
    get_next_as_optional,
    get_single_element,
    group_by_reducer,
    group_by_window,
    ignore_errors,
    make_batched_features_dataset,
    make_csv_dataset,
    map_and_batch,
    parallel_interleave,
    parse_example_dataset,
    prefetch_to_device,
    rejection_resample,
    sample_from_datasets,
    scan,
    shuffle_and_repeat,
    unbatch,
    unique,
)

__all__ = [
    "AUTOTUNE",
    "Counter",
    "CsvDataset",
    "Optional",
    "RandomDataset",
    "Reducer",
    "TFRecordWriter",
    "assert_element_shape",
    "batch_and_drop_remainder",
    "bucket_by_sequence_length",
    "choose_from_datasets",
    "copy_to_device",
    "dense_to_sparse_batch",
    "enumerate_dataset",
    "get_next_as_optional",
    "get_single_element",
    "group_by_reducer",
    "group_by_window",
    "ignore_errors",
    "make_batched_features_dataset",
    "make_csv_dataset",
    "map_and_batch",
    "padded_batch_and_drop_remainder",
    "parallel_interleave",
    "parse_example_dataset",
    "prefetch_to_device",
    "read_batch_features",
    "reduce_dataset",
    "rejection_resample",
    "sample_from_datasets",
    "scan",
    "shuffle_and_repeat",
    "sliding_window_batch",
    "sloppy_interleave",
    "unbatch",
    "unique",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__,
    unsupported={
        "checkpoints of iterators": ["CheckpointInputPipelineHook", "make_saveable_from_iterator"],
        "databases": ["LMDBDataset", "SqlDataset"],
    },
)


def batch_and_drop_remainder(batch_size: TensorLike) -> Transformation:
    """`Dataset.batch`, without a last batch that is short."""
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def padded_batch_and_drop_remainder(
    batch_size: TensorLike, padded_shapes: Any, padding_values: Any = None
) -> Transformation:
    """`Dataset.padded_batch`, without a last batch that is short."""
    return lambda dataset: dataset.padded_batch(batch_size, padded_shapes, padding_values, True)


def sloppy_interleave(
    map_func: Callable[..., Dataset], cycle_length: TensorLike, block_length: TensorLike = 1
) -> Transformation:
    """`parallel_interleave`."""
    return parallel_interleave(map_func, cycle_length, block_length, sloppy=True)


def sliding_window_batch(
    window_size: TensorLike,
    stride: TensorLike | None = None,
    window_shift: TensorLike | None = None,
    window_stride: TensorLike = 1,
) -> Transformation:
    """Stacks each whole window. `stride` is the older name of `window_shift`."""
    if stride is not None and window_shift is not None:
        raise ValueError("Cannot specify both `stride` and `window_shift`")
    shift = next(x for x in (stride, window_shift, 1) if x is not None)

    def stack(*parts: Any) -> Dataset:
        return Dataset.zip(parts[0] if len(parts) == 1 else parts).batch(window_size)

    return lambda dataset: dataset.window(window_size, shift, window_stride, True).flat_map(stack)


def assert_element_shape(expected_shapes: Any) -> Transformation:
    """Checks the shape of each component, and makes it known."""

    def apply(dataset: Dataset) -> Dataset:
        shapes = _structure.flatten_like(dataset.element_spec, expected_shapes)

        def check(element: Any) -> Any:
            return _structure.map_leaves(
                lambda x, shape: raw_ops.EnsureShape(input=x, shape=shape), element, shapes
            )

        function = _functions.Function(check, "assert_element_shape", [dataset.element_spec])
        return dataset._then("MapDataset", function.output_spec, **function.keywords())

    return apply


def reduce_dataset(dataset: Dataset, reducer: Reducer) -> Any:
    """The last state of `reducer`. As in TensorFlow, its `finalize_func` plays no part."""
    return dataset.reduce(reducer.init_func(np.int64(0)), reducer.reduce_func)


def read_batch_features(
    file_pattern: Any,
    batch_size: int,
    features: Mapping[str, Any],
    reader: Callable[..., Dataset] = TFRecordDataset,
    reader_args: Sequence[Any] | None = None,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    capacity: int = 10000,
) -> Any:
    """The next batch of `make_batched_features_dataset`."""
    dataset = make_batched_features_dataset(
        file_pattern,
        batch_size,
        features,
        reader,
        None,
        reader_args,
        num_epochs,
        randomize_input,
        capacity,
    )
    return dataset.make_one_shot_iterator().get_next()
