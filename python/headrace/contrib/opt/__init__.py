"""More optimizers, and a way to use SciPy's."""

from headrace import _lazy
from headrace.contrib.opt._adams import AdaMaxOptimizer, LazyAdamOptimizer, NadamOptimizer
from headrace.contrib.opt._averaging import MovingAverageOptimizer
from headrace.contrib.opt._external import ExternalOptimizerInterface, ScipyOptimizerInterface
from headrace.contrib.opt._weight_decay import (
    AdamWOptimizer,
    DecoupledWeightDecayExtension,
    MomentumWOptimizer,
    extend_with_decoupled_weight_decay,
)

__all__ = [
    "AdaMaxOptimizer",
    "AdamWOptimizer",
    "DecoupledWeightDecayExtension",
    "ExternalOptimizerInterface",
    "LazyAdamOptimizer",
    "MomentumWOptimizer",
    "MovingAverageOptimizer",
    "NadamOptimizer",
    "ScipyOptimizerInterface",
    "extend_with_decoupled_weight_decay",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, others="this part of contrib.opt")
