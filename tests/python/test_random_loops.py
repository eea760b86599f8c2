"""Seeded random programs with loops. One script both computes with NumPy and builds a graph.

They mix nested loops and conditionals, loop variables that swap places or change shape, invariants,
tensor arrays, devices, and variables that the loops write.
"""

import contextlib

import numpy as np
import pytest

import headrace as tf

SIZE = 3


class Model:
    """Does each step at once."""

    math = np

    def __init__(self, starts):
        self.states = list(starts)

    def device(self, _index):
        return contextlib.nullcontext()

    def given(self, array, _is_fed):
        return array

    def row_sums(self, x):
        return x.sum(0, keepdims=True)

    def join(self, x, y):
        return np.concatenate([x, y])

    def read(self, index):
        return self.states[index] if self.states else np.eye(SIZE)

    def add_to(self, index, x):
        if self.states:
            self.states[index] = self.states[index] + x

    def choose(self, predicate, if_true, if_false):
        return if_true() if predicate else if_false()

    def repeat(self, count, body, state):
        history = np.zeros((SIZE, SIZE))
        for i in range(count):
            state = body(i, state)
            history = history + state[0]
        return state, history


class Builder:
    """Adds each step to the graph. The uses of variables form one chain, whose end is `turn`."""

    math = tf

    def __init__(self, starts, devices):
        self.devices = devices
        self.feed = {}
        self.variables = [tf.Variable(x, use_resource=i == 0) for i, x in enumerate(starts)]
        self.turn = tf.constant(0)

    def device(self, index):
        return tf.device(f"/cpu:{index % self.devices}")

    def given(self, array, is_fed):
        if not is_fed:
            return tf.constant(array)
        with tf.control_dependencies(None):
            hole = tf.placeholder(array.dtype, [None] * array.ndim)
        self.feed[hole] = array
        return hole

    def row_sums(self, x):
        return tf.reduce_sum(x, 0, keepdims=True)

    def join(self, x, y):
        return tf.concat([x, y], 0)

    def in_turn(self, action):
        with tf.control_dependencies([self.turn + 0]):
            result = action()
        with tf.control_dependencies([result]):
            self.turn = self.turn + 0
        return result

    def read(self, index):
        if not self.variables:
            return tf.constant(np.eye(SIZE))
        return self.in_turn(lambda: tf.identity(self.variables[index]))

    def add_to(self, index, x):
        if self.variables:
            self.in_turn(lambda: self.variables[index].assign_add(x).op)

    def choose(self, predicate, if_true, if_false):
        before = self.turn

        def branch(compute):
            self.turn = before
            return compute(), self.turn

        result, self.turn = tf.cond(predicate, lambda: branch(if_true), lambda: branch(if_false))
        return result

    def repeat(self, count, body, state):
        def step(i, turn, history, *state):
            self.turn = turn
            state = body(i, state)
            return i + 1, self.turn, history.write(i, state[0]), *state

        history = tf.TensorArray(tf.float64, count, element_shape=[SIZE, SIZE])
        start = (0, self.turn, history, *state)
        invariants = [tf.TensorShape(dims) for dims in ([], [], None, *[None] * len(state))]
        _, self.turn, history, *state = tf.while_loop(
            lambda i, *_: i < count, step, start, invariants
        )
        return state, tf.reduce_sum(history.stack(), 0)


