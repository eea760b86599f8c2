"""The benchmark's models, each written once against the small vocabulary in engines.py.

A workload is a function of `n`, which scales a size. Every step takes its inputs as numpy arrays
and hands its result back as one, as a user's loop does.
"""

from collections import namedtuple

import numpy as np

# `model(o, weights, *inputs)` gives the loss to minimize, or the result when `optimizer` is None.
# `frozen` weights are constants of the graph. `targets` are the speed-ups to reach: over the faster
# TensorFlow without XLA, and over the fastest peer of all.
Workload = namedtuple("Workload", "name targets model weights inputs optimizer frozen")
WORKLOADS = {}
_random = np.random.RandomState(0)


def workload(targets, optimizer=None, frozen=False):
    def register(define):
        def build(scale):
            _random.seed(0)
            parts = define(lambda size: max(1, round(size * scale)))
            return Workload(define.__name__, targets, *parts, optimizer, frozen)

        WORKLOADS[define.__name__] = build

    return register


def normal(*shape):
    return np.asarray(_random.standard_normal(shape), np.float32)


def weight(*shape):
    return normal(*shape) / np.float32(np.sqrt(np.prod(shape[:-1])))


def ids(limit, *shape):
    return _random.randint(0, limit, shape).astype(np.int32)


def dense_stack(*widths):
    return [w for a, b in zip(widths, widths[1:]) for w in (weight(a, b), normal(b) / 100)]


def forward(weights, x, activation):
    for w, b in zip(weights[:-2:2], weights[1:-2:2]):
        x = activation(x @ w + b)
    return x @ weights[-2] + weights[-1]


@workload((50, 2.5))
def tiny_run(n):
    return lambda o, p, x: p[0] * x + p[1], [normal(1), normal(1)], [normal(n(4))]


@workload((50, 4), "sgd")
def fit_plane(n):
    def model(o, p, x, y):
        error = x @ p[0] + p[1] - y
        return o.mean(error * error)

    return model, dense_stack(2, 1), [normal(n(100), 2), normal(n(100), 1)]


@workload((25, 1.5))
def op_chain(n):
    def model(o, p, x):
        for _ in range(n(300)):
            x = x + o.tanh(x @ p[0]) * p[1]
        return x

    return model, [weight(8, 8), normal(8) / 100], [normal(1, 8)]


@workload((120, 0.3))
def scalar_loop(n):
    def model(o, p, xs):
        return o.fold(lambda s, x: (s[0] * 0.9999 + o.tanh(x),), (p[0],), xs)[0]

    return model, [normal()], [normal(n(2000))]


@workload((6, 2.5), "sgd")
def softmax_train(n):
    def model(o, p, x, y):
        return o.cross_entropy(x @ p[0] + p[1], y)

    return model, dense_stack(784, 10), [normal(n(100), 784), ids(10, n(100))]


@workload((2, 1.4), "adam")
def mlp_train(n):
    def model(o, p, x, y):
        return o.cross_entropy(forward(p, x, o.relu), y)

    return model, dense_stack(784, n(256), n(256), 10), [normal(n(128), 784), ids(10, n(128))]


@workload((2.5, 2.5), "adam")
def pinn_train(n):
    def model(o, p, x, t):
        def u(x, t):
            return forward(p, o.concat([x, t]), o.tanh)

        def u_x(x, t):
            return o.derivatives(u, x, t)[1]

        value, dx, dt = o.derivatives(u, x, t)
        residual = dt + value * dx - 0.01 * o.derivatives(u_x, x, t)[1]
        return o.mean(residual * residual)

    return model, dense_stack(2, *[n(20)] * 6, 1), [normal(n(2000), 1), normal(n(2000), 1)]


@workload((5, 1.8), "sgd")
def embedding_train(n):
    def model(o, p, words, contexts, signs):
        scores = o.sum(o.gather(p[0], words) * o.gather(p[1], contexts))
        return o.mean(o.softplus(scores * signs))

    rows, batch = n(50000), n(256)
    inputs = [ids(rows, batch, 1), ids(rows, batch, 6), np.sign(normal(batch, 6, 1))]
    return model, [normal(rows, 128) / 4, normal(rows, 128) / 4], inputs


