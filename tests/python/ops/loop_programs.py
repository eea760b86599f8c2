"""Loops of many kinds, each a function of an n-by-3 matrix `x` and a 3-by-3 matrix `w`."""

import numpy as np

import headrace as tf


def repeat(count, body, *state, **options):
    """Applies `body(i, *state)` `count` times, and returns the final state."""
    return tf.while_loop(
        lambda i, *_: i < count, lambda i, *s: [i + 1, *body(i, *s)], [0, *state], **options
    )[1:]


def recurrent(x, w):
    return repeat(3, lambda i, h: [tf.tanh(tf.matmul(h, w)) * 2], x)


def no_iterations(x, w):
    return repeat(0, lambda i, h: [tf.matmul(h, w) * x], x)


def serial(x, w):
    return repeat(3, lambda i, h: [tf.sin(h) * w[0]], x, parallel_iterations=1)


def swapping(x, w):
    return repeat(4, lambda i, a, b: [b, a * w[0] + tf.sin(b)], x, x + 1)[0]


def idle_variables(x, w):
    return repeat(3, lambda i, a, b, c: [a * w[0], b + a, c * 2], x, x + 1, tf.ones([2]))[0]


def overwritten(x, w):
    return repeat(3, lambda i, a, b, c: [x * w[0], x, c], x, x * x, x)


def growing(x, w):
    shapes = [tf.TensorShape([]), tf.TensorShape([None, 3])]
    return repeat(2, lambda i, h: [tf.concat([h, tf.matmul(h, w)], 0)], x, shape_invariants=shapes)


def unused_output(x, w):
    return repeat(2, lambda i, h: [tf.tile(tf.split(h * w[0], 3, 1)[1], [1, 3])], x)


def gathering(x, w):
    return repeat(4, lambda i, h: [h * tf.gather(w, [i % 3]) + tf.gather(x, [0])], x)


def nested(x, w):
    def inner(i, u):
        return repeat(i, lambda j, v, z: [tf.sin(v) * z + u * w[0], z + v], u, x)[:1]

    return repeat(3, inner, x)


def branching(x, w):
    def body(i, h):
        def early():
            return tf.cond(i < 1, lambda: h * h, lambda: x)

        return [h + tf.cond(i < 2, early, lambda: tf.cos(tf.matmul(h, w)))]

    return repeat(4, body, x)


def fixed_branch(x, w):
    taken = tf.reduce_sum(w * w) > 0
    return repeat(3, lambda i, h: [tf.cond(taken, lambda: h * w[0], lambda: x)], x)


def inside_branches(x, w):
    def either(taken):
        return tf.cond(taken, lambda: recurrent(x, w)[0], lambda: 2 * x)

    size = tf.reduce_sum(w * w)
    return either(size > 0) + either(size < 0)


def loop_in_branch_in_loop(x, w):
    def body(i, h):
        return [tf.cond(tf.equal(i % 2, 1), lambda: recurrent(h, w)[0], lambda: tf.cos(h))]

    return repeat(4, body, x)


def descending(x, w):
    def body(i, h):
        return [h - 0.1 * tf.gradients(tf.cos(h) * w[0], h)[0]]

    return repeat(3, body, x)


def customized(x, w):
    @tf.custom_gradient
    def softplus(x):
        e = tf.exp(x)
        return tf.log(1 + e), lambda dy: dy * (1 - 1 / (1 + e))

    return repeat(3, lambda i, h: [softplus(h * w[0])], x)


def mapping(x, w):
    return tf.map_fn(lambda row: tf.map_fn(lambda r: r * tf.reduce_sum(row), w), x)


def scanning(x, w):
    return tf.scan(lambda a, row: a * row + w[0], x, reverse=True)


def scanning_pairs(x, w):
    return tf.scan(lambda a, row: (a[1] * row, a[0] + row), x, (w[0], np.ones(3)))


def folding(x, w):
    return tf.foldl(lambda a, row: a * row, x) + tf.foldr(lambda a, row: a * row + 1, x, w[0])


def choosing(x, w):
    def body(i, h):
        return [tf.case([(i < 1, lambda: h * h), (i < 2, lambda: h * w[0])], lambda: -h)]

    return repeat(3, body, x)
