"""Running statistics of numbers, and ways to handle many metrics at once."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from headrace import _array, dtypes, math
from headrace._control_flow import cond, no_op
from headrace._framework import (
    GraphKeys,
    Tensor,
    TensorLike,
    control_dependencies,
    convert_to_tensor,
)
from headrace._variables import Variable, assign, assign_add, scatter_update, variable_scope
from headrace.losses._weights import broadcast_weights
from headrace.math._casts import cast_dense
from headrace.metrics._streaming import (
    Collections,
    Metric,
    accumulator,
    aligned,
    aligned_weights,
    publish,
)


def _each_weight(weights: TensorLike, values: Tensor) -> Tensor:
    ones = _array.ones_like(values, dtypes.float32)
    if weights is None:
        return ones
    return broadcast_weights(cast_dense(aligned_weights(weights, values), dtypes.float32), ones)


def count(
    values: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The number of the values, or their total weight."""
    with variable_scope(name, "count", [values, weights]):
        total = accumulator("count")
        update = assign_add(
            total, math.reduce_sum(_each_weight(weights, convert_to_tensor(values)))
        )
        return publish(_array.identity(total), update, metrics_collections, updates_collections)


def _unbiased(comoment: Any, count: Any, name: str) -> Tensor:
    return _array.where(count <= 1, np.float32("nan"), comoment / (count - 1), name)


def streaming_covariance(
    predictions: TensorLike,
    labels: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The sample covariance, where weights count repeats. Batches merge as in Chan et al., 1979."""
    with variable_scope(name, "covariance", [predictions, labels, weights]):
        y, x, weights = aligned(labels, predictions, weights)
        state = [accumulator(key) for key in ("count", "mean_prediction", "mean_label", "comoment")]
        seen, mean_x, mean_y, comoment = state
        weights = _each_weight(weights, x)
        size = math.reduce_sum(weights)
        batch_x, batch_y = (math.divide_no_nan(math.reduce_sum(v * weights), size) for v in (x, y))
        within = math.reduce_sum((x - batch_x) * (y - batch_y) * weights)
        shift_x, shift_y = batch_x - mean_x, batch_y - mean_y
        part = math.divide_no_nan(size, seen + size)
        gains = [size, shift_x * part, shift_y * part, within + shift_x * shift_y * seen * part]
        with control_dependencies(gains):
            new = list(map(assign_add, state, gains))
        with control_dependencies(new):
            update = _unbiased(new[-1], new[0], "update_op")
        value = _unbiased(comoment, seen, "covariance")
        return publish(value, update, metrics_collections, updates_collections)


def streaming_pearson_correlation(
    predictions: TensorLike,
    labels: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The covariance over the product of the standard deviations."""
    with variable_scope(name, "pearson_r", [predictions, labels, weights]):
        y, x, weights = aligned(labels, predictions, weights)
        pairs = {"covariance": (x, y), "variance_predictions": (x, x), "variance_labels": (y, y)}
        parts = [streaming_covariance(*pair, weights, name=key) for key, pair in pairs.items()]
        value, update = (
            xy / (math.sqrt(xx) * math.sqrt(yy)) for xy, xx, yy in zip(*parts, strict=True)
        )
        return publish(value, update, metrics_collections, updates_collections)


def streaming_concat(
    values: TensorLike,
    axis: int = 0,
    max_size: int | None = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The batches joined along `axis`, up to `max_size`. The update yields their length."""
    with variable_scope(name, "streaming_concat", [values]):
        values = convert_to_tensor(values)
        shape = values.shape.as_list()
        if not -len(shape) <= axis < len(shape):
            raise ValueError(f"axis {axis} is out of range for the shape {values.shape}")
        order = list(range(len(shape)))
        order.insert(0, order.pop(axis))
        row = [shape[i] for i in order[1:]]
        if None in row:
            raise ValueError(f"All sizes but that of axis {axis} must be known: {values.shape}")
        store = Variable(
            lambda: _array.placeholder_with_default(_array.zeros([0, *row], values.dtype), None),
            trainable=False,
            collections=[GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES],
            validate_shape=False,
            name="array",
        )
        size = accumulator("size", dtype=dtypes.int32)
        value = _array.transpose(_array.ensure_shape(store[:size], [None, *row]), np.argsort(order))
        rows = _array.transpose(values, order)
        rows = rows if max_size is None else rows[: max_size - size]
        end = size + _array.shape(rows)[0]

        def grow() -> Any:  # by doubling, so that a long stream is not copied for each batch
            room = _array.zeros([end, *row], values.dtype)
            return assign(store, _array.concat([store, room], 0), validate_shape=False).op

        with control_dependencies([cond(end > _array.shape(store)[0], grow, no_op)]):
            written = scatter_update(store, _array.range(size, end), rows)
        with control_dependencies([written]):
            update = assign(size, end)
        return publish(value, update, metrics_collections, updates_collections)


def aggregate_metrics(*value_update_tuples: Metric) -> tuple[list[Tensor], list[Tensor]]:
    """The values and the updates of some metrics, as two lists."""
    if not value_update_tuples:
        raise ValueError("Expected at least one metric")
    values, updates = zip(*value_update_tuples, strict=True)
    return list(values), list(updates)


def aggregate_metric_map(
    names_to_tuples: Mapping[str, Metric],
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The values and the updates of named metrics, as two dictionaries."""
    values = {name: value for name, (value, _) in names_to_tuples.items()}
    return values, {name: update for name, (_, update) in names_to_tuples.items()}
