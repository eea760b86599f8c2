"""What a session on a cluster does as a local one does, and what it does beyond that."""

import os
import signal
import threading

import numpy as np
import pytest
from cluster_kit import (
    PS_0,
    PS_1,
    TASKS,
    WORKER_0,
    WORKER_1,
    Cluster,
    endless_step,
    eventually,
    in_background,
)

import headrace as tf


def test_every_task_lists_its_devices():
    config = tf.ConfigProto(device_count={"CPU": 2})
    with Cluster(config, ps=1, worker=1) as cluster:
        for target in cluster.target(), cluster.remote_target():
            with tf.Session(target) as session:
                assert [device.name for device in session.list_devices()] == [
                    f"/job:{job}/replica:0/task:0/device:CPU:{index}"
                    for job in ("worker", "ps")
                    for index in range(2)
                ]
        with tf.device("/job:ps/cpu:1"):
            doubled = tf.placeholder_with_default(2, ()) * 2
        assert tf.Session(cluster.target()).run(doubled) == 4


@pytest.mark.parametrize(
    "array",
    [
        np.float16([1, 2]),
        np.complex128([[1j]]),
        np.array([True, False]),
        np.zeros((0, 2), np.int64),
        np.array([b"", b"a\0\xff\0"], object),
        np.arange(3 << 20, dtype=np.float32),
    ],
    ids=lambda array: array.dtype.name,
)
def test_a_tensor_comes_back_from_a_tour_of_the_tasks(target, array):
    x = hole = tf.placeholder(tf.as_dtype(array.dtype))
    for task in TASKS:
        with tf.device(task):
            x = tf.reverse(x, [0])
    with tf.Session(target) as session:
        result = session.run(x, {hole: array})
    assert result.dtype == array.dtype
    np.testing.assert_array_equal(result, array)


def test_fetches_that_need_no_computing(target):
    hole, constant = tf.placeholder(tf.int32), tf.constant(3)
    with tf.Session(target) as session:
        fetches = [constant, tf.identity(hole), constant, tf.no_op()]
        assert session.run(fetches, {hole: 1}) == [3, 1, 3, None]
        assert session.run(tf.no_op()) is None


def test_a_fetched_variable_is_a_copy(target):
    for use_resource in False, True:
        with tf.device(WORKER_0):
            variable = tf.Variable(np.zeros(100), use_resource=use_resource)
        with tf.Session(target) as session:
            session.run(variable.initializer)
            fetched = session.run(variable)
            fetched += 5
            assert session.run(variable.assign_add(np.ones(100))).max() == 1
            assert fetched.min() == 5


def test_a_read_that_is_sent_keeps_the_value_from_before_an_unrelated_write(cluster):
    with tf.device(PS_0):
        variable = tf.Variable(tf.zeros([1 << 21]))
        bump = variable.assign_add(tf.ones([1 << 21]))
    total = tf.reduce_max(variable)
    with tf.Session(cluster.target()) as session:
        session.run(variable.initializer)
        assert [session.run([total, bump.op])[0] for _ in range(5)] == [0, 1, 2, 3, 4]


def test_the_graph_may_grow_in_loops_and_colocations(target):
    with tf.device(PS_1):
        variable = tf.Variable(2.0)
    power = tf.while_loop(lambda i, _: i < 3, lambda i, x: (i + 1, x * variable), [0, 1.0])[1]
    with tf.Session(target) as session:
        session.run(variable.initializer)
        assert session.run(power) == 8
        assert session.run(variable.assign_add(1.0)) == 3
        cube = tf.while_loop(lambda i, _: i < 3, lambda i, x: (i + 1, x * variable), [0, 1.0])[1]
        assert session.run(tf.gradients(cube, variable)) == [27]


def test_errors_keep_their_class_their_op_and_their_line(target):
    index = tf.placeholder(tf.int32, ())
    with tf.device(PS_0):
        picked = tf.gather([7, 8], index)
        unset = tf.Variable(1, name="unset")
    with tf.Session(target) as session:
        with pytest.raises(tf.errors.InvalidArgumentError, match=__file__) as raised:
            session.run(picked, {index: 5})
        assert raised.value.op is picked.op
        with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized value unset"):
            session.run(unset + 1)
        assert not session.run(tf.is_variable_initialized(unset))
        assert session.run(picked, {index: 1}) == 8


def test_an_error_may_be_long_and_need_not_be_text(target):
    with tf.device(PS_0):
        number = tf.strings.to_number(tf.placeholder_with_default(b"\xff\xc3\xa9" * 9000, ()))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\\xffé\\xffé"):
        tf.Session(target).run(number)


