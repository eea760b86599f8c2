"""Training with an evaluation after each checkpoint."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from headrace import logging
from headrace._monitoring.checkpoint_hook import CheckpointSaverListener
from headrace._monitoring.protocol import checked_hooks
from headrace._monitoring.timer import SecondOrStepTimer
from headrace.estimator._estimator import Estimator, check_positive
from headrace.estimator._exporters import Exporter


class _TrainFields(NamedTuple):
    input_fn: Any
    max_steps: int | None
    hooks: Any


class TrainSpec(_TrainFields):
    """The arguments of `Estimator.train`."""

    __slots__ = ()

    def __new__(
        cls, input_fn: Callable[..., Any], max_steps: int | None = None, hooks: Any = None
    ) -> TrainSpec:
        _check_input_fn(input_fn)
        check_positive(max_steps=max_steps)
        return super().__new__(cls, input_fn, max_steps, checked_hooks(hooks))


class _EvalFields(NamedTuple):
    input_fn: Any
    steps: int | None
    name: str | None
    hooks: Any
    exporters: tuple[Exporter, ...]
    start_delay_secs: float
    throttle_secs: float


class EvalSpec(_EvalFields):
    """The arguments of `Estimator.evaluate`, its exporters, and the least time between two calls.

    `start_delay_secs` is for the evaluator of a cluster.
    """

    __slots__ = ()

    def __new__(
        cls,
        input_fn: Callable[..., Any],
        steps: int | None = 100,
        name: str | None = None,
        hooks: Any = None,
        exporters: Exporter | Iterable[Exporter] | None = None,
        start_delay_secs: float = 120,
        throttle_secs: float = 600,
    ) -> EvalSpec:
        _check_input_fn(input_fn)
        check_positive(steps=steps)
        if not isinstance(name, str | None):
            raise TypeError(f"name must be a string, not {name!r}")
        if min(start_delay_secs, throttle_secs) < 0:
            raise ValueError("start_delay_secs and throttle_secs cannot be negative")
        every = (exporters,) if isinstance(exporters, Exporter) else tuple(exporters or ())
        if not all(isinstance(exporter, Exporter) for exporter in every):
            raise TypeError(f"exporters must be an Exporter or several, not {exporters!r}")
        names = [exporter.name for exporter in every]
        if not all(names) or len(set(names)) < len(names):
            raise ValueError(f"Each exporter must have a name of its own, but they are {names}")
        hooks = checked_hooks(hooks)
        return super().__new__(
            cls, input_fn, steps, name, hooks, every, start_delay_secs, throttle_secs
        )


def _check_input_fn(input_fn: object) -> None:
    if not callable(input_fn):
        raise TypeError(f"input_fn must be callable, not {input_fn!r}")


def train_and_evaluate(
    estimator: Estimator, train_spec: TrainSpec, eval_spec: EvalSpec
) -> tuple[dict[str, Any] | None, list[bytes | None] | None]:
    """Train, and evaluate and export the checkpoints. Returns the last results and exports."""
    for given, kind in (estimator, Estimator), (train_spec, TrainSpec), (eval_spec, EvalSpec):
        if not isinstance(given, kind):
            raise TypeError(f"Expected a tf.estimator.{kind.__name__}, not {given!r}")
    config = estimator.config
    if config.master or config.task_type == "evaluator":
        raise NotImplementedError("train_and_evaluate runs in one process, not on a cluster")
    evaluator = _Evaluator(estimator, eval_spec, train_spec.max_steps)
    estimator.train(
        input_fn=train_spec.input_fn,
        hooks=train_spec.hooks,
        max_steps=train_spec.max_steps,
        saving_listeners=[evaluator],
    )
    return evaluator.results, evaluator.exports


class _Evaluator(CheckpointSaverListener):
    """Evaluates checkpoints as they are written, but for the one from which training starts."""

    def __init__(self, estimator: Estimator, spec: EvalSpec, max_steps: int | None) -> None:
        self._estimator = estimator
        self._spec = spec
        self._max_steps = max_steps
        self._timer = SecondOrStepTimer(every_secs=spec.throttle_secs)
        self._has_started = False
        self.results: dict[str, Any] | None = None
        self.exports: list[bytes | None] | None = None

    def after_save(self, session: Any, global_step_value: int) -> None:
        if not self._has_started:
            self._has_started = True
        elif self._timer.should_trigger_for_step(global_step_value):
            self._evaluate(global_step_value)
        else:
            logging.info("Skipping an evaluation: throttle_secs is %s.", self._spec.throttle_secs)

    def end(self, session: Any, global_step_value: int) -> None:
        if global_step_value != self._timer.last_triggered_step():
            self._evaluate(global_step_value)

    def _evaluate(self, step: int) -> None:
        self._timer.update_last_triggered_step(step)
        estimator, spec = self._estimator, self._spec
        checkpoint = estimator.latest_checkpoint()
        self.results = estimator.evaluate(
            input_fn=spec.input_fn,
            steps=spec.steps,
            hooks=spec.hooks,
            checkpoint_path=checkpoint,
            name=spec.name,
        )
        self.exports = [
            exporter.export(
                estimator=estimator,
                export_path=os.path.join(estimator.model_dir, "export", exporter.name),
                checkpoint_path=checkpoint,
                eval_result=self.results,
                is_the_final_export=self._max_steps is not None and step >= self._max_steps,
            )
            for exporter in spec.exporters
        ]
