"""Queues other than FIFOQueue, staging areas and accumulators, above all where they wait."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import headrace as tf

BRIEFLY = tf.RunOptions(timeout_in_ms=20)
raw = tf.raw_ops


def assert_waits(session, fetches):
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(fetches, options=BRIEFLY)


@pytest.mark.ops("RandomShuffleQueueV2")
def test_a_shuffle_queue_keeps_its_reserve_and_loses_nothing(session):
    queue = tf.RandomShuffleQueue(9, 3, tf.int32, [()])
    session.run(queue.enqueue_many([tf.range(6)]))
    assert_waits(session, queue.dequeue_many(4))
    session.run(queue.close())
    assert sorted(session.run(queue.dequeue_many(6))) == list(range(6))


@pytest.mark.ops("PriorityQueueV2")
def test_a_priority_queue_stays_in_order_after_a_timeout(session):
    queue = tf.PriorityQueue(9, tf.string, [()], names=["rank", "word"])
    session.run(queue.enqueue_many({"rank": [3, 1, 2], "word": ["c", "a", "b"]}))
    assert_waits(session, queue.dequeue_many(4))
    assert session.run(queue.dequeue_many(3))["word"].tolist() == [b"a", b"b", b"c"]


@pytest.mark.ops("PaddingFIFOQueueV2")
def test_a_padding_queue_checks_the_sizes_that_it_knows(session):
    queue, x = tf.PaddingFIFOQueue(9, [tf.int32], [[None, 2]]), tf.placeholder(tf.int32)
    with pytest.raises(tf.errors.InvalidArgumentError, match="holds elements of"):
        session.run(queue.enqueue(x), {x: [[1, 2, 3]]})


def test_a_shared_name_cannot_be_two_kinds_of_queue(session):
    session.run(tf.FIFOQueue(9, tf.int32, shared_name="q").size())
    with pytest.raises(tf.errors.InvalidArgumentError, match="is a FIFO queue"):
        session.run(tf.RandomShuffleQueue(9, 0, tf.int32, shared_name="q").size())


@pytest.mark.ops("PaddingFIFOQueue", "PriorityQueue", "RandomShuffleQueue")
def test_the_queues_of_old_graphs(session):
    both = {"component_types": [tf.int64] * 2, "shapes": [(), ()]}
    rest = {"component_types": [tf.int64], "shapes": [()]}
    for queue in (
        raw.PaddingFIFOQueue(**both),
        raw.RandomShuffleQueue(**both),
        raw.PriorityQueue(**rest),
    ):
        session.run(raw.QueueEnqueue(handle=queue, components=tf.unstack(tf.to_int64([1, 2]))))
        assert session.run(raw.QueueDequeue(handle=queue, component_types=[tf.int64] * 2)) == [1, 2]


@pytest.mark.ops(
    "AddSparseToTensorsMap", "AddManySparseToTensorsMap", "TakeManySparseFromTensorsMap"
)
def test_sparse_tensors_wait_under_their_handles(session):
    def add(op, indices, shape):
        return op(sparse_indices=indices, sparse_values=[7], sparse_shape=shape, shared_name="m")

    one = session.run(add(raw.AddSparseToTensorsMap, [[1]], [2]))
    rows = session.run(add(raw.AddManySparseToTensorsMap, [[1, 2]], [2, 3]))
    take = raw.TakeManySparseFromTensorsMap(
        sparse_handles=[*rows, one], dtype=tf.int32, shared_name="m"
    )
    assert [x.tolist() for x in session.run(take)] == [[[1, 2], [2, 1]], [7, 7], [3, 3]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="No sparse tensor"):
        session.run(take)


@pytest.mark.ops("Stage", "Unstage", "StagePeek", "StageSize", "StageClear")
@pytest.mark.parametrize("limit", [{"capacity": 2}, {"memory_limit": 11}])
def test_a_staging_area_is_a_bounded_pipe(session, limit):
    area, x = tf.contrib.staging.StagingArea(tf.int32, names="x", **limit), tf.placeholder(tf.int32)
    put, get = area.put({"x": x}), area.get()["x"]
    assert_waits(session, get)
    for value in (1, 2):
        session.run(put, {x: value})
    assert_waits(session, area.put({"x": 0}))
    assert session.run([area.peek(1), area.size()]) == [{"x": 2}, 2]
    assert [session.run([put, get], {x: value})[1] for value in (3, 4)] == [1, 2]
    session.run(area.clear())
    assert session.run(area.size()) == 0


def test_an_element_that_can_never_fit_is_refused(session):
    with pytest.raises(tf.errors.ResourceExhaustedError):
        session.run(tf.contrib.staging.StagingArea(tf.int32, memory_limit=4).put([[1, 2]]))


@pytest.mark.ops(
    "ResourceConditionalAccumulator",
    "ResourceAccumulatorApplyGradient",
    "ResourceAccumulatorTakeGradient",
    "ResourceAccumulatorNumAccumulated",
    "ResourceAccumulatorSetGlobalStep",
)
def test_a_take_waits_for_enough_gradients(session):
    accumulator = tf.ConditionalAccumulator(tf.float32, [])
    take, applies = accumulator.take_grad(2), [accumulator.apply_grad(x, 5) for x in (1.0, 2.0)]
    session.run(accumulator.set_global_step(5))
    session.run(applies[0])
    assert_waits(session, take)
    with ThreadPoolExecutor(1) as thread:
        mean = thread.submit(session.run, take)
        session.run(applies[1])
        assert mean.result() == 1.5
    session.run(applies[0])
    assert session.run(accumulator.num_accumulated()) == 0


@pytest.mark.ops("ConditionalAccumulator", "AccumulatorApplyGradient", "AccumulatorTakeGradient")
def test_the_accumulator_of_old_graphs(session):
    handle = raw.ConditionalAccumulator(dtype=tf.float32, shape=[1])
    session.run(raw.AccumulatorApplyGradient(handle=handle, local_step=0, gradient=[3.0]))
    assert (
        session.run(raw.AccumulatorTakeGradient(handle=handle, num_required=1, dtype=tf.float32))
        == 3
    )
    with pytest.raises(tf.errors.InvalidArgumentError, match="holds dense float32"):
        session.run(raw.AccumulatorTakeGradient(handle=handle, num_required=1, dtype=tf.float64))


@pytest.mark.ops(
    "SparseConditionalAccumulator",
    "SparseAccumulatorApplyGradient",
    "SparseAccumulatorTakeGradient",
    "AccumulatorNumAccumulated",
    "AccumulatorSetGlobalStep",
)
def test_a_sparse_gradient_must_fit(session):
    accumulator = tf.sparse.SparseConditionalAccumulator(tf.float32, [4, 1], reduction_type="SUM")
    session.run(accumulator.set_global_step(0))
    for indices, values in ([4], [[1.0]]), ([-1], [[1.0]]), ([0], [[1.0, 2.0]]), ([0], [1.0]):
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(accumulator.apply_grad(indices, values))
    session.run(accumulator.apply_grad([3, 1, 3], [[1.0], [2.0], [4.0]]))
    assert session.run(accumulator.num_accumulated()) == 1
    taken = session.run(accumulator.take_grad(1))
    assert [x.tolist() for x in taken] == [[1, 3], [[2], [5]], [4, 1]]