def test_a_branch_that_is_not_taken_needs_no_value_from_another_task(target):
    taken = tf.placeholder(tf.bool, ())
    with tf.device(PS_0):
        unset = tf.Variable(1)

    def elsewhere():
        with tf.device(PS_1):
            text = tf.as_string(unset + 1)
        with tf.device(WORKER_1):
            return tf.strings.length(text)

    result = tf.cond(taken, elsewhere, lambda: tf.constant(-1))
    with tf.Session(target) as session:
        assert session.run(result, {taken: False}) == -1
        with pytest.raises(tf.errors.FailedPreconditionError):
            session.run(result, {taken: True})
        session.run(unset.initializer)
        assert [session.run(result, {taken: each}) for each in (True, False)] == [1, -1]


def test_a_loop_that_waits_reads_variables_on_other_tasks(target):
    with tf.device(PS_0):
        factor = tf.Variable(10)
    queue = tf.FIFOQueue(3, tf.int32, shapes=())
    body = lambda i, total: (i + 1, total + factor * queue.dequeue())  # noqa: E731
    total = tf.while_loop(lambda i, _: i < 3, body, [0, 0])[1]
    with tf.Session(target) as session:
        session.run(factor.initializer)
        assert session.run([total, queue.enqueue_many([[1, 2, 3]])])[0] == 60


def test_a_loop_runs_on_the_task_whose_variables_it_writes(target):
    variables = []
    for task in PS_0, PS_1:
        with tf.device(task):
            variables.append(tf.Variable(1, name="count"))

    def loop(written):
        def body(i):
            with tf.control_dependencies([each.assign_add(variables[1]) for each in written]):
                return i + 1

        return tf.while_loop(lambda i: i < 4, body, [0])

    with tf.Session(target) as session:
        session.run(tf.global_variables_initializer())
        session.run(loop(variables[:1]))
        assert session.run(variables) == [5, 1]
        with pytest.raises(tf.errors.UnimplementedError, match=r"'count' on .* and 'count_1' on"):
            session.run(loop(variables))


def test_ops_follow_their_handles(target):
    with tf.device(PS_0):
        table = tf.contrib.lookup.MutableHashTable(tf.string, tf.int64, -1)
        old_queue = tf.raw_ops.FIFOQueue(component_types=[tf.int32])
        array = tf.TensorArray(tf.float32, 1)
    with tf.device(WORKER_1):
        insert = table.insert(tf.constant(["a"]), tf.constant([4], tf.int64))
        enqueue = tf.raw_ops.QueueEnqueue(handle=old_queue, components=[5])
        dequeue = tf.raw_ops.QueueDequeue(handle=old_queue, component_types=[tf.int32])[0]
        fetches = [table.lookup(tf.constant("a")), dequeue, array.write(0, 6.0).read(0)]
    with tf.Session(target) as session:
        session.run([insert, enqueue])
        assert session.run(fetches) == [4, 5, 6]


def test_a_dataset_runs_on_the_task_of_its_iterator(target):
    with tf.device(WORKER_1):
        offset = tf.Variable(np.int64(10), use_resource=True)
        batches = tf.data.Dataset.range(5).map(lambda x: x + offset).batch(2).prefetch(1)
        iterator = tf.data.make_initializable_iterator(batches)
    total = tf.reduce_sum(iterator.get_next())
    with tf.Session(target) as session:
        session.run(offset.initializer)
        session.run(iterator.initializer)
        assert [session.run(total) for _ in range(3)] == [21, 25, 14]
        with pytest.raises(tf.errors.OutOfRangeError):
            session.run(total)


def test_a_timeout_takes_a_dequeue_back(target):
    with tf.device(PS_0):
        queue = tf.FIFOQueue(1, tf.int32)
    take, give = queue.dequeue(), queue.enqueue(7)
    with tf.Session(target) as session:
        for _ in range(3):
            with pytest.raises(tf.errors.DeadlineExceededError):
                session.run(take, options=tf.RunOptions(timeout_in_ms=30))
            session.run(give)
            assert session.run(take) == 7


def test_closing_cancels_a_step(target):
    endless, has_begun = endless_step(PS_0)
    session = tf.Session(target)
    step = in_background(session.run, endless)
    session.run(has_begun)
    session.close()
    assert isinstance(step.exception(60), tf.errors.CancelledError)


