"""Holds the vectorized functions to the table in docs/accuracy.md.

As a script, it prints the errors that it finds in a much larger sample.
"""

import math
import re
from pathlib import Path

import numpy as np
import pytest

import headrace as tf

DTYPES = [np.float32, np.float64]
SELU_SCALE = np.longdouble("1.0507009873554804934193349852946")
SELU_DEPTH = np.longdouble("1.7580993408473768599402175208123")
EXACT = {
    "Sqrt": np.sqrt,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Reciprocal": lambda x: 1 / x,
    "Pow": np.power,
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Log": np.log,
    "Log1p": np.log1p,
    "Sin": np.sin,
    "Cos": np.cos,
    "Erf": np.vectorize(math.erf, otypes=[float]),
    "Tanh": np.tanh,
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Softsign": lambda x: x / (1 + abs(x)),
    "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "Selu": lambda x: np.where(x < 0, SELU_DEPTH * np.expm1(x), SELU_SCALE * x),
}
# These subtract 1 from exp(x), so their error counts in ULPs of 1 where they are smaller than that.
CANCELLING = {"Elu", "Selu"}


def documented_bounds():
    """{(op, dtype): ULPs}, from rows that start as "| `Exp` | 1.5 | 2 |" does."""
    page = (Path(__file__).parents[3] / "docs" / "accuracy.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| (\S+) \| (\S+) \|", page, re.MULTILINE)
    return {
        (op, dtype): float(cell)
        for op, *cells in rows
        for dtype, cell in zip(DTYPES, cells, strict=True)
        if cell != "libm"
    }


def arguments(dtype, count):
    """Normal numbers: of every exponent, of ordinary sizes, and up to exp's overflow."""
    random, info = np.random.default_rng(0), np.finfo(dtype)
    sizes = [
        np.ldexp(random.uniform(1, 1.999, count), random.integers(info.minexp, info.maxexp, count)),
        2 ** random.uniform(-14, 17, count),
        random.integers(1, 1 << 20, count) * (np.pi / 2),  # the zeros of sin and cos
        *(random.uniform(0, limit, count) for limit in (2, 10, 1.01 * np.log(float(info.max)))),
    ]
    return (np.concatenate(sizes) * random.choice([-1, 1], len(sizes) * count)).astype(dtype)


def worst_error(op, dtype, count):
    """The largest error in ULPs, and its argument, among the results that are normal numbers."""
    operands, info = [arguments(dtype, count)], np.finfo(dtype)
    if op == "Pow":
        operands.append(np.resize(dtype([2, 3, 0.5, -1, 1.7, -4.25, 11]), operands[0].shape))
    with tf.Graph().as_default() as graph, tf.Session() as session:
        holes = [tf.placeholder(dtype) for _ in operands]
        feed = dict(zip(holes, operands, strict=True))
        actual = session.run(graph.create_op(op, holes).outputs[0], feed)
    wide = np.float64 if dtype is np.float32 else np.longdouble
    with np.errstate(all="ignore"):
        exact = EXACT[op](*(x.astype(wide) for x in operands))
        size = np.maximum(abs(exact), op in CANCELLING)
        errors = abs(actual - exact) / np.ldexp(wide(info.eps), np.frexp(size)[1] - 1)
    errors[~((size >= info.smallest_normal) & (size <= info.max))] = 0
    worst = np.argmax(errors)  # a NaN, if there is one
    return float(errors[worst]), operands[0][worst]


def test_every_function_has_a_bound():
    assert {op for op, _ in documented_bounds()} == set(EXACT)


@pytest.mark.parametrize(("op", "dtype"), documented_bounds())
def test_the_error_is_within_its_bound(op, dtype):
    error, argument = worst_error(op, dtype, 4000)
    assert error <= documented_bounds()[op, dtype], f"at {argument!r}"


if __name__ == "__main__":
    for op, dtype in documented_bounds():
        error, argument = worst_error(op, dtype, 200_000)
        print(f"{op:12}{dtype.__name__}{error:10.2f} ULPs at {argument}")
