import numpy as np
import pytest

import headrace as tf
from headrace import raw_ops


@pytest.fixture
def x():
    with tf.Graph().as_default():
        yield tf.placeholder(tf.float32, [2, 2], name="x")


def test_every_registered_op_has_a_function():
    names = dir(raw_ops)
    assert {"MatMul", "Const", "NoOp"} <= set(names)
    assert [getattr(raw_ops, name).__name__ for name in names] == names
    assert not hasattr(raw_ops, "NoSuchOp")


def test_python_values_become_constants_in_the_ops_scope(x):
    total = raw_ops.Sum(input=x, axis=np.array([0]), name="total")
    joined = raw_ops.ConcatV2(values=[[[1, 2]], x], axis=0)
    inputs = [total.op.inputs[1], *joined.op.inputs]
    assert [(t.name, t.dtype.name) for t in inputs] == [
        ("total/reduction_indices:0", "int32"),
        ("ConcatV2/values_0:0", "float32"),
        ("x:0", "float32"),
        ("ConcatV2/axis:0", "int32"),
    ]


def test_results_follow_the_signature(x):
    assert isinstance(raw_ops.NoOp(), tf.Operation)
    assert [t.name for t in raw_ops.Split(axis=0, value=x, num_split=1)] == ["Split:0"]
    assert raw_ops.Switch(data=x, pred=True).output_true.name == "Switch:1"


def test_none_means_an_attributes_default(x):
    assert raw_ops.MatMul(a=x, b=x, transpose_a=None).op.get_attr("transpose_a") is False


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: raw_ops.Add(x=x), TypeError, "needs the argument 'y'"),
        (lambda x: raw_ops.Add(x=x, y=x, z=1), TypeError, "no argument 'z'"),
        (lambda x: raw_ops.Add(x=x, y=tf.constant(1)), TypeError, "'y' must be float32"),
        (lambda x: raw_ops.Add(x=x, y=tf.Variable(1)), TypeError, "'y' must be float32"),
        (lambda x: raw_ops.Add(x=1, y=2.5), TypeError, "Expected int32.*test_raw_ops.py"),
        (lambda x: raw_ops.Add(x=x, y=None), ValueError, "None"),
        (lambda x: raw_ops.Exp(x=1), TypeError, "'x' is int32"),
        (lambda x: raw_ops.AddN(inputs=x), TypeError, "must be a list"),
        (lambda x: raw_ops.AddN(inputs=[]), ValueError, "AddN"),
        (lambda x: raw_ops.Assign(ref=x, value=x), TypeError, "must be a variable"),
        (lambda x: raw_ops.MatMul(a=x, b=x, transpose_a=1), TypeError, "expected a bool"),
        (lambda x: raw_ops.Shape(input=x, out_type=tf.float32), TypeError, "'out_type'"),
        (lambda x: raw_ops.Squeeze(input=x, axis=1), TypeError, "expected a list"),
        (lambda x: raw_ops.Split(axis=0, value=x, num_split=0), ValueError, "num_split"),
        (lambda x: raw_ops.Split(axis=0, value=x, num_split=2**70), ValueError, "64 bits"),
        (lambda x: raw_ops.Placeholder(dtype=tf.int32, shape=[-1]), ValueError, "'shape'"),
        (lambda x: raw_ops.Placeholder(dtype=tf.int32, shape=[2**70]), ValueError, "64 bits"),
    ],
)
def test_mistakes(x, call, error, message):
    with pytest.raises(error, match=message):
        call(x)
    assert tf.constant(0, name="after").name == "after:0"
