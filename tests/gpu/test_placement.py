"""Which device a node gets, and what crosses between the host and a GPU."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from gpu_kit import agree, assert_close, cpu_session, data, traced, two_gpus

import headrace as tf

ROOT = Path(__file__).parents[2]
WORKLOADS = runpy.run_path(ROOT / "benchmarks/workloads.py")["WORKLOADS"]


def devices_of(session, fetches, feed=None):
    """Each op that runs, and the device that it runs on."""
    return {op: device for device, op in traced(session, fetches, feed)[1] if op[0] != "_"}


def logged(capfd):
    lines = [line.split(": ") for line in capfd.readouterr().out.splitlines()]
    return {line[0]: line[2].rpartition("device:")[2] for line in lines if len(line) == 3}


def test_unplaced_ops_go_to_the_gpu_if_it_has_a_kernel(session):
    x = tf.placeholder(tf.float32, [3, 3])
    y = tf.matrix_inverse(tf.tanh(x))
    with tf.device("/cpu:0"):
        y = tf.exp(y)
    assert devices_of(session, [tf.as_string(y), tf.tanh(y)], {x: data((3, 3))}) == {
        "Tanh": "GPU:0",
        "MatrixInverse": "CPU:0",
        "Exp": "CPU:0",
        "AsString": "CPU:0",
    }


@pytest.mark.parametrize(("op", "dtype"), [(tf.matrix_inverse, "float32"), (tf.tanh, "float16")])
def test_asking_for_a_kernel_that_is_missing(session, op, dtype):
    x = tf.placeholder(dtype, [2, 2])
    with tf.device("/gpu:0"):
        y = op(x)
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=f"no kernel for {y.op.type} of {dtype}"
    ):
        session.run(y, {x: np.eye(2)})
    with tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as soft:
        assert devices_of(soft, y, {x: np.eye(2)}) == {y.op.type: "CPU:0"}


def test_asking_for_a_gpu_that_is_missing(session):
    x = tf.placeholder(tf.float32, [3])
    with tf.device("/gpu:99"):
        y = tf.tanh(x)
    with pytest.raises(tf.errors.InvalidArgumentError, match="but the devices are"):
        session.run(y, {x: data((3,))})
    with tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as soft:
        assert devices_of(soft, y, {x: data((3,))}) == {"Tanh": "GPU:0"}


def test_shapes_and_counters_stay_on_the_host(session):
    x = tf.placeholder(tf.float32, [None, 3])
    with tf.device("/gpu:0"):
        step = tf.train.get_or_create_global_step().assign_add(1)
        _, y = tf.while_loop(
            lambda i, y: i < tf.size(x),
            lambda i, y: (i + 1, tf.tanh(tf.concat([y, y[:1]], 0))),
            (0, x),
            (tf.TensorShape([]), x.shape),
        )
        y = tf.reshape(y, [tf.shape(y)[0] * 3])
    session.run(tf.global_variables_initializer())
    (result, count), steps = traced(session, [y, step], {x: data((2, 3))})
    assert (result.shape, count) == ((24,), 1)
    assert {op for device, op in steps if device == "CPU:0"} >= {"Less", "Shape", "AssignAdd"}
    assert [op for _, op in steps if op.startswith("_To")] == ["_ToDevice", "_ToHost"]


def test_a_loop_uploads_what_it_does_not_change_once(session):
    x, turns = tf.placeholder(tf.float32, [3]), tf.placeholder(tf.int32, [])
    _, y = tf.while_loop(lambda i, y: i < turns, lambda i, y: (i + 1, y * x), (0, tf.ones([3])))
    result, steps = traced(session, y, {x: [1, 2, 3], turns: 4})
    assert (result.tolist(), steps.count(("GPU:0", "_ToDevice"))) == ([1, 16, 81], 1)
    assert session.run(y, {x: [1, 2, 3], turns: 0}).tolist() == [1, 1, 1]


def test_a_gpu_can_decide_a_branch_and_the_end_of_a_loop():
    def build(x):
        def body(y):
            grown = tf.cond(tf.reduce_max(y) > 5, lambda: y * 2, lambda: y + tf.abs(x) * 3)
            return tf.reshape(grown, [3])

        y = tf.while_loop(lambda y: tf.reduce_sum(y) < 100, body, [x])
        return y, tf.gradients(y, x)

    agree(build, data((3,)))
    agree(build, data((3,), low=50, high=60))


def test_a_variable_goes_where_its_writers_can(capfd):
    with tf.variable_scope("", use_resource=False):
        plain, penalized = (tf.get_variable(name, [4, 3]) for name in ("plain", "penalized"))
    steps = [
        tf.train.AdamOptimizer().minimize(tf.reduce_sum(plain)),
        tf.train.FtrlOptimizer(0.1).minimize(
            tf.reduce_sum(tf.nn.embedding_lookup(penalized, [1], name="rows"))
        ),
    ]
    with tf.Session(config=tf.ConfigProto(log_device_placement=True)) as session:
        session.run(tf.global_variables_initializer())
        session.run([*steps, "rows:0"])
    devices = logged(capfd)
    assert [devices[name] for name in ("plain", "plain/Adam")] == ["GPU:0"] * 2
    assert [devices[name] for name in ("penalized", "penalized/Ftrl", "rows")] == ["CPU:0"] * 3


@pytest.mark.parametrize("use_resource", [False, True])
def test_rows_are_gathered_where_their_variable_is(use_resource):
    with tf.device("/cpu:0"):
        table = tf.Variable(tf.ones([100_000, 64]), use_resource=use_resource)
    picks = tf.placeholder(tf.int32, [2])
    with tf.Session(config=two_gpus()) as session:
        session.run(table.initializer)
        assert session.run(tf.reduce_sum(tf.gather(table, picks)), {picks: [1, 2]}) == 128


def test_two_gpus_train_towers():
    x = tf.placeholder(tf.float32, [4, 3])
    weights = tf.Variable(data((3, 2)))
    losses = []
    for number, part in enumerate(tf.split(x, 2)):
        with tf.device(f"/gpu:{number}"):
            losses.append(tf.reduce_sum(tf.tanh(part @ weights)))
    step = tf.train.MomentumOptimizer(0.1, 0.9).minimize(
        sum(losses), colocate_gradients_with_ops=True
    )
    with tf.Session(config=two_gpus()) as gpus, cpu_session() as cpu:
        for session in cpu, gpus:
            session.run(tf.global_variables_initializer())
            _, steps = traced(session, step, {x: data((4, 3))})
        assert {device for device, op in steps if op == "TanhGrad"} == {"GPU:0", "GPU:1"}
        assert_close(gpus.run(weights), cpu.run(weights))


def test_a_second_cpu_and_a_queue_meet_the_gpu():
    x, queue = tf.placeholder(tf.float32, [3]), tf.FIFOQueue(1, tf.float32, [[3]])
    with tf.device("/cpu:1"):
        y = tf.tanh(x) + 1
    fetches = [tf.tanh(queue.dequeue()) * y, queue.enqueue(tf.tanh(y))]
    config = tf.ConfigProto(device_count={"CPU": 2})
    with tf.Session(config=config) as gpu, cpu_session() as cpu:
        assert_close(gpu.run(fetches, {x: data((3,))}), cpu.run(fetches, {x: data((3,))}))


def test_a_partial_run(session):
    x, y = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    first = x * x
    second = first * y
    handle = session.partial_run_setup([first, second], [x, y])
    assert session.partial_run(handle, first, {x: [1, 2]}).tolist() == [1, 4]
    assert session.partial_run(handle, second, {y: [3, 4]}).tolist() == [3, 16]


def test_a_worker_uses_its_gpu(capfd):
    server = tf.train.Server.create_local_server()
    x, weights = tf.placeholder(tf.float32, [3]), tf.Variable([1.0, 2, 3], name="weights")
    step = weights.assign_add(weights * x)
    try:
        for expected in [2, 4, 6], [4, 8, 12]:
            with tf.Session(
                server.target, config=tf.ConfigProto(log_device_placement=True)
            ) as session:
                if expected[0] == 2:
                    session.run(weights.initializer)
                result, steps = traced(session, step, {x: [1, 1, 1]})
            assert result.tolist() == expected
            assert {("GPU:0", "Mul"), ("GPU:0", "AssignAdd")} <= set(steps)
    finally:
        server.stop()
    assert logged(capfd)["weights"] == "GPU:0"


def test_a_small_cnn_trains_there(capfd):
    tf.set_random_seed(0)
    images, labels = tf.placeholder(tf.float32, [None, 8, 8, 1]), tf.placeholder(tf.int32, [None])
    x = tf.layers.batch_normalization(tf.layers.conv2d(images, 8, 3), training=True)
    x = tf.layers.dropout(tf.layers.max_pooling2d(tf.nn.relu(x), 2, 2), 0.1, training=True)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, tf.layers.dense(tf.layers.flatten(x), 2))
    step = tf.train.AdamOptimizer(0.02).minimize(loss)
    feed = {images: data((16, 8, 8, 1)), labels: np.arange(16) % 2}
    with tf.Session(config=tf.ConfigProto(log_device_placement=True)) as gpu, cpu_session() as cpu:
        curves = []
        for session in gpu, cpu:
            session.run(tf.global_variables_initializer())
            curves.append([session.run([loss, step], feed)[0] for _ in range(20)])
    np.testing.assert_allclose(*curves, rtol=1e-2)
    assert curves[0][-1] < curves[0][0] / 3
    heavy = (
        "VariableV2",
        "Conv2D",
        "MatMul",
        "MaxPool",
        "FusedBatchNorm",
        "ApplyAdam",
        "SparseSoftmax",
    )
    devices = logged(capfd)
    names = [op.name for op in tf.get_default_graph().get_operations() if op.type.startswith(heavy)]
    assert {devices[name] for name in names} == {"GPU:0"}


@pytest.mark.parametrize("name", [name for name in WORKLOADS if WORKLOADS[name](0.05).optimizer])
def test_only_feeds_and_fetches_cross_in_a_training_step(name, monkeypatch):
    work = WORKLOADS[name](0.1)
    make_step = runpy.run_path(ROOT / "benchmarks/engines.py")["session_engine"]
    steps = []

    class Tracing(tf.Session):
        def run(self, fetches, feed=None, *rest):
            if rest:
                return super().run(fetches, feed, *rest)
            results, steps[:] = traced(self, fetches, feed)
            return results

    with tf.Graph().as_default(), monkeypatch.context() as patch:
        patch.setenv("HEADRACE_GPU", "off")
        on_cpu = make_step("headrace", work)
    monkeypatch.setattr(sys.modules["headrace"], "Session", Tracing)
    on_gpu = make_step("headrace", work)
    assert_close([on_gpu() for _ in range(3)], [on_cpu() for _ in range(3)], slack=5)
    assert steps.count(("GPU:0", "_ToDevice")) == len(work.inputs)
    assert [op for device, op in steps if device == "GPU:0"].count("_ToHost") == 1
