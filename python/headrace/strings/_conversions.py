"""Conversions between strings and numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import dtypes, raw_ops
from headrace._framework import Tensor, TensorLike, is_tensor, renamed


def as_string(
    input: TensorLike,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Tensor:
    """Writes each number as printf does, with %f, %e if `scientific`, or %g if `shortest`."""
    return raw_ops.AsString(
        input=input,
        precision=precision,
        scientific=scientific,
        shortest=shortest,
        width=width,
        fill=fill,
        name=name,
    )


def format(
    template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None
) -> Tensor:
    """One string, in which a tensor of `inputs` replaces each placeholder of the template.

    Each axis shows `summarize` items from either end or, for -1, all.
    """
    return raw_ops.StringFormat(
        inputs=[inputs] if is_tensor(inputs) else inputs,
        template=template,
        placeholder=placeholder,
        summarize=summarize,
        name=name,
    )


def to_number(
    string_tensor: TensorLike = None,
    out_type: Any = dtypes.float32,
    name: str | None = None,
    input: TensorLike = None,
) -> Tensor:
    """Reads each string as a float32, float64, int32 or int64."""
    input = renamed("input", input, "string_tensor", string_tensor)
    return raw_ops.StringToNumber(string_tensor=input, out_type=out_type, name=name)


def to_hash_bucket(
    string_tensor: TensorLike = None,
    num_buckets: int | None = None,
    name: str | None = None,
    input: TensorLike = None,
) -> Tensor:
    """The MurmurHash of each string, modulo `num_buckets`."""
    input = renamed("input", input, "string_tensor", string_tensor)
    return raw_ops.StringToHashBucket(string_tensor=input, num_buckets=num_buckets, name=name)


def to_hash_bucket_fast(input: TensorLike, num_buckets: int, name: str | None = None) -> Tensor:
    """The FarmHash fingerprint of each string, modulo `num_buckets`."""
    return raw_ops.StringToHashBucketFast(input=input, num_buckets=num_buckets, name=name)


def to_hash_bucket_strong(
    input: TensorLike, num_buckets: int, key: Sequence[int], name: str | None = None
) -> Tensor:
    """The SipHash of each string under a key of two integers, modulo `num_buckets`."""
    return raw_ops.StringToHashBucketStrong(
        input=input, num_buckets=num_buckets, key=key, name=name
    )


def encode_base64(input: TensorLike, pad: bool = False, name: str | None = None) -> Tensor:
    """Encodes each string in the base64 that is safe in URLs."""
    return raw_ops.EncodeBase64(input=input, pad=pad, name=name)


def decode_base64(input: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `encode_base64`, with or without padding."""
    return raw_ops.DecodeBase64(input=input, name=name)


def decode_raw(
    input_bytes: TensorLike = None,
    out_type: Any = None,
    little_endian: bool = True,
    name: str | None = None,
    bytes: TensorLike = None,
) -> Tensor:
    """Takes the bytes of each string for numbers, which lie along a new last axis."""
    if out_type is None:
        raise ValueError("decode_raw needs an out_type")
    input_bytes = renamed("input_bytes", input_bytes, "bytes", bytes)
    return raw_ops.DecodeRaw(
        bytes=input_bytes, out_type=out_type, little_endian=little_endian, name=name
    )
