"""Reductions, scans, matrix products and the softmax family."""

import numpy as np
from sample import Sample, signed, uniform

X = signed(2, 3, 4)
LOGITS = signed(3, 4)
LABELS = np.int32([3, 0, 3])
SOFT_LABELS = uniform(3, 4) / uniform(3, 4).sum(1, keepdims=True)
REDUCTIONS = {"Max": np.max, "Mean": np.mean, "Min": np.min, "Prod": np.prod, "Sum": np.sum}


def log_softmax(x):
    return x - np.log(np.exp(x).sum(-1, keepdims=True))


def cross_entropy(logits, labels):
    return -(labels * log_softmax(logits)).sum(-1), np.exp(log_softmax(logits)) - labels


SAMPLES = [
    *(Sample(op, f(X, (0, 2)), input=X, axis=[0, -1]) for op, f in REDUCTIONS.items()),
    Sample("Sum", X.sum(1, keepdims=True), input=X, axis=np.int64(1), keep_dims=True),
    Sample("All", np.all, input=X > -1, axis=1),
    Sample("Any", np.any, input=X > 1, axis=1),
    Sample("ArgMax", np.argmax, input=X, dimension=1),
    Sample("ArgMin", np.argmin, input=X, dimension=-1),
    Sample("Cumprod", np.cumprod, x=X, axis=1),
    Sample("Cumsum", np.cumsum, x=X, axis=-1),
    Sample("CumulativeLogsumexp", np.logaddexp.accumulate, x=X, axis=1),
    Sample("EuclideanNorm", np.linalg.norm(X, axis=1), input=X, axis=1),
    Sample(
        "EuclideanNorm", [[5], [125]], input=np.int8([[3, -4], [75, 100]]), axis=1, keep_dims=True
    ),
    Sample("EuclideanNorm", [300], input=np.float16([[-300]]), axis=0),
    Sample("EuclideanNorm", 5, input=np.complex64([3j, 4]), axis=0),
    Sample("L2Loss", (X**2).sum() / 2, t=X),
    Sample("MatMul", lambda a, b: a @ b.T, a=signed(2, 4), b=LOGITS, transpose_b=True),
    Sample("BatchMatMulV2", np.matmul, x=X, y=signed(4, 2)),
    Sample("LogSoftmax", log_softmax, logits=X),
    Sample("Softmax", np.exp(log_softmax(X)), logits=X),
    Sample(
        "SoftmaxCrossEntropyWithLogits", cross_entropy, features=LOGITS, labels=SOFT_LABELS
    ).varying("features", "labels", outputs=1, order=1),
    Sample(
        "SparseSoftmaxCrossEntropyWithLogits",
        cross_entropy(LOGITS, np.eye(4)[LABELS]),
        features=LOGITS,
        labels=LABELS,
    ).varying("features", outputs=1),
]
