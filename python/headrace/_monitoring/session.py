"""MonitoredSession and SingularMonitoredSession."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NoReturn, TypeVar

from headrace import errors, logging
from headrace._file_system import Path
from headrace._framework import Graph, get_default_graph
from headrace._monitoring.creators import ChiefSessionCreator, SessionCreator
from headrace._monitoring.hooked import PREEMPTIONS, HookedSession
from headrace._monitoring.protocol import SessionRunHook
from headrace._monitoring.scaffold import Scaffold

_SessionT = TypeVar("_SessionT", bound="_MonitoredSession")
_RETRY_SECONDS = 0.1


class _StepContext:
    """What the function of `run_step_fn` works with. Its `session` calls no hooks."""

    def __init__(self, session: Any, run_with_hooks_fn: Callable[..., Any]) -> None:
        self.session = session
        self.run_with_hooks = run_with_hooks_fn

    def request_stop(self) -> NoReturn:
        """Leave the `with` block of the monitored session."""
        raise StopIteration("step_fn has requested the iterations to stop.")


class _Layer:
    """Stands for one of the wrappers that programs peel off a monitored session."""

    def __init__(self, inner: Any) -> None:
        self._sess = inner

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sess, name)


class _MonitoredSession:
    """The life of a monitored session. The end of the input ends its `with` block quietly."""

    StepContext = _StepContext
    _recovers_from: ClassVar[tuple[type[Exception], ...]] = ()

    def __init__(
        self,
        session_creator: SessionCreator | None = None,
        hooks: Iterable[SessionRunHook] | None = None,
        stop_grace_period_secs: float = 120,
    ) -> None:
        self._graph = get_default_graph()
        self._graph_was_finalized = self._graph.finalized
        self._creator = session_creator or ChiefSessionCreator()
        self._hooks = list(hooks or ())
        self._grace_secs = stop_grace_period_secs
        self._hooked: HookedSession | None = None
        for hook in self._hooks:
            hook.begin()
        self._open()

    @property
    def graph(self) -> Graph | None:
        """The graph, until the session is closed."""
        session = self._tf_sess()
        return None if session is None else session.graph

    def run(
        self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None
    ) -> Any:
        """`Session.run`, with the hooks."""
        while True:
            try:
                return self._current().run(fetches, feed_dict, options, run_metadata)
            except self._recovers_from as error:
                self._recover(error)

    def run_step_fn(self, step_fn: Callable[[_StepContext], Any]) -> Any:
        """Call `step_fn(step_context)`, whose runs are retried as a whole after a recovery."""
        if list(inspect.signature(step_fn).parameters) != ["step_context"]:
            raise ValueError("step_fn must have one argument, named `step_context`")
        while True:
            try:
                current = self._current()
                return step_fn(_StepContext(current._sess, current.run))
            except self._recovers_from as error:
                self._recover(error)

    def should_stop(self) -> bool:
        """Whether the session is closed, or a hook or a thread has asked it to stop."""
        try:
            return self._hooked is None or self._hooked.should_stop()
        except self._recovers_from as error:
            self._recover(error)
            return False
        except Exception:
            if not self._recovers_from:
                raise
            return True  # `close` raises it.

    def close(self) -> None:
        """Call the hooks' `end`, stop the threads and close the session."""
        self._close(call_hooks=True)

    def __enter__(self: _SessionT) -> _SessionT:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> bool:
        is_clean = kind is None or issubclass(kind, errors.OutOfRangeError | StopIteration)
        self._close(call_hooks=is_clean)
        return is_clean

    @property
    def _sess(self) -> Any:
        """Programs follow `_sess` four times to the plain session, or thrice if singular."""
        if self._hooked is None:
            return None
        return _Layer(_Layer(self._hooked)) if self._recovers_from else _Layer(self._hooked)

    def _tf_sess(self) -> Any:
        return None if self._hooked is None else self._hooked._sess

    def _current(self) -> HookedSession:
        if self._hooked is None:
            raise RuntimeError("Attempted to use a closed monitored session.")
        return self._hooked

    def _open(self) -> None:
        while self._hooked is None:
            try:
                session = self._creator.create_session()
                self._hooked = HookedSession(session, self._hooks, self._grace_secs)
            except self._recovers_from as error:
                logging.info("Opening the session failed, and will be tried again: %s", error)
                time.sleep(_RETRY_SECONDS)

    def _recover(self, error: Exception) -> None:
        logging.info("The session failed, and a new one takes its place: %s", error)
        failed, self._hooked = self._current(), None
        failed.close()
        with self._graph.as_default():
            self._open()

    def _close(self, *, call_hooks: bool) -> None:
        if self._hooked is None:
            if call_hooks:
                raise RuntimeError("Session is already closed.")
            return
        try:
            for hook in self._hooks if call_hooks else ():
                hook.end(self._tf_sess())
        finally:
            closing, self._hooked = self._hooked, None
            if not self._graph_was_finalized:
                self._graph._unsafe_unfinalize()
            closing.close()


class MonitoredSession(_MonitoredSession):
    """A session that sets its model up, runs its queues and calls hooks around each run.

    After an AbortedError or an UnavailableError it opens a new session and repeats the run.
    """

    _recovers_from = PREEMPTIONS


class SingularMonitoredSession(_MonitoredSession):
    """A monitored session for one process. It does not recover, so it has one plain session."""

    def __init__(
        self,
        hooks: Iterable[SessionRunHook] | None = None,
        scaffold: Scaffold | None = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Path | None = None,
        stop_grace_period_secs: float = 120,
        checkpoint_filename_with_path: Path | None = None,
    ) -> None:
        creator = ChiefSessionCreator(
            scaffold, master, config, checkpoint_dir, checkpoint_filename_with_path
        )
        super().__init__(creator, hooks, stop_grace_period_secs)

    def raw_session(self) -> Any:
        """The plain session, whose runs call no hooks."""
        return self._tf_sess()
