"""Additions to estimators and their optimizers. The hooks were here until TensorFlow 1.13."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import headrace as tf
from headrace import _lazy
from headrace.estimator._estimator import Estimator, add_metrics
from headrace.estimator._spec import EstimatorSpec, ModeKeys
from headrace.estimator.experimental import (
    InMemoryEvaluatorHook,
    make_early_stopping_hook,
    stop_if_higher_hook,
    stop_if_lower_hook,
    stop_if_no_decrease_hook,
    stop_if_no_increase_hook,
)
from headrace.estimator.export import PredictOutput
from headrace.train import Optimizer

__all__ = [
    "InMemoryEvaluatorHook",
    "add_metrics",
    "clip_gradients_by_norm",
    "forward_features",
    "make_early_stopping_hook",
    "stop_if_higher_hook",
    "stop_if_lower_hook",
    "stop_if_no_decrease_hook",
    "stop_if_no_increase_hook",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, others="this part of contrib.estimator")


class _ClippingOptimizer(Optimizer):
    def __init__(self, optimizer: Optimizer, clip_norm: Any) -> None:
        super().__init__(False, f"ClipByNorm{optimizer.get_name()}")
        self._optimizer = optimizer
        self._clip_norm = clip_norm

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        return self._optimizer.compute_gradients(*args, **kwargs)

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: Any = None
    ) -> Any:
        gradients, variables = zip(*grads_and_vars, strict=True)
        clipped, _ = tf.clip_by_global_norm(gradients, self._clip_norm)
        pairs = zip(clipped, variables, strict=True)
        return self._optimizer.apply_gradients(pairs, global_step=global_step, name=name)

    def get_slot(self, var: Any, name: str) -> Any:
        return self._optimizer.get_slot(var, name)

    def get_slot_names(self) -> list[str]:
        return self._optimizer.get_slot_names()

    def variables(self) -> list[Any]:
        return self._optimizer.variables()

    def _checkpoint_children(self) -> dict[str, Any]:
        return self._optimizer._checkpoint_children()


def clip_gradients_by_norm(optimizer: Optimizer, clip_norm: Any) -> Optimizer:
    """An optimizer like this one, which first scales the gradients down to a global norm."""
    return _ClippingOptimizer(optimizer, clip_norm)


def forward_features(
    estimator: Estimator, keys: str | Iterable[str] | None = None, sparse_default_values: Any = None
) -> Estimator:
    """An estimator whose dict of predictions also has these features, or else all of them.

    A sparse one needs a value for its gaps, under its key in `sparse_default_values`.
    """
    wanted = [keys] if isinstance(keys, str) else None if keys is None else list(keys)

    def dense(key: str, feature: Any) -> Any:
        if not isinstance(feature, tf.SparseTensor):
            return feature
        if key not in (sparse_default_values or ()):
            raise ValueError(f"The sparse feature {key!r} needs one of sparse_default_values")
        return tf.sparse_tensor_to_dense(feature, sparse_default_values[key])

    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
        spec = estimator.model_fn(features, labels, mode, config)
        if mode != ModeKeys.PREDICT:
            return spec
        if not isinstance(spec.predictions, dict):
            raise ValueError(f"The predictions must be a dict, but are {spec.predictions!r}")
        names = list(features) if wanted is None else wanted
        if unfit := [key for key in names if key not in features or key in spec.predictions]:
            raise ValueError(f"These are no features, or are predictions already: {unfit}")
        forwarded = {key: dense(key, features[key]) for key in names}
        outputs = dict(spec.export_outputs)
        for name in outputs.keys() & {"predict", tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY}:
            if isinstance(outputs[name], PredictOutput):
                outputs[name] = PredictOutput(outputs[name].outputs | forwarded)
        return spec._replace(predictions=spec.predictions | forwarded, export_outputs=outputs)

    return Estimator(
        model_fn, config=estimator.config, warm_start_from=estimator._warm_start_settings
    )
