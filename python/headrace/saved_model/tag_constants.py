"""The standard tags of a SavedModel's graphs."""

from headrace import _lazy

__all__ = [
    "GPU",
    "SERVING",
    "TPU",
    "TRAINING",
]
__dir__ = _lazy.directory(__all__)

GPU = "gpu"
SERVING = "serve"
TPU = "tpu"
TRAINING = "train"
