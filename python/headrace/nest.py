"""Nested structures: sequences, named tuples, mappings and `attrs` classes around any leaves."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from typing import Any

from headrace import _lazy

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]
__dir__ = _lazy.directory(__all__)


class _Composite:
    """A leaf that is made of tensors, which `expand_composites` treats as a structure."""

    def _components(self) -> list[Any]:
        raise NotImplementedError

    def _with_components(self, components: list[Any]) -> Any:
        raise NotImplementedError

    def _value_of(self, arrays: list[Any]) -> Any:
        """Return what fetching it gives, from what fetching its components does."""
        raise NotImplementedError


def is_nested(seq: Any) -> bool:
    """Whether `seq` is a structure and not a leaf. Strings and arrays are leaves."""
    if isinstance(seq, (str, bytes, bytearray)):
        return False
    return isinstance(seq, (Sequence, Mapping, MappingView)) or _is_attrs(seq)


def _is_attrs(value: Any) -> bool:
    return hasattr(type(value), "__attrs_attrs__")


def _is_named_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def _children(value: Any, expand_composites: bool) -> list[Any] | None:
    """Return a structure's parts in flattening order, or None for a leaf."""
    if expand_composites and isinstance(value, _Composite):
        return value._components()
    if not is_nested(value):
        return None
    if isinstance(value, Mapping):
        return [value[key] for key in sorted(value)]
    if _is_attrs(value):
        return [getattr(value, field.name) for field in value.__attrs_attrs__]
    return list(value)


def _with_children(model: Any, children: list[Any]) -> Any:
    if isinstance(model, _Composite):
        return model._with_components(children)
    if isinstance(model, Mapping):
        by_key = dict(zip(sorted(model), children, strict=True))
        items = {key: by_key[key] for key in model}
        if isinstance(model, collections.defaultdict):
            return type(model)(model.default_factory, items)
        return type(model)(items)  # type: ignore[call-arg]
    if isinstance(model, (MappingView, range)):
        return children
    if _is_named_tuple(model) or _is_attrs(model):
        return type(model)(*children)
    return type(model)(children)


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """Return the leaves, depth first. A mapping's come in the order of its sorted keys."""
    children = _children(structure, expand_composites)
    if children is None:
        return [structure]
    return [leaf for child in children for leaf in flatten(child, expand_composites)]


def _pack(structure: Any, leaves: Iterator[Any], expand_composites: bool) -> Any:
    children = _children(structure, expand_composites)
    if children is None:
        return next(leaves)
    return _with_children(structure, [_pack(c, leaves, expand_composites) for c in children])


def pack_sequence_as(structure: Any, flat_sequence: Any, expand_composites: bool = False) -> Any:
    """Return a copy of `structure` whose leaves are those of `flat_sequence`."""
    if not is_nested(flat_sequence):
        raise TypeError(f"flat_sequence must be a sequence, not {type(flat_sequence).__name__}")
    count = len(flatten(structure, expand_composites))
    if count != len(flat_sequence):
        raise ValueError(f"The structure has {count} leaves, but {len(flat_sequence)} were given")
    return _pack(structure, iter(flat_sequence), expand_composites)


def _have_same_type(a: Any, b: Any) -> bool:
    if _is_named_tuple(a) and _is_named_tuple(b):
        return bool(type(a).__name__ == type(b).__name__ and a._fields == b._fields)
    return type(a) is type(b) or any(
        isinstance(a, kind) and isinstance(b, kind) for kind in (list, Mapping)
    )


def _check_alike(nest1: Any, nest2: Any, same_length: bool, check_types: bool) -> None:
    """Compare two structures at their top level."""
    if check_types and not _have_same_type(nest1, nest2):
        raise TypeError(f"The structures {nest1!r} and {nest2!r} have different types")
    if isinstance(nest1, Mapping) and isinstance(nest2, Mapping) and set(nest1) != set(nest2):
        raise ValueError(f"The structures have different keys: {list(nest1)} and {list(nest2)}")
    if not same_length:
        raise ValueError(f"The structures {nest1!r} and {nest2!r} have different lengths")


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raise ValueError if the nesting differs, and TypeError if the containers' types do."""
    first, second = _children(nest1, expand_composites), _children(nest2, expand_composites)
    if first is None and second is None:
        return
    if first is None or second is None:
        raise ValueError(f"Only one of {nest1!r} and {nest2!r} is a structure")
    _check_alike(nest1, nest2, len(first) == len(second), check_types)
    for a, b in zip(first, second, strict=True):
        assert_same_structure(a, b, check_types, expand_composites)


