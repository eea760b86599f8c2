"""The operations that neural networks are made of."""

from headrace._array.searching import top_k
from headrace.math import l2_normalize, log_softmax, sigmoid, softmax, softplus, softsign, tanh
from headrace.nn._activations import crelu, elu, leaky_relu, relu, relu6, selu
from headrace.nn._dense import bias_add, relu_layer, xw_plus_b
from headrace.nn._dropout import dropout
from headrace.nn._embedding import embedding_lookup
from headrace.nn._losses import (
    l2_loss,
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2,
    sparse_softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits,
)
from headrace.nn._normalization import batch_normalization, moments

__all__ = [
    "batch_normalization",
    "bias_add",
    "crelu",
    "dropout",
    "elu",
    "embedding_lookup",
    "l2_loss",
    "l2_normalize",
    "leaky_relu",
    "log_softmax",
    "moments",
    "relu",
    "relu6",
    "relu_layer",
    "selu",
    "sigmoid",
    "sigmoid_cross_entropy_with_logits",
    "softmax",
    "softmax_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits_v2",
    "softplus",
    "softsign",
    "sparse_softmax_cross_entropy_with_logits",
    "tanh",
    "top_k",
    "weighted_cross_entropy_with_logits",
    "xw_plus_b",
]