def test_ctrl_c_ends_a_step(target):
    endless, has_begun = endless_step(PS_0)

    def interrupt():
        session.run(has_begun)
        os.kill(os.getpid(), signal.SIGINT)

    with tf.Session(target) as session:
        with pytest.raises(KeyboardInterrupt):
            threading.Thread(target=interrupt).start()
            session.run(endless)
        assert session.run(tf.constant(1)) == 1


def test_threads_share_a_session(target):
    with tf.device(PS_0):
        count = tf.Variable(0)
    amount = tf.placeholder(tf.int32, ())
    with tf.device(WORKER_1):
        doubled = 2 * amount
    add = count.assign_add(doubled, use_locking=True).op
    with tf.Session(target) as session:
        session.run(count.initializer)

        def work(n):
            return {session.run([doubled, add], {amount: n})[0] for _ in range(30)}

        results = [in_background(work, n) for n in range(6)]
        assert [each.result(60) for each in results] == [{2 * n} for n in range(6)]
        assert session.run(count) == 30 * 2 * sum(range(6))


def test_a_partial_run_spans_tasks(target):
    a, b = tf.placeholder(tf.int32), tf.placeholder(tf.int32)
    with tf.device(PS_0):
        count = tf.Variable(0)
        first = a + count.assign_add(1)
    with tf.device(WORKER_1):
        second, bump = first * b, count.assign_add(b).op
    with tf.Session(target) as session:
        session.run(count.initializer)
        handle = session.partial_run_setup([first, second, bump], [a, b])
        with pytest.raises(tf.errors.InvalidArgumentError, match="can't be computed"):
            session.partial_run(handle, second, {a: 1})
        assert session.partial_run(handle, first, {a: 1}) == 2
        assert session.partial_run(handle, [second, bump], {b: 10}) == [20, None]
        assert session.run(count) == 11


def test_a_partial_run_refuses_a_branch_that_is_not_taken(target):
    x, taken = tf.placeholder(tf.int32), tf.placeholder(tf.bool)
    with tf.device(PS_0):
        passed = tf.raw_ops.Switch(data=x, pred=tf.logical_not(tf.logical_not(taken)))[1]
    with tf.Session(target) as session:
        handle = session.partial_run_setup(passed, [x, taken])
        with pytest.raises(tf.errors.InvalidArgumentError, match="not taken"):
            session.partial_run(handle, passed, {x: 1, taken: False})


def test_a_trace_and_the_partitions_cover_every_task(target):
    x = hole = tf.placeholder(tf.float32)
    for task in PS_0, WORKER_1:
        with tf.device(task):
            x = tf.sin(x)
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE, output_partition_graphs=True)
    metadata = tf.RunMetadata()
    tf.Session(target).run(x, {hole: 1}, options, metadata)
    expected = {
        ("/job:ps/replica:0/task:0/device:CPU:0", "Sin"),
        ("/job:worker/replica:0/task:1/device:CPU:0", "Sin_1"),
    }
    stats = metadata.step_stats.dev_stats
    assert {(each.device, node.node_name) for each in stats for node in each.node_stats} == expected
    nodes = [node for graph in metadata.partition_graphs for node in graph.node]
    assert {(node.device, node.name) for node in nodes if node.op == "Sin"} == expected


def counter(container="", **settings):
    with tf.container(container), tf.device(PS_0):
        return tf.Variable(40, name="count", **settings)


@pytest.mark.parametrize("use_resource", [False, True])
def test_variables_outlive_sessions_unless_they_are_isolated(cluster, use_resource):
    count = counter(use_resource=use_resource)
    with tf.Session(cluster.target()) as session:
        session.run(count.initializer)
    assert tf.Session(cluster.remote_target("ps", 1)).run(count) == 40
    isolated = tf.Session(cluster.target(), config=tf.ConfigProto(isolate_session_state=True))
    assert not isolated.run(tf.is_variable_initialized(count))
    assert isolated.run(count.assign(1)) == 1
    assert tf.Session(cluster.target()).run(count) == 40


def test_masters_agree_on_where_shared_state_is(cluster):
    anywhere = tf.Variable(1)
    with tf.device("/job:worker"):
        on_a_worker = tf.Variable(2)
    table = tf.contrib.lookup.MutableHashTable(tf.string, tf.int32, -1)
    insert, found = table.insert(tf.constant("a"), 3), table.lookup(tf.constant("a"))
    tf.Session(cluster.target(index=1)).run([tf.global_variables_initializer(), insert])
    for job in "worker", "ps":
        assert tf.Session(cluster.target(job)).run([anywhere, on_a_worker, found]) == [1, 2, 3]


