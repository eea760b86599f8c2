"""Training with an evaluation after each checkpoint."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from headrace import logging
from headrace._checkpoints import checkpoints_iterator, load_variable
from headrace._monitoring.checkpoint_hook import CheckpointSaverListener
from headrace._monitoring.protocol import checked_hooks
from headrace._monitoring.timer import SecondOrStepTimer
from headrace._server import Server
from headrace.estimator._config import RunConfig
from headrace.estimator._estimator import Estimator, check_positive
from headrace.estimator._exporters import Exporter

_DELAY_SECONDS_PER_WORKER = 5
_LONGEST_DELAY_SECONDS = 60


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
    """Train, and evaluate and export the checkpoints. Returns the last results and exports.

    On the cluster of TF_CONFIG each task plays its part, and has no results to return. That of a
    parameter server never ends.
    """
    for given, kind in (estimator, Estimator), (train_spec, TrainSpec), (eval_spec, EvalSpec):
        if not isinstance(given, kind):
            raise TypeError(f"Expected a tf.estimator.{kind.__name__}, not {given!r}")
    config = estimator.config
    evaluator = _Evaluator(estimator, eval_spec, train_spec.max_steps)
    if config.task_type == "evaluator":
        if config.task_id != 0:
            raise ValueError(f"There can be only one evaluator, but this is task {config.task_id}")
        evaluator.follow()
        return None, None
    if config.master:
        _serve(config)
    evaluates = not config.master or config.task_type == "master"
    estimator.train(
        input_fn=train_spec.input_fn,
        hooks=train_spec.hooks,
        max_steps=train_spec.max_steps,
        saving_listeners=[evaluator] if evaluates else [],
    )
    return (None, None) if config.master else (evaluator.results, evaluator.exports)


def _serve(config: RunConfig) -> None:
    """Start this task's server, and return when its training should begin."""
    if config.task_type not in ("chief", "master", "worker", "ps"):
        raise ValueError(f"A task of the job {config.task_type!r} has no part in training")
    server = Server(
        config.cluster_spec,
        config.task_type,
        config.task_id,
        config.protocol,
        config.session_config,
    )
    if config.task_type == "ps":
        server.join()
    if config.task_type == "worker":
        # Asynchronous training is more stable if the workers join one by one.
        longest = config.experimental_max_worker_delay_secs or _LONGEST_DELAY_SECONDS
        time.sleep(min(longest, (config.task_id + 1) * _DELAY_SECONDS_PER_WORKER))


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

    def follow(self) -> None:
        """Evaluate the checkpoints that another task writes, up to that of the last step."""
        time.sleep(self._spec.start_delay_secs)
        for checkpoint in checkpoints_iterator(self._estimator.model_dir, self._spec.throttle_secs):
            step = int(load_variable(checkpoint, "global_step"))
            self._evaluate(step, checkpoint)
            if self._max_steps is not None and step >= self._max_steps:
                return

    def _evaluate(self, step: int, checkpoint: str | None = None) -> None:
        self._timer.update_last_triggered_step(step)
        estimator, spec = self._estimator, self._spec
        checkpoint = checkpoint or estimator.latest_checkpoint()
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
