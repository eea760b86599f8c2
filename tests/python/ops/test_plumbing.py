"""The ops that supply values, order a run, queue tensors or call the host."""

import pytest

import headrace as tf


@pytest.mark.ops("Const", "Placeholder", "NoOp")
def test_sources(session):
    fed = tf.placeholder(tf.int32)
    assert session.run([tf.constant(1), fed, tf.no_op()], {fed: 2}) == [1, 2, None]


@pytest.mark.ops("PreventGradient", gradients=True)
def test_prevent_gradient_passes_values_and_refuses_gradients(session):
    x = tf.constant(2.0)
    y = tf.raw_ops.PreventGradient(input=x, message="not here")
    assert session.run(y) == 2
    with pytest.raises(LookupError, match="not here"):
        tf.gradients(y, x)


@pytest.mark.ops("PyFunc", "PyFuncStateless")
def test_host_functions(session):
    calls = [tf.py_func(lambda x: 2 * x, [3.0], tf.float32, stateful) for stateful in (True, False)]
    assert session.run(calls) == [6, 6]


@pytest.mark.ops("FIFOQueueV2", "QueueSizeV2", "QueueCloseV2", "QueueIsClosedV2")
@pytest.mark.ops("QueueEnqueueV2", "QueueEnqueueManyV2")
@pytest.mark.ops("QueueDequeueV2", "QueueDequeueManyV2", "QueueDequeueUpToV2")
def test_life_of_a_queue(session):
    queue = tf.FIFOQueue(5, tf.int32, [()])
    session.run(queue.enqueue(1))
    session.run(queue.enqueue_many([[2, 3, 4]]))
    assert session.run([queue.size(), queue.is_closed()]) == [4, False]
    assert session.run(queue.dequeue()) == 1
    assert session.run(queue.dequeue_many(2)).tolist() == [2, 3]
    session.run(queue.close())
    assert session.run(queue.dequeue_up_to(2)).tolist() == [4]
    assert session.run([queue.size(), queue.is_closed()]) == [0, True]
