"""Pipelines that wait or read ahead: timeouts, Ctrl-C, closing, exit and fork."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from forks import succeeds_in_a_child

import headrace as tf

Dataset = tf.data.Dataset
BRIEFLY = tf.RunOptions(timeout_in_ms=30)


def next_of(dataset):
    return dataset.make_one_shot_iterator().get_next()


def fruitless():
    return Dataset.range(2).repeat().filter(lambda x: x < 0)


def endless_function():
    return Dataset.range(1).map(lambda x: tf.while_loop(lambda y: y >= 0, lambda y: y * 1, [x]))


ENDLESS = [fruitless, endless_function, lambda: fruitless().prefetch(1).batch(2).prefetch(1)]


@pytest.mark.parametrize("make", ENDLESS)
def test_a_timeout_ends_a_wait(session, make):
    element = next_of(make().apply(tf.data.experimental.ignore_errors()))
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(element, options=BRIEFLY)


@pytest.mark.parametrize("make", ENDLESS)
def test_ctrl_c_ends_a_wait(session, make):
    element = next_of(make())
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        session.run(element)


@pytest.mark.parametrize("make", ENDLESS)
def test_closing_ends_a_wait_and_its_threads(session, make):
    started = threading.Event()
    iterator = make().make_one_shot_iterator()
    with tf.control_dependencies([tf.py_func(started.set, [], [])]):
        element = iterator.get_next()
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(session.run, element)
        started.wait(20)
        session.close()
        assert isinstance(result.exception(20), tf.errors.CancelledError)


def test_ctrl_c_in_a_py_func_is_not_ignored_as_an_error(session):
    def interrupted():
        raise KeyboardInterrupt

    failing = Dataset.range(1).repeat().map(lambda _: tf.py_func(interrupted, [], tf.int64))
    with pytest.raises(KeyboardInterrupt):
        session.run(next_of(failing.apply(tf.data.experimental.ignore_errors())))


def test_a_timeout_loses_no_element(session):
    gate = threading.Event()

    def numbers():
        yield from (0, 1)
        gate.wait(20)
        yield from (2, 3)

    slow = Dataset.from_generator(numbers, tf.int64).prefetch(1)
    batch = next_of(Dataset.zip((Dataset.range(9), slow)).map(tf.add).batch(4))
    for _ in range(2):
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(batch, options=BRIEFLY)
    gate.set()
    assert session.run(batch).tolist() == [0, 2, 4, 6]


def test_a_function_waits_for_a_queue(session):
    queue = tf.FIFOQueue(1, tf.int32)
    iterator = Dataset.range(1).map(lambda _: queue.dequeue()).make_initializable_iterator()
    element = iterator.get_next()
    session.run(iterator.initializer)
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(element, options=BRIEFLY)
    session.run(queue.enqueue(7))
    assert session.run(element) == 7


def test_prefetching_stays_within_its_buffer_and_ends_with_its_pass(session):
    made, full = [], threading.Event()

    def numbers():
        for i in range(100):
            made.append(i)
            if i == 3:
                full.set()
            yield i

    iterator = Dataset.from_generator(numbers, tf.int64).prefetch(3).make_initializable_iterator()
    session.run(iterator.initializer)
    session.run(iterator.get_next())
    assert full.wait(20)
    session.run(iterator.initializer)
    assert made == [0, 1, 2, 3]


def slowly(threads):
    def wait(x):
        threads.add(threading.get_ident())
        time.sleep(0.001 * (x % 3))
        return 24 // (int(x) - 20)

    return lambda x: tf.py_func(wait, [x], tf.int64)


def test_slow_calls_overlap_and_keep_their_order(session):
    threads = set()
    element = next_of(Dataset.range(24).map(slowly(threads), num_parallel_calls=4))
    assert [session.run(element) for _ in range(20)] == [24 // (x - 20) for x in range(20)]
    with pytest.raises(tf.errors.UnknownError, match="ZeroDivisionError"):
        session.run(element)
    assert [session.run(element) for _ in range(3)] == [24, 12, 8]
    assert len(threads) > 2


def test_slow_inner_datasets_are_read_ahead_in_their_order(session):
    threads = set()

    def interleaved(calls):
        inner = Dataset.range(12).map(slowly(threads))
        return next_of(Dataset.range(3).interleave(inner.skip, 2, 1, calls).batch(99))

    assert session.run(interleaved(2)).tolist() == session.run(interleaved(None)).tolist()
    assert len(threads) > 1


def test_seeded_calls_stay_in_turn(session):
    threads = set()
    wait = slowly(threads)
    noisy = Dataset.range(12).map(lambda x: (wait(x), tf.random_uniform([], seed=1)), 4)
    session.run(next_of(noisy.batch(12)))
    assert threads == {threading.get_ident()}


def test_threads_that_share_an_iterator_get_each_element_once(session):
    element = next_of(Dataset.range(400).prefetch(2))
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda _: session.run(element), range(400))) == list(range(400))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_must_start_a_prefetching_iterator_over(session):
    busy = Dataset.range(10**9).map(lambda x: x + 1).prefetch(10**4)
    iterator = busy.make_initializable_iterator()
    element = iterator.get_next()

    def check():
        with pytest.raises(tf.errors.AbortedError, match="forked"):
            session.run(element)
        session.run(iterator.initializer)
        first = session.run(element)
        session.close()
        return first == 1

    for _ in range(3):
        session.run(iterator.initializer)
        session.run(element)
        assert succeeds_in_a_child(check)
        assert session.run(element) == 2


EXITING = """
import itertools, threading
import headrace as tf

def stuck():
    yield 0
    threading.Event().wait()

def start(generator):
    dataset = tf.data.Dataset.from_generator(generator, tf.int64).prefetch(10**7)
    session = tf.Session()
    session.run(dataset.make_one_shot_iterator().get_next())
    return session

start(itertools.count)  # dropped
sessions = start(itertools.count), start(stuck)
"""


def test_python_exits_while_threads_call_it():
    child = subprocess.run(
        [sys.executable, "-c", EXITING], capture_output=True, timeout=60, check=False
    )
    assert (child.returncode, child.stderr) == (0, b"")
