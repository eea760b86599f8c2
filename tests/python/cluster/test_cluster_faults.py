"""Tasks that are late, stop and restart, and clients that repeat themselves or vanish."""

import gc
import subprocess
import sys
import time

import numpy as np
import pytest
from cluster_kit import (
    PS_0,
    WORKER_1,
    Cluster,
    descended,
    endless_step,
    eventually,
    in_background,
    regression,
)
from plain_client import PlainClient

import headrace as tf
from headrace._distributed.client import MasterChannel


def on_ps():
    with tf.device(PS_0):
        return tf.placeholder_with_default(1, ()) + 1


def test_a_run_needs_only_the_tasks_that_it_uses():
    with Cluster(absent=[("worker", 1)], ps=1, worker=2) as cluster:
        assert tf.Session(cluster.target()).run(on_ps()) == 2


def test_a_run_waits_for_tasks_to_come_up():
    with Cluster(absent=[("ps", 0), ("worker", 0)], ps=1, worker=1) as cluster:
        step = in_background(tf.Session(cluster.remote_target()).run, on_ps())
        for job in "worker", "ps":
            with pytest.raises(TimeoutError):
                step.result(0.3)
            cluster.start(job)
        assert step.result(60) == 2


def test_a_task_that_never_comes_is_unavailable(monkeypatch):
    monkeypatch.setenv("HEADRACE_CLUSTER_WAIT", "0.2")
    with Cluster(absent=[("ps", 0)], ps=1, worker=1) as cluster:
        with pytest.raises(
            tf.errors.UnavailableError, match=f"/job:ps.* at {cluster.jobs['ps'][0]}"
        ):
            tf.Session(cluster.target()).run(on_ps())
        with pytest.raises(tf.errors.UnavailableError, match="master at"):
            tf.Session(cluster.target("ps")).run(on_ps())


def test_a_task_with_another_cluster_is_named():
    with Cluster(absent=[("ps", 0)], ps=1, worker=1) as cluster:
        cluster.servers["other"] = tf.train.Server({"other": cluster.jobs["ps"]})
        with pytest.raises(tf.errors.FailedPreconditionError, match="there is /job:other"):
            tf.Session(cluster.target()).run(on_ps())


def test_a_stopped_task_is_unavailable_and_a_restarted_one_aborts(cluster, target):
    (endless, has_begun), value = endless_step(PS_0), on_ps()
    session = tf.Session(target)
    session.run(value)
    step = in_background(session.run, endless)
    session.run(has_begun)
    cluster.stop("ps")
    assert isinstance(step.exception(60), tf.errors.UnavailableError)
    with pytest.raises(tf.errors.UnavailableError):
        session.run(value)
    assert session.run(tf.constant(1)) == 1
    cluster.start("ps")
    for fetch in value, on_ps():
        with pytest.raises(tf.errors.AbortedError, match="has restarted"):
            session.run(fetch)
    assert tf.Session(target).run(value) == 2


def test_a_restarted_master_aborts(cluster):
    session, value = tf.Session(cluster.remote_target()), on_ps()
    session.run(value)
    cluster.stop("worker")
    with pytest.raises(tf.errors.UnavailableError):
        session.run(value)
    cluster.start("worker")
    eventually(
        lambda: isinstance(in_background(session.run, value).exception(), tf.errors.AbortedError)
    )


def test_a_failure_on_one_task_ends_the_wait_on_another(target):
    with tf.device(WORKER_1):
        queue = tf.FIFOQueue(1, tf.int32)
    with tf.device(PS_0):
        failure = tf.Assert(tf.placeholder_with_default(False, ()), ["no"])
    take = queue.dequeue()
    with tf.Session(target) as session:
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run([take, failure])
        session.run(queue.enqueue(3))
        assert session.run(take) == 3


def test_monitored_training_resumes_from_its_checkpoint(cluster, target, tmp_path):
    with tf.device(tf.train.replica_device_setter(1)):
        weights, step, loss = regression()
        train = tf.train.GradientDescentOptimizer(0.02).minimize(loss, step)
    settings = {"checkpoint_dir": tmp_path, "save_checkpoint_steps": 10}
    with tf.train.MonitoredTrainingSession(target, **settings) as session:
        for _ in range(25):
            session.run(train)
        saved = tf.train.load_variable(tmp_path, "global_step")
        cluster.stop("ps")
        resumed = in_background(session.run, step)
        cluster.start("ps")
        assert 0 < saved == resumed.result(60) < 25
        for _ in range(40 - saved):
            session.run(train)
        np.testing.assert_allclose(session.run(weights), descended(40, 0.02), 1e-4)


def test_a_repeated_request_takes_no_second_step(cluster):
    with tf.device(PS_0):
        count = tf.Variable(0)
    bump = count.assign_add(1).op
    session = tf.Session(cluster.target())
    session.run(count.initializer)
    with PlainClient(cluster.jobs["worker"][0]) as client:
        client.create_session()
        client.run(bump, request_id=7)
        with pytest.raises(tf.errors.AbortedError, match="received before"):
            client.run(bump, request_id=7)
        client.run(bump, request_id=8)
        with pytest.raises(tf.errors.AbortedError, match="version 0, not 3"):
            client.call("ExtendSession", {1: client.handle, 3: 3})
    assert session.run(count) == 2


def is_open(client):
    return in_background(client.call, "ListDevices", {1: client.handle}).exception(60) is None


def test_the_session_of_a_client_that_goes_silent_is_collected(monkeypatch):
    monkeypatch.setenv("HEADRACE_SESSION_IDLE", "0.2")
    with Cluster(ps=1, worker=1) as cluster, PlainClient(cluster.jobs["worker"][0]) as client:
        ours, value = tf.Session(cluster.remote_target()), on_ps()
        ours.run(value)
        client.create_session()
        # Asking counts as a use.
        eventually(lambda: time.sleep(0.5) or not is_open(client))
        assert ours.run(value) == 2


def test_a_step_ends_when_its_client_goes(cluster):
    endless, has_begun = endless_step(PS_0)
    with tf.device(PS_0):
        queue = tf.FIFOQueue(1, tf.int32, shared_name="empty")
    give, size = queue.enqueue(1), queue.size()
    session = tf.Session(cluster.target())
    with PlainClient(cluster.jobs["worker"][0]) as client:
        client.create_session()
        in_background(client.run, endless.op)
        session.run(has_begun)

    def keeps_an_element():
        session.run(give)
        time.sleep(0.1)
        return session.run(size) == 1

    eventually(keeps_an_element)


def test_a_session_that_is_dropped_unclosed_is_closed_on_its_master(cluster, monkeypatch):
    handles, call = [], MasterChannel.call

    def spy(self, method, request, timeout_ms):
        if method == "Attend":
            handles.append(request)
        return call(self, method, request, timeout_ms)

    monkeypatch.setattr(MasterChannel, "call", spy)
    session = tf.Session(cluster.remote_target())
    session.run(on_ps())
    with PlainClient(cluster.jobs["worker"][0]) as plain:
        plain.handle = handles[0][2:]
        assert is_open(plain)
        del session
        gc.collect()
        eventually(lambda: not is_open(plain))


def test_the_child_of_a_fork_is_refused_and_leaves_the_server_alone():
    program = """
import os, headrace as tf
server = tf.train.Server.create_local_server()
session, value = tf.Session(server.target), tf.placeholder_with_default(1, ()) + 1
session.run(value)
if os.fork() == 0:
    try:
        session.run(value)
    except tf.errors.FailedPreconditionError:
        session.close()
        os._exit(7)
assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
assert session.run(value) == 2
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
