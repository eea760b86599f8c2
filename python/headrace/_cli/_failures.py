"""How the commands that read a model end when it, or what is asked of it, is at fault."""

from __future__ import annotations

import sys
from collections.abc import Callable

from headrace import errors


def reporting_failure(command: str, action: Callable[[], object]) -> int:
    """Call `action`, and return the exit status."""
    try:
        action()
    except (OSError, KeyError, ValueError, errors.OpError) as error:
        text = error.args[0] if isinstance(error, KeyError) else str(error)
        print(f"headrace {command}: {printable(text)}", file=sys.stderr)
        return 1
    return 0


def printable(text: str) -> str:
    """Without the control characters by which a file could drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
