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

# By the module that defines them.
SOURCES = {
    "headrace._protos": MESSAGES,
    "headrace.linalg._top_level": [
        "diag",
        "diag_part",
        "einsum",
        "eye",
        "matrix_band_part",
        "matrix_diag",
        "matrix_diag_part",
        "matrix_set_diag",
        "matrix_transpose",
        "tensordot",
        "trace",
    ],
}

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
