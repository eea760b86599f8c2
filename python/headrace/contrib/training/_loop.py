"""Training until a hook or the input stops it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from headrace._file_system import Path
from headrace._monitoring.training import MonitoredTrainingSession


def train(
    train_op: Any,
    logdir: Path | None,
    master: str = "",
    is_chief: bool = True,
    scaffold: Any = None,
    hooks: Iterable[Any] | None = None,
    chief_only_hooks: Iterable[Any] | None = None,
    save_checkpoint_secs: float | None = 600,
    save_summaries_steps: int | None = 100,
    config: Any = None,
    max_wait_secs: float = 7200,
    run_metadata: Any = None,
) -> Any:
    """Repeat `train_op` in a MonitoredTrainingSession, and return its last value."""
    if logdir is None and is_chief and (save_checkpoint_secs or save_summaries_steps):
        raise ValueError("With logdir=None, turn save_checkpoint_secs and save_summaries_steps off")
    loss = None
    with MonitoredTrainingSession(
        master,
        is_chief,
        logdir,
        scaffold,
        hooks,
        chief_only_hooks,
        save_checkpoint_secs,
        save_summaries_steps,
        config=config,
        max_wait_secs=max_wait_secs,
    ) as session:
        while not session.should_stop():
            loss = session.run(train_op, run_metadata=run_metadata)
    return loss
