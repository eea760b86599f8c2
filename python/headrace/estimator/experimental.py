"""Hooks that evaluate during training, and that stop it early by the results."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable
from typing import Any

from headrace import _lazy, logging
from headrace._monitoring.protocol import SessionRunContext, SessionRunValues
from headrace._monitoring.steps import StepHook
from headrace._monitoring.timer import SecondOrStepTimer
from headrace.estimator import _evaluation
from headrace.estimator._estimator import Estimator
from headrace.estimator._in_memory import InMemoryEvaluatorHook

__all__ = [
    "InMemoryEvaluatorHook",
    "make_early_stopping_hook",
    "stop_if_higher_hook",
    "stop_if_lower_hook",
    "stop_if_no_decrease_hook",
    "stop_if_no_increase_hook",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, others="this part of estimator.experimental")


class _EarlyStoppingHook(StepHook):
    def __init__(self, should_stop: Callable[[], bool], timer: SecondOrStepTimer) -> None:
        self._should_stop = should_stop
        self._timer = timer

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = self._step_if(self._timer.should_trigger_for_step, run_context, run_values.results)
        if step is not None:
            self._timer.update_last_triggered_step(step)
            if self._should_stop():
                logging.info("Requesting early stopping at global step %d", step)
                run_context.request_stop()


def make_early_stopping_hook(
    estimator: Estimator,
    should_stop_fn: Callable[[], bool],
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> StepHook:
    """A hook that asks `should_stop_fn` now and then whether to stop."""
    if not isinstance(estimator, Estimator):
        raise TypeError(f"estimator must be a tf.estimator.Estimator, not {estimator!r}")
    return _EarlyStoppingHook(should_stop_fn, SecondOrStepTimer(run_every_secs, run_every_steps))


def _history(folder: str, metric: str, min_steps: int, sign: int) -> dict[int, float]:
    """A metric by step, with the sign that makes more of it better."""
    results = _evaluation.recorded(os.path.join(glob.escape(folder), "events.out.tfevents.*"))
    return {step: sign * values[metric] for step, values in results.items() if step >= min_steps}


def _threshold_hook(sign: int, doc: str) -> Any:
    def make(
        estimator: Estimator,
        metric_name: str,
        threshold: float,
        eval_dir: str | None = None,
        min_steps: int = 0,
        run_every_secs: float | None = 60,
        run_every_steps: int | None = None,
    ) -> StepHook:
        def has_crossed() -> bool:
            history = _history(eval_dir or estimator.eval_dir(), metric_name, min_steps, sign)
            return any(value > sign * threshold for value in history.values())

        return make_early_stopping_hook(estimator, has_crossed, run_every_secs, run_every_steps)

    make.__doc__ = doc
    return make


def _has_stalled(history: dict[int, float], patience: int) -> bool:
    best_step = None
    for step, value in history.items():
        if best_step is None or value > history[best_step]:
            best_step = step
        if step - best_step >= patience:
            return True
    return False


stop_if_higher_hook = _threshold_hook(1, "A hook that stops once a metric is above `threshold`.")
stop_if_lower_hook = _threshold_hook(-1, "A hook that stops once a metric is below `threshold`.")


def stop_if_no_increase_hook(
    estimator: Estimator,
    metric_name: str,
    max_steps_without_increase: int,
    eval_dir: str | None = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> StepHook:
    """A hook that stops once a metric has not risen for so many steps."""
    source = eval_dir or estimator.eval_dir(), metric_name, min_steps, 1
    return make_early_stopping_hook(
        estimator,
        lambda: _has_stalled(_history(*source), max_steps_without_increase),
        run_every_secs,
        run_every_steps,
    )


def stop_if_no_decrease_hook(
    estimator: Estimator,
    metric_name: str,
    max_steps_without_decrease: int,
    eval_dir: str | None = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> StepHook:
    """A hook that stops once a metric has not fallen for so many steps."""
    source = eval_dir or estimator.eval_dir(), metric_name, min_steps, -1
    return make_early_stopping_hook(
        estimator,
        lambda: _has_stalled(_history(*source), max_steps_without_decrease),
        run_every_secs,
        run_every_steps,
    )
