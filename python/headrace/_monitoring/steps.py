"""How hooks follow the global step."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from headrace import logging
from headrace._framework import get_default_graph
from headrace._monitoring.protocol import (
    SessionRunArgs,
    SessionRunContext,
    SessionRunHook,
    SessionRunValues,
)
from headrace.train._global_step import get_global_step

_READ_COLLECTION = "global_step_read_op_cache"
_POLL_SECONDS = 0.5


def global_step_read() -> Any:
    """A copy of the global step, which hooks share, or None if the default graph has no step."""
    graph = get_default_graph()
    if reads := graph.get_collection(_READ_COLLECTION):
        return reads[0]
    step = get_global_step()
    if step is None:
        return None
    with graph.name_scope(None), graph.name_scope(f"{step.op.name}/"):
        read = (step.initialized_value() if hasattr(step, "initialized_value") else step) + 0
    graph.add_to_collection(_READ_COLLECTION, read)
    return read


class StepHook(SessionRunHook):
    """A hook that fetches the global step with each run."""

    def begin(self) -> None:
        self._global_step_tensor = global_step_read()
        if self._global_step_tensor is None:
            raise RuntimeError(f"Global step should be created to use {type(self).__name__}.")

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        return SessionRunArgs(self._global_step_tensor)

    def _step_if(
        self, is_due: Callable[[int], bool], context: SessionRunContext, fetched: Any
    ) -> int | None:
        """The step after the run, if it is due.

        Nothing orders the fetch and the increment, so the fetched step may be one behind. It
        serves to rule most runs out, and the others take a run of their own to make sure.
        """
        if is_due(int(fetched) + 1):
            step = context.session.run(self._global_step_tensor)
            if is_due(step):
                return step  # type: ignore[no-any-return]
        return None


class StopAtStepHook(StepHook):
    """Stops when the global step reaches `last_step`, or has advanced by `num_steps`."""

    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        if (num_steps is None) == (last_step is None):
            raise ValueError("Give exactly one of num_steps and last_step")
        self._num_steps = num_steps
        self._last_step: Any = last_step

    def after_create_session(self, session: Any, coord: Any) -> None:
        if self._last_step is None:
            self._last_step = session.run(self._global_step_tensor) + self._num_steps

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._step_if(self._is_last, run_context, run_values.results) is not None:
            run_context.request_stop()

    def _is_last(self, step: int) -> bool:
        return bool(step >= self._last_step)


class GlobalStepWaiterHook(StepHook):
    """Holds the first run back until other workers bring the global step to `wait_until_step`."""

    def __init__(self, wait_until_step: int) -> None:
        self._wait_until_step = wait_until_step

    def begin(self) -> None:
        super().begin()
        self._is_waiting = self._wait_until_step > 0

    def before_run(self, run_context: SessionRunContext) -> None:
        if self._is_waiting:
            logging.info("Waiting for global step %d before training.", self._wait_until_step)
            while run_context.session.run(self._global_step_tensor) < self._wait_until_step:
                time.sleep(_POLL_SECONDS)
            self._is_waiting = False