def test_a_map_of_sparse_tensors_is_found_by_its_nodes_name(target):
    parts = {"sparse_indices": [[1]], "sparse_values": [5], "sparse_shape": [3]}
    added = tf.raw_ops.AddSparseToTensorsMap(**parts, name="map")
    taken = tf.raw_ops.TakeManySparseFromTensorsMap(
        sparse_handles=[added], dtype=tf.int32, shared_name="map"
    )
    assert tf.Session(target).run(taken[1]) == [5]


def test_only_a_queue_with_a_shared_name_is_shared(cluster):
    with tf.device(PS_0):
        queues = tf.FIFOQueue(2, tf.int32, shared_name="line"), tf.FIFOQueue(2, tf.int32)
    sizes = [queue.size() for queue in queues]
    first, second = (tf.Session(cluster.target(index=index)) for index in range(2))
    first.run([queue.enqueue(1) for queue in queues])
    assert (first.run(sizes), second.run(sizes)) == ([1, 1], [1, 0])


def test_a_reset_clears_containers_and_ends_sessions(cluster, target):
    counts = [counter(container) for container in ("", "kept", "dropped")]
    are_set = [tf.is_variable_initialized(count) for count in counts]
    earlier = tf.Session(cluster.target(index=1))
    earlier.run(tf.global_variables_initializer())
    tf.Session.reset(target, ["dropped"], tf.ConfigProto(device_filters=[PS_1]))
    assert earlier.run(are_set) == [True, True, True]
    tf.Session.reset(target, ["dropped"])
    assert tf.Session(target).run(are_set) == [True, True, False]
    tf.Session.reset(target)
    assert tf.Session(target).run(are_set) == [False, True, False]

    def has_ended():
        return isinstance(in_background(earlier.run, are_set).exception(60), tf.errors.AbortedError)

    eventually(has_ended)


def test_a_reset_without_a_target_closes_the_local_sessions():
    session, one = tf.Session(), tf.constant(1)
    tf.Session.reset("")
    with pytest.raises(RuntimeError, match="closed"):
        session.run(one)


def test_device_filters_hide_tasks(target):
    with tf.device(WORKER_1):
        value = tf.placeholder_with_default(1, ()) + 1
    config = tf.ConfigProto(device_filters=["/job:ps/task:1"], allow_soft_placement=True)
    session = tf.Session(target, config=config)
    tasks = [device.name.partition("/device")[0] for device in session.list_devices()]
    assert tasks == ["/job:worker/replica:0/task:0", "/job:ps/replica:0/task:1"]
    with pytest.raises(tf.errors.InvalidArgumentError, match="Cannot assign a device"):
        session.run(value)


def test_a_session_may_bring_its_own_cluster():
    servers = [tf.train.Server.create_local_server() for _ in range(2)]
    targets = [each.target.replace("localhost", "127.0.0.1") for each in servers]
    spec = tf.train.ClusterSpec({"any": [each.removeprefix("grpc://") for each in targets]})
    with tf.device("/job:any/task:0"):
        variable = tf.Variable(3)
    config = tf.ConfigProto(cluster_def=spec.as_cluster_def())
    with tf.Session(targets[1], config=config) as session:
        session.run(variable.initializer)
        assert session.run(variable + 1) == 4
        assert session.list_devices()[0].name == "/job:any/replica:0/task:1/device:CPU:0"
    for server in servers:
        server.stop()
    with pytest.raises(tf.errors.InvalidArgumentError, match="cluster_def"):
        tf.Session(config=config)


def test_the_servers_config_is_the_default_for_its_sessions():
    with tf.device("/gpu:0"):
        value = tf.placeholder_with_default(1, ()) + 1
    with Cluster(tf.ConfigProto(allow_soft_placement=True), worker=1) as cluster:
        assert tf.Session(cluster.remote_target()).run(value) == 2


def test_a_task_on_which_nothing_runs_is_not_waited_for():
    with Cluster(ps=1, worker=1, absent=[("ps", 0)]) as cluster:
        with tf.device(PS_0):
            nothing = tf.no_op()
        x = tf.placeholder(tf.float32, [])
        with tf.control_dependencies([nothing]):
            y = x + 1
        with tf.Session(cluster.target()) as session:
            assert session.run(y, {x: 2}, tf.RunOptions(timeout_in_ms=20_000)) == 3
