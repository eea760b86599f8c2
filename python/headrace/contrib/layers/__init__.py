"""Layers as functions that `arg_scope` can give defaults to. Each loads on first use."""

from headrace import _lazy

_MODULES = _lazy.public_modules(__file__)
_SOURCES = {
    "headrace.contrib.layers._batch_norm": ["batch_norm"],
    "headrace.contrib.layers._divisive": ["GDN", "gdn"],
    "headrace.contrib.layers._legacy": ["legacy_fully_connected", "legacy_linear", "legacy_relu"],
    "headrace.contrib.layers._plain": [
        "dense_to_sparse",
        "dropout",
        "flatten",
        "images_to_sequence",
        "maxout",
        "one_hot_encoding",
        "repeat",
        "scale_gradient",
        "sequence_to_images",
        "softmax",
        "spatial_softmax",
        "stack",
    ],
    "headrace.contrib.layers._pooling": [
        "avg_pool2d",
        "avg_pool3d",
        "max_pool2d",
        "max_pool3d",
        "pool",
    ],
    "headrace.contrib.layers._recomputing": ["recompute_grad"],
    "headrace.contrib.layers._weighted": [
        "bias_add",
        "conv1d",
        "conv2d",
        "conv2d_in_plane",
        "conv2d_transpose",
        "conv3d",
        "conv3d_transpose",
        "convolution",
        "convolution1d",
        "convolution2d",
        "convolution2d_in_plane",
        "convolution2d_transpose",
        "convolution3d",
        "convolution3d_transpose",
        "elu",
        "fully_connected",
        "linear",
        "relu",
        "relu6",
        "separable_conv2d",
        "separable_convolution2d",
    ],
    "headrace.contrib.layers.encoders": [
        "bow_encoder",
        "embed_sequence",
        "embedding_lookup_unique",
    ],
    "headrace.contrib.layers.initializers": [
        "variance_scaling_initializer",
        "xavier_initializer",
        "xavier_initializer_conv2d",
    ],
    "headrace.contrib.layers.normalization": [
        "group_norm",
        "instance_norm",
        "layer_norm",
        "unit_norm",
    ],
    "headrace.contrib.layers.optimizers": [
        "OPTIMIZER_CLS_NAMES",
        "OPTIMIZER_SUMMARIES",
        "optimize_loss",
    ],
    "headrace.contrib.layers.regularizers": [
        "apply_regularization",
        "l1_l2_regularizer",
        "l1_regularizer",
        "l2_regularizer",
        "sum_regularizer",
    ],
    "headrace.contrib.layers.summaries": [
        "summarize_activation",
        "summarize_activations",
        "summarize_biases",
        "summarize_collection",
        "summarize_tensor",
        "summarize_tensors",
        "summarize_variables",
        "summarize_weights",
    ],
    "headrace.nn": ["safe_embedding_lookup_sparse"],
}

__all__ = list(set(_MODULES).union(*_SOURCES.values()))
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__, _SOURCES, submodules=_MODULES, others="feature columns and the rarest layers"
)
