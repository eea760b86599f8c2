"""Loops over the rows of tensors: map, scan and the folds."""

import functools
from collections.abc import Callable
from typing import Any

from headrace import _array, raw_ops
from headrace._control_flow.loops import while_loop
from headrace._control_flow.tensor_array import TensorArray, with_flow
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    convert_to_tensor,
    get_default_graph,
    name_scope,
    nest,
)

__all__ = ["foldl", "foldr", "map_fn", "scan", "vectorized_map"]


class _Rows:
    """A structure of tensors, which a loop reads one row of at a time."""

    def __init__(self, elems: Any) -> None:
        self._structure = elems
        tensors = [convert_to_tensor(leaf, name="elem") for leaf in nest.flatten(elems)]
        if not tensors:
            raise ValueError("elems must hold at least one tensor")
        for tensor in tensors:
            if tensor.shape.rank == 0:
                raise ValueError(f"elems must have rows, but {tensor!r} is a scalar")
        self._lengths = [tensor.shape[:1] for tensor in tensors]
        known = self._lengths[0].num_elements()
        self.count: Any = _array.shape(tensors[0])[0] if known is None else known
        arrays = [TensorArray(t.dtype, self.count, element_shape=t.shape[1:]) for t in tensors]
        self._arrays = list(map(TensorArray.unstack, arrays, tensors))
        self.dtypes = nest.pack_sequence_as(elems, [tensor.dtype for tensor in tensors])

    def read(self, index: TensorLike) -> Any:
        """One row of each tensor, in their structure."""
        return nest.pack_sequence_as(self._structure, [a.read(index) for a in self._arrays])

    def loop(
        self, cond: Callable[..., Any], body: Callable[..., Any], state: Any, **options: Any
    ) -> Any:
        """The final value of the last loop variable. There is at most one iteration for a row."""
        return while_loop(cond, body, state, maximum_iterations=self.count, **options)[-1]

    def stacked(self, structure: Any, arrays: list[TensorArray]) -> Any:
        """Arrays with an element for each row, as tensors in the given structure."""
        length = functools.reduce(TensorShape.merge_with, self._lengths).with_rank(1)
        results = [array.stack() for array in arrays]
        for result in results:
            result.set_shape(length.concatenate(result.shape[1:]))
        return nest.pack_sequence_as(structure, results)


def _scope(fn: Any, elems: Any, name: str | None, default_name: str) -> name_scope:
    if not callable(fn):
        raise TypeError(f"fn must be callable, but is {fn!r}")
    return name_scope(name, default_name, nest.flatten(elems))


def _written(arrays: list[TensorArray], index: TensorLike, values: Any) -> list[TensorArray]:
    return [a.write(index, value) for a, value in zip(arrays, nest.flatten(values), strict=True)]


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
) -> Any:
    """Stacks the results of `fn` for each row of `elems`, which may be a structure of tensors.

    `dtype` gives the structure and the types of a result, if they are not those of a row.
    """
    if isinstance(elems, _array.SparseTensor):
        raise TypeError("map_fn cannot take the rows of a SparseTensor: map its values instead")
    with _scope(fn, elems, name, "map"):
        rows = _Rows(elems)
        dtypes = rows.dtypes if dtype is None else dtype

        def step(i: Tensor, arrays: list[TensorArray]) -> Any:
            result = fn(rows.read(i))
            nest.assert_same_structure(dtypes, result)
            arrays = _written(arrays, i, result)
            return i + 1, arrays

        arrays = rows.loop(
            lambda i, _: i < rows.count,
            step,
            (
                0,
                [TensorArray(t, rows.count, infer_shape=infer_shape) for t in nest.flatten(dtypes)],
            ),
            parallel_iterations=parallel_iterations or 10,
            back_prop=back_prop,
            swap_memory=swap_memory,
        )
        return rows.stacked(dtypes, arrays)


def vectorized_map(fn: Callable[[Any], Any], elems: Any) -> Any:
    """Like `map_fn`, for results of any types and structure. It too runs as a loop."""
    with _scope(fn, elems, None, "vectorized_map"):
        rows = _Rows(elems)
        state = get_default_graph()._state
        outside = state.control_context
        results: Any = None
        arrays: list[TensorArray] = []

        # The arrays cannot be made until `fn` has been called, so they share one loop variable.
        def step(i: Tensor, flow: Tensor) -> Any:
            nonlocal results
            results = nest.map_structure(convert_to_tensor, fn(rows.read(i)))
            for value in nest.flatten(results):
                with state.override(control_context=outside):
                    arrays.append(TensorArray(value.dtype, rows.count))
            written = _written([with_flow(array, flow) for array in arrays], i, results)
            return i + 1, raw_ops.AddN(inputs=[array.flow for array in written])

        flow = rows.loop(lambda i, _: i < rows.count, step, (0, 0.0))
        return rows.stacked(results, [with_flow(array, flow) for array in arrays])


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Stacks each value that `state = fn(state, row)` takes along the rows of `elems`.

    Without an `initializer`, the first row is the first state. `reverse` starts at the last row.
    """
    with _scope(fn, elems, name, "scan"):
        rows = _Rows(elems)

        def from_start(offset: int) -> Any:
            return rows.count - 1 - offset if reverse else offset

        def first_row() -> Any:
            return rows.count - 1 if reverse else 0

        if initializer is None:
            state = rows.read(first_row())
        else:
            state = nest.map_structure(convert_to_tensor, initializer)
        arrays = [
            TensorArray(
                part.dtype,
                rows.count,
                element_shape=part.shape if infer_shape else None,
                infer_shape=infer_shape,
            )
            for part in nest.flatten(state)
        ]
        if initializer is None:
            arrays = _written(arrays, first_row(), state)

        def step(i: Tensor, state: Any, arrays: list[TensorArray]) -> Any:
            result = fn(state, rows.read(i))
            nest.assert_same_structure(state, result)
            arrays = _written(arrays, i, result)
            return i - 1 if reverse else i + 1, result, arrays

        arrays = rows.loop(
            lambda i, *_: i >= 0 if reverse else i < rows.count,
            step,
            (from_start(1 if initializer is None else 0), state, arrays),
            parallel_iterations=parallel_iterations,
            back_prop=back_prop,
            swap_memory=swap_memory,
        )
        return rows.stacked(state, arrays)


def foldl(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """The last value of `state = fn(state, row)`, from the first row of `elems` to the last.

    Without an `initializer`, the first row is the first state.
    """
    with _scope(fn, elems, name, "foldl"):
        rows = _Rows(elems)

        def step(i: Tensor, state: Any) -> Any:
            state = fn(state, rows.read(i))
            return i + 1, state

        return rows.loop(
            lambda i, _: i < rows.count,
            step,
            (1, rows.read(0)) if initializer is None else (0, initializer),
            parallel_iterations=parallel_iterations,
            back_prop=back_prop,
            swap_memory=swap_memory,
        )


def foldr(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """The last value of `state = fn(state, row)`, from the last row of `elems` to the first.

    Without an `initializer`, the last row is the first state.
    """
    with _scope(fn, elems, name, "foldr"):
        rows = _Rows(elems)
        remaining = rows.count
        if initializer is None:
            remaining -= 1
            initializer = rows.read(remaining)

        def step(remaining: Tensor, state: Any) -> Any:
            i = remaining - 1
            return i, fn(state, rows.read(i))

        return rows.loop(
            lambda remaining, _: remaining > 0,
            step,
            (remaining, initializer),
            parallel_iterations=parallel_iterations,
            back_prop=back_prop,
            swap_memory=swap_memory,
        )
