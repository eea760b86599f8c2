"""Suggestions for a name that a graph does not have."""

from __future__ import annotations

from collections.abc import Iterable


class Spelling:
    """Some programs probe for thousands of names, so the search stops after a second's worth."""

    def __init__(self) -> None:
        self._comparisons_left = 100_000

    def nearest(self, name: str, names: Iterable[str], suffix: str = "") -> str:
        """Return a sentence that starts with a space, or nothing."""
        if self._comparisons_left <= 0:
            return ""
        import difflib

        known = list(names)
        self._comparisons_left -= len(known)
        # The usual mistake after an import is to leave out its prefix, or to keep an old one.
        rescoped = [
            each for each in known if each.endswith(f"/{name}") or name.endswith(f"/{each}")
        ]
        near = list(dict.fromkeys(rescoped + difflib.get_close_matches(name, known)))[:3]
        return f" Did you mean {' or '.join(repr(each + suffix) for each in near)}?" if near else ""
