"""TensorFlow's protocol buffer messages and enums, as attributes of this module.

The .proto files here use TensorFlow's names and field numbers, so the binary and text formats are
the same. `make protos` compiles them into descriptors.pb, which is loaded on first use into a pool
of our own. Unlike generated modules, that neither ties the package to one release of protobuf nor
clashes with TensorFlow or TensorBoard in the same process.
"""

import _thread
import os
from typing import Any

_DESCRIPTORS = os.path.join(os.path.dirname(__file__), "descriptors.pb")

# Two pools would give two incompatible classes for each message.
_lock = _thread.allocate_lock()
_definitions: dict[str, Any] = {}


def __getattr__(name: str) -> Any:
    # The import system and introspection tools probe for private names.
    if not name.startswith("_"):
        with _lock:
            if not _definitions:
                _definitions.update(_load())
                globals().update(_definitions)
        if name in _definitions:
            return _definitions[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _load() -> dict[str, Any]:
    """The top-level messages and enums of every file, by name."""
    from google.protobuf import descriptor_pb2, descriptor_pool
    from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

    with open(_DESCRIPTORS, "rb") as stream:
        files = descriptor_pb2.FileDescriptorSet.FromString(stream.read()).file
    pool = descriptor_pool.DescriptorPool()
    definitions: dict[str, Any] = {}
    for file in files:
        pool.AddSerializedFile(file.SerializeToString())
        descriptor = pool.FindFileByName(file.name)
        for name, message in descriptor.message_types_by_name.items():
            definitions[name] = _message_class(message, name)
        for name, enum in descriptor.enum_types_by_name.items():
            definitions[name] = EnumTypeWrapper(enum)
    return definitions


def _message_class(descriptor: Any, path: str) -> Any:
    """The class of a message, with its nested classes, named so that pickle can find it."""
    from google.protobuf import message_factory

    cls: Any = message_factory.GetMessageClass(descriptor)
    cls.__module__ = __name__
    cls.__qualname__ = path
    cls.__reduce__ = _reduce
    for nested in descriptor.nested_types:
        setattr(cls, nested.name, _message_class(nested, f"{path}.{nested.name}"))
    return cls


def _reduce(message: Any) -> tuple[Any, ...]:
    # protobuf's own method looks nested messages up in the default pool.
    return type(message), (), message.__getstate__()
