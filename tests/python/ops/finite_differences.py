"""Holds gradients to finite differences."""

import numpy as np

import headrace as tf

DIRECTIONS = 2
# The step, and the error allowed relative to the derivative's scale.
DOUBLE = (1e-6, 1e-5)
SINGLE = (2e-3, 1e-2)


def is_inexact(dtype):
    dtype = tf.as_dtype(dtype)
    return dtype.is_floating or dtype.is_complex


def check_gradients(function, *arrays, order=1, static_shapes=True):
    """Check the gradients of `function(*tensors)`, which returns a tensor or a nest of them.

    Variables are initialized before each run. An input may have no gradient, but one must have.
    Orders above the first are checked as far as the gradient's own ops have gradients.
    """
    arrays = [np.asarray(array) for array in arrays]
    xs = [tf.placeholder(a.dtype, a.shape if static_shapes else [None] * a.ndim) for a in arrays]
    ys = [y for y in tf.nest.flatten(function(*xs)) if is_inexact(y.dtype)]
    initializer = tf.global_variables_initializer()
    random = np.random.default_rng(0)

    with tf.Session() as session:

        def run(fetches, values):
            feeds = dict(zip(xs, values, strict=True))
            session.run(initializer, feeds)
            return session.run(fetches, feeds)

        for derivative in range(order):
            weights = [_noise(random, y) for y in run(ys, arrays)]
            try:
                gradients = tf.gradients(ys, xs, [tf.constant(w) for w in weights])
            except (LookupError, NotImplementedError):
                if derivative == 0:
                    raise
                return
            found = {i: tf.convert_to_tensor(g) for i, g in enumerate(gradients) if g is not None}
            assert found or derivative > 0, "no input has a gradient"
            for i, gradient in run(found, arrays).items():
                assert (gradient.shape, gradient.dtype) == (arrays[i].shape, arrays[i].dtype)
                _compare(lambda v, ys=ys: run(ys, v), arrays, i, weights, gradient, random)
            ys = list(found.values())
            if not ys:
                return


def _noise(random, like):
    noise = random.normal(size=np.shape(like))
    if np.iscomplexobj(like):
        noise = noise + 1j * random.normal(size=np.shape(like))
    return np.asarray(noise, like.dtype)


def _dot(a, b):
    return np.vdot(np.asarray(a, complex), np.asarray(b, complex)).real


def _compare(evaluate, arrays, index, weights, gradient, random):
    is_double = all(a.real.dtype == np.float64 for a in (arrays[index], *weights))
    step, tolerance = DOUBLE if is_double else SINGLE
    for _ in range(DIRECTIONS):
        direction = _noise(random, arrays[index])
        sums = []
        for sign in (1, -1):
            moved = [*arrays[:index], arrays[index] + sign * step * direction, *arrays[index + 1 :]]
            sums.append(sum(map(_dot, weights, evaluate(moved))))
        measured = (sums[0] - sums[1]) / (2 * step)
        claimed = _dot(gradient, direction)
        scale = max(1, np.linalg.norm(np.ravel(gradient)))
        assert abs(measured - claimed) <= tolerance * scale, f"input {index}: {claimed}, {measured}"
