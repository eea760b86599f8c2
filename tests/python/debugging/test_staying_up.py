"""Interrupts, child processes, thread counts and a lack of memory. How soon an interrupt is seen is
measured in benchmarks/conditions.py."""

import _thread
import os
import subprocess
import threading

import numpy as np
import pytest

import headrace as tf


def endless_loop():
    return tf.while_loop(lambda _: True, lambda i: i + 1, [0])


def many_products(x):
    product = x
    for _ in range(3000):
        product = tf.matmul(product, x)
    return product


# None of these would end within minutes.
LONG_RUNS = {
    "loop": endless_loop,
    "queue": lambda: tf.FIFOQueue(1, tf.int32).dequeue(),
    "kernels": lambda: many_products(tf.random_uniform([1500, 1500], 0, 1e-3)),
    "constants": lambda: many_products(tf.constant(np.zeros([1500, 1500], np.float32))),
    "one iteration": lambda: tf.while_loop(
        lambda x: x[0, 0] < 1, many_products, [tf.random_uniform([1500, 1500], 0, 1e-4)]
    ),
}


@pytest.fixture(params=LONG_RUNS)
def long_run(request):
    return LONG_RUNS[request.param]()


def test_ctrl_c_ends_it_and_the_session_goes_on(session, long_run):
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, _thread.interrupt_main).start()
        session.run(long_run)
    assert session.run(tf.constant(1) + 1) == 2


def test_a_timeout_ends_it_and_the_session_goes_on(session, long_run):
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(long_run, options=tf.RunOptions(timeout_in_ms=50))
    assert session.run(tf.constant(1) + 1) == 2


def test_closing_from_another_thread_ends_it(session, long_run):
    started = threading.Event()
    session._note_growth = started.set  # which the run calls on its way in
    closer = threading.Thread(
        target=lambda: (started.wait(), threading.Event().wait(0.2), session.close())
    )
    closer.start()
    with pytest.raises(tf.errors.CancelledError):
        session.run(long_run)
    closer.join()


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_multiprocessing(headrace, method):
    program = f"""
    import multiprocessing, tensorflow as tf
    x = tf.placeholder(tf.float32)
    total = tf.reduce_sum(tf.fill([300, 300], x) @ tf.ones([300, 300]))
    inherited = tf.Session()
    inherited.run(total, {{x: 0}})
    def work(value):
        return [int(each.run(total, {{x: value}})) // 300**2 for each in (inherited, tf.Session())]
    if __name__ == "__main__":
        with multiprocessing.get_context("{method}").Pool(2) as pool:
            print(pool.map(work, [1, 2]), work(0))
    """
    done = headrace("run", "program.py", program=program)
    assert done.stdout == "[[300, 300], [600, 600]] [0, 0]\n", done.stderr


COUNT_THREADS = """
import os, sys, tensorflow as tf
x = tf.random_uniform([700, 700])
product = x @ x
for limit in map(int, sys.argv[1:]):
    before = len(os.listdir("/proc/self/task"))
    session = tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=limit))
    session.run(product)
    print(len(os.listdir("/proc/self/task")) - before + 1, end=" ")
    globals()[str(before), limit] = session
"""


def test_a_sessions_threads_owe_nothing_to_earlier_sessions(headrace):
    assert headrace("run", "program.py", 1, 4, 2, 1, program=COUNT_THREADS).stdout == "1 4 2 1 "


def test_the_default_follows_the_affinity_mask(headrace):
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    assert (
        headrace("run", "program.py", 0, 3, program=COUNT_THREADS, under=one_core).stdout == "1 3 "
    )


def test_the_default_follows_the_containers_quota(headrace):
    limit = """mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir cpu &&
        echo 50000 100000 > cpu.max && echo 50000 > cpu/cpu.cfs_quota_us &&
        echo 100000 > cpu/cpu.cfs_period_us && cd "$OLDPWD" && exec "$@" """
    contained = ["unshare", "--map-root-user", "--mount", "sh", "-c", limit, "sh"]
    if subprocess.run(["env", *contained, "true"], capture_output=True, check=False).returncode:
        pytest.skip("a process cannot have mounts of its own here")
    assert (
        headrace("run", "program.py", 0, 2, program=COUNT_THREADS, under=contained).stdout == "1 2 "
    )


def test_running_out_of_memory_is_an_error_like_any_other(headrace):
    program = """
    import tensorflow as tf
    n = tf.placeholder(tf.int32, [])
    big = tf.random_uniform([n, n])
    queue = tf.FIFOQueue(10**6, tf.float32)
    fill = queue.enqueue(tf.random_uniform([5000, 5000]))
    words = tf.while_loop(lambda _: True, lambda text: text + text, [tf.constant("many")])
    greedy = {
        "arena": tf.reduce_sum(tf.random_uniform([40000, 40000])),
        "fetch": tf.random_uniform([40000, 40000]),
        "late": tf.reduce_sum(big),
        "variable": tf.Variable(tf.zeros([40000, 40000])).initializer,
        "strings": words,
        "dataset": tf.data.Dataset.from_tensors(tf.zeros([10**6])).repeat().batch(10**4)
            .prefetch(1).make_one_shot_iterator().get_next(),
        "queue": fill,
    }
    for name, fetch in greedy.items():
        with tf.Session() as session:
            try:
                while True:
                    session.run(fetch, {n: 40000})
            except tf.errors.ResourceExhaustedError:
                print(name, session.run(big, {n: 2}).size, end=" ")
    """
    limited = ["sh", "-c", 'ulimit -v 1000000 && exec "$@"', "sh"]
    done = headrace(
        "run",
        "program.py",
        program=program,
        under=limited,
        OPENBLAS_NUM_THREADS="1",
        MALLOC_ARENA_MAX="2",
    )
    assert done.stdout == "arena 4 fetch 4 late 4 variable 4 strings 4 dataset 4 queue 4 ", (
        done.stderr
    )
    assert done.returncode == 0
