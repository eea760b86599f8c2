"""More datasets, and transformations for `Dataset.apply`."""

from __future__ import annotations

from typing import Any

from headrace import _lazy, raw_ops
from headrace._framework import Tensor, TensorSpec, TypeSpec
from headrace._type_specs import SparseTensorSpec, TensorArraySpec
from headrace.data import _structure
from headrace.data._arguments import AUTOTUNE
from headrace.data._dataset import Dataset, DatasetSpec, expect_dataset
from headrace.data._features import (
    make_batched_features_dataset,
    make_csv_dataset,
    parse_example_dataset,
)
from headrace.data._files import CsvDataset, TFRecordWriter
from headrace.data._grouping import (
    Reducer,
    bucket_by_sequence_length,
    group_by_reducer,
    group_by_window,
)
from headrace.data._iterator import get_next_as_optional
from headrace.data._mixing import (
    Counter,
    RandomDataset,
    choose_from_datasets,
    rejection_resample,
    sample_from_datasets,
)
from headrace.data._optional import Optional, OptionalSpec
from headrace.data._options import (
    DistributeOptions,
    MapVectorizationOptions,
    OptimizationOptions,
    ThreadingOptions,
)
from headrace.data._structure import get_structure
from headrace.data._transformations import (
    copy_to_device,
    dense_to_sparse_batch,
    enumerate_dataset,
    ignore_errors,
    map_and_batch,
    parallel_interleave,
    prefetch_to_device,
    scan,
    shuffle_and_repeat,
    take_while,
    unbatch,
    unique,
)

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "Counter",
    "CsvDataset",
    "DatasetStructure",
    "DistributeOptions",
    "MapVectorizationOptions",
    "OptimizationOptions",
    "Optional",
    "OptionalStructure",
    "RandomDataset",
    "Reducer",
    "SparseTensorStructure",
    "Structure",
    "TFRecordWriter",
    "TensorArrayStructure",
    "TensorStructure",
    "ThreadingOptions",
    "bucket_by_sequence_length",
    "cardinality",
    "choose_from_datasets",
    "copy_to_device",
    "dense_to_sparse_batch",
    "enumerate_dataset",
    "from_variant",
    "get_next_as_optional",
    "get_single_element",
    "get_structure",
    "group_by_reducer",
    "group_by_window",
    "ignore_errors",
    "make_batched_features_dataset",
    "make_csv_dataset",
    "map_and_batch",
    "map_and_batch_with_legacy_function",
    "parallel_interleave",
    "parse_example_dataset",
    "prefetch_to_device",
    "rejection_resample",
    "sample_from_datasets",
    "scan",
    "shuffle_and_repeat",
    "take_while",
    "to_variant",
    "unbatch",
    "unique",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__,
    unsupported={
        "checkpoints of iterators": ["CheckpointInputPipelineHook", "make_saveable_from_iterator"],
        "ragged tensors": ["RaggedTensorStructure"],
        "statistics of pipelines": [
            "StatsAggregator",
            "StatsOptions",
            "bytes_produced_stats",
            "latency_stats",
        ],
        "databases": ["SqlDataset"],
    },
)

INFINITE_CARDINALITY = -1
UNKNOWN_CARDINALITY = -2

# Older names.
DatasetStructure = DatasetSpec
OptionalStructure = OptionalSpec
Structure = TypeSpec
map_and_batch_with_legacy_function = map_and_batch


def TensorStructure(dtype: Any, shape: Any) -> TensorSpec:
    """The older spelling of `TensorSpec`."""
    return TensorSpec(shape, dtype)


def SparseTensorStructure(dtype: Any, shape: Any) -> SparseTensorSpec:
    """The older spelling of `SparseTensorSpec`."""
    return SparseTensorSpec(shape, dtype)


def TensorArrayStructure(
    dtype: Any, element_shape: Any, dynamic_size: bool, infer_shape: bool
) -> TensorArraySpec:
    """The older spelling of `TensorArraySpec`."""
    return TensorArraySpec(element_shape, dtype, dynamic_size, infer_shape)


def to_variant(dataset: Dataset) -> Tensor:
    """The tensor that holds a dataset."""
    return expect_dataset(dataset, "to_variant")._variant_tensor


def from_variant(variant: Tensor, structure: Any) -> Dataset:
    """The dataset that a tensor holds, whose elements `structure` describes."""
    return DatasetSpec(structure)._wrap(variant)


def cardinality(dataset: Dataset) -> Tensor:
    """The number of elements, or INFINITE_CARDINALITY, or UNKNOWN_CARDINALITY."""
    return raw_ops.DatasetCardinality(input_dataset=to_variant(dataset))


def get_single_element(dataset: Dataset) -> Any:
    """The only element. Computing it is an InvalidArgumentError if there are more, or none."""
    spec = expect_dataset(dataset, "get_single_element").element_spec
    attrs = _structure.output_attrs(spec)
    return _structure.decode(
        spec, raw_ops.DatasetToSingleElement(dataset=to_variant(dataset), **attrs)
    )
