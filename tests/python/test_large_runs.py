"""Runs that would take too much memory or too much time."""

import _thread
import subprocess
import sys
import threading

import numpy as np
import pytest

import headrace as tf


def sum_of_all_products(x):
    return tf.reduce_sum(tf.tanh(x[:, None] * x))


def test_a_branch_that_is_not_taken_needs_no_memory(session):
    x, exact = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.bool, [])
    total = tf.cond(exact, lambda: sum_of_all_products(x), lambda: tf.reduce_sum(x))
    many = np.ones(1 << 23, np.float32)
    assert session.run(total, {x: many, exact: False}) == len(many)
    with pytest.raises(tf.errors.ResourceExhaustedError):
        session.run(total, {x: many, exact: True})
    assert session.run(total, {x: [20, 20], exact: True}) == pytest.approx(4)


def test_a_loop_that_is_not_entered_needs_no_memory(session):
    x, count = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.int32, [])
    _, total = tf.while_loop(
        lambda i, _: i < count, lambda i, total: (i + 1, sum_of_all_products(x + total)), [0, 5.0]
    )
    assert session.run(total, {x: np.ones(1 << 23, np.float32), count: 0}) == 5


def test_folding_keeps_only_the_constants_that_it_still_needs():
    program = """
import headrace as tf, numpy as np
x = tf.constant(np.zeros(1 << 18, np.float32))
for _ in range(300):
    x += 1
assert tf.Session().run(x)[0] == 300
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    kilobytes = int(subprocess.check_output([sys.executable, "-c", program]))
    assert kilobytes < 200_000


def test_an_interrupt_ends_a_long_run_that_has_no_loop(session):
    x = product = tf.placeholder(tf.float32, [2048, 2048])
    for _ in range(2000):
        product = tf.matmul(product, x)
    finished = tf.Variable(False)
    with tf.control_dependencies([product]):
        finish = finished.assign(True)
    session.run(finished.initializer)
    zeros = np.zeros([2048, 2048], np.float32)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        session.run([product, finish], {x: zeros})
    assert not session.run(finished)
