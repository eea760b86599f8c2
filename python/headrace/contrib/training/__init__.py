"""Hyperparameters, training steps and evaluation."""

from headrace import _lazy
from headrace.contrib.training._hparams import HParams
from headrace.contrib.training._steps import (
    add_gradients_summaries,
    clip_gradient_norms,
    clip_gradient_norms_fn,
    create_train_op,
    multiply_gradients,
)

_SOURCES = {
    "headrace._monitoring.evaluation": ["StopAfterNEvalsHook", "get_or_create_eval_step"],
    "headrace.contrib.training._buckets": ["bucket", "bucket_by_sequence_length"],
    "headrace.contrib.training._evaluation": [
        "SummaryAtEndHook",
        "evaluate_once",
        "evaluate_repeatedly",
        "wait_for_new_checkpoint",
    ],
    "headrace.contrib.training._loop": ["train"],
    "headrace.contrib.training._strategies": [
        "GreedyLoadBalancingStrategy",
        "RandomStrategy",
        "byte_size_load_fn",
    ],
    "headrace.train": ["checkpoints_iterator"],
}

__all__ = [
    "HParams",
    "add_gradients_summaries",
    "clip_gradient_norms",
    "clip_gradient_norms_fn",
    "create_train_op",
    "multiply_gradients",
]
__all__ += [name for names in _SOURCES.values() for name in names]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, _SOURCES, others="this part of contrib.training")
