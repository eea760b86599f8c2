"""The ways in which programs train on a cluster."""

import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from cluster_kit import (
    POINTS,
    PS_0,
    TRUTH,
    WORKER_0,
    WORKER_1,
    descended,
    free_addresses,
    in_background,
    regression,
)

import headrace as tf
from headrace._distributed import links
from headrace.estimator._evaluation import recorded


@pytest.fixture
def traffic(monkeypatch):
    """The size of each chunk that a link sends. Ask for it before the first step."""
    sizes, output = [], links._output

    def counted(*arguments):
        for chunk in output(*arguments):
            sizes.append(len(chunk))
            yield chunk

    monkeypatch.setattr(links, "_output", counted)
    return sizes


def replica(cluster, index=0):
    own = f"/job:worker/task:{index}"
    return tf.device(tf.train.replica_device_setter(cluster=cluster.jobs, worker_device=own))


def towers(devices):
    """A step of two towers with dropout and Adam, and the variables that it trains."""
    tf.set_random_seed(1)
    losses = []
    for device, rows in zip(devices, np.split(POINTS, 2), strict=True):
        with tf.device(device), tf.variable_scope("model", reuse=tf.AUTO_REUSE):
            hidden = tf.nn.dropout(tf.layers.dense(rows * tf.ones(()), 8, tf.tanh, name="a"), 0.9)
            losses.append(tf.nn.l2_loss(tf.layers.dense(hidden, 1, name="b") - rows @ TRUTH))
    step = tf.train.AdamOptimizer().minimize(sum(losses), colocate_gradients_with_ops=True)
    return step, tf.trainable_variables()


def test_in_graph_replication_gives_the_bits_of_a_local_session(cluster, target, monkeypatch):
    def train(target, devices):
        with tf.Graph().as_default(), tf.Session(target) as session:
            step, variables = towers(devices)
            session.run(tf.global_variables_initializer())
            for _ in range(5):
                session.run(step)
            return session.run(variables)

    setters = [tf.train.replica_device_setter(2, worker_device=w) for w in (WORKER_0, WORKER_1)]
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "1")
    np.testing.assert_equal(train(target, setters), train("", ["", ""]))


def test_a_step_takes_four_messages_for_each_parameter_server(cluster, traffic):
    with replica(cluster):
        hidden = tf.placeholder_with_default(POINTS, [None, 3])
        for _ in range(10):
            hidden = tf.layers.dense(hidden, 3)
        step = tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.nn.l2_loss(hidden))
    with tf.Session(cluster.target()) as session:
        session.run(tf.global_variables_initializer())
        session.run(step)
        traffic.clear()
        session.run(step)
        assert len(traffic) == 2 * 4


@pytest.mark.parametrize("use_resource", [False, True])
def test_only_the_rows_of_an_embedding_travel(cluster, traffic, use_resource):
    rows, width = 20_000, 32
    with replica(cluster):
        table = tf.get_variable(
            "table",
            [rows, width],
            initializer=tf.ones_initializer(),
            partitioner=tf.fixed_size_partitioner(2),
            use_resource=use_resource,
        )
        ids = tf.placeholder(tf.int64, [None])
        found = tf.nn.embedding_lookup(table, ids)
        step = tf.train.GradientDescentOptimizer(0.25).minimize(tf.reduce_sum(found))
    random, expected = np.random.RandomState(0), np.ones(rows)
    with tf.Session(cluster.target()) as session:
        session.run(tf.global_variables_initializer())
        # More sizes than a stage keeps exact plans for.
        batches = [random.randint(rows, size=size) for size in range(100)]
        for batch in batches:
            session.run(step, {ids: batch})
            np.subtract.at(expected, batch, 0.25)
        assert sum(traffic) < 3 * sum(map(len, batches)) * width * 4
        np.testing.assert_array_equal(session.run(found, {ids: range(rows)})[:, 0], expected)


