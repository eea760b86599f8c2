"""The top-level names that `import headrace` does not define at once."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

SUBMODULES = [
    *(module.stem for module in _PACKAGE.glob("[a-z]*.py")),
    *(init.parent.name for init in _PACKAGE.glob("[a-z]*/__init__.py")),
]

MESSAGES = [
    "AttrValue",
    "ConfigProto",
    "GPUOptions",
    "GraphDef",
    "GraphOptions",
    "NameAttrList",
    "NodeDef",
    "OptimizerOptions",
    "RunMetadata",
    "RunOptions",
]

# By the feature that they belong to.
UNSUPPORTED = {
    "eager execution": [
        "GradientTape",
        "enable_eager_execution",
        "enable_v2_behavior",
        "py_function",
    ],
    "tf.function": ["autograph", "function", "wrap_function"],
    "Keras": ["keras"],
    "TPUs": ["tpu"],
    "ragged tensors": ["RaggedTensor", "RaggedTensorSpec", "ragged"],
    "feature columns": ["feature_column"],
    "TensorFlow Lite": ["lite"],
}
