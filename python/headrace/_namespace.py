"""The top-level names that `import headrace` does not define at once."""

import os

# Every public module and package here. lib/ holds the engine's libraries.
SUBMODULES = [
    name
    for name, extension in map(os.path.splitext, os.listdir(os.path.dirname(__file__)))
    if name[0].isalpha() and extension in ("", ".py") and name != "lib"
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
