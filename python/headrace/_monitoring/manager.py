"""Opening a session whose model is ready: restored, initialized, or set up by another worker."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from headrace import errors, logging
from headrace._checkpoints.state import get_checkpoint_state
from headrace._client.session import Session
from headrace._file_system import Path
from headrace._framework import Graph, get_default_graph

# The chief is often just a moment behind. Later pauses grow to `recovery_wait_secs`.
_FIRST_PAUSE_SECONDS = 0.1


class SessionManager:
    """Opens sessions on `graph`, and runs `local_init_op` in each.

    The ready ops give the names of what is not initialized, before and after that.
    """

    def __init__(
        self,
        local_init_op: Any = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        graph: Graph | None = None,
        recovery_wait_secs: float = 30,
        local_init_run_options: Any = None,
    ) -> None:
        if ready_for_local_init_op is not None and local_init_op is None:
            raise ValueError("With a ready_for_local_init_op you must also pass a local_init_op")
        self._local_init_op = local_init_op
        self._ready_op = ready_op
        self._ready_for_local_init_op = ready_for_local_init_op
        self._graph = graph or get_default_graph()
        self._recovery_wait_secs = recovery_wait_secs
        self._local_init_run_options = local_init_run_options

    def prepare_session(
        self,
        master: str,
        init_op: Any = None,
        saver: Any = None,
        checkpoint_dir: Path | None = None,
        checkpoint_filename_with_path: Path | None = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
        init_feed_dict: Any = None,
        init_fn: Callable[[Any], object] | None = None,
    ) -> Session:
        """A session restored from a checkpoint, or else set up by `init_op` and `init_fn`."""
        patience = max_wait_secs if wait_for_checkpoint else 0
        with self._opening(master, config) as session:
            if not self._restore(
                session, saver, checkpoint_dir, checkpoint_filename_with_path, patience
            ):
                if init_op is None and not init_fn and self._local_init_op is None:
                    raise RuntimeError(
                        "Model is not initialized and no init_op or init_fn or local_init_op "
                        "was given"
                    )
                if init_op is not None:
                    session.run(init_op, init_feed_dict)
                if init_fn:
                    init_fn(session)
            if problem := self._finish(session):
                raise RuntimeError(f"Init operations did not make model ready: {problem}")
        return session

    def recover_session(
        self,
        master: str,
        saver: Any = None,
        checkpoint_dir: Path | None = None,
        checkpoint_filename_with_path: Path | None = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
    ) -> tuple[Session, bool]:
        """A session, and whether a checkpoint has made its model ready."""
        patience = max_wait_secs if wait_for_checkpoint else 0
        with self._opening(master, config) as session:
            is_restored = self._restore(
                session, saver, checkpoint_dir, checkpoint_filename_with_path, patience
            )
            problem = self._finish(session)
        if is_restored and problem:
            logging.info("Restoring did not make the model ready: %s", problem)
        return session, is_restored and not problem

    def wait_for_session(
        self, master: str, config: Any = None, max_wait_secs: float | None = math.inf
    ) -> Session:
        """A session whose model another worker has made ready, or DeadlineExceededError."""
        deadline = time.monotonic() + (math.inf if max_wait_secs is None else max_wait_secs)
        pause = _FIRST_PAUSE_SECONDS
        while True:
            with self._opening(master, config) as session:
                problem = self._finish(session)
            if not problem:
                return session
            session.close()
            if time.monotonic() + self._recovery_wait_secs > deadline:
                message = f"Session was not ready after waiting {max_wait_secs} secs: {problem}"
                raise errors.DeadlineExceededError(None, None, message)
            logging.info("Waiting for model to be ready. %s", problem)
            time.sleep(min(pause, self._recovery_wait_secs))
            pause *= 1.5

    @contextlib.contextmanager
    def _opening(self, master: str, config: Any) -> Iterator[Session]:
        """A new session, which stays open unless the block fails."""
        session = Session(master, self._graph, config)
        try:
            yield session
        except BaseException:
            session.close()
            raise

    def _restore(
        self, session: Session, saver: Any, folder: Path | None, path: Path | None, patience: float
    ) -> bool:
        """Restore `path`, or the folder's latest checkpoint if one comes in `patience` seconds."""
        if folder and path:
            raise ValueError(
                "Can not provide both checkpoint_dir and checkpoint_filename_with_path"
            )
        if saver and path:
            saver.restore(session, path)
            return True
        if not (saver and folder):
            return False
        deadline = time.monotonic() + patience
        while not ((state := get_checkpoint_state(folder)) and state.model_checkpoint_path):
            if time.monotonic() >= deadline:
                return False
            logging.info("Waiting for checkpoint to be available.")
            time.sleep(self._recovery_wait_secs)
        saver.restore(session, state.model_checkpoint_path)
        saver.recover_last_checkpoints(state.all_model_checkpoint_paths)
        return True

    def _finish(self, session: Session) -> str | None:
        """Run the local initialization, and return why the model is not ready, if it is not."""
        if self._local_init_op is not None:
            if problem := _unready(session, self._ready_for_local_init_op):
                return problem
            logging.info("Running local_init_op.")
            session.run(self._local_init_op, options=self._local_init_run_options)
            logging.info("Done running local_init_op.")
        return _unready(session, self._ready_op)


def _unready(session: Session, ready_op: Any) -> str | None:
    if ready_op is None:
        return None
    try:
        names = session.run(ready_op)
    except errors.FailedPreconditionError as error:  # as from assert_variables_initialized
        if "uninitialized" not in error.message:
            raise
        return str(error.message)
    if not (isinstance(names, np.ndarray) and names.dtype.kind == "O" and names.size):
        return None
    return f"Variables not initialized: {b', '.join(names).decode()}"
