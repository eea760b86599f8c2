"""What happens to a run while it waits, and to a session when the process forks."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from forks import succeeds_in_a_child

import headrace as tf

PATIENCE = tf.RunOptions(timeout_in_ms=20_000)


def run_across(session, make_fetch, meanwhile):
    """Runs `make_fetch()` behind a dequeue, which goes on once `meanwhile()` has returned."""
    queue, waiting = tf.FIFOQueue(1, tf.int32), threading.Event()
    release = queue.enqueue(0)
    with tf.control_dependencies([tf.py_func(waiting.set, [], [])]):
        token = queue.dequeue()
    with tf.control_dependencies([token]):
        fetch = make_fetch()
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(session.run, fetch, options=PATIENCE)
        waiting.wait(20)
        meanwhile()
        session.run(release)
        return result.result()


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("assigns", [False, True])
def test_a_read_after_a_wait_sees_a_variable_that_was_reshaped(session, use_resource, assigns):
    v = tf.Variable(
        [1, 2], use_resource=use_resource, shape=tf.TensorShape(None) if use_resource else None
    )

    def assign(value):
        return v.assign(value) if use_resource else tf.assign(v, value, validate_shape=False)

    def read():
        with tf.control_dependencies([assign([8, 9])] if assigns else []):
            return v.read_value() * 10

    reshape = assign([3, 4, 5])
    session.run(v.initializer)
    result = run_across(session, read, lambda: session.run(reshape))
    assert result.tolist() == ([80, 90] if assigns else [30, 40, 50])


def test_a_reshaping_that_the_graph_did_not_foretell_aborts_a_waiting_reader(session):
    v = tf.Variable([1, 2])
    session.run(v.initializer)
    with pytest.raises(tf.errors.AbortedError, match="reshaped"):
        run_across(
            session, v.read_value, lambda: session.run(tf.assign(v, [3], validate_shape=False))
        )
    assert session.run(v).tolist() == [3]


def test_a_run_may_itself_reshape_a_variable_between_waits(session):
    v, queue = tf.Variable([1, 2], use_resource=True), tf.FIFOQueue(2, tf.int32)
    session.run([v.initializer, queue.enqueue([[5, 6]]), queue.enqueue([[5, 6]])])
    first = queue.dequeue()
    with tf.control_dependencies([first]):
        longer = tf.concat([v.read_value(), first], 0)
    with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=v.handle, value=longer)]):
        second = queue.dequeue()
    with tf.control_dependencies([second]):
        assert session.run(v.read_value()).tolist() == [1, 2, 5, 6]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_can_use_a_session_that_was_busy_at_the_fork(session):
    v = tf.Variable(np.zeros(1 << 18, np.float32))
    fill = v.assign(tf.ones_like(v))

    def body(i):
        with tf.control_dependencies([tf.assign(v, tf.ones_like(v))]):
            return i + 1

    endless = tf.while_loop(lambda i: i >= 0, body, [0])
    session.run(v.initializer)
    with ThreadPoolExecutor(1) as pool, contextlib.closing(session):
        pool.submit(session.run, endless)
        assert all(succeeds_in_a_child(lambda: session.run(fill).all()) for _ in range(10))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_dequeue_that_waited_at_the_fork_takes_nothing_in_the_child(session):
    queue = tf.FIFOQueue(1, tf.int32, shapes=[()])
    enqueue, dequeue, size = queue.enqueue(7), queue.dequeue(), queue.size()

    def check():
        session.run(enqueue)
        values = [session.run(dequeue)]
        session.close()
        return values == [7]

    session.run(enqueue)
    with ThreadPoolExecutor(1) as pool, contextlib.closing(session):
        pair = pool.submit(session.run, queue.dequeue_many(2))
        while session.run(size) > 0:
            pass
        assert succeeds_in_a_child(check)
        session.run(enqueue)
        assert pair.result().tolist() == [7, 7]
