"""The ways in which a monitored session gets a plain one."""

from __future__ import annotations

import abc
from typing import Any

from headrace._file_system import Path
from headrace._monitoring.manager import SessionManager
from headrace._monitoring.scaffold import Scaffold


class SessionCreator(abc.ABC):
    """Makes sessions that are ready to run."""

    @abc.abstractmethod
    def create_session(self) -> Any:
        """Return a new session."""


class ChiefSessionCreator(SessionCreator):
    """Restores the model from a checkpoint if there is one, and otherwise initializes it."""

    def __init__(
        self,
        scaffold: Scaffold | None = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Path | None = None,
        checkpoint_filename_with_path: Path | None = None,
    ) -> None:
        self._scaffold = scaffold or Scaffold()
        self._master = master
        self._config = config
        self._checkpoint_dir = checkpoint_dir
        self._checkpoint_filename_with_path = checkpoint_filename_with_path

    def create_session(self) -> Any:
        scaffold = self._scaffold
        return _finalized_manager(scaffold).prepare_session(
            self._master,
            scaffold.init_op,
            scaffold.saver,
            self._checkpoint_dir,
            self._checkpoint_filename_with_path,
            config=self._config,
            init_feed_dict=scaffold.init_feed_dict,
            init_fn=scaffold.init_fn,
        )


class WorkerSessionCreator(SessionCreator):
    """Waits for the chief to make the model ready."""

    def __init__(
        self,
        scaffold: Scaffold | None = None,
        master: str = "",
        config: Any = None,
        max_wait_secs: float = 1800,
    ) -> None:
        self._scaffold = scaffold or Scaffold()
        self._master = master
        self._config = config
        self._max_wait_secs = max_wait_secs

    def create_session(self) -> Any:
        manager = _finalized_manager(self._scaffold)
        return manager.wait_for_session(self._master, self._config, self._max_wait_secs)


def _finalized_manager(scaffold: Scaffold) -> SessionManager:
    scaffold.finalize()
    return SessionManager(
        scaffold.local_init_op, scaffold.ready_op, scaffold.ready_for_local_init_op
    )
