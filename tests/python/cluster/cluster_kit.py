"""Clusters on the loopback, and ways to look at what they do."""

import contextlib
import socket
import threading
import time
from concurrent.futures import Future

import numpy as np

import headrace as tf

PS_0, PS_1, WORKER_0, WORKER_1 = TASKS = [
    f"/job:{job}/task:{index}" for job in ("ps", "worker") for index in range(2)
]
TRUTH = np.float32([[1.5], [-2.0], [0.5]])
POINTS = np.random.RandomState(0).uniform(-1, 1, (32, 3)).astype(np.float32)


def free_addresses(count):
    with contextlib.ExitStack() as sockets:
        held = [sockets.enter_context(socket.socket()) for _ in range(count)]
        for each in held:
            each.bind(("127.0.0.1", 0))
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in held]


class Cluster:
    """Starts a server for each task, but for those that are `absent`."""

    def __init__(self, config=None, absent=(), **sizes):
        addresses = iter(free_addresses(sum(sizes.values())))
        self.jobs = {job: [next(addresses) for _ in range(size)] for job, size in sizes.items()}
        self.config = config
        self.servers = {}
        for job, size in sizes.items():
            for index in range(size):
                if (job, index) not in absent:
                    self.start(job, index)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self.servers.values():
            server.stop()

    def start(self, job, index=0):
        self.servers[job, index] = tf.train.Server(self.jobs, job, index, config=self.config)

    def stop(self, job, index=0):
        self.servers[job, index].stop()

    def target(self, job="worker", index=0):
        return "grpc://" + self.jobs[job][index]

    def remote_target(self, job="worker", index=0):
        """Under another name, a session does not see that the server is in its own process."""
        return self.target(job, index).replace("127.0.0.1", "localhost")


def in_background(function, *arguments, **keywords):
    future = Future()

    def call():
        try:
            future.set_result(function(*arguments, **keywords))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def endless_step(device):
    """An op that waits on `device` for ever, and one that ends once the first has begun."""
    with tf.device(device):
        begun = tf.FIFOQueue(1, tf.int32, shared_name="begun")
        with tf.control_dependencies([begun.enqueue(1)]):
            endless = tf.FIFOQueue(1, tf.int32, shared_name="empty").dequeue()
        return endless, begun.dequeue()


def regression():
    """(weights, global step, loss) of a least-squares problem whose answer is TRUTH."""
    weights = tf.Variable(tf.zeros((3, 1)), name="weights")
    loss = tf.reduce_mean(tf.square(tf.matmul(POINTS, weights) - POINTS @ TRUTH))
    return weights, tf.train.get_or_create_global_step(), loss


def descended(steps, rate):
    """The weights of `regression` after plain gradient descent."""
    x, weights = POINTS.astype(np.float64), np.zeros((3, 1))
    for _ in range(steps):
        weights -= rate * 2 * x.T @ (x @ (weights - TRUTH)) / len(x)
    return weights
