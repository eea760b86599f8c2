"""Variables in a GPU's memory, and errors that its kernels find."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gpu_kit import assert_close, cpu_session, data, traced, two_gpus

import headrace as tf


@pytest.mark.parametrize("use_resource", [False, True])
def test_an_uninitialized_variable(session, use_resource):
    v = tf.Variable([1.0, 2], name="lonely", use_resource=use_resource)
    for fetch in v, v * 2, tf.as_string(v), v.assign_add([1, 1]):
        with pytest.raises(tf.errors.FailedPreconditionError, match="lonely"):
            session.run(fetch)
    assert not session.run(tf.is_variable_initialized(v))
    session.run(v.initializer)
    assert session.run(tf.is_variable_initialized(v))


def test_reads_keep_their_order_with_writes(session):
    v = tf.Variable([1.0, 2])
    before = tf.identity(v)
    with tf.control_dependencies([before]):
        write = v.assign_add([10, 10])
    with tf.control_dependencies([write]):
        after = v * 1
    session.run(v.initializer)
    np.testing.assert_equal(session.run([before, after, v]), [[1, 2], [11, 12], [11, 12]])


def test_a_variable_changes_its_shape(session):
    v = tf.Variable([1.0, 2], validate_shape=False)
    grow = tf.assign(v, tf.concat([v, v], 0), validate_shape=False)
    session.run(v.initializer)
    assert [len(session.run(grow * 2)) for _ in range(3)] == [4, 8, 16]


def test_the_cpu_can_write_and_read_one_that_is_there_already(session):
    v = tf.Variable([1.0, 2, 3], use_resource=True)
    session.run(v.initializer)
    session.run(v[1:].assign([7.0, 8]))
    doubled, steps = traced(session, v * 2)
    assert (doubled.tolist(), steps) == ([2, 14, 16], [("GPU:0", "Mul"), ("GPU:0", "_ToHost")])
    iterator = tf.data.Dataset.range(1).map(lambda _: v + 1).make_initializable_iterator()
    session.run(iterator.initializer)
    assert session.run(iterator.get_next()).tolist() == [2, 8, 9]


def test_checkpoints_pass_between_devices(session, tmp_path):
    v = tf.Variable(data((5, 3)))
    saver, double = tf.train.Saver(), v.assign_add(v)
    with cpu_session() as cpu:
        cpu.run(v.initializer)
        for _ in range(2):  # into no value, and then over one
            saver.restore(session, saver.save(cpu, tmp_path / "from_cpu"))
            assert ("GPU:0", "AssignAdd") in traced(session, double)[1]
            saver.restore(cpu, saver.save(session, tmp_path / "from_gpu"))
        np.testing.assert_equal(cpu.run(v), 4 * data((5, 3)))


FAULTS = {
    "label value of 9 for row 1": lambda v, i: tf.nn.sparse_softmax_cross_entropy_with_logits(
        labels=i, logits=v
    ),
    r"indices\[1\] = 9 is not in \[0, 2\)": tf.gather,
    r"indices\[1\] = 9 is not in \[0, 3\)": lambda v, i: tf.gather_nd(v, [i]),
    r"indices\[1\] = 9 is not in \[0, 4\)": lambda v, i: tf.unsorted_segment_sum(v, i, 4),
    r"seq_lengths\[1\] = 9": lambda v, i: tf.reverse_sequence(v, i, 1),
    "Integer division by zero": lambda v, i: v * tf.to_float(tf.to_int32(v) // (i[1] - 9)),
}


@pytest.mark.parametrize(("message", "build"), FAULTS.items(), ids=range(len(FAULTS)))
def test_a_fault_is_reported_and_changes_nothing(session, message, build):
    v, indices = tf.Variable(data((2, 3))), tf.placeholder(tf.int32, [2])
    count = tf.train.get_or_create_global_step()
    with tf.name_scope("culprit"):
        total = tf.reduce_sum(build(v, indices))
    with tf.control_dependencies([total]):
        step = tf.group(
            v.assign(v + total), tf.scatter_add(v, [0], [[total] * 3]), count.assign_add(1)
        )
    session.run(tf.global_variables_initializer())
    for fetch in step, total, total.op:
        with pytest.raises(tf.errors.InvalidArgumentError, match=message) as caught:
            session.run(fetch, {indices: [0, 9]})
        assert caught.value.op.name.startswith("culprit/")
        np.testing.assert_equal(session.run([v, count]), [data((2, 3)), 0])
    session.run(step, {indices: [0, 1]})
    assert session.run(count) == 1


def test_a_bad_index_leaves_the_other_rows_alone(session):
    v = tf.Variable([1.0, 2, 3])
    session.run(v.initializer)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"indices\[1\] = -1"):
        session.run(tf.scatter_add(v, [0, -1], [5.0, 5]))
    assert session.run(v).tolist() == [1, 2, 3]


def test_each_of_several_threads_gets_its_own_results_and_faults(session):
    table, picks = tf.Variable(data((5, 300))), tf.placeholder(tf.int32, [1])
    row = tf.gather(table, picks)
    session.run(table.initializer)
    together = threading.Barrier(4)

    def work(pick):
        together.wait()
        for _ in range(50):
            if pick == 5:
                with pytest.raises(tf.errors.InvalidArgumentError):
                    session.run(row, {picks: [pick]})
            else:
                assert_close(session.run(row, {picks: [pick]})[0], data((5, 300))[pick], slack=0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [2, 3, 4, 5]))


def test_a_loop_on_the_gpu_can_time_out(session):
    forever = tf.while_loop(
        lambda x: True, lambda x: x * x, [tf.placeholder_with_default([1.0, 1], [2])]
    )
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(forever, options=tf.RunOptions(timeout_in_ms=300))


def test_numerics_are_checked_there_too(monkeypatch):
    monkeypatch.setenv("HEADRACE_CHECK_NUMERICS", "1")
    v = tf.Variable([1.0, 0])
    with tf.Session() as session:
        session.run(v.initializer)
        assert session.run(v * v).tolist() == [1, 0]
        with pytest.raises(tf.errors.InvalidArgumentError, match="Log"):
            session.run(tf.log(v * v))


def test_a_fault_stops_a_loop_from_counting_on(session):
    x, count = tf.placeholder(tf.float32, [3]), tf.Variable(0, use_resource=True)

    def body(i, total):
        with tf.control_dependencies([count.assign_add(1, read_value=False)]):
            return i + 1, total + tf.gather(x, tf.stack([i, i + 1]))

    loop = tf.while_loop(lambda i, _: i < 100, body, [0, tf.zeros([2])])
    session.run(count.initializer)
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(loop, {x: [1, 2, 3]})
    assert session.run(count) == 3


def test_no_effect_follows_a_fault():
    x, calls = tf.placeholder(tf.float32, [3]), []
    queue = tf.FIFOQueue(1, tf.int32, [[]])
    with tf.device("/gpu:1"):
        elsewhere = tf.Variable([1.0, 2])
    write = tf.Variable([0.0, 0]).assign(tf.gather(x, [0, 9]))
    with tf.control_dependencies([write.op]):
        effects = [
            queue.enqueue(1),
            queue.dequeue(),
            tf.py_func(lambda: calls.append(1), [], []),
            elsewhere.assign_add([1, 1]).op,
        ]
    with tf.Session(config=two_gpus()) as session:
        session.run(tf.global_variables_initializer())
        for effect in effects:
            with pytest.raises(tf.errors.InvalidArgumentError):
                session.run(effect, {x: [1, 2, 3]})
        np.testing.assert_equal([*session.run([queue.size(), elsewhere]), calls], [0, [1, 2], []])


def test_updates_by_the_cpu_and_by_the_gpu_are_all_kept(session):
    v = tf.Variable([0.0, 0], use_resource=True)
    session.run(v.initializer)

    def add(_):
        with tf.control_dependencies([v.assign_add([1, 1], read_value=False)]):
            return tf.constant(0)

    iterator = tf.data.Dataset.range(200).map(add).make_initializable_iterator()
    session.run(iterator.initializer)
    steps = [iterator.get_next(), v.assign_add([1, 1], read_value=False)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda step: [session.run(step) for _ in range(200)], steps))
    assert session.run(v).tolist() == [400, 400]
