"""Runs each op's samples, and holds the registry to having a test for every op."""

import ast
from pathlib import Path

import numpy as np
import pytest
from finite_differences import check_gradients, is_inexact
from sample import as_array
from sample_calls import SAMPLES, call, inputs_of, is_array

import headrace as tf
from headrace import _core

HERE = Path(__file__).parent
TOLERANCES = {2: 1e-2, 4: 1e-5, 8: 1e-10}  # by the size of a real number


def has_gradient(op):
    return _core.op_support(op)[0]


def arrays_to_vary(sample):
    return [
        (key, array)
        for key, value in inputs_of(sample).items()
        if sample.varied is None or key in sample.varied
        for array in (value if isinstance(value, list) else [value])
        if is_array(array) and array.dtype.kind in "fc" and array.real.itemsize >= 4 and array.size
    ]


def assert_matches(actual, expected, tolerance):
    assert np.shape(actual) == np.shape(expected)
    actual = as_array(actual)
    if actual.dtype.kind in "OS":
        assert actual.tolist() == np.asarray(expected, object).tolist()
    elif is_inexact(actual.dtype):
        tolerance = tolerance or TOLERANCES[actual.real.itemsize]
        wide = [np.asarray(array).astype(complex) for array in (actual, expected)]
        np.testing.assert_allclose(*wide, rtol=tolerance, atol=tolerance)
    else:
        plain = actual[actual.dtype.names[0]] if actual.dtype.names else actual
        assert plain.tolist() == np.asarray(expected).tolist()


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.op)
def test_values(sample, session):
    expected = sample.reference
    if callable(expected):
        expected = expected(*inputs_of(sample).values())
    feeds = {}

    def fed(_, array):
        tensor = tf.placeholder(tf.constant(array).dtype)
        feeds[tensor] = array
        return tensor

    def late(key, array):
        """The compiler cannot know the shape of a reshape to a fed shape."""
        return tf.reshape(fed(key, array), fed(key, np.int32(array.shape)))

    for convert in (lambda _, array: array, fed, late):
        outputs = call(sample, convert)
        references = [expected] if len(outputs) == 1 else expected
        values = session.run(outputs, feeds)
        for output, value, reference in zip(outputs, values, references, strict=True):
            assert output.shape.is_compatible_with(np.shape(value))
            if reference is not None:
                assert_matches(value, reference, sample.tolerance)


DIFFERENTIATED = [s for s in SAMPLES if has_gradient(s.op) and arrays_to_vary(s)]


@pytest.mark.parametrize("static_shapes", [True, False], ids=["static", "dynamic"])
@pytest.mark.parametrize("sample", DIFFERENTIATED, ids=lambda sample: sample.op)
def test_gradients(sample, static_shapes):
    varied = arrays_to_vary(sample)

    def function(*tensors):
        remaining = [(*pair, tensor) for pair, tensor in zip(varied, tensors, strict=True)]

        def convert(key, array):
            if remaining and remaining[0][0] == key and remaining[0][1] is array:
                return remaining.pop(0)[2]
            return array

        return call(sample, convert)[: sample.outputs]

    arrays = [array for _, array in varied]
    check_gradients(function, *arrays, order=sample.order, static_shapes=static_shapes)


def marked_ops():
    """The ops in `pytest.mark.ops` marks, and those whose gradients the marked tests check."""
    run, differentiated = set(), set()
    for path in HERE.parent.rglob("test_*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "ops":
                ops = {ast.literal_eval(argument) for argument in node.args}
                run |= ops
                if any(ast.literal_eval(keyword.value) for keyword in node.keywords):
                    differentiated |= ops
    return run, differentiated


def test_every_op_and_every_gradient_has_a_test():
    run, differentiated = marked_ops()
    run |= {sample.op for sample in SAMPLES}
    differentiated |= {sample.op for sample in DIFFERENTIATED}
    ops = dir(tf.raw_ops)
    untested = " ".join(op for op in ops if op not in run)
    unchecked = " ".join(op for op in ops if has_gradient(op) and op not in differentiated)
    assert not untested + unchecked, f"No test: {untested}\nNo gradient test: {unchecked}"
