"""The Ray launcher. Ray's defaults reach beyond the machine, so it runs in a closed network."""

import http.server
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
from cluster_kit import descended, eventually, in_background, regression
from namespaces import isolated

import headrace as tf

EXAMPLE = Path(__file__).parents[3] / "examples/mnist_cluster.py"
STEPS = 30


class Accepting(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_response(200)
        self.end_headers()


def keep_ray_on_the_loopback(folder):
    """Stops its search for its own address, its report of usage, and its look-ups of metadata."""
    mock = http.server.HTTPServer(("127.0.0.1", 0), Accepting)
    threading.Thread(target=mock.serve_forever, daemon=True).start()
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ.pop("RAY_ADDRESS", None)
    os.environ.update(
        HOME=str(folder),
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        RAY_USAGE_STATS_ENABLED="0",
        RAY_USAGE_STATS_REPORT_URL=f"http://127.0.0.1:{mock.server_port}",
        TPU_NAME="none",
        TPU_WORKER_ID="0",
        TPU_ACCELERATOR_TYPE="v4-8",
        TPU_TOPOLOGY="2x2x1",
    )
    # The path of a socket in it must be short.
    private = tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True)
    os.environ["RAY_TMPDIR"] = private.name
    return private


def train(task, folder):
    """The chief trains, and on the way kills the parameter server and then itself, each once."""
    import ray

    if not task.is_chief:
        eventually((folder / "trained").exists, 300)
    with tf.Graph().as_default(), tf.device(task.device_setter):
        weights, step, loss = regression()
        descend = tf.train.GradientDescentOptimizer(0.02).minimize(loss, step)
        settings = {"checkpoint_dir": folder / "run", "save_checkpoint_steps": 4}
        with tf.train.MonitoredTrainingSession(task.target, task.is_chief, **settings) as session:
            while (reached := session.run(step)) < STEPS:
                victim = {10: "ps", 20: "worker"}.get(reached)
                if victim and not (folder / victim).exists():
                    (folder / victim).touch()
                    actor = ray.get_actor(task.cluster.task_address(victim, 0))
                    os.kill(
                        ray.get(actor.__ray_call__.remote(lambda _: os.getpid())), signal.SIGKILL
                    )
                session.run(descend)
            result = session.run(weights)
    (folder / "trained").touch()
    return result, ray.get_runtime_context().get_node_id()


def outlive_the_ps(task, folder):
    with tf.device(task.device_setter):
        fresh = tf.Variable(1)
    spoil = fresh.assign(0)
    with tf.train.MonitoredTrainingSession(task.target) as session:
        session.run(spoil)
        (folder / "waiting").touch()
        eventually(lambda: session.run(fresh), 200)
        return session.run(fresh)


def fail_on_the_second(task):
    if task.index == 1:
        tf.Session(task.target).run(tf.Variable(1, name="unset"))
    threading.Event().wait()


def come_without_the_token(task):
    assert len(os.environ.pop("HEADRACE_CLUSTER_TOKEN")) >= 32
    tf.Session("grpc://" + task.cluster.task_address("ps", 0)).list_devices()


@isolated
def test_training_on_two_nodes_survives_kills(folder):
    with keep_ray_on_the_loopback(folder):
        import ray
        from ray.cluster_utils import Cluster

        from headrace.ray import launch

        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "resources": {"TPU": 0}}
        node["object_store_memory"] = 100 << 20
        nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        try:
            nodes.add_node(**node)
            ray.init(nodes.address, _node_ip_address="127.0.0.1")
            results = launch(lambda task: train(task, folder), 1, 2, worker_options={"num_cpus": 1})
            assert (folder / "ps").exists() and (folder / "worker").exists()
            for weights, _ in results:
                np.testing.assert_allclose(weights, descended(STEPS, 0.02), 1e-4)
            assert len({node_id for _, node_id in results}) == 2

            # The parameter server must be on this node, and the worker cannot be.
            spot = node | {"num_cpus": 0, "resources": {"TPU": 0, "spot": 1}}
            lost = nodes.add_node(**spot)
            places = {"ps_options": {"resources": {"spot": 1}}, "worker_options": {"num_cpus": 1}}
            moved = in_background(launch, lambda task: outlive_the_ps(task, folder), **places)
            eventually((folder / "waiting").exists)
            nodes.remove_node(lost)
            nodes.add_node(**spot)
            assert moved.result(200) == [1]

            two = tf.ConfigProto(device_count={"CPU": 2})
            assert launch(lambda t: len(tf.Session(t.target).list_devices()), config=two) == [4]
            with pytest.raises(tf.errors.FailedPreconditionError, match="unset"):
                launch(fail_on_the_second, 0, 2)
            with pytest.raises(tf.errors.UnauthenticatedError):
                launch(come_without_the_token)
            with pytest.raises(ray.exceptions.RayActorError):
                launch(lambda _: os._exit(1), 0, max_restarts=0)
            with pytest.raises(ValueError, match="workers must be positive"):
                launch(print, workers=0)
            eventually(lambda: not ray.util.list_named_actors())
        finally:
            ray.shutdown()
            nodes.shutdown()


def test_a_new_ray_is_told_to_stay_on_the_loopback():
    program = """
import os, ray
from headrace.ray import launch

def init(address, **settings):
    resolved = ray._private.services.resolve_ip_for_localhost
    stays = not ray._private.ray_constants.ENABLE_RAY_CLUSTER
    print(stays and resolved(settings["_node_ip_address"]), os.environ["RAY_USAGE_STATS_ENABLED"])
    raise SystemExit

ray.init = init
launch(print)
"""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output == "127.0.0.1 0\n"


@isolated
def test_the_example_learns_digits(folder):
    with keep_ray_on_the_loopback(folder):
        output = subprocess.check_output([sys.executable, EXAMPLE, "--steps", "600"], text=True)
    assert float(re.search(r"on 1000 held-out digits: ([\d.]+)%", output)[1]) >= 90
