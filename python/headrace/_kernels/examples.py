"""Example messages that are written as JSON."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from headrace import _protos
from headrace._kernels.support import Array, each_string


def _decode_json(json_examples: Any) -> Array:
    from google.protobuf import json_format

    def serialize(text: bytes) -> Any:
        try:
            example = json_format.Parse(text, _protos.Example())
        except json_format.ParseError as error:
            raise ValueError(f"Cannot parse {text[:300]!r} as an Example: {error}") from None
        return example.SerializeToString(deterministic=True)

    return each_string(serialize, json_examples)


KERNELS: dict[str, Callable[..., Any]] = {"DecodeJSONExample": _decode_json}