@workload((2.7, 1.5))
def elementwise(n):
    def model(o, p, x):
        x = x * p[0] + p[1]
        return o.sum(0.5 * x * (1.0 + o.tanh(0.7978846 * (x + 0.044715 * x * x * x))))

    return model, [normal(1024), normal(1024)], [normal(n(2048), 1024)]


@workload((3, 1.4), "adam")
def lstm_train(n):
    batch, width = n(32), n(256)

    def model(o, p, xs, zeros, y):
        def cell(state, x):
            i, j, f, g = o.split(o.concat([x, state[1]]) @ p[0] + p[1], 4)
            c = state[0] * o.sigmoid(f + 1.0) + o.sigmoid(i) * o.tanh(j)
            return c, o.tanh(c) * o.sigmoid(g)

        return o.cross_entropy(o.fold(cell, (zeros, zeros), xs)[1] @ p[2] + p[3], y)

    weights = dense_stack(64 + width, 4 * width) + dense_stack(width, 10)
    return model, weights, [normal(32, batch, 64), 0 * normal(batch, width), ids(10, batch)]


@workload((1.6, 1.2), "adam")
def cnn_train(n):
    a, b = n(32), n(64)

    def model(o, p, x, y):
        x = o.max_pool(o.relu(o.conv(x, p[0], p[1], 1)))
        x = o.max_pool(o.relu(o.conv(x, p[2], p[3], 1)))
        return o.cross_entropy(forward(p[4:], o.reshape(x, [-1, 49 * b]), o.relu), y)

    weights = [weight(5, 5, 1, a), normal(a) / 100, weight(5, 5, a, b), normal(b) / 100]
    inputs = [normal(n(64), 28, 28, 1), ids(10, n(64))]
    return model, weights + dense_stack(49 * b, 512, 10), inputs


@workload((1.7, 1.25), "adam")
def transformer_train(n):
    batch, length, heads, depth = n(8), n(64), 4, n(64)
    width = heads * depth

    def model(o, p, x, y):
        def norm(x):
            x = x - o.sum(x) / width
            return x * o.rsqrt(o.sum(x * x) / width + 1e-5)

        def by_head(x):
            return o.transpose(o.reshape(x, [batch, length, heads, depth]), [0, 2, 1, 3])

        for block in (p[0:8], p[8:16]):
            q, k, v = [by_head(t) for t in o.split(norm(x) @ block[0] + block[1], 3)]
            mixed = o.softmax(q @ o.transpose(k, [0, 1, 3, 2]) * depth**-0.5) @ v
            x = x + o.reshape(o.transpose(mixed, [0, 2, 1, 3]), [-1, width]) @ block[2] + block[3]
            x = x + forward(block[4:], norm(x), o.relu)
        return o.cross_entropy(x @ p[16] + p[17], y)

    weights = []
    for _ in range(2):
        weights += dense_stack(width, 3 * width) + dense_stack(width, width)
        weights += dense_stack(width, 4 * width, width)
    inputs = [normal(batch * length, width), ids(100, batch * length)]
    return model, weights + dense_stack(width, 100), inputs


@workload((1.35, 1.2), frozen=True)
def resnet_infer(n):
    widths = [n(64), n(64), n(128), n(256), n(512)]

    def model(o, p, x):
        layers = iter(zip(p[::2], p[1::2]))
        x = o.max_pool(o.relu(o.conv(x, *next(layers), 2)))
        for stage in range(4):
            x = o.relu(o.conv(x, *next(layers), 2 if stage else 1))
            x = o.relu(x + o.conv(x, *next(layers), 1))
            x = o.relu(x + o.conv(o.relu(o.conv(x, *next(layers), 1)), *next(layers), 1))
        w, b = next(layers)
        return o.reshape(o.sum(o.transpose(o.reshape(x, [49, -1]), [1, 0])), [1, -1]) @ w + b

    weights = [weight(7, 7, 3, widths[0]), normal(widths[0]) / 100]
    for before, after in zip(widths, widths[1:]):
        for fan_in in (before, after, after, after):
            weights += [weight(3, 3, fan_in, after), normal(after) / 100]
    return model, weights + dense_stack(widths[-1], 1000), [normal(1, 224, 224, 3)]


@workload((1.15, 1.0))
def matmul(n):
    return lambda o, p, x: x @ p[0], [weight(n(1024), n(1024))], [normal(n(1024), n(1024))]
