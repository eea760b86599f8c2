"""A monitored session with the usual hooks for training."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from headrace._file_system import Path
from headrace._monitoring.checkpoint_hook import CheckpointSaverHook
from headrace._monitoring.creators import ChiefSessionCreator, WorkerSessionCreator
from headrace._monitoring.protocol import SessionRunHook
from headrace._monitoring.scaffold import Scaffold
from headrace._monitoring.session import MonitoredSession
from headrace._monitoring.summary_hooks import StepCounterHook, SummarySaverHook

# For periods, where None means "never".
UNSET: Any = object()


def period(secs: Any, steps: Any, usual: tuple[Any, Any]) -> tuple[Any, Any]:
    """A period in seconds and one in steps, each perhaps None, or `usual` if neither is set."""
    if secs is UNSET and steps is UNSET:
        return usual
    return None if secs is UNSET else secs, None if steps is UNSET else steps


def MonitoredTrainingSession(
    master: str = "",
    is_chief: bool = True,
    checkpoint_dir: Path | None = None,
    scaffold: Scaffold | None = None,
    hooks: Iterable[SessionRunHook] | None = None,
    chief_only_hooks: Iterable[SessionRunHook] | None = None,
    save_checkpoint_secs: float | None = UNSET,
    save_summaries_steps: int | None = UNSET,
    save_summaries_secs: float | None = UNSET,
    config: Any = None,
    stop_grace_period_secs: float = 120,
    log_step_count_steps: int | None = 100,
    max_wait_secs: float = 7200,
    save_checkpoint_steps: int | None = UNSET,
    summary_dir: Path | None = None,
) -> MonitoredSession:
    """A session that resumes from `checkpoint_dir`, and writes checkpoints and summaries there.

    Unless told otherwise it saves every 600 seconds and summarizes every 100 steps. None or 0
    turns either off. A worker that is not the chief waits for the model, and writes nothing.
    """
    scaffold = scaffold or Scaffold()
    if not is_chief:
        worker = WorkerSessionCreator(scaffold, master, config, max_wait_secs)
        return MonitoredSession(worker, hooks, stop_grace_period_secs)

    all_hooks = list(chief_only_hooks or ())
    if summary_dir := summary_dir or checkpoint_dir:
        if _is_on(log_step_count_steps):
            all_hooks.append(StepCounterHook(log_step_count_steps, output_dir=summary_dir))
        secs, steps = period(save_summaries_secs, save_summaries_steps, (None, 100))
        if _is_on(secs) or _is_on(steps):
            all_hooks.append(SummarySaverHook(steps, secs, summary_dir, scaffold=scaffold))
    secs, steps = period(save_checkpoint_secs, save_checkpoint_steps, (600, None))
    if checkpoint_dir and (_is_on(secs) or _is_on(steps)):
        all_hooks.append(CheckpointSaverHook(checkpoint_dir, secs, steps, scaffold=scaffold))
    chief = ChiefSessionCreator(scaffold, master, config, checkpoint_dir)
    return MonitoredSession(chief, [*all_hooks, *(hooks or ())], stop_grace_period_secs)


def _is_on(interval: float | None) -> bool:
    return interval is not None and interval > 0
