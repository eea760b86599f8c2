"""Placement, partitions, the plan cache and the errors of a run."""

import inspect
import os
import threading

import numpy as np
import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default() as fresh:
        yield fresh


def two_cpus(**settings):
    return tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}, **settings))


def here():
    return f"{os.path.basename(__file__)}:{inspect.currentframe().f_back.f_lineno}"


def test_two_devices_give_two_partitions_joined_by_send_and_recv():
    x = tf.placeholder(tf.float32, [2])
    near = tf.exp(x)
    with tf.device("/cpu:1"):
        far = tf.negative(near)
    metadata = tf.RunMetadata()
    options = tf.RunOptions(output_partition_graphs=True)
    assert two_cpus().run(far, {x: [0, 0]}, options, metadata).tolist() == [-1, -1]
    partitions = [[(n.op, n.device[-5:]) for n in g.node] for g in metadata.partition_graphs]
    assert partitions == [
        [("Placeholder", "CPU:0"), ("Exp", "CPU:0"), ("_Send", "CPU:0")],
        [("_Recv", "CPU:1"), ("Neg", "CPU:1")],
    ]


def test_partitions_run_side_by_side_as_far_as_inter_op_threads_allow():
    def on_each_cpu(function):
        calls = []
        for device in ("/cpu:0", "/cpu:1"):
            with tf.device(device):
                calls.append(tf.py_func(lambda: np.int64(function()), [], tf.int64))
        return calls

    meeting = threading.Barrier(2, timeout=60)
    assert sorted(two_cpus(inter_op_parallelism_threads=2).run(on_each_cpu(meeting.wait))) == [0, 1]
    threads = two_cpus(inter_op_parallelism_threads=1).run(on_each_cpu(threading.get_native_id))
    assert threads == [threading.get_native_id()] * 2


@pytest.mark.parametrize("count", [1, 3])
def test_intra_op_threads_bound_the_threads_that_start(count):
    x = tf.placeholder(tf.float32)
    config = tf.ConfigProto(intra_op_parallelism_threads=count, inter_op_parallelism_threads=1)
    before = set(os.listdir("/proc/self/task"))
    with tf.Session(config=config) as session:
        session.run(x @ x, {x: np.ones((600, 600))})
        assert len(set(os.listdir("/proc/self/task")) - before) == count - 1


def test_placement_is_logged_once_for_each_node(capfd):
    with tf.device("/gpu:0"):
        x = tf.constant(1.0, name="x")
    with tf.device("/cpu:1"):
        y = tf.negative(x, name="y")
    session = two_cpus(log_device_placement=True, allow_soft_placement=True)
    session.run(y)
    session.run([x, y])
    assert capfd.readouterr().out.splitlines()[3:] == [
        "x: (Const): /job:localhost/replica:0/task:0/device:CPU:0",
        "y: (Neg): /job:localhost/replica:0/task:0/device:CPU:1",
    ]


def test_a_missing_device_is_named_with_the_line_that_asked_for_it():
    with tf.device("/cpu:5"):
        x, line = tf.constant(1.0, name="x"), here()
    session = two_cpus()
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"(?s)x: .*CPU:5.*CPU:1.*{line}"):
        session.run(x)
    assert session.run(tf.constant(2)) == 2


def test_bad_shapes_are_named_with_the_op_and_its_line():
    x = tf.placeholder(tf.float32)
    y, line = tf.tanh(tf.add(tf.exp(x), [1.0, 2.0], name="sum")), here()
    session = tf.Session()
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        session.run(y, {x: [1, 2, 3]})
    assert caught.value.op.name == "sum"
    assert all(part in caught.value.message for part in ("'Add'", "[3], [2]", line))
    assert len(str(caught.value).splitlines()) <= 4
    assert session.run(y, {x: 9}).tolist() == [1, 1]
    with pytest.raises(
        ValueError, match=rf"(?s)'MatMul'.*\[1,2\], \[1,2\].*{os.path.basename(__file__)}"
    ):
        tf.matmul([[1, 2]], [[3, 4]])


def test_every_missing_feed_is_listed():
    (a, first), b = (
        (tf.placeholder(tf.int32, [None], "a"), here()),
        tf.placeholder(tf.int32, name="b"),
    )
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=rf"(?s)'a' .*int32.*\[\?\].*{first}.*'b'"
    ):
        tf.Session().run(a + b)


