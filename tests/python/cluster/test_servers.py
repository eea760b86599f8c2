"""Starting servers, who may use them, and what they refuse."""

import json
import os
import queue
import signal
import socket
import struct
import subprocess
import sys

import grpc
import numpy as np
import pytest
import trustme
from cluster_kit import PS_0, WORKER_0, Cluster, free_addresses
from plain_client import PlainClient, encode

import headrace as tf
from headrace import _cli, _protos
from headrace._distributed import channels


def doubled_on_ps(value=1):
    with tf.device(PS_0):
        return 2 * tf.placeholder_with_default(value, None)


def test_a_local_server_takes_a_free_port_and_gives_it_back():
    server = tf.train.Server.create_local_server(start=False)
    host, port = server.target.removeprefix("grpc://").split(":")
    assert (host, server.server_def.protocol) == ("localhost", "grpc")
    server.start()
    server.start()
    assert tf.Session(server.target).run(tf.constant(1)) == 1
    server.stop()
    server.join()
    with pytest.raises(tf.errors.FailedPreconditionError, match="stopped"):
        server.start()
    tf.train.Server({"again": [f"localhost:{port}"]}, start=False).stop()


def test_a_server_def_may_be_amended():
    spec = tf.train.ClusterSpec({"ps": free_addresses(2)})
    given = tf.train.ServerDef(cluster=spec.as_cluster_def(), job_name="ps", protocol="grpc")
    server = tf.train.Server(given, task_index=1, config=tf.ConfigProto(allow_soft_placement=True))
    server.stop()
    assert server.target == "grpc://" + spec.task_address("ps", 1)
    assert server.server_def.default_session_config.allow_soft_placement
    assert given.task_index == 0


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ([{"a": ["localhost:0"], "b": ["localhost:0"]}], ValueError, "job_name"),
        ([{"a": ["localhost:0"] * 2}], ValueError, "task_index"),
        ([{"a": ["localhost:0"]}, "a", 1], ValueError, "No task with index 1"),
        ([{"a": ["localhost"]}], tf.errors.InvalidArgumentError, "host:port"),
        ([{"a/b": ["localhost:0"]}], tf.errors.InvalidArgumentError, "a/b"),
        ([{"a": ["localhost:0"]}, "a", 0, "grpc+verbs"], tf.errors.NotFoundError, "protocol"),
        ([{"a": ["localhost:0"]}, "a", 0, None, {}], TypeError, "ConfigProto"),
        (["localhost:0"], TypeError, "cluster"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        tf.train.Server(*arguments)


def test_a_server_binds_its_own_address_alone(cluster):
    port = int(cluster.jobs["ps"][0].split(":")[1])
    with socket.socket() as neighbour:
        neighbour.bind(("127.0.0.2", port))
    with pytest.raises(tf.errors.UnknownError, match="free"):
        tf.train.Server(cluster.jobs, "ps", 0)


def test_beyond_the_loopback_a_server_needs_a_token_or_an_opt_out():
    with pytest.raises(tf.errors.PermissionDeniedError, match=r"CLUSTER_TOKEN.*CLUSTER_OPEN=1"):
        tf.train.Server({"ps": ["0.0.0.0:0"]})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HEADRACE_CLUSTER_TOKEN", "two words"),
        ("HEADRACE_CLUSTER_OPEN", "yes"),
        ("HEADRACE_CLUSTER_WAIT", "soon"),
        ("HEADRACE_MAX_MESSAGE_MB", "0"),
        ("HEADRACE_TLS_CA", "absent.pem"),
        ("HEADRACE_TLS_CERT", sys.executable),
    ],
)
def test_a_bad_setting_is_named(name, value, monkeypatch):
    monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match=name):
        tf.train.Server.create_local_server()


def test_every_call_needs_the_token(monkeypatch):
    monkeypatch.setenv("HEADRACE_CLUSTER_TOKEN", "right")
    with Cluster(absent=[("worker", 1)], ps=1, worker=2) as cluster:
        assert tf.Session(cluster.remote_target()).run(doubled_on_ps()) == 2
        refusal = pytest.raises(tf.errors.UnauthenticatedError, match="HEADRACE_CLUSTER_TOKEN")
        with PlainClient(cluster.jobs["ps"][0]) as client, refusal:
            client.create_session()
        monkeypatch.setenv("HEADRACE_CLUSTER_TOKEN", "wrong")
        cluster.start("worker", 1)
        for target in cluster.remote_target(), cluster.target(index=1):
            with pytest.raises(tf.errors.UnauthenticatedError, match="HEADRACE_CLUSTER_TOKEN"):
                tf.Session(target).run(doubled_on_ps())
        with pytest.raises(tf.errors.UnauthenticatedError):
            tf.Session.reset(cluster.remote_target())


