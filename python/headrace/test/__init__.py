"""tf.test: help with testing a program."""

from typing import TYPE_CHECKING

from headrace import _lazy
from headrace.test._devices import (
    gpu_device_name,
    is_built_with_cuda,
    is_built_with_gpu_support,
    is_built_with_rocm,
    is_gpu_available,
)
from headrace.test._jacobians import compute_gradient, compute_gradient_error

if TYPE_CHECKING:
    from headrace.test._assertions import assert_equal_graph_def as assert_equal_graph_def
    from headrace.test._case import TestCase as TestCase
    from headrace.test._case import get_temp_dir as get_temp_dir
    from headrace.test._case import main as main

# Programs that only ask about GPUs do not pay for importing unittest.
_SOURCES = {
    "headrace.test._assertions": ["assert_equal_graph_def"],
    "headrace.test._case": ["TestCase", "get_temp_dir", "main", "mock"],
}

__all__ = [
    "compute_gradient",
    "compute_gradient_error",
    "gpu_device_name",
    "is_built_with_cuda",
    "is_built_with_gpu_support",
    "is_built_with_rocm",
    "is_gpu_available",
]
__all__ += [name for names in _SOURCES.values() for name in names]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__,
    _SOURCES,
    unsupported={
        "the tools of TensorFlow's own build": [
            "Benchmark",
            "StubOutForTesting",
            "benchmark_config",
            "test_src_dir_path",
        ]
    },
)
