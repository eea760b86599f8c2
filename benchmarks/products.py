"""Counts the multiply-adds in the matrix products and convolutions of a workload's step.

A convolution counts as the direct method would, padding included, so Winograd's can pass the peak.
"""

from types import SimpleNamespace

import numpy as np
from workloads import WORKLOADS

MOSTLY_PRODUCTS = (
    "mlp_train", "lstm_train", "cnn_train", "transformer_train", "resnet_infer", "matmul",
)  # fmt: skip


def multiply_adds(name, scale):
    """Runs the model on arrays that count their products, and know if they depend on weights."""
    work, counts = WORKLOADS[name](scale), []

    class Learned(np.ndarray):
        def __matmul__(self, other):
            return product(self, other)

        def __rmatmul__(self, other):
            return product(other, self)

    def count(result, depth, *factors):
        gradients = sum(isinstance(x, Learned) for x in factors) if work.optimizer else 0
        counts.append(result.size * depth * (1 + gradients))
        return result.view(Learned)

    def product(a, b):
        return count(np.ones((*a.shape[:-1], b.shape[-1])), a.shape[-1], a, b)

    def conv(x, w, _bias, stride):
        shape = (*x[:, ::stride, ::stride].shape[:3], w.shape[3])
        return count(np.ones(shape), w[..., 0].size, x, w)

    def concat(xs):
        learned = any(isinstance(x, Learned) for x in xs)
        return np.concatenate(xs, 1).view(Learned if learned else np.ndarray)

    def fold(cell, state, xs):
        for x in xs:
            state = cell(state, x)
        return state

    o = SimpleNamespace(
        **dict.fromkeys(["tanh", "sigmoid", "relu", "rsqrt", "softmax"], np.ones_like),
        reshape=np.reshape, transpose=np.transpose, conv=conv, concat=concat, fold=fold,
        cross_entropy=lambda logits, _: logits,
        sum=lambda x: x.sum(-1, keepdims=True),
        split=lambda x, parts: np.split(x, parts, 1),
        max_pool=lambda x: x[:, 1::2, 1::2],
    )  # fmt: skip
    work.model(o, [w.view(Learned) for w in work.weights], *work.inputs)
    return sum(counts)
