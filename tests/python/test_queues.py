from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import headrace as tf

BRIEFLY = tf.RunOptions(timeout_in_ms=20)


@pytest.fixture
def in_background(session):
    """Starts a run on another thread, and gives its future."""
    with ThreadPoolExecutor(8) as threads:
        yield lambda fetch: threads.submit(session.run, fetch)
        session.close()


def wait_for_size(session, queue, size):
    current = queue.size()
    while session.run(current) != size:
        pass


def test_elements_keep_their_order_across_batches(session):
    queue = tf.FIFOQueue(9, [tf.float32, tf.string], [[2], []])
    rows, words = np.arange(12.0).reshape(6, 2), list("abcdef")
    session.run(queue.enqueue([rows[0], words[0]]))
    session.run(queue.enqueue_many([rows[1:4], words[1:4]]))
    session.run(queue.enqueue_many([rows[4:], words[4:]]))
    parts = [
        session.run(x) for x in (queue.dequeue_many(2), queue.dequeue(), queue.dequeue_up_to(3))
    ]
    np.testing.assert_array_equal(np.vstack([part[0] for part in parts]), rows)
    assert b"".join(np.hstack([part[1] for part in parts])) == b"abcdef"


def test_elements_may_differ_in_shape_if_none_is_given(session):
    queue, x = tf.FIFOQueue(-1, tf.int32), tf.placeholder(tf.int32)
    put, get = queue.enqueue(x), queue.dequeue()
    values = [1, [2, 3], [], [[4], [5]]]
    for value in values:
        session.run(put, {x: value})
    assert [session.run(get).tolist() for _ in values] == values


def test_queue_keeps_its_own_copy(session):
    queue, x = tf.FIFOQueue(2, tf.float32, [[3]]), tf.placeholder(tf.float32, [3])
    value = np.ones(3, np.float32)
    session.run(queue.enqueue(x), {x: value})
    value[:] = 0
    assert session.run(queue.dequeue()).tolist() == [1, 1, 1]


def test_static_shapes_and_names():
    with tf.name_scope("outer"):
        queue = tf.FIFOQueue(2, [tf.int32, tf.bool], [[3], []], ["a", "b"], name="q")
    one, many, some = queue.dequeue(), queue.dequeue_many(2), queue.dequeue_up_to(2)
    assert [x["a"].shape.as_list() for x in (one, many, some)] == [[3], [2, 3], [None, 3]]
    assert (queue.name, one["b"].name) == ("outer/q", "q_Dequeue:1")
    assert queue.enqueue(one).name == "q_enqueue"
    raw = tf.raw_ops.QueueDequeueManyV2(handle=queue.queue_ref, n=4, component_types=queue.dtypes)
    assert [x.shape.as_list() for x in raw] == [[4, 3], [4]]


@pytest.mark.parametrize("threads", [1, 4])
def test_one_run_can_dequeue_what_it_enqueues(threads):
    queue = tf.FIFOQueue(1, tf.int32, [[]])
    fetches = [queue.dequeue_many(5), queue.enqueue_many([[1, 2, 3, 4, 5]])]
    config = tf.ConfigProto(inter_op_parallelism_threads=threads, intra_op_parallelism_threads=1)
    with tf.Session(config=config) as other:
        assert other.run(fetches)[0].tolist() == [1, 2, 3, 4, 5]


def test_timed_out_dequeue_loses_nothing(session):
    queue = tf.FIFOQueue(3, tf.int32, [[]])
    session.run(queue.enqueue_many([[1, 2]]))
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(queue.dequeue_many(3), options=BRIEFLY)
    session.run(queue.enqueue(3))
    assert session.run(queue.dequeue_many(3)).tolist() == [1, 2, 3]


def test_timed_out_enqueue_leaves_only_what_had_room(session):
    queue = tf.FIFOQueue(2, tf.int32, [[]])
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(queue.enqueue_many([[1, 2, 3]]), options=tf.RunOptions(timeout_in_ms=300))
    session.run(queue.close())
    assert session.run(queue.dequeue_up_to(9)).tolist() == [1, 2]


def test_waiting_dequeue_is_served_before_a_later_one(session, in_background):
    queue = tf.FIFOQueue(9, tf.int32, [[]])
    session.run(queue.enqueue(1))
    first = in_background(queue.dequeue_many(3))
    wait_for_size(session, queue, 0)
    later, _ = session.run([queue.dequeue(), queue.enqueue_many([[2, 3, 4]])])
    assert (first.result().tolist(), later) == ([1, 2, 3], 4)


def test_close_waits_for_earlier_enqueues(session, in_background):
    queue = tf.FIFOQueue(1, tf.int32, [[]])
    put = in_background(queue.enqueue_many([[1, 2, 3]]))
    wait_for_size(session, queue, 1)
    everything, _ = session.run([queue.dequeue_up_to(9), queue.close()])
    assert (everything.tolist(), put.result()) == ([1, 2, 3], None)


