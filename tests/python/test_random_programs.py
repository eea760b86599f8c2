"""Seeded random programs, against a NumPy model of the same steps.

They mix what the compiler's passes must get right together: broadcasts, views, shapes that depend
on data, conditionals, devices, and reads of variables that the same run writes.
"""

import numpy as np
import pytest

import headrace as tf

SIZE = 3
UNARY = [
    (tf.tanh, np.tanh),
    (tf.negative, np.negative),
    (tf.identity, np.array),
    (tf.transpose, np.transpose),
    (lambda x: tf.reshape(x, tf.shape(x)), np.array),
    (lambda x: tf.reduce_mean(x, 0, keepdims=True), lambda x: x.mean(0, keepdims=True)),
    (lambda x: tf.reduce_sum(x, 1, keepdims=True), lambda x: x.sum(1, keepdims=True)),
]
BINARY = [
    (tf.add, np.add),
    (tf.maximum, np.maximum),
    (lambda x, y: tf.sin(x * y), lambda x, y: np.sin(x * y)),
    (lambda x, y: tf.cast(x < y + 0.1, tf.float64) - y, lambda x, y: (x < y + 0.1) - y),
]


class Program:
    """Builds a graph, and beside each tensor the value that it must have.

    All writes to the variables form one chain. A read follows some link of that chain, or none,
    and must see exactly the writes up to that link.
    """

    def __init__(self, seed, devices):
        self.random = np.random.RandomState(seed)
        self.devices = devices
        self.feed = {}
        self.values = [self.fed(shape) for shape in ((SIZE, SIZE), (1, SIZE), (SIZE, 1), (1, 1))]
        self.square = self.fed_exactly(np.int32([SIZE, SIZE]))
        starts = [self.random.uniform(-1, 1, (SIZE, SIZE)) for _ in range(3)]
        self.variables = []
        for i, start in enumerate(starts):
            with self.somewhere():
                self.variables.append(tf.Variable(start, use_resource=i == 0))
        self.links = [([], starts)]

    def fed_exactly(self, array):
        hole = tf.placeholder(array.dtype, [None] * array.ndim)
        self.feed[hole] = array
        return hole

    def fed(self, shape):
        array = self.random.uniform(-1, 1, shape)
        return self.fed_exactly(array), array

    def pick(self, items):
        return items[self.random.randint(len(items))]

    def somewhere(self):
        return tf.device(f"/cpu:{self.random.randint(self.devices)}")

    def unary(self, depth):
        (build, model), (x, array) = self.pick(UNARY), self.operand(depth)
        return build(x), model(array)

    def binary(self, depth):
        (build, model), (x, a), (y, b) = self.pick(BINARY), self.operand(depth), self.operand(depth)
        return build(x, y), model(a, b)

    def product(self, depth):
        (x, a), (y, b) = self.full(depth), self.full(depth)
        return tf.tanh(x @ y), np.tanh(a @ b)

    def full(self, depth):
        x, array = self.operand(depth)
        shape = self.pick([self.square, [SIZE, SIZE]])
        return tf.broadcast_to(x, shape), np.broadcast_to(array, (SIZE, SIZE))

    def read(self, _depth):
        (after, states), index = self.pick(self.links), self.random.randint(len(self.variables))
        with tf.control_dependencies(after):
            return self.pick([tf.identity, lambda v: v * 1.0])(self.variables[index]), states[index]

    def conditional(self, depth):
        taken = np.array(self.random.rand() < 0.5)
        predicate = self.pick([self.fed_exactly, tf.constant])(taken)
        arrays = {}

        def branch(side):
            # A read in a branch would also follow whatever the branch's inputs do.
            x, arrays[side] = self.pick([self.unary, self.binary, self.product])(depth)
            return x

        return tf.cond(predicate, lambda: branch(True), lambda: branch(False)), arrays[bool(taken)]

    def operand(self, depth):
        if depth == 0 or self.random.rand() < 0.6:
            return self.pick(self.values[-8:])
        with self.somewhere():
            return self.pick([self.unary, self.binary, self.conditional])(depth - 1)

    def write(self):
        (after, states), index = self.links[-1], self.random.randint(len(self.variables))
        (x, array), variable, states = self.full(1), self.variables[index], list(states)
        replace = self.random.rand() < 0.5
        with tf.control_dependencies(after):
            written = variable.assign(x) if replace else variable.assign_add(x)
        states[index] = array if replace else states[index] + array
        self.links.append(([written.op], states))

    def grow(self):
        if self.random.rand() < 0.15:
            return self.write()
        makers = [self.unary, self.binary, self.binary, self.product, self.read, self.conditional]
        with self.somewhere():
            return self.values.append(self.pick(makers)(2))

    def finish(self):
        """Grows it, and returns some tensors with the last write, and the tensors' values."""
        for _ in range(40):
            self.grow()
        after, states = self.links[-1]
        wanted = [self.pick(self.values) for _ in range(6)] + self.values[-2:]
        wanted += zip(self.variables[1:], states[1:], strict=True)
        return [[tensor for tensor, _ in wanted], after], [array for _, array in wanted]


def run(program, fetches, **config):
    config = tf.ConfigProto(device_count={"CPU": program.devices}, **config)
    with tf.Session(config=config) as session:
        results = []
        for _ in range(2):  # the second run replays the plan, over the memory of the first
            session.run(tf.global_variables_initializer())
            results.append(session.run(fetches, program.feed))
    np.testing.assert_equal(results[0], results[1])
    return results[0]


@pytest.mark.parametrize("devices", [1, 3])
@pytest.mark.parametrize("seed", range(60))
def test_a_plan_computes_what_the_program_says(seed, devices, monkeypatch):
    with tf.Graph().as_default():
        program = Program(seed, devices)
        fetches, arrays = program.finish()
        results = run(program, fetches)
        for result, array in zip(results[0], arrays, strict=True):
            np.testing.assert_allclose(result, array, rtol=1e-9, atol=1e-9)
        np.testing.assert_equal(run(program, fetches, inter_op_parallelism_threads=1), results)
        monkeypatch.setenv("HEADRACE_OPTIMIZE", "0")
        np.testing.assert_equal(run(program, fetches), results)
