"""Operations whose value is a serialized Summary."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from headrace import _protos, dtypes, raw_ops
from headrace._framework import (
    GraphKeys,
    Tensor,
    TensorLike,
    convert_to_tensor,
    get_collection,
    name_scope,
)

_Keys: TypeAlias = "Iterable[str] | None"


def _clean(name: str) -> str:
    """Programs name summaries freely, as after a variable: "weights:0"."""
    return re.sub(r"[^-/\w.]", "_", name, flags=re.ASCII).lstrip("/")


def _summary(
    name: str,
    family: str | None,
    collections: _Keys,
    value: TensorLike,
    build: Callable[[str, str], Tensor],
) -> Tensor:
    """Call `build` with a tag and a name for the node, and put its result in the collections."""
    prefix = "" if family is None else f"{_clean(family)}/"
    with name_scope(prefix + _clean(name), values=[value]) as scope:
        # TensorBoard groups by the first part of a tag, so the family goes before outer scopes too.
        summary = build(prefix + scope.rstrip("/"), scope)
    for key in [GraphKeys.SUMMARIES] if collections is None else collections:
        summary.graph.add_to_collection(key, summary)
    return summary


def scalar(
    name: str, tensor: TensorLike, collections: _Keys = None, family: str | None = None
) -> Tensor:
    """A summary of one real number."""

    def build(tag: str, scope: str) -> Tensor:
        return raw_ops.ScalarSummary(tags=tag, values=tensor, name=scope)

    return _summary(name, family, collections, tensor, build)


def histogram(
    name: str, values: TensorLike, collections: _Keys = None, family: str | None = None
) -> Tensor:
    """A summary of how finite values are spread."""

    def build(tag: str, scope: str) -> Tensor:
        return raw_ops.HistogramSummary(tag=tag, values=values, name=scope)

    return _summary(name, family, collections, values, build)


def image(
    name: str,
    tensor: TensorLike,
    max_outputs: int = 3,
    collections: _Keys = None,
    family: str | None = None,
) -> Tensor:
    """A summary of the first images of a batch. Each image of floats is scaled to fit a byte."""

    def build(tag: str, scope: str) -> Tensor:
        return raw_ops.ImageSummary(tag=tag, tensor=tensor, max_images=max_outputs, name=scope)

    return _summary(name, family, collections, tensor, build)


def audio(
    name: str,
    tensor: TensorLike,
    sample_rate: TensorLike,
    max_outputs: int = 3,
    collections: _Keys = None,
    family: str | None = None,
) -> Tensor:
    """A summary of the first sounds of a batch, whose samples lie between -1 and 1."""

    def build(tag: str, scope: str) -> Tensor:
        rate = convert_to_tensor(sample_rate, dtypes.float32, "sample_rate")
        return raw_ops.AudioSummaryV2(
            tag=tag, tensor=tensor, sample_rate=rate, max_outputs=max_outputs, name=scope
        )

    return _summary(name, family, collections, tensor, build)


def tensor_summary(
    name: str,
    tensor: TensorLike,
    summary_description: str | None = None,
    collections: _Keys = None,
    summary_metadata: Any = None,
    family: str | None = None,
    display_name: str | None = None,
) -> Tensor:
    """A summary of a whole tensor, for the TensorBoard plugin that the metadata names."""
    metadata = _protos.SummaryMetadata(
        summary_description=summary_description, display_name=display_name
    )
    # Of two values for a field, the later holds.
    serialized = b"".join(each.SerializeToString() for each in (summary_metadata, metadata) if each)

    def build(tag: str, scope: str) -> Tensor:
        return raw_ops.TensorSummaryV2(
            tag=tag, tensor=tensor, serialized_summary_metadata=serialized, name=scope
        )

    return _summary(name, family, collections, tensor, build)


def text(name: str, tensor: Tensor, collections: _Keys = None) -> Tensor:
    """A summary of strings, which TensorBoard shows as Markdown."""
    if tensor.dtype.base_dtype != dtypes.string:
        raise ValueError(
            f"Expected tensor {tensor.name} to have dtype string, got {tensor.dtype!r}"
        )
    metadata = _protos.SummaryMetadata(plugin_data={"plugin_name": "text"})
    return tensor_summary(name, tensor, collections=collections, summary_metadata=metadata)


def merge(
    inputs: Iterable[TensorLike], collections: _Keys = None, name: str | None = None
) -> Tensor:
    """One summary with the values of several, whose tags must differ."""
    inputs, name = list(inputs), name and _clean(name)
    with name_scope(name, "Merge", inputs):
        merged: Tensor = raw_ops.MergeSummary(inputs=inputs, name=name)
    for key in collections or ():
        merged.graph.add_to_collection(key, merged)
    return merged


def merge_all(
    key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None
) -> Tensor | None:
    """Merge the summaries of a collection, or return None if it has none."""
    summaries = get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None


def get_summary_description(node_def: Any) -> Any:
    """Return the SummaryDescription of a TensorSummary node."""
    from google.protobuf import json_format

    if node_def.op != "TensorSummary":
        raise ValueError(f"Only a TensorSummary has a description, and this is a {node_def.op}")
    return json_format.Parse(node_def.attr["description"].s or "{}", _protos.SummaryDescription())
