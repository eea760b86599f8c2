"""The names in a MetaGraph, which lose a scope when it is exported and gain one on import."""

from __future__ import annotations

import re

# What may stand before a node's name: the mark of a control input, or of a colocation group.
_MARK = re.compile(r"\^|loc:@|")


def _split(name: str) -> tuple[str, str]:
    mark = _MARK.match(name)
    end = mark.end() if mark else 0
    return name[:end], name[end:]


def is_in_scope(name: str, scope: str | None) -> bool:
    """Whether the name lies in the scope. Every name lies in None."""
    return not scope or _split(name)[1].startswith(scope.rstrip("/") + "/")


def strip_name_scope(name: str, export_scope: str | None) -> str:
    """The name without the scope, if it lies in that."""
    if not export_scope or not is_in_scope(name, export_scope):
        return name
    mark, rest = _split(name)
    return mark + rest[len(export_scope.rstrip("/")) + 1 :]


def prepend_name_scope(name: str, import_scope: str | None) -> str:
    """The name inside the scope."""
    mark, rest = _split(name)
    return f"{mark}{import_scope.rstrip('/')}/{rest}" if import_scope else name