def test_tls_covers_clients_and_links(monkeypatch, tmp_path):
    authority = trustme.CA()
    issued = authority.issue_cert("localhost", "127.0.0.1")
    files = {
        "CA": authority.cert_pem,
        "CERT": issued.cert_chain_pems[0],
        "KEY": issued.private_key_pem,
    }
    for name, blob in files.items():
        blob.write_to_path(tmp_path / name)
        monkeypatch.setenv(f"HEADRACE_TLS_{name}", str(tmp_path / name))
    with Cluster(ps=1, worker=1) as cluster:
        assert tf.Session(cluster.remote_target()).run(doubled_on_ps()) == 2
        with (
            PlainClient(cluster.jobs["ps"][0]) as client,
            pytest.raises(tf.errors.UnavailableError),
        ):
            client.create_session()
        trustme.CA().cert_pem.write_to_path(tmp_path / "CA")
        monkeypatch.setenv("HEADRACE_CLUSTER_WAIT", "0")
        with pytest.raises(tf.errors.UnavailableError):
            tf.Session(cluster.remote_target()).run(doubled_on_ps())


def test_only_a_graph_of_the_servers_own_process_may_call_python(cluster):
    calls = []

    def note():
        calls.append(1)
        return np.int64(1)

    def users(device):
        with tf.device(device):
            mapped = tf.data.Dataset.range(9).map(lambda _: tf.py_func(note, [], tf.int64))
            return tf.py_func(note, [], tf.int64), mapped.make_one_shot_iterator().get_next()

    for target, device in (cluster.remote_target(), WORKER_0), (cluster.target(), PS_0):
        for fetch in users(device):
            with pytest.raises(tf.errors.PermissionDeniedError, match="cannot call Python"):
                tf.Session(target).run(fetch)
    assert not calls
    assert tf.Session(cluster.target()).run(users(WORKER_0)) == (1, 1)
    with tf.device(PS_0):  # its kernel is Python's, but not the program's
        replaced = tf.strings.regex_replace("aa", "a", "b")
    assert tf.Session(cluster.remote_target()).run(replaced) == b"bb"


def test_an_oversized_message_fails_its_step_alone(monkeypatch):
    monkeypatch.setenv("HEADRACE_MAX_MESSAGE_MB", "1")
    size = tf.placeholder(tf.int32, ())
    with tf.device(PS_0):
        zeros, ones = tf.zeros([size]), tf.ones([size])
    with Cluster(ps=1, worker=1) as cluster:
        session = tf.Session(cluster.target())
        with pytest.raises(tf.errors.ResourceExhaustedError, match="HEADRACE_MAX_MESSAGE_MB"):
            session.run(zeros, {size: 1 << 20})
        # The limit is on each tensor.
        assert [each.size for each in session.run([zeros, ones], {size: 1 << 18})] == [1 << 18] * 2
        with PlainClient(cluster.jobs["ps"][0]) as client:
            with pytest.raises(tf.errors.ResourceExhaustedError):
                client.call("CreateSession", bytes(2 << 20))
            client.create_session()


def framed(fields):
    header = encode(fields)
    return struct.pack("<I", len(header)) + header


HUGE_SHAPE = tf.TensorShape([1 << 40]).as_proto().SerializeToString()