@pytest.mark.parametrize("sharded", [False, True])
def test_a_saver_spans_the_parameter_servers(cluster, target, sharded, tmp_path):
    with replica(cluster):
        halves = tf.fixed_size_partitioner(2)
        table = tf.get_variable("table", [6, 2], partitioner=halves)
        words = tf.Variable(["a", "b"], name="words")
    saver, whole = tf.train.Saver(sharded=sharded), tf.convert_to_tensor(table)
    with tf.Session(target) as session:
        session.run(tf.global_variables_initializer())
        saved = session.run([whole, words])
        prefix = saver.save(session, tmp_path / "model")
    assert len(list(tmp_path.glob("model.data-*"))) == (2 if sharded else 1)
    np.testing.assert_equal(tf.train.load_variable(prefix, "table"), saved[0])
    tf.Session.reset(target)
    with tf.Session(target) as session:
        saver.restore(session, prefix)
        np.testing.assert_equal(session.run([whole, words]), saved)


def in_step(barrier, session, train, count):
    """Without the barrier, one worker could take both tokens of a step, and finish too soon."""
    results = []
    for _ in range(count):
        barrier.wait(60)
        results.append(session.run(train))
    return results


def sync_worker(cluster, index, sparse, barrier):
    """Takes ten steps, beside a second worker that the chief starts. Both have one gradient."""
    with tf.Graph().as_default(), replica(cluster, index):
        weights, step, loss = regression()
        if sparse:
            error = tf.matmul(POINTS, tf.gather(weights, [0, 1, 2])) - POINTS @ TRUTH
            loss = tf.reduce_mean(tf.square(error))
        optimizer = tf.train.SyncReplicasOptimizer(tf.train.GradientDescentOptimizer(0.1), 2)
        train = optimizer.minimize(loss, step, var_list=[weights, tf.Variable(0.0)])
        hooks = [optimizer.make_session_run_hook(index == 0, num_tokens=0)]
        with tf.train.MonitoredTrainingSession(
            cluster.target(index=index), index == 0, hooks=hooks, stop_grace_period_secs=0
        ) as session:
            other = index == 0 and in_background(sync_worker, cluster, 1, sparse, barrier)
            steps = in_step(barrier, session, train, 10)
            return steps, session.run(weights), other and other.result(60)


@pytest.mark.parametrize("sparse", [False, True])
def test_synchronous_workers_take_each_step_together(cluster, sparse):
    steps, weights, (other_steps, _, _) = sync_worker(cluster, 0, sparse, threading.Barrier(2))
    assert steps == other_steps == list(range(1, 11))
    np.testing.assert_allclose(weights, descended(10, 0.1), 1e-5)


def test_synchronous_training_checks_its_arguments():
    weights, step, loss = regression()
    optimizer = tf.train.SyncReplicasOptimizer(tf.train.AdamOptimizer(), 4, total_num_replicas=2)
    with pytest.raises(ValueError, match="must be called first"):
        optimizer.get_init_tokens_op()
    with pytest.raises(ValueError, match="global_step"):
        optimizer.minimize(loss)
    optimizer.minimize(loss, step)
    with pytest.raises(ValueError, match="needs 2 tokens"):
        optimizer.get_init_tokens_op(1)
    assert optimizer.get_slot_names() == ["m", "v"]
    assert optimizer.get_slot(weights, "m") in optimizer.variables()


def test_one_worker_may_supply_several_gradients_and_keep_averages(cluster):
    with tf.device(PS_0):
        weights, step, loss = regression()
    averages = tf.train.ExponentialMovingAverage(0.0)
    descent = tf.train.GradientDescentOptimizer(0.1)
    optimizer = tf.train.SyncReplicasOptimizer(descent, 2, 1, averages, [weights])
    train = optimizer.minimize(loss, step)
    first_tokens = optimizer.get_init_tokens_op(2)
    with tf.Session(cluster.target()) as session:
        session.run(tf.global_variables_initializer())
        session.run([optimizer.chief_init_op, first_tokens])
        assert [session.run(train) for _ in range(2)] == [0, 0]
        session.run(optimizer.get_chief_queue_runner().enqueue_ops)
        np.testing.assert_allclose(session.run(weights), descended(1, 0.1), 1e-5)
        np.testing.assert_allclose(session.run(averages.average(weights)), descended(1, 0.1), 1e-5)


