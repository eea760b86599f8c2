"""The full names of variable scopes, which a `default_name` must steer clear of."""

from __future__ import annotations

import bisect


class TakenNames:
    """A set of names, in which adding a scope does not search all the others."""

    def __init__(self) -> None:
        self._sorted: list[str] = []  # the names inside a scope are neighbours here
        self._next_number: dict[str, int] = {}  # for each name: its lower suffixes are taken

    def copy(self) -> TakenNames:
        """The same names, in a set of their own."""
        other = TakenNames()
        other._sorted, other._next_number = self._sorted.copy(), self._next_number.copy()
        return other

    def add(self, name: str) -> None:
        """Takes `name`."""
        if name not in self._next_number:
            self._next_number[name] = 1
            bisect.insort(self._sorted, name)

    def free_inside(self, scope: str) -> None:
        """Frees the names that start with `scope` and a slash."""
        first = bisect.bisect_left(self._sorted, scope + "/")
        end = bisect.bisect_left(self._sorted, scope + chr(ord("/") + 1), first)
        for name in self._sorted[first:end]:
            del self._next_number[name]
        del self._sorted[first:end]

    def free_suffix(self, name: str) -> str:
        """The first of "", "_1", "_2" and so on that makes `name` a free one."""
        numbers = self._next_number
        if name not in numbers:
            return ""
        while f"{name}_{numbers[name]}" in numbers:
            numbers[name] += 1
        return f"_{numbers[name]}"
