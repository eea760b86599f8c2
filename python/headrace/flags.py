"""absl's command-line flags, which here parse `sys.argv` when one is first read."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from absl import flags as _absl

from headrace import _lazy

if TYPE_CHECKING:
    from absl.flags import *

__all__ = list(_absl.__all__)
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, {"absl.flags": __all__})

_OLD_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}

# The functions below define flags on behalf of their callers, whom --help should name.
_absl.disclaim_key_flags()


class _SelfParsingFlags:
    """Stands for `absl.flags.FLAGS`."""

    __class__ = _absl.FlagValues  # type: ignore[assignment]  # for `isinstance`

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(name)
        if not _absl.FLAGS.is_parsed():
            _absl.FLAGS(sys.argv, known_only=True)
        # Programs list their flags by this name, which Python mangles inside a class.
        if name.endswith("__flags"):
            return _absl.FLAGS._flags()
        return getattr(_absl.FLAGS, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_absl.FLAGS, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_absl.FLAGS, name)

    def __dir__(self) -> list[str]:
        return dir(_absl.FLAGS)

    def __getitem__(self, name: str) -> _absl.Flag[Any]:
        return _absl.FLAGS[name]

    def __setitem__(self, name: str, flag: _absl.Flag[Any]) -> None:
        _absl.FLAGS[name] = flag

    def __contains__(self, name: str) -> bool:
        return name in _absl.FLAGS

    def __iter__(self) -> Iterator[str]:
        return iter(_absl.FLAGS)

    def __len__(self) -> int:
        return len(_absl.FLAGS)

    def __str__(self) -> str:
        return str(_absl.FLAGS)

    def __call__(self, argv: Sequence[str], known_only: bool = False) -> list[str]:
        return _absl.FLAGS(argv, known_only)

    def is_parsed(self) -> bool:
        """Return whether the command line has been parsed, without parsing it."""
        return _absl.FLAGS.is_parsed()

    def _parse_flags(self, args: Sequence[str] | None = None) -> list[str]:
        """Parse, and return the arguments that are left. Programs from before 1.5 call this."""
        return self(sys.argv if args is None else [sys.argv[0], *args], known_only=True)[1:]


def _with_old_keywords(define: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(define)
    def accepting(*args: Any, **kwargs: Any) -> Any:
        return define(*args, **{_OLD_KEYWORDS.get(key, key): each for key, each in kwargs.items()})

    return accepting


if not TYPE_CHECKING:  # absl's own types describe these
    FLAGS = _SelfParsingFlags()
    DEFINE_bool = DEFINE_boolean = _with_old_keywords(_absl.DEFINE_boolean)
    DEFINE_float = _with_old_keywords(_absl.DEFINE_float)
    DEFINE_integer = _with_old_keywords(_absl.DEFINE_integer)
    DEFINE_string = _with_old_keywords(_absl.DEFINE_string)