def map_structure(
    func: Callable[..., Any],
    *structure: Any,
    check_types: bool = True,
    expand_composites: bool = False,
) -> Any:
    """Call `func` on the corresponding leaves of like structures, and nest the results alike."""
    if not structure:
        raise ValueError("map_structure needs at least one structure")
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types, expand_composites)
    columns = [flatten(each, expand_composites) for each in structure]
    results = [func(*leaves) for leaves in zip(*columns, strict=True)]
    return _pack(structure[0], iter(results), expand_composites)


# TensorFlow has the rest only in `contrib.framework.nest` and `python.util.nest`.

is_sequence = is_nested


def flatten_up_to(shallow_tree: Any, input_tree: Any, check_types: bool = True) -> list[Any]:
    """Return the parts of `input_tree` that lie where `shallow_tree` has its leaves."""
    shallow, deep = _children(shallow_tree, False), _children(input_tree, False)
    if shallow is None:
        return [input_tree]
    if deep is None:
        raise TypeError(f"Expected a structure like {shallow_tree!r}, got {input_tree!r}")
    _check_alike(shallow_tree, input_tree, len(shallow) == len(deep), check_types)
    return [
        part
        for outline, child in zip(shallow, deep, strict=True)
        for part in flatten_up_to(outline, child, check_types)
    ]


def assert_shallow_structure(shallow_tree: Any, input_tree: Any, check_types: bool = True) -> None:
    """Raise TypeError or ValueError unless `input_tree` starts as `shallow_tree` does."""
    flatten_up_to(shallow_tree, input_tree, check_types)


def map_structure_up_to(
    shallow_tree: Any, func: Callable[..., Any], *inputs: Any, check_types: bool = True
) -> Any:
    """Call `func` on the parts of `inputs` that lie where `shallow_tree` has its leaves."""
    if not inputs:
        raise ValueError("map_structure_up_to needs at least one structure")
    columns = [flatten_up_to(shallow_tree, each, check_types) for each in inputs]
    return pack_sequence_as(shallow_tree, list(map(func, *columns)))


def yield_flat_paths(structure: Any) -> Iterator[tuple[Any, ...]]:
    """Yield the keys, fields and indices that lead to each leaf."""
    children = _children(structure, False)
    if children is None:
        yield ()
        return
    steps = getattr(structure, "_fields", range(len(children)))
    if isinstance(structure, Mapping):
        steps = sorted(structure)
    for step, child in zip(steps, children, strict=True):
        yield from ((step, *rest) for rest in yield_flat_paths(child))


def flatten_with_tuple_paths(structure: Any) -> list[tuple[tuple[Any, ...], Any]]:
    """Return each leaf with its path."""
    return list(zip(yield_flat_paths(structure), flatten(structure), strict=True))


def flatten_with_joined_string_paths(structure: Any, separator: str = "/") -> list[tuple[str, Any]]:
    """Return each leaf with its path as text."""
    pairs = flatten_with_tuple_paths(structure)
    return [(separator.join(map(str, path)), leaf) for path, leaf in pairs]


def map_structure_with_tuple_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """`map_structure`, with the path as the first argument of `func`."""
    paths = yield_flat_paths(structure[0] if structure else None)
    return map_structure(lambda *leaves: func(next(paths), *leaves), *structure, **kwargs)


def map_structure_with_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """`map_structure`, with the path as text as the first argument of `func`."""
    return map_structure_with_tuple_paths(
        lambda path, *leaves: func("/".join(map(str, path)), *leaves), *structure, **kwargs
    )
