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

# These are in `headrace.math` too.
RARE_MATH = [
    "accumulate_n",
    "betainc",
    "bincount",
    "confusion_matrix",
    "digamma",
    "erfc",
    "igamma",
    "igammac",
    "is_non_decreasing",
    "is_strictly_increasing",
    "lbeta",
    "lgamma",
    "polygamma",
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_prod",
    "segment_sum",
    "unsorted_segment_max",
    "unsorted_segment_mean",
    "unsorted_segment_min",
    "unsorted_segment_prod",
    "unsorted_segment_sqrt_n",
    "zeta",
]

# By the module that defines them.
SOURCES = {
    "headrace._array.blocks": [
        "batch_to_space",
        "batch_to_space_nd",
        "depth_to_space",
        "extract_image_patches",
        "extract_volume_patches",
        "required_space_to_batch_paddings",
        "space_to_batch",
        "space_to_batch_nd",
        "space_to_depth",
    ],
    "headrace._control_flow.cases": ["case", "switch_case"],
    "headrace._control_flow.functional": ["foldl", "foldr", "map_fn", "scan"],
    "headrace._gradients.custom": ["custom_gradient", "grad_pass_through", "recompute_grad"],
    "headrace._gradients.hessians": ["hessians"],
    "headrace._protos": MESSAGES,
    "headrace.math._rare": [
        *RARE_MATH,
        "histogram_fixed_width",
        "histogram_fixed_width_bins",
        "sparse_segment_mean",
        "sparse_segment_sqrt_n",
        "sparse_segment_sum",
    ],
    "headrace.signal": ["fft", "fft2d", "fft3d", "ifft", "ifft2d", "ifft3d"],
    "headrace.linalg._top_level": [
        "cholesky",
        "cholesky_solve",
        "cross",
        "diag",
        "diag_part",
        "einsum",
        "eye",
        "matrix_band_part",
        "matrix_determinant",
        "matrix_diag",
        "matrix_diag_part",
        "matrix_inverse",
        "matrix_set_diag",
        "matrix_solve",
        "matrix_solve_ls",
        "matrix_square_root",
        "matrix_transpose",
        "matrix_triangular_solve",
        "qr",
        "self_adjoint_eig",
        "self_adjoint_eigvals",
        "svd",
        "tensordot",
        "trace",
    ],
    "headrace.quantization": [
        "dequantize",
        "fake_quant_with_min_max_args",
        "fake_quant_with_min_max_args_gradient",
        "fake_quant_with_min_max_vars",
        "fake_quant_with_min_max_vars_gradient",
        "fake_quant_with_min_max_vars_per_channel",
        "fake_quant_with_min_max_vars_per_channel_gradient",
        "quantize",
        "quantize_v2",
        "quantized_concat",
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