@pytest.mark.parametrize(
    ("stream", "code"),
    [
        (b"\xff\xff\xff\xff", grpc.StatusCode.RESOURCE_EXHAUSTED),
        (framed({1: 5, 10: b"\x01" + HUGE_SHAPE}), grpc.StatusCode.RESOURCE_EXHAUSTED),
        (b"\x02\0\0\0\xff\xff", grpc.StatusCode.INVALID_ARGUMENT),
        (framed({1: 99}), grpc.StatusCode.INVALID_ARGUMENT),
        (framed({1: 2, 7: b"\x22\x03\x12\x01\xff"}), grpc.StatusCode.INVALID_ARGUMENT),
    ],
)
def test_a_malformed_link_is_closed_and_the_server_goes_on(cluster, stream, code):
    session, value = tf.Session(cluster.target()), doubled_on_ps()
    session.run(value)
    ends = queue.SimpleQueue()
    with PlainClient(cluster.jobs["ps"][0]) as client:
        ends.put(stream)
        call = client.channel.stream_stream(channels.LINK_METHOD)(iter(ends.get, None), timeout=60)
        with pytest.raises(grpc.RpcError):
            list(call)
        ends.put(None)
    assert call.code() == code
    assert session.run(value) == 2


def test_malformed_requests_are_refused_and_the_server_goes_on(cluster):
    value = doubled_on_ps()
    with PlainClient(cluster.jobs["worker"][0]) as client:
        client.create_session()
        for method in "CreateSession", "ExtendSession", "RunStep", "Reset", "CloseSession":
            with pytest.raises(tf.errors.InvalidArgumentError):
                client.call(method, b"\x0a\xff\xff\xff")
        with pytest.raises(tf.errors.NotFoundError, match="no 'absent'"):
            client.call("RunStep", {1: client.handle, 3: "absent"})
        with pytest.raises(tf.errors.AbortedError, match="not found"):
            client.call("RunStep", {1: "unknown"})
        with pytest.raises(tf.errors.UnimplementedError):
            client.call("Unknown", b"")
        assert client.run(value.op) == {2: b""}


def test_a_callable_is_made_run_and_released(cluster):
    value = doubled_on_ps()
    with PlainClient(cluster.jobs["worker"][0]) as client:
        client.create_session()
        options = {1: value.op.inputs[1].name, 2: value.name}
        about = {
            1: client.handle,
            2: client.call("MakeCallable", {1: client.handle, 2: options})[1],
        }
        fetched = client.call(
            "RunCallable", about | {3: tf.make_tensor_proto(4).SerializeToString()}
        )
        assert tf.make_ndarray(_protos.TensorProto.FromString(fetched[1])) == 8
        client.call("ReleaseCallable", about)
        with pytest.raises(tf.errors.InvalidArgumentError, match="No such callable"):
            client.call("RunCallable", about)


@pytest.mark.parametrize("source", ["options", "json", "environment"])
def test_the_command_serves_until_it_is_told_to_end(source):
    with Cluster(absent=[("ps", 0)], ps=1, worker=1) as cluster:
        listed = ";".join(f"{job}={addresses[0]}" for job, addresses in cluster.jobs.items())
        arguments = {
            "options": ["--cluster", listed, "--job", "ps", "--task", "0"],
            "json": ["--cluster", json.dumps(cluster.jobs), "--job", "ps"],
        }.get(source, [])
        config = {"cluster": cluster.jobs, "task": {"type": "ps", "index": 0}}
        environment = os.environ | ({} if arguments else {"TF_CONFIG": json.dumps(config)})
        command = [sys.executable, "-m", "headrace", "server", *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as ps:
            try:
                assert ps.stdout.readline() == f"/job:ps/task:0 is at {cluster.target('ps')}\n"
                assert tf.Session(cluster.target()).run(doubled_on_ps()) == 2
            finally:
                ps.send_signal(signal.SIGTERM)
        assert ps.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give --cluster"),
        (["--cluster", "ps"], "JOB=HOST:PORT"),
        (["--cluster", "{"], "not JSON"),
        (["--cluster", '{"ps": 1}'], "must be a list"),
        (["--cluster", "ps=localhost:0", "--job", "worker"], "No such job"),
        (["--cluster", "ps=0.0.0.0:0"], "HEADRACE_CLUSTER_TOKEN"),
    ],
)
def test_the_command_says_what_is_wrong(arguments, message, capsys):
    assert _cli.main(["server", *arguments]) == 1
    assert message in capsys.readouterr().err


def test_without_grpcio_only_clusters_are_missing():
    program = """
import sys
sys.modules["grpc"] = sys.modules["ray"] = None
from headrace import *
from headrace.train import *
Server.create_local_server()
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False
    )
    assert "pip install '.[distributed]'" in done.stderr.splitlines()[-1]
