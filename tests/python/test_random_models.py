"""Seeded random models, with their gradients and updates, against the plan that is not optimized.

They have the patterns that passes rewrite, in sizes that reach the vector loops, the edges of
tiles and the thread pool: products with biases and activations, transposes, reductions of chains,
broadcasts, rows of tables, and loops that share their weights.
"""

import numpy as np
import pytest

import headrace as tf

ROWS = [1, 6, 40, 258]
WIDTHS = [1, 2, 8, 18, 64, 130]
ACTIVATIONS = [tf.identity, tf.nn.relu, tf.tanh, tf.sigmoid, tf.nn.softplus, lambda x: x * 0.5 + 1]
REDUCTIONS = [tf.reduce_sum, tf.reduce_mean, tf.reduce_max]
OPTIMIZERS = [tf.train.GradientDescentOptimizer, tf.train.AdamOptimizer]


class Model:
    """Every value is a matrix with the same number of rows, and elements of about unit size."""

    def __init__(self, seed):
        self.random = np.random.RandomState(seed)
        self.dtype = self.pick([np.float32, np.float32, np.float64])
        self.rows, self.feed = self.pick(ROWS), {}
        self.values = [self.fed(self.normal(self.rows, self.pick(WIDTHS))) for _ in range(2)]

    def pick(self, items):
        return items[self.random.randint(len(items))]

    def normal(self, *shape):
        return np.asarray(self.random.standard_normal(shape), self.dtype)

    def fed(self, array):
        hole = tf.placeholder(array.dtype, [self.pick([None, len(array)]), *array.shape[1:]])
        self.feed[hole] = array
        return hole

    def weight(self, *shape, size=1.0):
        return tf.Variable(self.normal(*shape) * size, use_resource=self.pick([False, True]))

    def dense(self, x, width=None):
        depth, width = int(x.shape[1]), width or self.pick(WIDTHS)
        flip_x, flip_w = self.pick([False, True]), self.pick([False, True])
        w = self.weight(*((width, depth) if flip_w else (depth, width)), size=depth**-0.5)
        if flip_w and self.pick([False, True]):
            w, flip_w = tf.transpose(w), False
        y = tf.matmul(tf.transpose(x) if flip_x else x, w, flip_x, flip_w)
        add = self.pick([tf.nn.bias_add, tf.add, tf.subtract, lambda y, b: b + y, lambda y, _: y])
        self.values += [y] * (self.random.rand() < 0.2)
        return self.pick(ACTIVATIONS)(add(y, self.weight(width)))

    def residual(self, x):
        return self.pick(ACTIVATIONS)(x + self.dense(self.pick(self.values), int(x.shape[1])))

    def broadcast(self, x):
        width = int(x.shape[1])
        other = self.weight(*self.pick([(), (width,), (1, width), (self.rows, 1)]))
        combine = self.pick([tf.add, tf.multiply, tf.maximum, tf.squared_difference])
        return tf.tanh(combine(*self.pick([(x, other), (other, x)])))

    def reduction(self, x):
        inner = self.pick([x, x * x, tf.tanh(x) * x + 1])
        reduced = self.pick(REDUCTIONS)(inner, self.pick([0, 1, -1, None]), keepdims=True)
        return self.pick([x - tf.tanh(reduced), x * tf.rsqrt(reduced * reduced + 1)])

    def gates(self, x):
        a, b = tf.split(self.dense(tf.concat([x, self.pick(self.values)], 1), 36), 2, 1)
        return tf.sigmoid(a + 1) * tf.tanh(b)

    def attention(self, x):
        heads = [tf.reshape(self.dense(x, 8), [-1, 2, 4]) for _ in range(3)]
        q, k, v = (tf.transpose(each, [1, 0, 2]) for each in heads)
        mixed = tf.nn.softmax(q @ tf.transpose(k, [0, 2, 1]) * 0.5) @ v
        return tf.reshape(tf.transpose(mixed, [1, 0, 2]), [-1, 8])

    def lookup(self, x):
        ids = self.fed(self.random.randint(50, size=self.rows))
        return x * tf.gather(self.weight(50, int(x.shape[1])), ids)

    def slope(self, x):
        return tf.gradients(tf.tanh(self.dense(x)), x)[0]

    def loop(self, x):
        width, steps = int(x.shape[1]), self.pick([1, 3])
        w, b = self.weight(width, width, size=width**-0.5), self.weight(width)
        inputs = tf.TensorArray(x.dtype, steps).unstack(self.weight(steps, width))

        def step(i, state):
            return i + 1, tf.reshape(tf.tanh(state @ w + b) + inputs.read(i), [-1, width])

        shapes = [tf.TensorShape([]), tf.TensorShape([None, width])]
        return tf.while_loop(lambda i, _: i < steps, step, (0, x), shapes)[1]

    def build(self, loops):
        kinds = [self.dense, self.residual, self.broadcast, self.reduction] * 2
        kinds += [self.gates, self.attention, self.lookup, self.slope]
        for i in range(8):
            kind = self.loop if loops and i == 4 else self.pick(kinds)
            self.values.append(kind(self.pick(self.values[-2:])))
        loss = tf.add_n([tf.reduce_mean(tf.square(x)) for x in self.values[-4:]])
        optimizer = self.pick(OPTIMIZERS)(1e-3)
        pairs = [pair for pair in optimizer.compute_gradients(loss) if pair[0] is not None]
        gradient = tf.convert_to_tensor(self.pick(pairs)[0])
        return [loss, self.pick(self.values), gradient], optimizer.apply_gradients(pairs)


def train(model, fetches, update, threads):
    """The results of two steps, and the weights after them."""
    with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session:
        session.run([variable.initializer for variable in tf.global_variables()])
        first, second = (session.run([fetches, update], model.feed)[0] for _ in range(2))
        return [*first, *second, *session.run(tf.trainable_variables())]


@pytest.mark.parametrize("seed", range(48))
def test_passes_and_threads_change_no_result(seed, monkeypatch):
    model = Model(seed)
    fetches, update = model.build(loops=seed % 4 == 0)

    results = train(model, fetches, update, threads=3)
    assert all(np.isfinite(result).all() for result in results)
    np.testing.assert_equal(train(model, fetches, update, threads=1), results)
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "0")
    unoptimized = train(model, fetches, update, threads=3)
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "1")
    np.testing.assert_equal(train(model, fetches, update, threads=3), unoptimized)
    # By default many rows are summed block by block, which rounds differently.
    rounding = 512 * np.finfo(model.dtype).eps if model.rows == max(ROWS) else 0
    for result, plain in zip(results, unoptimized, strict=True):
        tolerance = rounding * (np.abs(plain).max() + 1e-3)
        np.testing.assert_allclose(result, plain, rtol=0, atol=tolerance, strict=True)
