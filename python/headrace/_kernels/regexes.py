"""Regular expressions in RE2's syntax, translated for `re`."""

from __future__ import annotations

import functools
import itertools
import re
import sys
import unicodedata
from collections.abc import Callable
from typing import Any

from headrace._kernels.support import Array, as_bytes, as_text, each_string

# RE2 keeps these to ASCII, even where it ignores the case of other letters.
_ASCII_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
    "d": "0-9",
    "s": r"\t\n\f\r ",
    "w": "0-9A-Za-z_",
}
_OTHER_SPELLINGS = {r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?a:\B)", "(?<": "(?P<"}

_CLASS = r"\\[dDsSwW]|\\[pP](?:\{.*?\}|\w)"
_ESCAPE = r"\\x\{\w+\}|\\."
_IN_SET = re.compile(rf"\[:\^?\w+:\]|{_CLASS}|{_ESCAPE}|[\[&|~]", re.DOTALL)
_IN_PATTERN = re.compile(
    rf"(?P<opening>\[\^?)(?P<set>\]?(?:\[:\^?\w+:\]|\\.|[^]\\])*)\]|(?P<class>{_CLASS})"
    rf"|\\Q(?P<literal>.*?)(?:\\E|\Z)|{_ESCAPE}|\$|\(\?<(?=\w)",
    re.DOTALL,
)


def _ranges(is_member: Callable[[int], bool], end: int = sys.maxunicode + 1) -> str:
    """The code points below `end` that pass a test, as the inside of a set."""
    runs = (list(run) for passes, run in itertools.groupby(range(end), is_member) if passes)
    return "".join(rf"\U{run[0]:08x}-\U{run[-1]:08x}" for run in runs)


@functools.cache
def _members(name: str) -> str:
    r"""The inside of a set for a class such as \d, [:^alpha:] or \p{Lu}."""
    is_negated = "^" in name or name[1].isupper()
    if name[1] in "pP":
        category = name[2:].strip("{^}")
        if not re.fullmatch("[CLMNPSZ][a-z]?", category):
            raise NotImplementedError(f"{name} is not supported: only general categories are")
        return _ranges(
            lambda code: unicodedata.category(chr(code)).startswith(category) != is_negated
        )
    members = _ASCII_CLASSES.get(name.strip("\\[:^]").lower())
    if members is None:
        raise ValueError(f"There is no class {name}")
    if not is_negated:
        return members
    return _ranges(lambda code: not re.match(f"[{members}]", chr(code)), 128) + r"\x80-\U0010ffff"


def _escape(token: str) -> str:
    return rf"\U{int(token[3:-1], 16):08x}" if token.startswith(r"\x{") else token


def _in_set(match: re.Match[str]) -> str:
    token = match[0]
    if len(token) == 1:
        return "\\" + token
    return _members(token) if re.match(rf"\[|{_CLASS}", token) else _escape(token)


@functools.lru_cache(maxsize=256)
def _compile(pattern: bytes) -> re.Pattern[str]:
    is_multiline = re.match(rb"\(\?[is]*m", pattern)

    def translate(match: re.Match[str]) -> str:
        if match["opening"]:
            return f"{match['opening']}{_IN_SET.sub(_in_set, match['set'])}]"
        if match["class"]:
            return f"[{_members(match[0])}]"
        if match["literal"] is not None:
            return re.escape(match["literal"])
        if match[0] == "$" and not is_multiline:
            return r"\Z"  # `re` would also match before a last newline
        return _OTHER_SPELLINGS.get(match[0]) or _escape(match[0])

    try:
        return re.compile(_IN_PATTERN.sub(translate, as_text(pattern)))
    except re.error as error:
        raise ValueError(f"Invalid pattern {pattern!r}: {error.msg}") from None


def _full_match(input: Any, pattern: bytes) -> Array:
    regex = _compile(pattern)
    return each_string(lambda each: regex.fullmatch(as_text(each)) is not None, input, bool)


def _replace(input: Any, pattern: bytes, rewrite: bytes, replace_global: bool) -> Array:
    regex = _compile(pattern)
    # Plain text, and then by turns what follows a backslash and plain text again.
    first, *rest = re.split(r"\\(.?)", as_text(rewrite))
    parts = list(zip(rest[::2], rest[1::2], strict=True))
    for escaped, _ in parts:
        if escaped != "\\" and not (escaped.isdecimal() and int(escaped) <= regex.groups):
            raise ValueError(f"In the rewrite, \\{escaped} names no group of the pattern")

    def replace_in(data: bytes) -> bytes:
        last_end = -1

        def replacement(match: re.Match[str]) -> str:
            nonlocal last_end
            if match.end() == last_end:
                return ""  # RE2 finds no empty match where another has just ended
            last_end = match.end()
            return first + "".join(
                (e if e == "\\" else match[int(e)] or "") + text for e, text in parts
            )

        return as_bytes(regex.sub(replacement, as_text(data), count=0 if replace_global else 1))

    return each_string(replace_in, input)


KERNELS: dict[str, Callable[..., Any]] = {
    "RegexFullMatch": _full_match,
    "RegexReplace": _replace,
    "StaticRegexFullMatch": _full_match,
    "StaticRegexReplace": _replace,
}
