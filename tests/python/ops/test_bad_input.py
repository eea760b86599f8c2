"""Spoils each sample in many ways. An op may accept what it gets or raise, but must not crash.

`make check-full` runs this under the sanitizers too, which see what a plain run would survive.
"""

import contextlib
import os
import resource
from pathlib import Path

import numpy as np
import pytest
from sample import as_array
from sample_calls import SAMPLES, call, inputs_of

import headrace as tf

RUN_ERRORS = (
    tf.errors.FailedPreconditionError,
    tf.errors.InvalidArgumentError,
    tf.errors.OutOfRangeError,
    tf.errors.ResourceExhaustedError,
    tf.errors.UnimplementedError,
)
BUILD_ERRORS = (ValueError, TypeError, *RUN_ERRORS)
SPARE_MEMORY = 512 << 20


@pytest.fixture(autouse=True)
def _little_memory():
    """A huge size then fails at once. The address sanitizer has a limit of its own."""
    limits = resource.getrlimit(resource.RLIMIT_AS)
    if "ASAN_OPTIONS" not in os.environ:
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_MEMORY, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, limits)


def with_other_shapes(array):
    yield array[None]
    if array.size:
        yield array.reshape(-1)[:1].reshape(())
    for axis in range(array.ndim):
        yield np.take(array, np.arange(0), axis)
        yield np.concatenate([array, array], axis)
        if array.shape[axis]:
            yield np.take(array, 0, axis)
            yield np.delete(array, 0, axis)


def with_other_values(array):
    if array.dtype.kind == "i":
        limits = np.iinfo(array.dtype)
        values = [0, -1, 100, limits.min, limits.max]
    else:
        values = [0, -1, np.nan, np.inf] if array.dtype.kind in "fc" else []
    for value in values if array.size else []:
        yield np.full_like(array, value)
        for position in {0, array.size - 1}:
            changed = array.copy()
            changed.flat[position] = value
            yield changed


def other_attr_values(value):
    if type(value) is int:
        return [0, -1, -100, 100]
    if isinstance(value, list) and value and type(value[0]) is int:
        last = len(value) - 1
        changed = [[*value[:i], n, *value[i + 1 :]] for i in {last // 2, last} for n in (0, -1, 99)]
        return [[], value[1:], [*value, 1], *changed]
    return []


@pytest.mark.parametrize("sample", [*filter(inputs_of, SAMPLES)], ids=lambda sample: sample.op)
def test_spoiled_inputs(sample, session):
    call(sample, lambda _, array: array)
    op = session.graph.get_operations()[-1]
    arrays = [as_array(value) for value in session.run(list(op.inputs))]
    holes = [tf.placeholder(tensor.dtype) for tensor in op.inputs]
    spoiled = session.graph.create_op(op.type, holes, attrs=op.node_def.attr)
    fetches = spoiled.outputs or spoiled
    good = dict(zip(holes, arrays, strict=True))
    session.run(fetches, good)

    trials = [
        {hole: bad}
        for hole, array in good.items()
        for bad in (*with_other_shapes(array), *with_other_values(array))
    ]
    for axis in (0, -1):
        trials.append({h: np.take(a, np.arange(0), axis) for h, a in good.items() if a.ndim > 1})
    for trial in trials:
        with contextlib.suppress(*RUN_ERRORS):
            session.run(fetches, good | trial)
    session.run(fetches, good)


def attr_trials(sample):
    attrs = sample.arguments.keys() - inputs_of(sample).keys()
    return [{key: bad} for key in sorted(attrs) for bad in other_attr_values(sample.arguments[key])]


@pytest.mark.parametrize("sample", [*filter(attr_trials, SAMPLES)], ids=lambda sample: sample.op)
def test_spoiled_attributes(sample, session):
    for attrs in attr_trials(sample):
        with contextlib.suppress(*BUILD_ERRORS):
            session.run(call(sample, lambda _, array: array, **attrs))
    session.run(call(sample, lambda _, array: array))
