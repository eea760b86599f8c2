"""Evaluating a model while it trains, with no checkpoint in between."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from headrace._framework import GraphKeys
from headrace._monitoring.evaluation import StopAfterNEvalsHook
from headrace._monitoring.protocol import (
    SessionRunContext,
    SessionRunHook,
    SessionRunValues,
    checked_hooks,
)
from headrace.estimator import _evaluation
from headrace.estimator._estimator import Estimator, check_positive
from headrace.estimator._spec import ModeKeys


class InMemoryEvaluatorHook(SessionRunHook):
    """Evaluates the variables of a training as it starts and ends, and every `every_n_iter` runs.

    The other arguments are those of `Estimator.evaluate`.
    """

    def __init__(
        self,
        estimator: Estimator,
        input_fn: Callable[..., Any],
        steps: int | None = None,
        hooks: Iterable[SessionRunHook] | None = None,
        name: str | None = None,
        every_n_iter: int = 100,
    ) -> None:
        check_positive(steps=steps, every_n_iter=every_n_iter or 0)
        self._estimator = estimator
        self._input_fn = input_fn
        self._hooks = [*checked_hooks(hooks), *([StopAfterNEvalsHook(steps)] if steps else [])]
        self._folder = estimator.eval_dir(name)
        self._every_n_iter = every_n_iter

    def after_create_session(self, session: Any, coord: Any) -> None:
        if session.graph.get_collection(GraphKeys.SAVEABLE_OBJECTS):
            raise ValueError("InMemoryEvaluatorHook copies variables, and no other saved state")
        self._runs = 0
        self._evaluate(session)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        self._runs += 1
        if self._runs % self._every_n_iter == 0:
            self._evaluate(run_context.session)

    def end(self, session: Any) -> None:
        self._evaluate(session)

    def _evaluate(self, session: Any) -> None:
        hooks = [_LoadingHook(session.run(_variables_of(session))), *self._hooks]
        with self._estimator._new_graph():
            spec = self._estimator._build(self._input_fn, ModeKeys.EVAL, hooks)
            _evaluation.run(spec, self._estimator.config, hooks, None, self._folder)


class _LoadingHook(SessionRunHook):
    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def after_create_session(self, session: Any, coord: Any) -> None:
        for name, variable in _variables_of(session).items():
            if name in self._values:
                variable.load(self._values[name], session)


def _variables_of(session: Any) -> dict[str, Any]:
    return {v.name: v for v in session.graph.get_collection(GraphKeys.GLOBAL_VARIABLES)}
