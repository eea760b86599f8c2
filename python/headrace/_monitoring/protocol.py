"""What a monitored session and its hooks say to each other."""

from __future__ import annotations

from typing import Any, NamedTuple


class SessionRunArgs(NamedTuple):
    """The arguments of a run, or what a hook adds to them."""

    fetches: Any
    feed_dict: Any = None
    options: Any = None


class SessionRunValues(NamedTuple):
    """The values of a hook's fetches, with the options and the metadata of the whole run."""

    results: Any
    options: Any
    run_metadata: Any


class SessionRunContext:
    """One run, as hooks see it: the caller's arguments, and a session that calls no hooks."""

    def __init__(self, original_args: SessionRunArgs, session: Any) -> None:
        self.original_args = original_args
        self.session = session
        self.stop_requested = False

    def request_stop(self) -> None:
        """Make `should_stop` true once this run is over."""
        self.stop_requested = True


class SessionRunHook:
    """Extends a monitored session. A subclass overrides the methods that it needs."""

    def begin(self) -> None:
        """Called once, while operations can still be added to the graph."""

    def after_create_session(self, session: Any, coord: Any) -> None:
        """Called for each new session, which includes those that recover from a failure."""

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        """Return what to add to the run that is about to start, if anything."""
        return None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        """Called after each run that succeeds."""

    def end(self, session: Any) -> None:
        """Called before the session closes, unless an error closes it."""


def checked_hooks(hooks: Any) -> tuple[SessionRunHook, ...]:
    """The hooks of an argument that may be None."""
    given = tuple(hooks or ())
    for hook in given:
        if not isinstance(hook, SessionRunHook):
            raise TypeError(f"All hooks must be SessionRunHook instances, but one is {hook!r}")
    return given
