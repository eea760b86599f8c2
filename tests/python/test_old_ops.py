"""Stateful ops and placeholders in the versions that old graphs carry."""

import pytest

import headrace as tf
from headrace import raw_ops


@pytest.mark.ops(
    "FIFOQueue",
    "QueueEnqueue",
    "QueueEnqueueMany",
    "QueueDequeue",
    "QueueDequeueMany",
    "QueueDequeueUpTo",
    "QueueClose",
    "QueueSize",
    "QueueIsClosed",
)
def test_a_queue_is_named_by_two_strings(session):
    handle = raw_ops.FIFOQueue(component_types=[tf.int32], shapes=[[]], shared_name="q")
    taking = {"handle": handle, "component_types": [tf.int32]}
    session.run(raw_ops.QueueEnqueue(handle=handle, components=[1]))
    session.run(raw_ops.QueueEnqueueMany(handle=handle, components=[[2, 3, 4]]))
    session.run(raw_ops.QueueClose(handle=handle))
    assert session.run(raw_ops.QueueIsClosed(handle=handle))
    assert session.run(raw_ops.QueueSize(handle=["", "q"])) == 4
    assert session.run(raw_ops.QueueDequeue(**taking)) == [1]
    assert session.run(raw_ops.QueueDequeueMany(**taking, n=2))[0].tolist() == [2, 3]
    assert session.run(raw_ops.QueueDequeueUpTo(**taking, n=2))[0].tolist() == [4]
    with pytest.raises(tf.errors.NotFoundError):
        session.run(raw_ops.QueueSize(handle=["", "other"]))
    with pytest.raises(ValueError, match=r"(?i)shape|dimension"):
        raw_ops.QueueSize(handle=["q"])


@pytest.mark.ops("PlaceholderV2")
def test_the_second_placeholder_must_be_fed(session):
    x = raw_ops.PlaceholderV2(dtype=tf.int32, shape=[])
    assert session.run(x + 1, {x: 2}) == 3
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(x + 1)
