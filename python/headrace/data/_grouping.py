"""Transformations that gather elements by a key."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from headrace import dtypes, math
from headrace._framework import Tensor, TensorLike, as_shape, constant, name_scope
from headrace.data import _functions, _structure
from headrace.data._dataset import INT64, Dataset, DatasetSpec, inner_spec
from headrace.data._transformations import Transformation
from headrace.math._casts import cast_dense as cast


def _keywords(**functions: _functions.Function) -> dict[str, Any]:
    return {
        key: value
        for attr, function in functions.items()
        for key, value in function.keywords(attr, f"{attr}_other_arguments").items()
    }


def group_by_window(
    key_func: Callable[..., Any],
    reduce_func: Callable[[Tensor, Dataset], Dataset],
    window_size: TensorLike | None = None,
    window_size_func: Callable[[Tensor], Any] | None = None,
) -> Transformation:
    """Hands `reduce_func` a key and a window of the elements that have it, whenever one is full."""
    if (window_size is None) == (window_size_func is None):
        raise ValueError("Must pass either window_size or window_size_func.")

    def apply(dataset: Dataset) -> Dataset:
        spec = dataset.element_spec
        reduce = _functions.Function(reduce_func, "reduce_func", [INT64, DatasetSpec(spec)])
        size_of = window_size_func or (lambda _: window_size)
        keywords = _keywords(
            key_func=_functions.giving_int64(key_func, "key_func", spec),
            reduce_func=reduce,
            window_size_func=_functions.giving_int64(size_of, "window_size_func", INT64),
        )
        return dataset._then("GroupByWindowDataset", inner_spec(reduce), **keywords)

    return apply


class Reducer:
    """The functions by which `group_by_reducer` sums up a group."""

    def __init__(
        self,
        init_func: Callable[..., Any],
        reduce_func: Callable[..., Any],
        finalize_func: Callable[..., Any],
    ) -> None:
        self._functions = init_func, reduce_func, finalize_func

    @property
    def init_func(self) -> Callable[..., Any]:
        """From a key to the first state."""
        return self._functions[0]

    @property
    def reduce_func(self) -> Callable[..., Any]:
        """From a state and an element to the next state."""
        return self._functions[1]

    @property
    def finalize_func(self) -> Callable[..., Any]:
        """From the last state to the result."""
        return self._functions[2]


def group_by_reducer(key_func: Callable[..., Any], reducer: Reducer) -> Transformation:
    """One result for the elements of each key, in the order of the keys."""

    def apply(dataset: Dataset) -> Dataset:
        spec = dataset.element_spec
        begin = _functions.Function(reducer.init_func, "init_func", [INT64])
        reduce, state = _functions.with_state(
            reducer.reduce_func, "reduce_func", begin.output_spec, spec
        )
        end = _functions.on_elements(reducer.finalize_func, "finalize_func", state)
        key = _functions.giving_int64(key_func, "key_func", spec)
        keywords = _keywords(key_func=key, init_func=begin, reduce_func=reduce, finalize_func=end)
        return dataset._then("GroupByReducerDataset", end.output_spec, **keywords)

    return apply


def bucket_by_sequence_length(
    element_length_func: Callable[..., Any],
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: TensorLike = False,
) -> Transformation:
    """Batches elements of similar lengths, so that they need little padding.

    Each boundary is the least length of the next bucket.
    """
    if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
        raise ValueError("len(bucket_batch_sizes) must equal len(bucket_boundaries) + 1")
    with name_scope("bucket_by_seq_length"):
        batch_sizes = constant(bucket_batch_sizes, dtypes.int64)

    def bucket_of(*element: Any) -> Tensor:
        length = cast(element_length_func(*element), dtypes.int64)
        is_past = constant(list(bucket_boundaries), dtypes.int64) <= length
        return math.reduce_sum(cast(is_past, dtypes.int64))

    def batch(bucket: Tensor, window: Dataset) -> Dataset:
        if no_padding:
            return window.batch(batch_sizes[bucket], drop_remainder)
        shapes = window.output_shapes if padded_shapes is None else padded_shapes
        if pad_to_bucket_boundary:
            # Fails for an element beyond the last boundary, which has no length to be padded to.
            length = constant(list(bucket_boundaries), dtypes.int64)[bucket] - 1
            shapes = _structure.map_leaves(
                lambda _, shape: [length if x is None else x for x in as_shape(shape).as_list()],
                window.element_spec,
                _structure.flatten_like(window.element_spec, shapes),
            )
        return window.padded_batch(batch_sizes[bucket], shapes, padding_values, drop_remainder)

    return group_by_window(bucket_of, batch, window_size_func=lambda bucket: batch_sizes[bucket])
