"""What a conformance case is written with. Runs on Python 3.7 and later.

A case is a function of the module under test, `tf`. It runs in a fresh default graph and an
empty working directory, and returns plain data: arrays, numbers, strings, lists, dicts.
"""

import zlib

import numpy as np

CASES = {}
DEFAULT_TOLERANCE = 1e-4


def add(name, function, tol=DEFAULT_TOLERANCE):
    """Register `function(tf)`. Floats may differ by `tol`, relative to the array's scale."""
    if name in CASES:
        raise ValueError("two cases are named " + name)
    CASES[name] = (function, tol)


def case(function=None, tol=DEFAULT_TOLERANCE):
    """Decorator form of `add`: `@case` or `@case(tol=1e-2)`."""
    if function is None:
        return lambda f: case(f, tol)
    add(function.__name__, function, tol)
    return function


def data(shape, dtype="float32", low=-2.0, high=2.0, seed=0):
    """A reproducible array, uniform in [low, high)."""
    state = np.random.RandomState(zlib.crc32(repr((tuple(shape), low, high, seed)).encode()))
    values = np.asarray(state.uniform(low, high, size=shape))
    kind = np.dtype(dtype).kind
    if kind == "b":
        return np.asarray(values > (low + high) / 2)
    if kind == "c":
        values = values + 1j * state.uniform(low, high, size=shape)
    return np.asarray(np.floor(values) if kind in "iu" else values).astype(dtype)


def static(tensor):
    """A tensor's dtype and shape as known while the graph is built."""
    shape = tensor.shape
    return [tensor.dtype.name, None if shape.ndims is None else shape.as_list()]


def nodes(tf):
    """The default graph as [name, op type, inputs] rows."""
    return [[n.name, n.op, list(n.input)] for n in tf.get_default_graph().as_graph_def().node]


def error_of(function):
    """The name of the exception class that `function()` raises, or None."""
    try:
        function()
    except Exception as error:
        return type(error).__name__
    return None


def run(tf, fetches, feed=None):
    """Initialize all variables in a new session, then fetch."""
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        return session.run(fetches, feed)


def op(name, build, *inputs, grad=True, tol=DEFAULT_TOLERANCE):
    """Register a case for `build(tf, *tensors)`, which returns one tensor or a sequence.

    It observes static shapes and values twice, from constants and from placeholders whose first
    dimension is unknown, and with `grad` the gradients for every floating-point input.
    """
    arrays = [np.asarray(value) for value in inputs]

    def outputs(tf, tensors):
        built = build(tf, *tensors)
        return list(built) if isinstance(built, (list, tuple)) else [built]

    def observe(tf):
        folded = outputs(tf, [tf.constant(a) for a in arrays])
        holes = [
            tf.placeholder(tf.as_dtype(a.dtype), (None, *a.shape[1:]) if a.ndim else ())
            for a in arrays
        ]
        fed = outputs(tf, holes)
        feed = dict(zip(holes, arrays))
        seen = {
            "static_const": [static(t) for t in folded],
            "static_fed": [static(t) for t in fed],
            "const": run(tf, folded),
            "fed": run(tf, fed, feed),
        }
        sources = [h for h in holes if h.dtype.is_floating]
        targets = [(t, v) for t, v in zip(fed, seen["fed"]) if t.dtype.is_floating]
        if grad and sources and targets:
            seeds = [tf.cast(data(np.shape(v), seed=99), t.dtype) for t, v in targets]
            gradients = tf.gradients([t for t, _ in targets], sources, grad_ys=seeds)
            seen["grad"] = [
                None if g is None else run(tf, tf.convert_to_tensor(g), feed) for g in gradients
            ]
        return seen

    add(name, observe, tol)