class Script:
    """A block of steps, which its seed fixes. Every value is a square matrix."""

    def __init__(self, on, seed, values, counters, depth):
        self.on, self.random, self.depth = on, np.random.RandomState(seed), depth
        self.values, self.counters = list(values), counters

    def pick(self, items):
        return items[self.random.randint(len(items))]

    def operand(self):
        return self.pick(self.pick([self.values, self.values[-3:]]))

    def number(self, limit):
        if self.counters and self.random.rand() < 0.5:
            return self.pick(self.counters) % limit
        return self.on.given(np.array(self.random.randint(limit), np.int32), self.pick([0, 1]))

    def block(self, seed, values=(), counters=()):
        values, counters = [*self.values, *values], [*self.counters, *counters]
        return Script(self.on, seed, values, counters, self.depth - 1).run(5)

    def arithmetic(self):
        m, x, y = self.on.math, self.operand(), self.operand()
        choices = [lambda: m.sin(x) * y, lambda: m.tanh(x @ y), lambda: x - y * 0.5]
        return [self.pick([*choices, lambda: m.transpose(x), lambda: m.reshape(x, [SIZE, SIZE])])()]

    def read(self):
        return [self.on.read(self.random.randint(2))]

    def write(self):
        self.on.add_to(self.random.randint(2), self.on.math.sin(self.operand()))
        return []

    def conditional(self):
        first, second = self.random.randint(1 << 30, size=2)
        sides = (lambda: self.block(first).operand(), lambda: self.block(second).operand())
        return [self.on.choose(self.number(2) > 0, *sides)]

    def loop(self):
        seed, grows = self.random.randint(1 << 30), self.random.rand() < 0.3

        def body(i, state):
            *squares, rows = state
            inner = self.block(seed, [*squares, squares[0] + self.on.row_sums(rows)], [i])
            squares = [inner.pick([inner.operand(), *squares[1:]]) for _ in squares]
            return [*squares, self.on.join(rows, inner.operand()) if grows else rows]

        start = [self.operand() for _ in range(4)]
        (*squares, rows), history = self.on.repeat(self.number(4), body, start)
        return [*squares, self.on.math.cos(history + self.on.row_sums(rows))]

    def run(self, steps):
        kinds = [self.arithmetic] * 3 + [self.read, self.write]
        for _ in range(steps):
            with self.on.device(self.random.randint(3)):
                nested = [self.loop, self.conditional] if self.depth > 0 else []
                self.values += self.pick(kinds + nested)()
        return self


def matrices(seed, count):
    return np.random.RandomState(seed).uniform(-1, 1, (count, SIZE, SIZE))


def play(on, seed, inputs):
    script = Script(on, seed, inputs, [], 2)
    script.values += script.run(3).loop()
    return [*script.run(3).values[-6:], on.read(0), on.read(1)]


def run(builder, fetches):
    config = tf.ConfigProto(device_count={"CPU": builder.devices})
    with tf.Session(config=config) as session:
        results = []
        for _ in range(2):  # the second run replays the plan, over the memory of the first
            session.run(tf.global_variables_initializer())
            results.append(session.run(fetches, builder.feed))
    np.testing.assert_equal(results[0], results[1])
    return results[0]


@pytest.mark.parametrize("seed", range(20))
def test_loops_compute_what_the_script_says(seed, monkeypatch):
    starts, inputs = np.split(matrices(seed, 5), [2])
    builder = Builder(starts, devices=1 + 2 * (seed % 2))
    fetches = play(builder, seed, map(builder.given, inputs, [True, True, False]))

    results = run(builder, fetches)
    np.testing.assert_allclose(results, play(Model(starts), seed, inputs), rtol=1e-7, atol=1e-7)
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "0")
    np.testing.assert_equal(run(builder, fetches), results)


@pytest.mark.parametrize("seed", range(6))
def test_their_gradients_match_finite_differences(seed, monkeypatch):
    inputs, direction = np.split(matrices(seed, 6), 2)
    builder = Builder([], devices=1 + 2 * (seed % 2))
    xs = [builder.given(x, is_fed=True) for x in inputs]
    gradients = tf.gradients(play(builder, seed, xs), xs, unconnected_gradients="zero")

    results = run(builder, gradients)
    above, below = (np.sum(play(Model([]), seed, inputs + h * direction)) for h in (1e-6, -1e-6))
    np.testing.assert_allclose(np.vdot(results, direction), (above - below) / 2e-6, 1e-4, 1e-6)
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "0")
    np.testing.assert_equal(run(builder, gradients), results)
