"""Coordinators and queue runners."""

import subprocess
import sys
import threading

import pytest

import headrace as tf


def test_join_raises_the_first_exception():
    coord = tf.train.Coordinator()
    with coord.stop_on_exception():
        raise KeyError("first")
    coord.request_stop(ValueError("second"))
    with pytest.raises(KeyError):
        coord.join()
    assert coord.joined
    with pytest.raises(ValueError, match="late"):
        coord.request_stop(ValueError("late"))
    coord.clear_stop()
    assert not coord.wait_for_stop(0)
    coord.request_stop(tf.errors.OutOfRangeError(None, None, "the normal end"))
    coord.join()
    assert coord.should_stop()


def test_join_names_the_threads_that_go_on():
    coord, release = tf.train.Coordinator(), threading.Event()
    thread = threading.Thread(target=release.wait, name="stubborn")
    thread.start()
    coord.request_stop()
    coord.join([thread], 0, ignore_live_threads=True)
    with pytest.raises(RuntimeError, match="stubborn"):
        coord.join([thread], 0)
    release.set()


@pytest.mark.parametrize("interval", [None, 0.001])
def test_looper_repeats_until_the_stop(interval):
    coord, calls = tf.train.Coordinator(), []

    def step(value):
        calls.append(value)
        if len(calls) == 3:
            coord.request_stop()

    tf.train.LooperThread.loop(coord, interval, step, kwargs={"value": 7})
    coord.join()
    assert calls == [7, 7, 7]


def counting_runner(limit, threads=1):
    queue = tf.FIFOQueue(2, tf.int32, [()])
    put = queue.enqueue(tf.Variable(0).count_up_to(limit))
    return queue, tf.train.QueueRunner(queue, [put] * threads)


def test_the_last_thread_closes_the_queue():
    queue, runner = counting_runner(20, threads=3)
    tf.train.queue_runner.add_queue_runner(runner)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        threads = tf.train.start_queue_runners()
        assert runner.create_threads(session) == []
        assert sorted(session.run(queue.dequeue_up_to(99))) == list(range(20))
        for thread in threads:
            thread.join()
    assert runner.exceptions_raised == []


def test_a_failure_reaches_the_coordinator_and_ends_the_readers():
    queue, runner = counting_runner(5)
    coord = tf.train.Coordinator()
    with tf.Session() as session:
        runner.create_threads(session, coord, start=True)
        with pytest.raises(tf.errors.OutOfRangeError):
            session.run(queue.dequeue())
        with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized"):
            coord.join()


def test_a_runner_survives_as_a_proto():
    with tf.name_scope("outer"):
        queue, runner = counting_runner(3)
    assert runner.to_proto("other") is None
    proto = runner.to_proto("outer")
    assert proto.queue_name == "fifo_queue"
    again = tf.train.QueueRunner.from_proto(proto, "outer")
    assert again.to_proto() == runner.to_proto()
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        again.create_threads(session, start=True)
        assert session.run(queue.dequeue_up_to(9)).tolist() == [0, 1, 2]


def test_a_program_that_forgets_its_runners_still_exits():
    program = """
import headrace as tf
for capacity in (1, -1):  # one runner waits, and the other is busy
    queue = tf.FIFOQueue(capacity, tf.int32)
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(1)] * 2))
with tf.Session() as closed:
    tf.train.start_queue_runners()
session = tf.Session()
for runner in tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS):
    runner.create_threads(session, tf.train.Coordinator(), start=True)
print(session.run(queue.dequeue()))
"""
    command = [sys.executable, "-c", program]
    assert subprocess.check_output(command, stderr=subprocess.STDOUT, timeout=60) == b"1\n"
