"""Evaluating a checkpoint: repeating some updates, and then reading their results."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Any

from headrace import dtypes, logging, nest
from headrace._array import identity
from headrace._file_system import Path
from headrace._framework import GraphKeys, control_dependencies, get_collection
from headrace._monitoring.creators import ChiefSessionCreator
from headrace._monitoring.protocol import (
    SessionRunContext,
    SessionRunHook,
    SessionRunValues,
)
from headrace._monitoring.scaffold import Scaffold
from headrace._monitoring.session import MonitoredSession
from headrace._monitoring.tensor_hooks import FinalOpsHook
from headrace._variables import get_variable, zeros_initializer


def get_or_create_eval_step() -> Any:
    """The local variable that counts the runs of an evaluation."""
    steps = get_collection(GraphKeys.EVAL_STEP)
    if len(steps) > 1:
        raise ValueError("The collection EVAL_STEP has more than one member")
    if steps:
        return steps[0]
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.EVAL_STEP]
    return get_variable(
        "eval_step", [], dtypes.int64, zeros_initializer(), trainable=False, collections=keys
    )


class StopAfterNEvalsHook(SessionRunHook):
    """Stops a session after `num_evals` runs, or never if that is None."""

    def __init__(self, num_evals: int | None, log_progress: bool = True) -> None:
        self._num_evals = num_evals
        self._log_progress = log_progress

    def after_create_session(self, session: Any, coord: Any) -> None:
        self._completed = 0

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        self._completed += 1
        done, total = self._completed, self._num_evals
        is_last = total is not None and done >= total
        if self._log_progress:
            if total is None:
                logging.info("Evaluation [%d]", done)
            elif is_last or total < 20 or done % (total // 10) == 0:
                logging.info("Evaluation [%d/%d]", done, total)
        if is_last:
            run_context.request_stop()


def counted(eval_ops: Any) -> Any:
    """`eval_ops` together with an increment of the evaluation step, or None for None."""
    step = get_or_create_eval_step()
    if eval_ops is None:
        return None
    updates = [*nest.flatten(eval_ops), step.assign_add(1, use_locking=True)]
    with control_dependencies(updates):
        return [updates, identity(step.read_value())]


def evaluate_checkpoint(
    checkpoint_path: Path | None,
    master: str,
    scaffold: Scaffold | None,
    updates: Any,
    feed_dict: Any,
    final: FinalOpsHook,
    hooks: Iterable[SessionRunHook] | None,
    config: Any,
) -> Any:
    """Run `updates` until a hook or the input stops them, and return the values of `final`."""
    logging.info("Starting evaluation at %s", time.strftime("%Y-%m-%dT%H:%M:%SZ"))
    creator = ChiefSessionCreator(scaffold, master, config, None, checkpoint_path)
    with MonitoredSession(creator, [*(hooks or ()), final]) as session:
        while updates is not None and not session.should_stop():
            session.run(updates, feed_dict)
    logging.info("Finished evaluation at %s", time.strftime("%Y-%m-%d-%H:%M:%S"))
    return final.final_ops_values
