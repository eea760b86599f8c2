"""Optimizers outside the graph, which see all variables as one vector."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace import _array, logging
from headrace._framework import Tensor, TensorLike, get_default_session
from headrace._gradients import gradients
from headrace._variables import ResourceVariable, Variable, trainable_variables

Vector = NDArray[Any]
Evaluator = Callable[[Vector], Any]


def _packed(tensors: Sequence[TensorLike]) -> Tensor:
    flat = [_array.reshape(tensor, [-1]) for tensor in tensors]
    return flat[0] if len(flat) == 1 else _array.concat(flat, 0)


class ExternalOptimizerInterface:
    """Minimizes `loss` by the method that a subclass gives in `_minimize`.

    Each of `equalities` is held at zero, and each of `inequalities` at or above it.
    `var_to_bounds` gives variables a (low, high), which broadcast to their shapes.
    """

    def __init__(
        self,
        loss: Tensor,
        var_list: Iterable[Variable] | None = None,
        equalities: Iterable[Tensor] | None = None,
        inequalities: Iterable[Tensor] | None = None,
        var_to_bounds: Mapping[Variable, tuple[Any, Any]] | None = None,
        **optimizer_kwargs: Any,
    ) -> None:
        self.optimizer_kwargs = optimizer_kwargs
        self._loss = loss
        self._equalities, self._inequalities = list(equalities or []), list(inequalities or [])
        self._vars = trainable_variables() if var_list is None else list(var_list)
        if not self._vars:
            raise ValueError("No variables to optimize.")
        for var in self._vars:
            var.shape.assert_is_fully_defined()
        self._shapes = [var.shape.as_list() for var in self._vars]
        self._ends = np.cumsum([var.shape.num_elements() for var in self._vars])
        self._packed_bounds = None if var_to_bounds is None else self._bounds(var_to_bounds)

        self._update_placeholders = [_array.placeholder(var.dtype.base_dtype) for var in self._vars]
        self._var_updates = [
            var.assign(_array.reshape(hole, shape))
            for var, hole, shape in zip(
                self._vars, self._update_placeholders, self._shapes, strict=True
            )
        ]
        targets = [loss, *self._equalities, *self._inequalities]
        slopes = [self._gradients(target) for target in targets]
        self._packed_var = _packed(self._vars)
        self._packed_gradient = dict(zip(targets, map(_packed, slopes), strict=True))

    def minimize(
        self,
        session: Any = None,
        feed_dict: Mapping[Any, Any] | None = None,
        fetches: Iterable[Any] | None = None,
        step_callback: Evaluator | None = None,
        loss_callback: Callable[..., Any] | None = None,
        **run_kwargs: Any,
    ) -> None:
        """Runs to the end, and leaves the result in the variables.

        `loss_callback` gets the values of `fetches` at each evaluation of the loss, and
        `step_callback` gets the vector after each step.
        """
        session = session or get_default_session()
        if session is None:
            raise ValueError("minimize needs a session, since there is no default one")
        extras = list(fetches or [])

        def run_at(x: Vector, wanted: Any) -> Any:
            return session.run(wanted, {**self._stand_ins(session, x), **(feed_dict or {})})

        def evaluator(tensor: Tensor) -> Evaluator:
            return lambda x: [run_at(x, tensor)]

        def loss_and_gradient(x: Vector) -> list[Any]:
            loss, slope, *seen = run_at(x, [self._loss, self._packed_gradient[self._loss], *extras])
            if loss_callback is not None:
                loss_callback(*seen)
            return [loss, slope]

        slope_of = self._packed_gradient
        best = self._minimize(
            initial_val=session.run(self._packed_var),
            loss_grad_func=loss_and_gradient,
            equality_funcs=[evaluator(t) for t in self._equalities],
            equality_grad_funcs=[evaluator(slope_of[t]) for t in self._equalities],
            inequality_funcs=[evaluator(t) for t in self._inequalities],
            inequality_grad_funcs=[evaluator(slope_of[t]) for t in self._inequalities],
            packed_bounds=self._packed_bounds,
            step_callback=step_callback or (lambda x: None),
            optimizer_kwargs=self.optimizer_kwargs,
        )
        self._assign(session, best, **run_kwargs)

    def _minimize(
        self,
        initial_val: Vector,
        loss_grad_func: Evaluator,
        equality_funcs: list[Evaluator],
        equality_grad_funcs: list[Evaluator],
        inequality_funcs: list[Evaluator],
        inequality_grad_funcs: list[Evaluator],
        packed_bounds: list[tuple[float, float]] | None,
        step_callback: Evaluator,
        optimizer_kwargs: dict[str, Any],
    ) -> Vector:
        """The best vector. Each function returns a list: [loss, gradient], or a single value."""
        raise NotImplementedError("A subclass of ExternalOptimizerInterface must define _minimize")

    def _gradients(self, target: Tensor) -> list[Any]:
        found = zip(gradients(target, self._vars), self._vars, strict=True)
        return [_array.zeros_like(var) if slope is None else slope for slope, var in found]

    def _bounds(self, given: Mapping[Variable, tuple[Any, Any]]) -> list[tuple[float, float]]:
        pairs: list[tuple[float, float]] = []
        for var, shape in zip(self._vars, self._shapes, strict=True):
            low, high = (np.broadcast_to(b, shape).flat for b in given.get(var, (-np.inf, np.inf)))
            pairs += zip(low, high, strict=True)
        return pairs

    def _unpacked(self, x: Vector) -> list[Vector]:
        return list(map(np.reshape, np.split(x, self._ends[:-1]), self._shapes))

    def _assign(self, session: Any, x: Vector, **run_kwargs: Any) -> None:
        feed = dict(zip(self._update_placeholders, self._unpacked(x), strict=True))
        session.run(self._var_updates, feed, **run_kwargs)

    def _stand_ins(self, session: Any, x: Vector) -> dict[Variable, Vector]:
        """Feeds that try out x. No feed reaches every read of a resource, so those are assigned."""
        if any(isinstance(var, ResourceVariable) for var in self._vars):
            self._assign(session, x)
            return {}
        return dict(zip(self._vars, self._unpacked(x), strict=True))


def _for_scipy(function: Evaluator) -> Evaluator:
    return lambda x: np.asarray(function(x)[0], np.float64)


class ScipyOptimizerInterface(ExternalOptimizerInterface):
    """Passes `optimizer_kwargs` to `scipy.optimize.minimize`. The default method is L-BFGS-B."""

    def _minimize(
        self,
        initial_val: Vector,
        loss_grad_func: Evaluator,
        equality_funcs: list[Evaluator],
        equality_grad_funcs: list[Evaluator],
        inequality_funcs: list[Evaluator],
        inequality_grad_funcs: list[Evaluator],
        packed_bounds: list[tuple[float, float]] | None,
        step_callback: Evaluator,
        optimizer_kwargs: dict[str, Any],
    ) -> Vector:
        try:
            optimize = importlib.import_module("scipy.optimize")
        except ImportError as error:
            raise ImportError("ScipyOptimizerInterface needs SciPy: pip install scipy") from error

        # SciPy works in the precision that it is given, and its tolerances assume float64.
        def objective(x: Vector) -> tuple[float, Vector]:
            loss, gradient = loss_grad_func(x)
            return np.asarray(loss).item(), gradient.astype(np.float64)

        kinds = {
            "eq": zip(equality_funcs, equality_grad_funcs, strict=True),
            "ineq": zip(inequality_funcs, inequality_grad_funcs, strict=True),
        }
        ours = {
            "jac": True,
            "callback": step_callback,
            "bounds": packed_bounds,
            "constraints": [
                {"type": kind, "fun": _for_scipy(value), "jac": _for_scipy(slope)}
                for kind, pairs in kinds.items()
                for value, slope in pairs
            ],
        }
        if taken := sorted(ours.keys() & optimizer_kwargs.keys()):
            raise ValueError(
                f"{taken} cannot be passed to SciPy directly: use var_to_bounds, equalities, "
                "inequalities and step_callback"
            )
        settings = {"method": "L-BFGS-B", **optimizer_kwargs, **ours}
        result = optimize.minimize(objective, initial_val.astype(np.float64), **settings)
        logging.info("SciPy stopped at a loss of %g: %s", result.fun, result.message)
        best: Vector = result.x
        return best
