"""Metrics of the curve that a classifier traces as its threshold sweeps from 0 to 1."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from headrace import _array, math
from headrace._framework import Tensor, TensorLike
from headrace._variables import variable_scope
from headrace.metrics._streaming import Collections, Metric, publish, ratio
from headrace.metrics._thresholds import EPSILON, Counts, count_outcomes, share

_SMOOTHING = 1e-6


def _midpoint(left: Tensor, right: Tensor) -> Tensor:
    middle: Tensor = (left + right) / 2.0
    return middle


# The height of the area between two neighbouring points.
_HEIGHTS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "trapezoidal": _midpoint,
    "careful_interpolation": _midpoint,
    "minoring": math.minimum,
    "majoring": math.maximum,
}


def sweep(count: int) -> list[float]:
    """Even thresholds, whose ends lie just outside [0, 1]."""
    return [-EPSILON, *(i / (count - 1) for i in range(1, count - 1)), 1 + EPSILON]


def curve_points(counts: Counts, curve: str) -> tuple[Tensor, Tensor]:
    """x and y at each threshold."""
    hits, alarms = counts["true_positives"], counts["false_positives"]
    recall = (hits + _SMOOTHING) / (hits + counts["false_negatives"] + _SMOOTHING)
    if curve == "ROC":
        return alarms / (alarms + counts["true_negatives"] + _SMOOTHING), recall
    if curve == "PR":
        return recall, (hits + _SMOOTHING) / (hits + alarms + _SMOOTHING)
    raise ValueError(f"curve must be either ROC or PR, not {curve!r}")


def _interpolated_pr_area(counts: Counts, name: str) -> Tensor:
    """Between two points the counts are linear, not the precision (Davis and Goadrich, 2006)."""
    hits = counts["true_positives"]
    flagged = hits + counts["false_positives"]
    gained = hits[:-1] - hits[1:]
    slope = ratio(gained, flagged[:-1] - flagged[1:])
    intercept = hits[1:] - slope * flagged[1:]
    growth = ratio(flagged[:-1], flagged[1:])
    growth = _array.where(growth > 0, growth, _array.ones_like(growth))
    positives = (hits + counts["false_negatives"])[1:]
    strips = ratio(slope * (gained + intercept * math.log(growth)), positives)
    return math.reduce_sum(strips, name=name)


def auc(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    curve: str = "ROC",
    name: str | None = None,
    summation_method: str = "trapezoidal",
    thresholds: Iterable[float] | None = None,
) -> Metric:
    """The area under the "ROC" or "PR" curve, sampled at `thresholds` or else at even ones."""
    if summation_method not in _HEIGHTS:
        raise ValueError(f"Invalid summation_method {summation_method!r}: use {list(_HEIGHTS)}")

    def area(counts: Counts, label: str) -> Tensor:
        if (curve, summation_method) == ("PR", "careful_interpolation"):
            return _interpolated_pr_area(counts, label)
        x, y = curve_points(counts, curve)
        strips = math.multiply(x[:-1] - x[1:], _HEIGHTS[summation_method](y[:-1], y[1:]))
        return math.reduce_sum(strips, name=label)

    levels = sweep(num_thresholds)
    if thresholds is not None:
        levels[1:-1] = sorted(thresholds)
    with variable_scope(name, "auc", [labels, predictions, weights]):
        old, new = count_outcomes(labels, predictions, levels, weights)
        value, update = area(old, "value"), area(new, "update_op")
        return publish(value, update, metrics_collections, updates_collections)


def _sensitivities(counts: Counts) -> Tensor:
    return share(counts, "true_positives", "false_negatives")


def _specificities(counts: Counts) -> Tensor:
    return share(counts, "true_negatives", "false_positives")


def _nearest(rates: Tensor, target: float) -> Tensor:
    """The thresholds at which `rates` comes closest to `target`, in order."""
    distances = math.abs(rates - target)
    return _array.where(math.equal(distances, math.reduce_min(distances)))[:, 0]


def sensitivity_at_specificity(
    labels: TensorLike,
    predictions: TensorLike,
    specificity: float,
    weights: TensorLike = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The best true positive rate among the thresholds that come closest to `specificity`."""
    if not 0 <= specificity <= 1:
        raise ValueError(f"specificity must be in the range [0, 1], not {specificity}")

    def best(counts: Counts, label: str) -> Tensor:
        place = _nearest(_specificities(counts), specificity)[0]
        return _array.gather(_sensitivities(counts), place, name=label)

    with variable_scope(name, "sensitivity_at_specificity", [predictions, labels, weights]):
        old, new = count_outcomes(labels, predictions, sweep(num_thresholds), weights)
        value, update = best(old, "value"), best(new, "update_op")
        return publish(value, update, metrics_collections, updates_collections)


def specificity_at_sensitivity(
    labels: TensorLike,
    predictions: TensorLike,
    sensitivity: float,
    weights: TensorLike = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The best true negative rate among the thresholds that come closest to `sensitivity`."""
    if not 0 <= sensitivity <= 1:
        raise ValueError(f"sensitivity must be in the range [0, 1], not {sensitivity}")

    def best(counts: Counts, label: str) -> Tensor:
        place = _nearest(_sensitivities(counts), sensitivity)[-1]
        return _array.gather(_specificities(counts), place, name=label)

    with variable_scope(name, "specificity_at_sensitivity", [predictions, labels, weights]):
        levels = [*sweep(num_thresholds)[:-1], 1 - EPSILON]
        old, new = count_outcomes(labels, predictions, levels, weights)
        value, update = best(old, "value"), best(new, "update_op")
        return publish(value, update, metrics_collections, updates_collections)
