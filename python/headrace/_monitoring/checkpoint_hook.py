"""Saving checkpoints as training goes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from headrace import logging
from headrace._file_system import Path
from headrace._framework import GraphKeys, get_collection
from headrace._monitoring.logs import record_graph, record_status
from headrace._monitoring.protocol import SessionRunContext, SessionRunValues
from headrace._monitoring.steps import StepHook
from headrace._monitoring.timer import SecondOrStepTimer
from headrace.summary import FileWriterCache


class CheckpointSaverListener:
    """Is told about the work of a CheckpointSaverHook."""

    def begin(self) -> None:
        """Called before the graph is finalized."""

    def before_save(self, session: Any, global_step_value: int) -> None:
        """Called before each checkpoint is written."""

    def after_save(self, session: Any, global_step_value: int) -> bool | None:
        """Called after each checkpoint is written. A true result stops the training."""
        return None

    def end(self, session: Any, global_step_value: int) -> None:
        """Called when the session ends, after the last checkpoint."""


class CheckpointSaverHook(StepHook):
    """Saves when a session starts and ends, and every `save_secs` or `save_steps` in between.

    The saver is `saver`, or that of `scaffold`, or else the one in the collection SAVERS.
    """

    def __init__(
        self,
        checkpoint_dir: Path,
        save_secs: float | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Any = None,
        listeners: Iterable[CheckpointSaverListener] | None = None,
    ) -> None:
        logging.info("Create CheckpointSaverHook.")
        if saver is not None and scaffold is not None:
            raise ValueError("Give either saver or scaffold, not both")
        self._checkpoint_dir = os.fsdecode(checkpoint_dir)
        self._save_path = os.path.join(self._checkpoint_dir, checkpoint_basename)
        self._timer = SecondOrStepTimer(save_secs, save_steps)
        self._saver = saver
        self._scaffold = scaffold
        self._listeners = list(listeners or ())

    def begin(self) -> None:
        self._summary_writer = FileWriterCache.get(self._checkpoint_dir)
        super().begin()
        for listener in self._listeners:
            listener.begin()

    def after_create_session(self, session: Any, coord: Any) -> None:
        step = session.run(self._global_step_tensor)
        record_graph(session.graph, self._get_saver(), self._checkpoint_dir, self._summary_writer)
        self._save(session, step)
        self._timer.update_last_triggered_step(step)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = self._step_if(self._timer.should_trigger_for_step, run_context, run_values.results)
        if step is not None:
            self._timer.update_last_triggered_step(step)
            if self._save(run_context.session, step):
                run_context.request_stop()

    def end(self, session: Any) -> None:
        step = session.run(self._global_step_tensor)
        if step != self._timer.last_triggered_step():
            self._save(session, step)
        for listener in self._listeners:
            listener.end(session, step)

    def _save(self, session: Any, step: int) -> bool:
        """Write a checkpoint, and return whether a listener wants to stop."""
        logging.info("Saving checkpoints for %d into %s.", step, self._save_path)
        for listener in self._listeners:
            listener.before_save(session, step)
        self._get_saver().save(session, self._save_path, global_step=step)
        record_status(self._summary_writer, "CHECKPOINT", step, checkpoint_path=self._save_path)
        answers = [listener.after_save(session, step) for listener in self._listeners]
        return any(answers)

    def _get_saver(self) -> Any:
        if self._scaffold is not None:
            return self._scaffold.saver
        if self._saver is None:
            savers = get_collection(GraphKeys.SAVERS)
            if len(savers) != 1:
                raise RuntimeError(
                    f"The collection {GraphKeys.SAVERS!r} has {len(savers)} savers, so "
                    "CheckpointSaverHook must be given a saver or a scaffold"
                )
            self._saver = savers[0]
        return self._saver
