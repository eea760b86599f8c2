"""Estimators: training, evaluating, predicting and exporting with a model function."""

from headrace import _lazy

_MODULES = _lazy.public_modules(__file__)
_SOURCES = {
    "headrace._checkpoints.vocabularies": ["VocabInfo"],
    "headrace._checkpoints.warm_start": ["WarmStartSettings"],
    "headrace.estimator._config": ["RunConfig"],
    "headrace.estimator._estimator": ["Estimator", "add_metrics"],
    "headrace.estimator._exporters": [
        "BestExporter",
        "Exporter",
        "FinalExporter",
        "LatestExporter",
    ],
    "headrace.estimator._schedule": ["EvalSpec", "TrainSpec", "train_and_evaluate"],
    "headrace.estimator._spec": ["EstimatorSpec", "ModeKeys"],
    "headrace.train": [
        "CheckpointSaverHook",
        "CheckpointSaverListener",
        "FeedFnHook",
        "FinalOpsHook",
        "GlobalStepWaiterHook",
        "LoggingTensorHook",
        "NanLossDuringTrainingError",
        "NanTensorHook",
        "ProfilerHook",
        "SecondOrStepTimer",
        "SessionRunArgs",
        "SessionRunContext",
        "SessionRunHook",
        "SessionRunValues",
        "StepCounterHook",
        "StopAtStepHook",
        "SummarySaverHook",
    ],
}
_CANNED = [
    model + task
    for model in ("Baseline", "BoostedTrees", "DNN", "DNNLinearCombined", "Linear")
    for task in ("Classifier", "Estimator", "Regressor")
]
_HEADS = [
    "",
    "BinaryClass",
    "LogisticRegression",
    "Multi",
    "MultiClass",
    "MultiLabel",
    "PoissonRegression",
    "Regression",
]

__all__ = list(set(_MODULES).union(*_SOURCES.values()))
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__,
    _SOURCES,
    submodules=_MODULES,
    unsupported={
        "canned estimators": [*_CANNED, *(f"{kind}Head" for kind in _HEADS)],
        "feature columns": ["classifier_parse_example_spec", "regressor_parse_example_spec"],
        "TPUs": ["tpu"],
    },
)
