"""What a model function returns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from headrace import nest
from headrace._array import SparseTensor, reshape
from headrace._framework import Operation, Tensor, get_default_graph
from headrace._monitoring.protocol import checked_hooks
from headrace._monitoring.scaffold import Scaffold
from headrace._variables import Variable
from headrace.estimator.export import ExportOutput, PredictOutput
from headrace.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY


class ModeKeys:
    """What a model function is asked to build."""

    TRAIN = "train"
    EVAL = "eval"
    PREDICT = "infer"


_REQUIRED = {
    ModeKeys.TRAIN: ("train_op", "loss"),
    ModeKeys.EVAL: ("loss",),
    ModeKeys.PREDICT: ("predictions",),
}


class _Fields(NamedTuple):
    mode: str
    predictions: Any
    loss: Any
    train_op: Any
    eval_metric_ops: Any
    export_outputs: Any
    training_chief_hooks: Any
    training_hooks: Any
    scaffold: Any
    evaluation_hooks: Any
    prediction_hooks: Any


class EstimatorSpec(_Fields):
    """A model. Training needs `loss` and `train_op`, evaluation `loss`, prediction `predictions`.

    `eval_metric_ops` has a pair of a value and an update for each name, as tf.metrics gives them.
    """

    __slots__ = ()

    def __new__(
        cls,
        mode: str,
        predictions: Any = None,
        loss: Any = None,
        train_op: Any = None,
        eval_metric_ops: Mapping[str, Any] | None = None,
        export_outputs: Mapping[str, ExportOutput] | None = None,
        training_chief_hooks: Any = None,
        training_hooks: Any = None,
        scaffold: Scaffold | None = None,
        evaluation_hooks: Any = None,
        prediction_hooks: Any = None,
    ) -> EstimatorSpec:
        parts = {"train_op": train_op, "loss": loss, "predictions": predictions}
        for name in _REQUIRED.get(mode, ()):
            if parts[name] is None:
                raise ValueError(f"Missing {name}.")
        if train_op is not None:
            _check_element(train_op, "train_op", Operation)
        if loss is not None:
            loss = _scalar_loss(loss)
        if predictions is None:
            predictions = {}
        for value in predictions.values() if isinstance(predictions, dict) else [predictions]:
            _check_element(value, "predictions", SparseTensor)
        if mode == ModeKeys.PREDICT:
            export_outputs = _with_default_output(export_outputs, predictions)
        if not isinstance(scaffold, Scaffold | None):
            raise TypeError(f"scaffold must be a tf.train.Scaffold, not {scaffold!r}")
        return super().__new__(
            cls,
            mode,
            predictions,
            loss,
            train_op,
            _checked_metrics({} if eval_metric_ops is None else eval_metric_ops),
            export_outputs,
            checked_hooks(training_chief_hooks),
            checked_hooks(training_hooks),
            scaffold or Scaffold(),
            checked_hooks(evaluation_hooks),
            checked_hooks(prediction_hooks),
        )

    def _replace(self, **changes: Any) -> EstimatorSpec:
        if changes.get("mode", self.mode) != self.mode:
            raise ValueError("The mode of an EstimatorSpec cannot be changed")
        return EstimatorSpec(**self._asdict() | changes)


def _check_element(value: Any, role: str, *also: type) -> None:
    if not isinstance(value, (Tensor, Variable, *also)):
        raise TypeError(f"{role} must be a Tensor, not {value!r}")
    if getattr(value, "graph", None) is not get_default_graph():
        raise ValueError(
            f"{role} must be from the default graph: build {value!r} inside the model function"
        )


def _scalar_loss(loss: Any) -> Any:
    _check_element(loss, "loss")
    if loss.shape.num_elements() not in (None, 1):
        raise ValueError(f"Loss must be scalar, given: {loss}")
    return loss if loss.shape.is_compatible_with([]) else reshape(loss, [])


def _checked_metrics(metrics: Any) -> Any:
    if not isinstance(metrics, dict):
        raise TypeError(f"eval_metric_ops must be a dict, not {metrics!r}")
    for name, pair in metrics.items():
        if not (isinstance(pair, tuple) and len(pair) == 2):
            raise TypeError(f"The metric {name!r} must be a (value, update_op) tuple: {pair!r}")
        for element in nest.flatten(pair):
            _check_element(element, f"The metric {name!r}", Operation)
    return metrics


def _with_default_output(outputs: Any, predictions: Any) -> dict[str, ExportOutput]:
    default = DEFAULT_SERVING_SIGNATURE_DEF_KEY
    if outputs is None:
        return {default: PredictOutput(predictions)}
    if not isinstance(outputs, dict) or not all(
        isinstance(output, ExportOutput) for output in outputs.values()
    ):
        raise TypeError(f"export_outputs must be a dict of ExportOutputs, not {outputs!r}")
    if len(outputs) == 1:
        return {default: next(iter(outputs.values()))} | outputs
    if outputs and default not in outputs:
        raise ValueError(f"Of several export_outputs, one must be named {default!r}")
    return outputs
