"""Evaluating checkpoints, and writing the summaries of each to a directory."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from headrace import _lazy, summary, train
from headrace._file_system import Path
from headrace.contrib import training
from headrace.contrib.slim._loop import DEFAULT
from headrace.contrib.training import checkpoints_iterator, wait_for_new_checkpoint

__all__ = ["checkpoints_iterator", "evaluate_once", "evaluation_loop", "wait_for_new_checkpoint"]
__dir__ = _lazy.directory(__all__)


def evaluate_once(
    master: str,
    checkpoint_path: Path,
    logdir: Path,
    num_evals: int = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    session_config: Any = None,
    hooks: Iterable[Any] | None = None,
) -> Any:
    """Restore a checkpoint, run `eval_op` `num_evals` times, and return the value of `final_op`."""
    return training.evaluate_once(
        checkpoint_path,
        master,
        _scaffold(initial_op, initial_op_feed_dict, None, variables_to_restore),
        eval_op,
        eval_op_feed_dict,
        final_op,
        final_op_feed_dict,
        [*_hooks(num_evals, logdir, summary_op, summary_op_feed_dict), *(hooks or ())],
        session_config,
    )


def evaluation_loop(
    master: str,
    checkpoint_dir: Path,
    logdir: Path,
    num_evals: int = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    init_fn: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    eval_interval_secs: float = 60,
    max_number_of_evaluations: int | None = None,
    session_config: Any = None,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
    hooks: Iterable[Any] | None = None,
) -> Any:
    """`evaluate_once` for each new checkpoint in a directory."""
    return training.evaluate_repeatedly(
        checkpoint_dir,
        master,
        _scaffold(initial_op, initial_op_feed_dict, init_fn, variables_to_restore),
        eval_op,
        eval_op_feed_dict,
        final_op,
        final_op_feed_dict,
        eval_interval_secs,
        [*_hooks(num_evals, logdir, summary_op, summary_op_feed_dict), *(hooks or ())],
        session_config,
        max_number_of_evaluations,
        timeout,
        timeout_fn,
    )


def _scaffold(init_op: Any, feed: Any, init_fn: Any, variables: Any) -> Any:
    saver = None if variables is None else train.Saver(variables)
    return train.Scaffold(init_op, feed, init_fn, saver=saver)


def _hooks(num_evals: int, logdir: Path, summary_op: Any, feed: Any) -> list[Any]:
    hooks = [training.StopAfterNEvalsHook(num_evals)]
    if summary_op is DEFAULT:
        summary_op = summary.merge_all()
    if summary_op is not None:
        hooks.append(training.SummaryAtEndHook(logdir, summary_op=summary_op, feed_dict=feed))
    return hooks
