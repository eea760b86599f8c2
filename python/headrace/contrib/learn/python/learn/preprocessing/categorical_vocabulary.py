"""Numbers for words, or for any other categories."""

from __future__ import annotations

from typing import Any

__all__ = ["CategoricalVocabulary"]


class CategoricalVocabulary:
    """Numbers categories from 1 as they come. Once it is frozen, new ones get 0."""

    def __init__(self, unknown_token: Any = "<UNK>", support_reverse: bool = True) -> None:
        # Programs read these, and saved files hold them, so they keep TensorFlow's names.
        self._unknown_token = unknown_token
        self._support_reverse = support_reverse
        self._mapping = {unknown_token: 0}
        self._reverse_mapping = [unknown_token]
        self._freq: dict[Any, int] = {}
        self._freeze = False

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        """Stops taking in new categories, or starts again."""
        self._freeze = freeze

    def get(self, category: Any) -> int:
        """The number of a category."""
        if category not in self._mapping and not self._freeze:
            self._mapping[category] = len(self._mapping)
            self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: Any, count: int = 1) -> None:
        """Counts occurrences, for `trim`."""
        if self.get(category):
            self._freq[category] = self._freq.get(category, 0) + count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keeps those whose counts lie strictly between the two, numbered from the commonest."""
        ceiling = max_frequency if max_frequency > 0 else float("inf")
        kept = [category for category, n in self._freq.items() if min_frequency < n < ceiling]
        kept.sort(key=lambda category: (-self._freq[category], isinstance(category, str), category))
        self._freq = {category: self._freq[category] for category in kept}
        self._reverse_mapping = [self._unknown_token, *kept]
        self._mapping = {category: i for i, category in enumerate(self._reverse_mapping)}

    def reverse(self, class_id: int) -> Any:
        """The category that has a number."""
        if not self._support_reverse:
            raise ValueError("This vocabulary was made with support_reverse=False")
        return self._reverse_mapping[class_id]
