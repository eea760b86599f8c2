"""Three hosts with separate addresses, each in a network namespace, and a client on a fourth."""

import json
import os
import subprocess
import sys
from concurrent.futures import wait

import numpy as np
import pytest
from cluster_kit import PS_0, WORKER_1, descended, eventually, in_background, regression
from namespaces import Host, add_switch, isolated

import headrace as tf

SECONDS_TO_NOTICE = 30


class Site:
    """A parameter server and two workers. The first worker is the client's master."""

    def __init__(self, first_number=1):
        tasks = [("ps", 0), ("worker", 0), ("worker", 1)]
        self.hosts = {task: Host(first_number + i) for i, task in enumerate(tasks)}
        addresses = [f"{host.address}:2222" for host in self.hosts.values()]
        self.jobs = {"ps": addresses[:1], "worker": addresses[1:]}
        self.target = f"grpc://{addresses[1]}"
        self.processes = {}

    def start(self, *tasks, **settings):
        """Returns what each prints first: its address, or why it does not serve."""
        for job, index in tasks or self.hosts:
            config = json.dumps({"cluster": self.jobs, "task": {"type": job, "index": index}})
            self.processes[job, index] = self.hosts[job, index].start(
                *(sys.executable, "-m", "headrace", "server"),
                env=os.environ | settings | {"TF_CONFIG": config},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        return [self.processes[task].stdout.readline() for task in tasks or self.hosts]

    def kill(self, task):
        self.processes[task].kill()
        self.processes[task].wait()


def training():
    """The weights are on the parameter server, and the second worker computes."""
    with tf.device(tf.train.replica_device_setter(1, worker_device=WORKER_1)):
        weights, step, loss = regression()
        return weights, step, tf.train.GradientDescentOptimizer(0.1).minimize(loss, step)


@isolated
def test_only_those_who_have_the_token_are_served(folder):
    add_switch()
    site, ps = Site(), ("ps", 0)
    assert "Set HEADRACE_CLUSTER_TOKEN" in site.start(ps)[0]
    assert site.processes[ps].wait() == 1
    os.environ["HEADRACE_CLUSTER_TOKEN"] = "right"
    site.start(("worker", 0), ("worker", 1))
    site.start(ps, HEADRACE_CLUSTER_TOKEN="wrong")
    weights, _, train = training()
    with pytest.raises(tf.errors.UnauthenticatedError, match="/job:ps"):
        tf.Session(site.target).run(weights.initializer)

    site.kill(ps)
    site.start(ps)
    with tf.Session(site.target) as session:
        session.run(tf.global_variables_initializer())
        for _ in range(10):
            session.run(train)
        np.testing.assert_allclose(session.run(weights), descended(10, 0.1), 1e-5)
    os.environ["HEADRACE_CLUSTER_TOKEN"] = "wrong"
    with pytest.raises(tf.errors.UnauthenticatedError):
        tf.Session(site.target).run(weights)


@isolated
def test_training_survives_a_killed_task(folder):
    add_switch()
    os.environ["HEADRACE_CLUSTER_OPEN"] = "1"
    site = Site()
    site.start()
    weights, step, train = training()
    with tf.device(WORKER_1):
        copy = tf.identity(weights)
    settings = {"checkpoint_dir": folder, "save_checkpoint_steps": 5}
    with tf.train.MonitoredTrainingSession(site.target, **settings) as session:
        for task, until in zip([*site.hosts, None], range(8, 33, 8), strict=True):
            while session.run(step) < until:
                session.run(train)
            if task is None:
                break
            plain = tf.Session(site.target)
            plain.run(copy)
            site.kill(task)
            with pytest.raises(tf.errors.UnavailableError):
                plain.run(copy)
            site.start(task)
        np.testing.assert_allclose(session.run(weights), descended(32, 0.1), 1e-5)


def waiting_step(site):
    """A session, and a step of it that waits on the second worker for the parameter server."""
    with tf.device(PS_0):
        queue = tf.FIFOQueue(1, tf.int32, shapes=(), shared_name="line")
        begun = tf.FIFOQueue(1, tf.int32, shared_name="begun")
        with tf.control_dependencies([begun.enqueue(1)]):
            taken = queue.dequeue()
    with tf.device(WORKER_1):
        result = taken + 1
    session = tf.Session(site.target)
    assert session.run([result, queue.enqueue(1), begun.dequeue()])[0] == 2
    step = in_background(session.run, result)
    session.run(begun.dequeue())
    return session, step, queue


@isolated
def test_a_cut_link_is_noticed(folder):
    """All the cuts at once, each on a site of its own, since noticing one takes long."""
    add_switch()
    os.environ["HEADRACE_CLUSTER_OPEN"] = "1"
    sites = [Site(number) for number in (1, 4, 7, 10)]
    wait([in_background(site.start) for site in sites])
    sessions, steps, queues = zip(*map(waiting_step, sites), strict=True)
    ps, master, other = sites[0].hosts
    sites[0].hosts[ps].unplug()
    sites[1].hosts[master].unplug()
    sites[2].hosts[ps].lose_sight_of(sites[2].hosts[other])
    # The last is left whole, and its step must outlast the others'.
    assert not wait(steps[:3], SECONDS_TO_NOTICE).not_done
    for step in steps[:3]:
        assert isinstance(step.exception(), tf.errors.UnavailableError), step.exception()
    assert "cannot reach" in steps[2].exception().message
    sessions[3].run(queues[3].enqueue(5))
    assert steps[3].result(60) == 6

    for site, session, queue, task in zip(sites, sessions, queues, [ps, master], strict=False):
        site.hosts[task].plug()
        size = queue.size()

        def has_aborted(session=session, size=size):
            return isinstance(in_background(session.run, size).exception(), tf.errors.AbortedError)

        eventually(has_aborted)
        # The step that was cut off no longer waits for an element.
        fresh = tf.Session(site.target)
        eventually(lambda: fresh.run(queue.enqueue(1)) or fresh.run(size) == 1)  # noqa: B023
