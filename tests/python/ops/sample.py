"""One call of one op, and what it should give. The files of samples/ list these in SAMPLES."""

import zlib

import numpy as np


class Sample:
    """`Sample("Pow", np.power, x=uniform(2, 3), y=uniform(3))`.

    The keywords are those of the op's function in `tf.raw_ops`. An input that is a NumPy array, or
    a list of them, is also tried as a feed, and is differentiated if it is real or complex.
    `reference` is the output, or a function of the inputs, in the op's order, that returns it. It
    is a tuple or list for several outputs, in which None stands for any value.
    """

    def __init__(self, op, reference, /, **arguments):
        self.op = op
        self.reference = reference
        self.arguments = arguments
        self.tolerance = None
        self.varied = None
        self.outputs = None
        self.order = 2

    def within(self, tolerance):
        """Allow this error in the values, relative and absolute, in place of the dtype's usual."""
        self.tolerance = tolerance
        return self

    def varying(self, *inputs, order=2, outputs=None):
        """Differentiate by these inputs alone, or by none, and up to this order.

        `outputs` is how many of the first outputs to differentiate, if the rest only serve the
        op's own gradient.
        """
        self.varied = inputs
        self.outputs = outputs
        self.order = order
        return self


def as_array(value):
    """A fetched value as an array. NumPy's own string type would drop zeros from the end."""
    return np.asarray(value, object if isinstance(value, bytes) else None)


def uniform(*shape, low=0.1, high=0.9, dtype=np.float64, seed=0):
    """Numbers that are the same for the same arguments."""
    random = np.random.default_rng(zlib.crc32(repr((shape, low, high, seed)).encode()))
    values = random.uniform(low, high, shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * random.uniform(low, high, shape)
    return np.asarray(values, dtype)


def signed(*shape, dtype=np.float64, seed=0):
    """Numbers of either sign, away from zero, where many functions have a kink."""
    signs = np.sign(uniform(*shape, low=-1, high=1, seed=seed))
    return np.asarray(signs * uniform(*shape, high=2, dtype=dtype, seed=seed), dtype)