def test_a_step_on_a_branch_that_is_not_taken_cannot_fail():
    x, taken = tf.placeholder(tf.float32), tf.placeholder(tf.bool, [])
    unset = tf.Variable(1.0)
    y = tf.cond(taken, lambda: x @ x + unset + tf.cast(tf.constant(1) // 0, tf.float32), lambda: x)
    session = tf.Session()
    assert session.run(y, {x: [1, 2], taken: False}).tolist() == [1, 2]
    with pytest.raises(tf.errors.InvalidArgumentError, match="MatMul"):
        session.run(y, {x: [1, 2], taken: True})


@pytest.mark.parametrize("device", ["/cpu:0", "/cpu:1"])
@pytest.mark.parametrize("resource", [False, True])
def test_an_uninitialized_variable_is_named(device, resource):
    with tf.device(device):
        v = tf.Variable([1.0], name="weights", use_resource=resource)
    session = two_cpus()
    for fetch in (
        v,
        v * 2,
        tf.shape(v + tf.placeholder_with_default(0.0, None)),
        v.assign_add([1]),
    ):
        with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized value weights"):
            session.run(fetch)
    doubled = v * 2
    session.run(v.initializer)
    assert session.run(doubled) == [2]


def test_plans_follow_a_variable_that_changes_shape():
    v = tf.Variable([1.0], validate_shape=False)
    total = tf.reduce_sum(v)
    with tf.control_dependencies([tf.assign(v, tf.concat([v, v], 0), validate_shape=False)]):
        grown = tf.size(v)
    session = tf.Session()
    session.run(v.initializer)
    assert [session.run([total, grown]) for _ in range(3)] == [[1, 2], [2, 4], [4, 8]]
    assert session.run(total) == 8


def test_strings_pass_through_variables_branches_and_devices():
    v, taken = tf.Variable(["a", "b"]), tf.placeholder(tf.bool, [])
    with tf.device("/cpu:1"):
        chosen = tf.cond(taken, lambda: v + "!", lambda: tf.reshape(v, [2]) + "?")
    fetches = [v.assign(chosen), tf.reshape(chosen, [1, 2]), chosen]
    session = two_cpus()
    session.run(v.initializer)
    session.run(fetches, {taken: True})
    expected = [b"a!?", b"b!?"]
    assert [r.tolist() for r in session.run(fetches, {taken: False})] == [
        expected,
        [expected],
        expected,
    ]


def test_a_write_is_not_held_back_by_a_reader_that_waits_for_it():
    v, queue = tf.Variable(1.0), tf.FIFOQueue(1, tf.float32, shapes=[()])
    with tf.control_dependencies([v.assign(5.0)]):
        enqueue = queue.enqueue(10.0)
    session = tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=1))
    session.run(v.initializer)
    # Nothing in the graph orders the sum after the write, so it sees the old value.
    assert session.run([queue.dequeue() + v, enqueue])[0] == 11


def test_a_read_after_a_wait_sees_what_another_run_wrote_meanwhile():
    v, queue, waiting = tf.Variable("old"), tf.FIFOQueue(1, tf.int32), threading.Event()
    with tf.control_dependencies([tf.py_func(waiting.set, [], [])]):
        token = queue.dequeue()
    with tf.control_dependencies([token]):
        seen = tf.identity(v)
    with tf.control_dependencies([v.assign("new")]):
        release = queue.enqueue(0)
    session = tf.Session()
    session.run(v.initializer)
    writer = threading.Thread(target=lambda: (waiting.wait(60), session.run(release)))
    writer.start()
    assert session.run(seen) == b"new"
    writer.join()


def test_each_read_in_a_long_chain_of_writes_sees_its_own():
    v, one, reads = tf.Variable(0), tf.constant(1), []
    for _ in range(2000):
        with tf.control_dependencies(reads[-1:]):
            reads.append(tf.identity(v.assign_add(one)))
    session = tf.Session()
    session.run(v.initializer)
    assert session.run(tf.stack(reads)).tolist() == list(range(1, 2001))


def test_more_shapes_than_the_cache_holds():
    x = tf.placeholder(tf.float32, [None, 40])
    y, session = tf.reduce_sum(tf.transpose(x) * 2), tf.Session()
    for rows in [*range(400), *range(400)]:
        assert session.run(y, {x: np.ones((rows, 40))}) == rows * 80


def test_a_run_that_cannot_be_allocated_leaves_the_session_usable():
    shape = tf.placeholder(tf.int64, [2])
    total, session = tf.reduce_sum(tf.fill(shape, 1.0)), tf.Session()
    for fetch, feed in (
        (total, {shape: [2**23, 2**22]}),
        (tf.reduce_sum(tf.ones([2**23, 2**22])), {}),
    ):
        with pytest.raises(tf.errors.ResourceExhaustedError):
            session.run(fetch, feed)
    assert session.run(total, {shape: [2, 3]}) == 6


def test_a_bad_setting_of_the_optimizer_switch_is_refused(monkeypatch):
    monkeypatch.setenv("HEADRACE_OPTIMIZE", "off")
    with pytest.raises(tf.errors.InvalidArgumentError, match="HEADRACE_OPTIMIZE"):
        tf.Session()
