"""Turning strings into tensors: Example messages, CSV rows and compressed bytes.

The names of examples are hints for error messages.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from headrace import _array, raw_ops
from headrace._array import SparseTensor
from headrace._framework import Tensor, TensorLike, name_scope
from headrace._input.features import FeatureSet
from headrace._input.features import FixedLenFeature as FixedLenFeature
from headrace._input.features import FixedLenSequenceFeature as FixedLenSequenceFeature
from headrace._input.features import SparseFeature as SparseFeature
from headrace._input.features import VarLenFeature as VarLenFeature

_Features: TypeAlias = Mapping[str, Any]
_Parsed: TypeAlias = dict[str, Any]


def parse_example(
    serialized: TensorLike,
    features: _Features,
    name: str | None = None,
    example_names: TensorLike = None,
) -> _Parsed:
    """The features of a vector of serialized Examples, by key, each with a row for an example."""
    wanted = _example_features(features)
    with name_scope(name, "ParseExample", [serialized, example_names]):
        outputs = raw_ops.ParseExample(
            serialized=serialized,
            names=[] if example_names is None else example_names,
            name=name,
            **_example_arguments(wanted),
        )
    return wanted.merge_sparse(wanted.collect(outputs))


def _only_row(batch: Any) -> Any:
    if isinstance(batch, SparseTensor):
        return SparseTensor(batch.indices[:, 1:], batch.values, batch.dense_shape[1:])
    return _array.squeeze(batch, [0])


def parse_single_example(
    serialized: TensorLike,
    features: _Features,
    name: str | None = None,
    example_names: TensorLike = None,
) -> _Parsed:
    """The features of one serialized Example, by key."""
    wanted = _example_features(features)
    with name_scope(name, "ParseSingleExample", [serialized]):
        if example_names is not None:  # only the op for batches puts names in its errors
            serialized, names = (_array.expand_dims(x, 0) for x in (serialized, example_names))
            parsed = parse_example(serialized, features, example_names=names)
            return {key: _only_row(batch) for key, batch in parsed.items()}
        outputs = raw_ops.ParseSingleExample(
            serialized=serialized,
            num_sparse=len(wanted.sparse),
            name=name,
            **_example_arguments(wanted),
        )
    return wanted.merge_sparse(wanted.collect(outputs))


def parse_single_sequence_example(
    serialized: TensorLike,
    context_features: _Features | None = None,
    sequence_features: _Features | None = None,
    example_name: TensorLike = None,
    name: str | None = None,
) -> tuple[_Parsed, _Parsed]:
    """The context and the feature lists of one SequenceExample. A list has a row for each step."""
    context, lists = _sequence_features(context_features, sequence_features)
    with name_scope(name, "ParseSingleSequenceExample", [serialized]):
        outputs = raw_ops.ParseSingleSequenceExample(
            serialized=serialized,
            debug_name="" if example_name is None else example_name,
            name=name,
            **_sequence_arguments(context, lists),
        )
    return context.collect(outputs[:4]), lists.collect(outputs[4:])


def parse_sequence_example(
    serialized: TensorLike,
    context_features: _Features | None = None,
    sequence_features: _Features | None = None,
    example_names: TensorLike = None,
    name: str | None = None,
) -> tuple[_Parsed, _Parsed, _Parsed]:
    """The contexts and the feature lists of a vector of SequenceExamples, and their lengths.

    Dense lists are padded to the longest, and only they have lengths.
    """
    context, lists = _sequence_features(context_features, sequence_features)
    with name_scope(name, "ParseSequenceExample", [serialized]):
        *outputs, lengths = raw_ops.ParseSequenceExample(
            serialized=serialized,
            debug_name=[] if example_names is None else example_names,
            Ncontext_sparse=len(context.sparse),
            Ncontext_dense=len(context.dense),
            Nfeature_list_sparse=len(lists.sparse),
            Nfeature_list_dense=len(lists.dense),
            name=name,
            **_sequence_arguments(context, lists),
        )
    length_of = dict(zip(lists.dense, lengths, strict=True))
    return context.collect(outputs[:4]), lists.collect(outputs[4:]), length_of


def decode_csv(
    records: TensorLike,
    record_defaults: Iterable[TensorLike],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    name: str | None = None,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
) -> list[Tensor]:
    """A tensor for each column of the rows in `records`, or for those of `select_cols`.

    A column has the dtype of its default, which stands in for a field that is empty or equals
    `na_value`. An empty default makes the column required.
    """
    defaults = list(record_defaults)
    if select_cols is not None and not (
        len(select_cols) == len(defaults)
        and all(a < b for a, b in itertools.pairwise([-1, *select_cols]))
    ):
        raise ValueError(
            f"select_cols must give a position for each of the {len(defaults)} defaults,"
            f" in rising order, but is {select_cols}"
        )
    columns: list[Tensor] = raw_ops.DecodeCSV(
        records=records,
        record_defaults=defaults,
        field_delim=field_delim,
        use_quote_delim=use_quote_delim,
        na_value=na_value,
        select_cols=select_cols,
        name=name,
    )
    return columns


def decode_compressed(
    bytes: TensorLike, compression_type: str = "", name: str | None = None
) -> Tensor:
    """Each string, decompressed as 'ZLIB' or 'GZIP'."""
    return raw_ops.DecodeCompressed(bytes=bytes, compression_type=compression_type, name=name)


def decode_json_example(json_examples: TensorLike, name: str | None = None) -> Tensor:
    """Each Example in JSON, as the serialized message that `parse_example` takes."""
    return raw_ops.DecodeJSONExample(json_examples=json_examples, name=name)


def _example_features(features: _Features) -> FeatureSet:
    if not features:
        raise ValueError("There must be at least one feature to parse")
    kinds = (FixedLenFeature, FixedLenSequenceFeature, VarLenFeature, SparseFeature)
    return FeatureSet(features, kinds)


def _sequence_features(
    context: _Features | None, lists: _Features | None
) -> tuple[FeatureSet, FeatureSet]:
    if not (context or lists):
        raise ValueError("There must be at least one feature to parse")
    return (
        FeatureSet(context, (FixedLenFeature, VarLenFeature)),
        FeatureSet(lists, (FixedLenSequenceFeature, VarLenFeature)),
    )


def _example_arguments(features: FeatureSet, prefix: str = "") -> dict[str, Any]:
    return {
        f"{prefix}sparse_keys": list(features.sparse),
        f"{prefix}sparse_types": features.sparse_types,
        f"{prefix}dense_keys": list(features.dense),
        f"{prefix}dense_shapes": features.dense_shapes(),
        f"{prefix}dense_defaults": features.dense_defaults(),
    }


def _sequence_arguments(context: FeatureSet, lists: FeatureSet) -> dict[str, Any]:
    for key, feature in lists.dense.items():
        if feature.default_value is not None:
            raise ValueError(f"The feature list {key} cannot have a default_value")
    return _example_arguments(context, "context_") | {
        "feature_list_sparse_keys": list(lists.sparse),
        "feature_list_sparse_types": lists.sparse_types,
        "feature_list_dense_keys": list(lists.dense),
        "feature_list_dense_types": [feature.dtype for feature in lists.dense.values()],
        "feature_list_dense_shapes": lists.dense_shapes(is_list=True),
        "feature_list_dense_missing_assumed_empty": [
            key for key, feature in lists.dense.items() if feature.allow_missing
        ],
    }