def supervised_worker(cluster, index, folder, barrier):
    """As the programs from before MonitoredTrainingSession are, with a queue for their input."""
    with tf.Graph().as_default(), replica(cluster, index):
        rows, answers = tf.train.batch([POINTS, POINTS @ TRUTH], 32, enqueue_many=True)
        cell = tf.nn.rnn_cell.BasicRNNCell(1, activation=tf.identity)
        outputs, _ = tf.nn.dynamic_rnn(cell, rows[:, None], dtype=tf.float32)
        with tf.device("/gpu:0"):
            loss = tf.losses.mean_squared_error(answers, outputs[:, 0])
        step = tf.train.create_global_step()
        optimizer = tf.train.SyncReplicasOptimizer(tf.train.GradientDescentOptimizer(0.5), 2)
        train = optimizer.minimize(loss, step)
        first_tokens = optimizer.get_init_tokens_op(0)
        supervisor = tf.train.Supervisor(
            is_chief=index == 0,
            logdir=str(folder),
            local_init_op=optimizer.local_step_init_op if index else optimizer.chief_init_op,
            ready_for_local_init_op=optimizer.ready_for_local_init_op,
            stop_grace_secs=0,
        )
        filters = ["/job:ps", f"/job:worker/task:{index}"]
        config = tf.ConfigProto(allow_soft_placement=True, device_filters=filters)
        with supervisor.prepare_or_wait_for_session(cluster.target(index=index), config) as session:
            if index == 0:
                session.run(first_tokens)
                supervisor.start_queue_runners(session, [optimizer.get_chief_queue_runner()])
                other = in_background(supervised_worker, cluster, 1, folder, barrier)
            in_step(barrier, session, train, 60)
            losses = [session.run(loss), *(other.result(60) if index == 0 else [])]
            supervisor.request_stop()
        return losses


def test_supervised_workers_train_an_rnn_from_queues(cluster, tmp_path):
    assert max(supervised_worker(cluster, 0, tmp_path, threading.Barrier(2))) < 1e-4


def test_a_greedy_strategy_balances_the_bytes():
    strategy = tf.contrib.training.GreedyLoadBalancingStrategy(
        2, tf.contrib.training.byte_size_load_fn
    )
    with tf.device(tf.train.replica_device_setter(2, ps_strategy=strategy)):
        variables = [tf.Variable(np.zeros(n), use_resource=n > 5) for n in (10, 3, 3, 5, 1)]
        with pytest.raises(ValueError, match="size"):
            tf.Variable(tf.placeholder(tf.float32), validate_shape=False)
    assert [each.device[-1] for each in variables] == list("01110")


def test_a_random_strategy_goes_by_the_name():
    strategy = tf.contrib.training.RandomStrategy(5, seed=1)
    assert [strategy(tf.no_op(name=name)) for name in "abcdef"] == [1, 1, 4, 0, 3, 2]  # as in 1.15


ESTIMATOR = """
import sys, headrace as tf

def model_fn(features, mode):
    level = tf.get_variable("level", [], initializer=tf.zeros_initializer())
    if mode == "train":
        assert (level.device, features.device[:10]) == ("/job:ps/task:0", "/job:chief")
    loss = tf.square(level - features)
    step = tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.get_global_step())
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=step)

def input_fn():
    return tf.data.Dataset.from_generator(lambda: iter([3.0]), tf.float32, ()).repeat()

tf.estimator.train_and_evaluate(
    tf.estimator.Estimator(model_fn, sys.argv[1]),
    tf.estimator.TrainSpec(input_fn, max_steps=50),
    tf.estimator.EvalSpec(input_fn, steps=1, start_delay_secs=0, throttle_secs=0),
)
"""


def test_an_estimator_plays_the_part_that_tf_config_gives_it(tmp_path):
    jobs = dict(zip(["chief", "ps"], ([each] for each in free_addresses(2)), strict=True))

    def start(job):
        config = json.dumps({"cluster": jobs, "task": {"type": job, "index": 0}})
        command = [sys.executable, "-c", ESTIMATOR, tmp_path]
        return subprocess.Popen(command, env=os.environ | {"TF_CONFIG": config})

    tasks = {job: start(job) for job in ("ps", "chief", "evaluator")}
    try:
        assert [tasks[job].wait(120) for job in ("chief", "evaluator")] == [0, 0]
        assert tasks["ps"].poll() is None
    finally:
        for task in tasks.values():
            task.kill()
            task.wait()
    assert tf.train.load_variable(tmp_path, "level") == pytest.approx(3, 1e-3)
    results = recorded(str(tmp_path / "eval/events*"))
    assert results[50]["loss"] < 1e-6