def test_close_can_cancel_them(session, in_background):
    queue = tf.FIFOQueue(1, tf.int32, [[]])
    put = in_background(queue.enqueue_many([[1, 2, 3]]))
    wait_for_size(session, queue, 1)
    session.run(queue.close(cancel_pending_enqueues=True))
    assert isinstance(put.exception(), tf.errors.CancelledError)
    assert session.run(queue.dequeue_up_to(9)).tolist() == [1]


def test_closed_queue(session):
    queue = tf.FIFOQueue(3, tf.int32, [[]])
    session.run(queue.enqueue_many([[1, 2]]))
    assert not session.run(queue.is_closed())
    session.run(queue.close())
    assert session.run(queue.is_closed())
    for refused in queue.enqueue(3), queue.close():
        with pytest.raises(tf.errors.CancelledError):
            session.run(refused)
    with pytest.raises(tf.errors.OutOfRangeError, match=r"requested 3, current size 2"):
        session.run(queue.dequeue_many(3))
    assert session.run(queue.dequeue_up_to(3)).tolist() == [1, 2]
    for refused in queue.dequeue(), queue.dequeue_up_to(1):
        with pytest.raises(tf.errors.OutOfRangeError):
            session.run(refused)
    nothing = queue.dequeue_many(0)
    assert session.run([nothing, queue.enqueue_many(nothing)])[0].shape == (0,)


def test_many_threads_pass_each_element_once(in_background):
    queue = tf.FIFOQueue(3, tf.int64, [[]])
    batches = np.arange(4000).reshape(4, 1000)
    ops = [queue.enqueue_many(tf.constant(batch)) for batch in batches]
    ops += [queue.dequeue_many(1000) for _ in batches]
    results = [future.result() for future in [in_background(op) for op in ops]]
    np.testing.assert_array_equal(np.sort(np.hstack(results[4:])), batches.ravel())


def test_shared_name(session):
    a, b, small = (tf.FIFOQueue(n, tf.int32, shared_name="s") for n in (2, 2, 1))
    session.run(a.enqueue(7))
    assert session.run(b.dequeue()) == 7
    with pytest.raises(tf.errors.InvalidArgumentError, match="shared queue"):
        session.run(small.size())


def test_from_list_chooses_in_the_run(session):
    queues = [tf.FIFOQueue(2, tf.int32, [[1, width]]) for width in (1, 2)]
    index = tf.placeholder(tf.int32, [])
    chosen = tf.QueueBase.from_list(index, queues).dequeue()
    assert chosen.shape.as_list() == [1, None]
    session.run([queues[0].enqueue([[[1]]]), queues[1].enqueue([[[2, 3]]])])
    assert [session.run(chosen, {index: i}).tolist() for i in (1, 0)] == [[[2, 3]], [[1]]]


@pytest.mark.parametrize(
    ("error", "build"),
    [
        (ValueError, lambda: tf.FIFOQueue(2, [])),
        (ValueError, lambda: tf.FIFOQueue(2, tf.int32, [[2], [3]])),
        (ValueError, lambda: tf.FIFOQueue(2, tf.int32, [[None]])),
        (ValueError, lambda: tf.FIFOQueue(2, tf.int32, names=["a", "b"])),
        (ValueError, lambda: tf.FIFOQueue(2, tf.int32, names="a").enqueue({"b": 1})),
        (ValueError, lambda: tf.FIFOQueue(2, tf.int32).enqueue({"a": 1})),
        (ValueError, lambda: tf.FIFOQueue(2, [tf.int32] * 2).enqueue([1])),
        (ValueError, lambda: tf.FIFOQueue(2, tf.int32, [2]).enqueue([[1, 2, 3]])),
        (ValueError, lambda: tf.FIFOQueue(2, tf.int32).enqueue_many([1])),
        (ValueError, lambda: tf.FIFOQueue(2, [tf.int32] * 2).enqueue_many([[1], [1, 2]])),
        (ValueError, lambda: tf.FIFOQueue(2, tf.int32, []).dequeue_many(-1)),
        (TypeError, lambda: tf.FIFOQueue(2, tf.int32, 3)),
        (TypeError, lambda: tf.FIFOQueue(2, tf.int32).enqueue(1.5)),
        (TypeError, lambda: tf.QueueBase.from_list(0, [])),
    ],
)
def test_mistake_is_caught_when_building(error, build):
    with pytest.raises(error):
        build()


def test_mistake_is_caught_when_running(session):
    queue, x = tf.FIFOQueue(2, tf.int32, [[2]]), tf.placeholder(tf.int32)
    handle = queue.queue_ref
    for fetch in [
        queue.enqueue(x),
        queue.enqueue_many(x),
        queue.dequeue_many(x),
        queue.dequeue_up_to(x),
        tf.FIFOQueue(2, tf.int32).dequeue_many(2),
        tf.raw_ops.QueueDequeueV2(handle=handle, component_types=[tf.string]),
        tf.raw_ops.QueueDequeueV2(handle=handle, component_types=[tf.int32], timeout_ms=5),
        tf.raw_ops.QueueEnqueueV2(handle=handle, components=[[1, 2], [3, 4]]),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(fetch, {x: -1})
    assert session.run(queue.size()) == 0
