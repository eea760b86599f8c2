"""Comparing symbolic gradients with finite differences."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace._array import placeholder
from headrace._framework import IndexedSlicesValue, Operation, Tensor
from headrace._framework.stacks import session_for
from headrace._gradients import gradients

_Array = NDArray[Any]
_Feeds = Mapping[Any, Any]


def _reals(array: _Array) -> _Array:
    """A flat view, in which a complex number is two elements."""
    return array.reshape(-1).view(array.real.dtype)


def _evaluate(tensor: Any, feeds: _Feeds, shape: Sequence[int]) -> _Array:
    value = session_for(tensor.graph, None, tensor.name).run(tensor, feeds)
    if isinstance(value, IndexedSlicesValue):
        dense = np.zeros(shape, value.values.dtype)
        np.add.at(dense, value.indices, value.values)
        return _reals(dense)
    if value.size != np.prod(shape):
        raise ValueError(f"{tensor.name} has shape {value.shape}, but {shape} was given")
    return _reals(np.ascontiguousarray(value))


def _point(x: Tensor, shape: Sequence[int], given: Any) -> _Array:
    if given is None:
        given = np.random.random_sample(shape)
        if x.dtype.is_complex:
            given = given + 1j * np.random.random_sample(shape)
    elif list(np.shape(given)) != list(shape):
        raise ValueError(f"x_init_value has shape {np.shape(given)}, but x_shape is {shape}")
    return np.array(given, x.dtype.as_numpy_dtype, order="C")


def _jacobians(
    x: Tensor, point: _Array, y: Tensor, y_shape: Sequence[int], delta: float, extra: _Feeds
) -> tuple[_Array, _Array]:
    for tensor in (x, y):
        if not (tensor.dtype.is_floating or tensor.dtype.is_complex):
            raise TypeError(f"Cannot differentiate with {tensor.name}, of type {tensor.dtype.name}")
    with y.graph.as_default():
        dy = placeholder(y.dtype.base_dtype, y_shape)
        (dx,) = gradients(y, x, dy, unconnected_gradients="zero")
    weights = np.zeros(y_shape, y.dtype.as_numpy_dtype)
    feeds = {**extra, x: point, dy: weights}
    inputs, outputs = _reals(point), _reals(weights)

    symbolic = np.zeros((inputs.size, outputs.size), inputs.dtype)
    for column in range(outputs.size):
        outputs[column] = 1
        symbolic[:, column] = _evaluate(dx, feeds, point.shape)
        outputs[column] = 0

    numeric = np.zeros_like(symbolic)
    for row, centre in enumerate(inputs.copy()):
        inputs[row] = centre + delta
        above = _evaluate(y, feeds, y_shape)
        inputs[row] = centre - delta
        numeric[row] = (above - _evaluate(y, feeds, y_shape)) / (2 * delta)
        inputs[row] = centre
    return symbolic, numeric


def compute_gradient(
    x: Any,
    x_shape: Any,
    y: Tensor,
    y_shape: Sequence[int],
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Iterable[Operation] | None = None,
    extra_feed_dict: _Feeds | None = None,
) -> Any:
    """The Jacobian of `y` by `x`, from its gradient and from central differences.

    Both have a row for each element of `x`, and two for a complex one. They are taken in the
    default session, at `x_init_value` or a random point. A list of `x` gives a list of pairs.
    """
    for target in init_targets or ():
        target.run()

    def by(x: Tensor, shape: Sequence[int], given: Any) -> tuple[_Array, _Array]:
        return _jacobians(x, _point(x, shape, given), y, y_shape, delta, extra_feed_dict or {})

    if not isinstance(x, list):
        return by(x, x_shape, x_init_value)
    points = [None] * len(x) if x_init_value is None else x_init_value
    return [by(*each) for each in zip(x, x_shape, points, strict=True)]


def compute_gradient_error(
    x: Any,
    x_shape: Any,
    y: Tensor,
    y_shape: Sequence[int],
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Iterable[Operation] | None = None,
    extra_feed_dict: _Feeds | None = None,
) -> float:
    """The largest difference between the two Jacobians of `compute_gradient`."""
    found = compute_gradient(
        x, x_shape, y, y_shape, x_init_value, delta, init_targets, extra_feed_dict
    )
    pairs = found if isinstance(found, list) else [found]
    return max(float(np.abs(symbolic - numeric).max(initial=0)) for symbolic, numeric in pairs)
