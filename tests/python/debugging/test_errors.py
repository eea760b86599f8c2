"""What an error says, and the warnings for a program that will never raise one."""

import functools
import inspect
import logging
import re
import threading

import numpy as np
import pytest

import headrace as tf


def here():
    return f"{__file__}:{inspect.currentframe().f_back.f_lineno}"


def message_of(kind, session, fetches, feeds=None):
    with pytest.raises(kind) as caught:
        session.run(fetches, feeds)
    assert len(str(caught.value).splitlines()) <= 20
    return str(caught.value)


def test_a_fused_node_is_named_with_its_own_shapes_and_line(session):
    x, y = tf.placeholder(tf.int32), tf.placeholder(tf.int32)
    quotient, line = tf.floordiv(x + 1, y, "quotient"), here()
    message = message_of(
        tf.errors.InvalidArgumentError, session, quotient * 2, {x: [[1, 2]] * 3, y: [1, 0]}
    )
    assert message.splitlines() == [
        "Integer division by zero",
        "  in node 'quotient' (op: 'FloorDiv') with input shapes: [3,2], [2]",
        f"  created at {line}",
    ]


def test_a_gradient_names_the_line_of_its_forward_op_too(session):
    x, weights = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    y, forward = tf.tanh(x), here()
    (slope,), backward = tf.gradients(y, x, weights), here()
    message = message_of(
        tf.errors.InvalidArgumentError, session, slope, {x: [1, 2], weights: [1, 2, 3]}
    )
    assert "(op: 'TanhGrad') with input shapes: [2], [3]" in message
    assert message.endswith(f"created at {forward}, differentiated at {backward}")
    assert "{}:{}".format(*slope.op.traceback[0]) == backward


def test_a_long_message_keeps_its_two_ends(session):
    def fail():
        raise ValueError("\n".join(f"line {i}" for i in range(100)))

    message = message_of(tf.errors.InvalidArgumentError, session, tf.py_func(fail, [], tf.int32))
    assert re.search(r"(?s)line 0\n.* more lines .*\(op: 'PyFunc'\)", message)


def on_lines_of_their_own(make, count):
    """make(name), from the lines 1 to `count` of a file model.py."""
    made = []
    source = "".join(f"made.append(make(name='n{i}'))\n" for i in range(1, count + 1))
    exec(compile(source, "model.py", "exec"), {"made": made, "make": make})
    return made


def test_every_unfed_placeholder_is_listed_with_its_line(session):
    holes = on_lines_of_their_own(functools.partial(tf.placeholder, tf.float32, [2]), 40)
    message = message_of(
        tf.errors.InvalidArgumentError, session, tf.add_n(holes), {holes[5]: [1, 2]}
    )
    assert message.startswith("You must feed a value for placeholder tensor 'n1' with dtype")
    listed = re.findall(r"'n(\d+)' float32\[2\], created at model.py:\1\b", message)
    assert listed == [str(i) for i in range(2, 41) if i != 6]


@pytest.mark.parametrize(
    ("resource", "opening"),
    [
        (False, "Attempting to use uninitialized value"),
        (True, "Error while reading resource variable"),
    ],
)
def test_every_uninitialized_variable_is_listed_with_its_initializer(session, resource, opening):
    variables = on_lines_of_their_own(
        functools.partial(tf.Variable, 1.0, use_resource=resource), 30
    )
    unused = tf.Variable(1.0, name="unused")
    session.run(variables[3].initializer)
    total = tf.add_n(variables)
    message = message_of(
        tf.errors.FailedPreconditionError, session, [total, tf.is_variable_initialized(unused)]
    )
    assert message.startswith(opening)
    listed = re.findall(r"'n(\d+)', created at model.py:\1\b", message)
    assert listed == [str(i) for i in range(1, 31) if i != 4]
    assert "unused" not in message
    assert "tf.global_variables_initializer()" in message
    assert "local" not in message.splitlines()[-1]

    session.run(tf.global_variables_initializer())
    message = message_of(tf.errors.FailedPreconditionError, session, tf.metrics.mean(total))
    assert "'mean/total', 'mean/count'" in message
    assert message.splitlines()[-1].startswith("Run tf.local_variables_initializer() first")


def test_a_misspelt_name_gets_the_nearest(session, graph):
    with tf.name_scope("import"):
        tf.identity(tf.placeholder(tf.float32, name="images"), "probabilities")
    with pytest.raises(
        KeyError, match=r"refers to a Tensor which does not exist.*'import/images:0'"
    ):
        graph.get_tensor_by_name("images:0")
    with pytest.raises(KeyError, match=r"Operation not in the graph. Did you mean 'import/images'"):
        graph.get_operation_by_name("import/imgaes")
    assert "'import/probabilities:0'" in message_of(ValueError, session, "import/probablities:0")
    assert "'import/images:0'" in message_of(
        TypeError, session, "import/images:0", {"import/image:0": 1}
    )
    assert "Did you mean" not in message_of(ValueError, session, "zzz:0")


def test_a_line_that_keeps_adding_ops_is_reported_once(session, caplog):
    x = tf.constant([1.0, 2.0])
    for _ in range(100):
        session.run(x)
    assert not caplog.records
    for _ in range(100):
        _, line = tf.argmax(x), here()
        session.run(x)
    (record,) = caplog.records
    assert record.getMessage().startswith(f"{line} keeps adding operations between runs")


def test_a_queue_whose_runners_never_started_is_reported_once(session, caplog):
    batch, line = tf.train.batch([tf.constant(7)], 2), here()
    served = tf.FIFOQueue(1, tf.int32)
    runner = tf.train.QueueRunner(served, [served.enqueue(1)])
    tf.train.add_queue_runner(runner)
    runner.create_threads(session)

    class Starter(logging.Handler):
        def emit(self, record):
            threading.Thread(target=tf.train.start_queue_runners, args=[session]).start()

    tf.get_logger().addHandler(starter := Starter())
    try:
        np.testing.assert_equal(
            session.run(batch, options=tf.RunOptions(timeout_in_ms=60_000)), [7, 7]
        )
    finally:
        tf.get_logger().removeHandler(starter)
    (record,) = caplog.records
    assert f"'batch/fifo_queue', created at {line}, whose runners were never" in record.getMessage()
