"""How the shapes of labels, predictions and weights must agree, in losses and in metrics."""

from __future__ import annotations

from headrace import _array, math, sets
from headrace._control_flow import Assert, cond, no_op
from headrace._framework import (
    Operation,
    Tensor,
    TensorLike,
    constant_value,
    control_dependencies,
    convert_to_tensor,
    name_scope,
)

_MISFIT = "weights can not be broadcast to values"


def _measured(x: TensorLike, name: str) -> tuple[Tensor, Tensor, Tensor]:
    """x, its shape and its rank."""
    with name_scope(None, name, [x]) as scope:
        x = convert_to_tensor(x, name=scope)
        return x, _array.shape(x, name="shape"), _array.rank(x, name="rank")


def _each_size_fits(weight_shape: Tensor, value_shape: Tensor) -> Tensor:
    with name_scope("has_invalid_dims") as scope:
        sizes = _array.expand_dims(value_shape, -1)
        allowed = _array.concat([sizes, _array.ones_like(sizes)], 1)
        strays = sets.difference(_array.expand_dims(weight_shape, -1), allowed)
        return math.equal(0, _array.size(strays.values, name="num_invalid_dims"), name=scope)


def assert_broadcastable(weights: TensorLike, values: TensorLike) -> Operation:
    """Weights must be a scalar, or have the rank of the values, and each size theirs or one."""
    with name_scope(None, "assert_broadcastable", [weights, values]) as scope:
        weights, weight_shape, weight_rank = _measured(weights, "weights")
        values, value_shape, value_rank = _measured(values, "values")
        if weights.shape.ndims is not None and values.shape.ndims is not None:
            if weights.shape.ndims == 0:
                return no_op(name="static_scalar_check_success")
            shapes = f"weights.shape={weights.shape}, values.shape={values.shape}"
            if weights.shape.ndims != values.shape.ndims:
                raise ValueError(f"{_MISFIT} of another rank: {shapes}")
            given, wanted = constant_value(weight_shape), constant_value(value_shape)
            if given is not None and wanted is not None:
                if ((given != 1) & (given != wanted)).any():
                    raise ValueError(f"{_MISFIT}: {shapes}")
                return no_op(name="static_dims_check_success")

        def array_fits() -> Tensor:
            with name_scope("has_valid_nonscalar_shape") as inner:
                same_rank = math.equal(value_rank, weight_rank, name="is_same_rank")
                fits: Tensor = cond(
                    same_rank,
                    lambda: _each_size_fits(weight_shape, value_shape),
                    lambda: same_rank,
                    name=inner,
                )
                return fits

        is_scalar = math.equal(0, weight_rank, name="is_scalar")
        valid = cond(is_scalar, lambda: is_scalar, array_fits, name="is_valid_shape")
        report = [
            *(_MISFIT, "weights.shape=", weights.name, weight_shape),
            *("values.shape=", values.name, value_shape, "is_scalar=", is_scalar),
        ]
        return Assert(valid, report, name=scope)


def broadcast_weights(weights: TensorLike, values: TensorLike) -> Tensor:
    """The weights in the shape and the dtype of the values."""
    with name_scope(None, "broadcast_weights", [weights, values]) as scope:
        values = convert_to_tensor(values, name="values")
        given = convert_to_tensor(weights, values.dtype.base_dtype, name="weights")
        if given.shape.is_fully_defined() and given.shape == values.shape:
            return given
        with control_dependencies([assert_broadcastable(given, values)]):
            return math.multiply(given, _array.ones_like(values), name=scope)


def may_end_in_one(x: Tensor) -> bool:
    """Whether the last axis could be squeezed away."""
    return x.shape.ndims is None or (x.shape.ndims > 0 and x.shape[-1].is_compatible_with(1))


def squeezed_if(condition: Tensor, x: Tensor) -> Tensor:
    """x without its last axis, in the runs where `condition` holds."""
    result: Tensor = cond(condition, lambda: _array.squeeze(x, [-1]), lambda: x)
    return result


def remove_squeezable_dimensions(
    labels: TensorLike,
    predictions: TensorLike,
    expected_rank_diff: int = 0,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """Drops a last axis of size one from whichever has one axis too many."""
    with name_scope(name, "remove_squeezable_dimensions", [labels, predictions]):
        predictions, labels = convert_to_tensor(predictions), convert_to_tensor(labels)
        if predictions.shape.ndims is not None and labels.shape.ndims is not None:
            excess = predictions.shape.ndims - labels.shape.ndims - expected_rank_diff
            if excess == 1:
                predictions = _array.squeeze(predictions, [-1])
            elif excess == -1:
                labels = _array.squeeze(labels, [-1])
            return labels, predictions
        difference = _array.rank(predictions) - _array.rank(labels)
        if may_end_in_one(predictions):
            predictions = squeezed_if(math.equal(expected_rank_diff + 1, difference), predictions)
        if may_end_in_one(labels):
            labels = squeezed_if(math.equal(expected_rank_diff - 1, difference), labels)
        return labels, predictions
