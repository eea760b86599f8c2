"""tf.cond. The engine routes what each branch uses through a Switch of the predicate."""

from collections.abc import Callable
from typing import Any

from headrace import _core, raw_ops
from headrace._control_flow.carried import carried, rebuilt
from headrace._control_flow.ordering import with_dependencies
from headrace._framework import (
    Operation,
    Tensor,
    TensorLike,
    convert_to_tensor,
    get_default_graph,
    name_scope,
    nest,
)

__all__ = ["cond"]


class _Branch:
    """One side of a conditional, whose operations run only if `predicate` equals `taken_if`."""

    def __init__(self, predicate: Tensor, pivot: Tensor, taken_if: bool) -> None:
        self._graph = graph = predicate.graph
        self._pivot = pivot
        with graph._node_scope() as scope:
            self.handle = _core.add_cond_context(
                graph._handle, scope.context, predicate._output, pivot.op._index, taken_if
            )

    def build(self, function: Callable[[], Any], label: str) -> Any:
        """Calls `function` inside the branch. Returns its result, with a tensor for each leaf."""
        with self._graph._state.override(control_context=self.handle):
            self._graph._move_to(0)
            result = function()
            if result is None:
                raise ValueError(f"{label} must have a return value.")
            return rebuilt(result, [self._as_output(value) for value in carried(result)])

    def _as_output(self, value: Any) -> Tensor:
        if isinstance(value, Operation):
            done: Tensor = with_dependencies([value], self._pivot)
            return done
        graph = self._graph
        (output,) = graph._as_outputs([convert_to_tensor(value)])
        with graph._node_scope() as scope:
            admitted = _core.admit(graph._handle, self.handle, output, scope.prefix)
        return graph._tensor(admitted)


def _function(label: str, function: Any, old_label: str, old: Any) -> Callable[[], Any]:
    if function is not None and old is not None:
        raise TypeError(f"cond takes {label} or {old_label}, not both")
    chosen: Callable[[], Any] = old if function is None else function
    if not callable(chosen):
        raise TypeError(f"{label} must be callable, but is {chosen!r}")
    return chosen


def _unwrapped(result: Any) -> Any:
    return result[0] if isinstance(result, list | tuple) and len(result) == 1 else result


def _merged(if_false: Tensor, if_true: Tensor) -> Tensor:
    if if_false.dtype.base_dtype != if_true.dtype.base_dtype:
        raise ValueError(
            "The results of true_fn and false_fn must have the same type, but have "
            f"{if_true.dtype.name} and {if_false.dtype.name}"
        )
    output: Tensor = raw_ops.Merge(inputs=[if_false, if_true]).output
    return output


def cond(
    pred: TensorLike,
    true_fn: Callable[[], Any] | None = None,
    false_fn: Callable[[], Any] | None = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Callable[[], Any] | None = None,
    fn2: Callable[[], Any] | None = None,
) -> Any:
    """The result of `true_fn()` if `pred` holds when the graph runs, or else that of `false_fn()`.

    Both are called now, once. What they add runs only if their branch is taken; what was added
    outside them runs either way. Unless `strict`, a list of one result stands for that result.
    """
    true_fn = _function("true_fn", true_fn, "fn1", fn1)
    false_fn = _function("false_fn", false_fn, "fn2", fn2)
    if isinstance(pred, bool):
        raise TypeError("pred must not be a Python bool")

    with name_scope(name, "cond", [pred]):
        start = get_default_graph()._position()
        with name_scope("Switch") as scope:
            data = convert_to_tensor(pred, name="data")
            switch = raw_ops.Switch(
                data=data, pred=convert_to_tensor(pred, name="pred"), name=scope
            )
        true_pivot = raw_ops.Identity(input=switch.output_true, name="switch_t")
        false_pivot = raw_ops.Identity(input=switch.output_false, name="switch_f")
        predicate = raw_ops.Identity(input=pred, name="pred_id")
        for tensor in (*switch, true_pivot, false_pivot, predicate):
            predicate.graph.prevent_fetching(tensor.op)

        if_true = _Branch(predicate, true_pivot, True).build(true_fn, "true_fn")
        if_false = _Branch(predicate, false_pivot, False).build(false_fn, "false_fn")
        if not strict:
            if_true, if_false = _unwrapped(if_true), _unwrapped(if_false)
        nest.assert_same_structure(if_true, if_false, expand_composites=True)
        if not nest.flatten(if_true):
            raise ValueError("true_fn and false_fn must return at least one result.")
        results = list(map(_merged, carried(if_false), carried(if_true)))
        # For the seeds in a function, each branch counts from zero, and the conditional as one node
        # and another for each result: TensorFlow makes the branches functions of their own there.
        predicate.graph._move_to(start + 1 + len(results))
        return rebuilt(if_true, results)
