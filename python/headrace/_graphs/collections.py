"""A graph's collections, to and from the CollectionDefs of a MetaGraph."""

from __future__ import annotations

import importlib
import numbers
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from headrace import _protos
from headrace._framework import Graph, GraphKeys
from headrace._framework.scoped_names import is_in_scope, prepend_name_scope, strip_name_scope

__all__ = ["register_proto_function"]

# The engine keeps branches and loops, so these collections exist only in files.
_CONTEXT_TYPES = {
    GraphKeys.COND_CONTEXT: _protos.CondContextDef,
    GraphKeys.WHILE_CONTEXT: _protos.WhileContextDef,
}


class _Codec(NamedTuple):
    message_type: Any
    to_proto: Callable[..., Any]
    from_proto: Callable[..., Any]


def _codec_of_class(module: str, name: str) -> _Codec:
    """For a class with `to_proto` and `from_proto`, which is not imported until it is needed."""

    def from_proto(proto: Any, import_scope: str | None) -> Any:
        cls = getattr(importlib.import_module(module), name)
        return cls.from_proto(proto, import_scope=import_scope)

    return _Codec(
        getattr(_protos, f"{name}Def"),
        lambda item, export_scope: item.to_proto(export_scope),
        from_proto,
    )


_codecs = {
    GraphKeys.SAVERS: _codec_of_class("headrace.train", "Saver"),
    GraphKeys.QUEUE_RUNNERS: _codec_of_class("headrace.train", "QueueRunner"),
} | dict.fromkeys(
    [
        GraphKeys.GLOBAL_STEP,
        GraphKeys.GLOBAL_VARIABLES,
        GraphKeys.LOCAL_VARIABLES,
        GraphKeys.METRIC_VARIABLES,
        GraphKeys.MODEL_VARIABLES,
        GraphKeys.MOVING_AVERAGE_VARIABLES,
        GraphKeys.TRAINABLE_VARIABLES,
    ],
    _codec_of_class("headrace", "Variable"),
)


def register_proto_function(
    collection_name: str,
    proto_type: Any,
    to_proto: Callable[..., Any],
    from_proto: Callable[..., Any],
) -> None:
    """Have MetaGraphs keep a collection's objects as messages of `proto_type`.

    `to_proto(item, export_scope=...)` gives one, or None to leave the item out, and
    `from_proto(message, import_scope=...)` gives the item back.
    """
    if not (callable(to_proto) and callable(from_proto)):
        raise TypeError("to_proto and from_proto must be callable")
    if collection_name in _codecs:
        raise KeyError(f"The collection {collection_name!r} has its functions already")
    _codecs[collection_name] = _Codec(proto_type, to_proto, from_proto)


def export_collection(key: str, items: list[Any], scope: str | None, left_out: set[str]) -> Any:
    """A CollectionDef of the items in `scope`, but for the nodes that are `left_out`.

    Raises TypeError or AttributeError if they have no serialized form.
    """
    result = _protos.CollectionDef()
    if key in _codecs:
        protos = [_codecs[key].to_proto(item, export_scope=scope) for item in items]
        result.bytes_list.value.extend(p.SerializeToString() for p in protos if p is not None)
    elif isinstance(items[0], (str, bytes)):
        result.bytes_list.value.extend(x.encode() if isinstance(x, str) else x for x in items)
    elif isinstance(items[0], numbers.Integral):
        result.int64_list.value.extend(int(x) if isinstance(x, bool) else x for x in items)
    elif isinstance(items[0], numbers.Real):
        result.float_list.value.extend(items)
    elif hasattr(items[0], "type_url"):
        for item in items:
            result.any_list.value.add(type_url=item.type_url, value=item.value)
    else:
        result.node_list.value.extend(
            strip_name_scope(item.name, scope)
            for item in items
            if is_in_scope(item.name, scope) and item.name.partition(":")[0] not in left_out
        )
    return result


def import_collections(graph: Graph, collection_defs: Mapping[str, Any], scope: str) -> None:
    """Add the collections to the graph whose nodes they name: all of them, or none."""
    objects: dict[bytes, Any] = {}  # a variable is one object in all its collections

    def revive(codec: _Codec, data: bytes) -> Any:
        if data not in objects:
            proto = codec.message_type.FromString(data)
            objects[data] = codec.from_proto(proto, import_scope=scope or None)
        return objects[data]

    found: dict[str, list[Any]] = {}
    for key, collection in sorted(collection_defs.items()):
        kind = collection.WhichOneof("kind")
        values = list(getattr(collection, kind).value) if kind else []
        if key in _CONTEXT_TYPES:
            _set_loop_options(graph, key, values, scope)
        elif kind == "bytes_list" and key in _codecs:
            found[key] = [revive(_codecs[key], value) for value in values]
        elif kind == "node_list":
            found[key] = [graph.as_graph_element(prepend_name_scope(v, scope)) for v in values]
        else:
            found[key] = values
    for key, items in found.items():
        for item in items:
            graph.add_to_collection(key, item)


def export_contexts(graph: Graph, scope: str | None) -> dict[str, Any]:
    """The CollectionDefs of the graph's branches and loops, by key."""
    collections = dict(_protos.MetaGraphDef.FromString(graph._handle.context_defs()).collection_def)
    for key, collection in collections.items() if scope else ():
        contexts = map(_CONTEXT_TYPES[key].FromString, collection.bytes_list.value)
        kept = [context for context in contexts if is_in_scope(context.pivot_name, scope)]
        for context in kept:
            for each in _with_nested(context):
                _strip_names(each, scope)
        collection.bytes_list.value[:] = [context.SerializeToString() for context in kept]
    return {key: each for key, each in collections.items() if each.bytes_list.value}


def _with_nested(context: Any) -> Iterator[Any]:
    yield context
    for entry in context.nested_contexts:
        if kind := entry.WhichOneof("ctxt"):
            yield from _with_nested(getattr(entry, kind))


def _strip_names(context: Any, scope: str | None) -> None:
    for field, value in context.ListFields():
        if field.name.endswith("_name"):
            setattr(context, field.name, strip_name_scope(value, scope))
        elif field.name.endswith("_names"):
            value[:] = [strip_name_scope(name, scope) for name in value]
    old = context.values_def
    old.CopyFrom(
        _protos.ValuesDef(
            values=[strip_name_scope(n, scope) for n in old.values if is_in_scope(n, scope)],
            external_values={
                strip_name_scope(outside, scope): strip_name_scope(inside, scope)
                for outside, inside in old.external_values.items()
                if is_in_scope(outside, scope)
            },
        )
    )


def _set_loop_options(graph: Graph, key: str, values: list[Any], scope: str) -> None:
    """The engine has found the loops by their edges. Only their options are news to it."""
    for value in values:
        try:
            outer = _CONTEXT_TYPES[key].FromString(value)
        except DecodeError:
            continue  # the branches of a long `case` nest more deeply than protobuf allows
        for context in _with_nested(outer):
            pivot = prepend_name_scope(context.pivot_name, scope).partition(":")[0]
            index = graph._handle.find(pivot)
            if isinstance(context, _protos.WhileContextDef) and index is not None:
                graph._handle.set_loop_options(index, context.back_prop, context.swap_memory)
