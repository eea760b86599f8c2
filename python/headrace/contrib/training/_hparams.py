"""Hyperparameters that keep their types when they are overridden from text."""

from __future__ import annotations

import json
import numbers
import re
from collections.abc import Mapping
from typing import Any

from headrace import _protos

_ASSIGNMENT = re.compile(
    r"\s*(?P<name>[a-zA-Z][\w.]*)\s*=\s*(?:\[(?P<items>[^\]]*)\]|(?P<single>[^,\[]*))(?:,\s*|$)"
)
_PROTO_KINDS = {bool: "bool", int: "int64", float: "float", str: "bytes", bytes: "bytes"}


def _from_text(name: str, kind: Any, text: str) -> Any:
    try:
        if issubclass(kind, bool):
            words = {"true": True, "True": True, "false": False, "False": False}
            return words[text] if text in words else bool(int(text))
        return text if kind is type(None) else kind(text)
    except (TypeError, ValueError):
        raise ValueError(
            f"Could not parse hparam {name!r} of type {kind.__name__!r} with value {text!r}"
        ) from None


def _converted(name: str, kind: type, value: Any) -> Any:
    """`value` as `kind`, unless that would change its meaning."""
    if kind is type(None):
        return value
    sources: dict[Any, Any] = {
        bool: bool,
        str | bytes: str | bytes,
        numbers.Integral: numbers.Integral,
        numbers.Number: numbers.Number,
    }
    source = next((given for held, given in sources.items() if issubclass(kind, held)), object)
    if not isinstance(value, source) or issubclass(kind, bool) != isinstance(value, bool):
        raise ValueError(f"Could not cast hparam {name!r} of type {kind.__name__!r} from {value!r}")
    return value if isinstance(value, kind) or callable(value) else kind(value)


class HParams:
    """Each keyword becomes an attribute, whose first value fixes its type."""

    def __init__(self, hparam_def: Any = None, model_structure: Any = None, **kwargs: Any) -> None:
        self._hparam_types: dict[str, tuple[type, bool]] = {}  # and whether it is a list of them
        self._model_structure = model_structure
        if hparam_def is not None:
            if kwargs:
                raise ValueError("hparam_def and initialization values are mutually exclusive")
            kwargs = {name: _from_message(entry) for name, entry in hparam_def.hparam.items()}
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        """Adds one that does not exist yet, or is None."""
        if getattr(self, name, None) is not None:
            raise ValueError(f"Hyperparameter name is reserved: {name}")
        is_list = isinstance(value, list | tuple)
        if is_list and not value:
            raise ValueError(f"Multi-valued hyperparameters cannot be empty: {name}")
        self._hparam_types[name] = type(value[0] if is_list else value), is_list
        setattr(self, name, value)

    def set_hparam(self, name: str, value: Any) -> None:
        """Changes one that exists, to a value of its type."""
        setattr(self, name, self._fitted(name, value))

    def del_hparam(self, name: str) -> None:
        """Removes one, if it exists."""
        if self._hparam_types.pop(name, None):
            delattr(self, name)

    def get(self, key: str, default: Any = None) -> Any:
        """The value if there is one, and otherwise `default`, which must have the same type."""
        if key not in self._hparam_types:
            return default
        if default is not None:
            self._fitted(key, default)
        return getattr(self, key)

    def values(self) -> dict[str, Any]:
        """All of them, by name."""
        return {name: getattr(self, name) for name in self._hparam_types}

    def override_from_dict(self, values_dict: Mapping[str, Any]) -> HParams:
        """Changes those that are named, or on an error none. Returns itself."""
        for name, value in [(k, self._fitted(k, v)) for k, v in values_dict.items()]:
            setattr(self, name, value)
        return self

    set_from_map = override_from_dict

    def parse(self, values: str) -> HParams:
        """Overrides from text such as "rate=0.1,sizes=[3,4],verbose=true". Returns itself."""
        parsed: dict[str, Any] = {}
        position = 0
        while position < len(values):
            match = _ASSIGNMENT.match(values, position)
            if match is None:
                raise ValueError(f"Malformed hyperparameter value: {values[position:]}")
            position, name = match.end(), match["name"]
            if name not in self._hparam_types:
                raise ValueError(f"Unknown hyperparameter type for {name}")
            if name in parsed:
                raise ValueError(f"Multiple assignments to variable {name!r} in {values}")
            kind = self._hparam_types[name][0]
            if match["items"] is None:
                parsed[name] = _from_text(name, kind, match["single"])
            else:
                items = re.findall("[^, ]+", match["items"])
                parsed[name] = [_from_text(name, kind, item) for item in items]
        return self.override_from_dict(parsed)

    def parse_json(self, values_json: str) -> HParams:
        """Overrides from a JSON object. Returns itself."""
        return self.override_from_dict(json.loads(values_json))

    def to_json(
        self,
        indent: int | None = None,
        separators: tuple[str, str] | None = None,
        sort_keys: bool = False,
    ) -> str:
        """`values`, as a JSON object."""
        return json.dumps(self.values(), indent=indent, separators=separators, sort_keys=sort_keys)

    def to_proto(self, export_scope: str | None = None) -> Any:
        """An HParamDef. It holds no names of nodes, so no scope affects it."""
        message = _protos.HParamDef()
        for name, (kind, is_list) in self._hparam_types.items():
            field = next((f for held, f in _PROTO_KINDS.items() if issubclass(kind, held)), None)
            if field is None:
                raise ValueError(f"An HParamDef cannot hold {name!r}, of type {kind.__name__}")
            value = getattr(self, name)
            items = [
                x.encode() if isinstance(x, str) else x for x in (value if is_list else [value])
            ]
            if is_list:
                getattr(message.hparam[name], f"{field}_list").value.extend(items)
            else:
                setattr(message.hparam[name], f"{field}_value", items[0])
        return message

    @staticmethod
    def from_proto(hparam_def: Any, import_scope: str | None = None) -> HParams:
        """The reverse of `to_proto`."""
        return HParams(hparam_def)

    def get_model_structure(self) -> Any:
        """Whatever `set_model_structure` was given."""
        return self._model_structure

    def set_model_structure(self, model_structure: Any) -> None:
        """Keeps any description of the model, which is no hyperparameter."""
        self._model_structure = model_structure

    def __contains__(self, key: str) -> bool:
        return key in self._hparam_types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({sorted(self.values().items())})"

    def _fitted(self, name: str, value: Any) -> Any:
        kind, is_list = self._hparam_types[name]
        if is_list and not isinstance(value, list):
            raise ValueError(f"Must pass a list for multi-valued parameter: {name}")
        if is_list:
            return [_converted(name, kind, item) for item in value]
        if isinstance(value, list):
            raise ValueError(f"Must not pass a list for single-valued parameter: {name}")
        return _converted(name, kind, value)


def _from_message(entry: Any) -> Any:
    field = entry.WhichOneof("kind")
    held, is_list = getattr(entry, field), field.endswith("_list")
    items = [x.decode() if isinstance(x, bytes) else x for x in (held.value if is_list else [held])]
    return items if is_list else items[0]
