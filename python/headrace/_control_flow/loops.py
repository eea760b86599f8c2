"""tf.while_loop. The engine adds the nodes that carry values into, round and out of the loop."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

from headrace import _core, dtypes, raw_ops
from headrace._array import SparseTensor
from headrace._control_flow.carried import carried, rebuilt
from headrace._framework import (
    IndexedSlices,
    Tensor,
    TensorLike,
    TensorShape,
    TensorSpec,
    as_shape,
    constant,
    convert_to_tensor,
    get_default_graph,
    name_scope,
    nest,
)

__all__ = ["while_loop"]


class _Loop:
    """A loop under construction, whose variables are a flat list of tensors."""

    def __init__(self, parallel_iterations: int, back_prop: bool, swap_memory: bool) -> None:
        self._graph = graph = get_default_graph()
        with graph._node_scope() as scope:
            self._handle = _core.add_loop(
                graph._handle, scope, parallel_iterations, bool(back_prop), bool(swap_memory)
            )

    def inside(self) -> AbstractContextManager[None]:
        """Returns a context whose new operations join the loop."""
        return self._graph._state.override(control_context=self._handle)

    def add_variable(self, initial: Tensor, invariant: TensorShape) -> Tensor:
        """Returns the variable as the condition sees it."""
        graph = self._graph
        (output,) = graph._as_outputs([initial])
        with graph._node_scope() as scope:
            output = _core.add_loop_variable(
                graph._handle, scope, self._handle, output, invariant._sizes
            )
        return graph._tensor(output)

    def begin_body(self, condition: Tensor, count: int) -> list[Tensor]:
        """Returns the variables as the body sees them."""
        graph = self._graph
        if condition.dtype.base_dtype != dtypes.bool:
            raise TypeError(f"The condition of a loop must be a bool, but is {condition!r}")
        (output,) = graph._as_outputs([condition])
        with graph._node_scope() as scope:
            outputs = _core.begin_loop_body(graph._handle, scope, self._handle, output, count)
        return [graph._tensor(output) for output in outputs]

    def end_body(self, next_values: list[Tensor]) -> list[Tensor]:
        """Returns the variables' final values."""
        graph = self._graph
        with graph._node_scope() as scope:
            outputs = graph._as_outputs(next_values)
            outputs = _core.end_loop_body(graph._handle, scope, self._handle, outputs)
        return [graph._tensor(output) for output in outputs]


def _part_invariants(variable: Any, declared: TensorShape | None) -> list[TensorShape | None]:
    """One for each tensor of a loop variable. None stands for the shape that it starts with."""
    if isinstance(variable, SparseTensor):
        # What is declared is the shape of `dense_shape`.
        rank = (variable.dense_shape.shape if declared is None else declared).with_rank(1)
        return [TensorShape([None]).concatenate(rank), TensorShape([None]), rank]
    if isinstance(variable, IndexedSlices) and declared is not None:
        parts = [declared, declared[:1].with_rank(1), TensorShape([declared.rank])]
        return [*parts[: len(variable._components())]]
    return [declared] * len(carried(variable))


def _invariants(variables: Any, declared: Any) -> Iterator[TensorShape | None]:
    """Walks the variables, since a shape may be spelled as a list and so look like a structure."""
    if not nest.is_nested(variables):
        shape = declared.shape if isinstance(declared, TensorSpec) else declared
        yield from _part_invariants(variables, None if shape is None else as_shape(shape))
        return
    members = nest._children(variables, False) or []
    shapes = [None] * len(members) if declared is None else nest._children(declared, False)
    if shapes is None or len(shapes) != len(members):
        raise ValueError(f"The shape invariants {declared!r} do not match {variables!r}")
    for member, shape in zip(members, shapes, strict=True):
        yield from _invariants(member, shape)


def _iteration_limit(maximum_iterations: TensorLike) -> Tensor:
    limit = convert_to_tensor(maximum_iterations, name="maximum_iterations")
    if limit.shape.rank != 0:
        raise ValueError(f"maximum_iterations must be a scalar, but has shape {limit.shape}")
    return limit


def _build(
    loop: _Loop,
    cond: Callable[..., Any],
    body: Callable[..., Any],
    variables: list[Any],
    shape_invariants: Any,
) -> Any:
    """Returns the variables' final values, in the structure that `body` returns."""
    initial = [convert_to_tensor(value) for value in carried(variables)]
    current = [
        loop.add_variable(value, value.shape if shape is None else shape)
        for value, shape in zip(initial, _invariants(variables, shape_invariants), strict=True)
    ]
    with loop.inside():
        condition = convert_to_tensor(cond(*rebuilt(variables, current)))
    current = loop.begin_body(condition, len(current))
    with loop.inside():
        arguments = rebuilt(variables, current)
        result = body(*arguments)
        if not isinstance(result, Sequence) or isinstance(result, str | bytes):
            result = [result]
        nest.assert_same_structure(arguments, list(result), expand_composites=True)
        next_values = [
            convert_to_tensor(value, preferred_dtype=before.dtype.base_dtype)
            for value, before in zip(carried(result), current, strict=True)
        ]
    return rebuilt(result, loop.end_body(next_values))


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: TensorLike | None = None,
    return_same_structure: bool = False,
) -> Any:
    """Replaces `loop_vars` by `body(*loop_vars)` for as long as `cond(*loop_vars)` holds.

    Both are called now, once. The variables may be nested, and be tensors, TensorArrays,
    IndexedSlices or SparseTensors. Each keeps its first shape, unless `shape_invariants` gives a
    looser one. Unless `return_same_structure`, a lone variable is returned without its list.
    """
    for label, function in (("cond", cond), ("body", body)):
        if not callable(function):
            raise TypeError(f"{label} must be callable, but is {function!r}")
    if parallel_iterations < 1:
        raise TypeError(f"parallel_iterations must be positive, but is {parallel_iterations}")
    if parallel_iterations != int(parallel_iterations):
        raise ValueError(f"parallel_iterations must be an integer, but is {parallel_iterations}")
    variables = list(loop_vars)
    if not carried(variables):
        raise ValueError("A loop needs at least one variable")

    with name_scope(name, "while", carried(variables)):
        loop = _Loop(int(parallel_iterations), back_prop, swap_memory)
        if maximum_iterations is None:
            result = _build(loop, cond, body, variables, shape_invariants)
            is_lone = len(carried(result)) == 1 and not return_same_structure
            return result[0] if is_lone else result

        limit = _iteration_limit(maximum_iterations)
        counter = constant(0, limit.dtype, name="iteration_counter")
        is_lone = len(variables) == 1 and not return_same_structure
        unpacked: Callable[[Any], Any] = (lambda state: [state]) if is_lone else list
        return _build(
            loop,
            lambda i, state: raw_ops.LogicalAnd(x=i < limit, y=cond(*unpacked(state))),
            lambda i, state: (i + 1, body(*unpacked(state))),
            [counter, variables[0] if is_lone else loop_vars],
            [None, shape_invariants],
        )[1]
