"""Evaluating one checkpoint, or each new one in a directory."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from typing import Any

from headrace import summary, train
from headrace._checkpoints import state
from headrace._file_system import Path
from headrace._monitoring.evaluation import counted, evaluate_checkpoint
from headrace._monitoring.protocol import SessionRunHook


class SummaryAtEndHook(SessionRunHook):
    """Records `summary_op`, by default all summaries, when the session ends."""

    def __init__(
        self,
        log_dir: Path | None = None,
        summary_writer: Any = None,
        summary_op: Any = None,
        feed_dict: Any = None,
    ) -> None:
        if log_dir is None and summary_writer is None:
            raise ValueError("One of log_dir or summary_writer should be used")
        self._log_dir = log_dir
        self._writer = summary_writer
        self._given_op = summary_op
        self._feed_dict = feed_dict

    def begin(self) -> None:
        self._summary_op = summary.merge_all() if self._given_op is None else self._given_op
        self._step = train.get_or_create_global_step()

    def after_create_session(self, session: Any, coord: Any) -> None:
        if self._writer is None and self._log_dir:
            self._writer = summary.FileWriterCache.get(self._log_dir)

    def end(self, session: Any) -> None:
        if self._writer is not None and self._summary_op is not None:
            self._writer.add_summary(*session.run([self._summary_op, self._step], self._feed_dict))
            self._writer.flush()


def evaluate_once(
    checkpoint_path: Path | None,
    master: str = "",
    scaffold: Any = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    hooks: Iterable[SessionRunHook] | None = None,
    config: Any = None,
) -> Any:
    """Restore a checkpoint, run `eval_ops` until a hook or the input stops, and run `final_ops`."""
    final = train.FinalOpsHook(final_ops, final_ops_feed_dict)
    updates = counted(eval_ops)
    return evaluate_checkpoint(
        checkpoint_path, master, scaffold, updates, feed_dict, final, hooks, config
    )


def evaluate_repeatedly(
    checkpoint_dir: Path,
    master: str = "",
    scaffold: Any = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    eval_interval_secs: float = 60,
    hooks: Iterable[SessionRunHook] | None = None,
    config: Any = None,
    max_number_of_evaluations: int | None = None,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Any:
    """`evaluate_once` for each new checkpoint, until none comes in `timeout` seconds.

    Returns the last values of `final_ops`.
    """
    final = train.FinalOpsHook(final_ops, final_ops_feed_dict)
    updates, hooks = counted(eval_ops), list(hooks or ())
    paths = train.checkpoints_iterator(checkpoint_dir, eval_interval_secs, timeout, timeout_fn)
    for path in itertools.islice(paths, max_number_of_evaluations):
        evaluate_checkpoint(path, master, scaffold, updates, feed_dict, final, hooks, config)
    return final.final_ops_values


def wait_for_new_checkpoint(
    checkpoint_dir: Path,
    last_checkpoint: str | None = None,
    seconds_to_sleep: float = 1,
    timeout: float | None = None,
) -> Any:
    """The latest checkpoint once it is not `last_checkpoint`, or None after `timeout` seconds."""
    return state.wait_for_checkpoint(checkpoint_dir, last_checkpoint, seconds_to_sleep, timeout)
