import signal

import pytest

import headrace as tf

# A shell's background job starts with Ctrl-C ignored, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def graph(request):
    """Each test builds in a default graph of its own, which must hold the ops it is marked with."""
    with tf.Graph().as_default() as graph:
        yield graph
    claimed = {op for mark in request.node.iter_markers("ops") for op in mark.args}
    if claimed:
        assert claimed <= {op.type for op in graph.get_operations()}


@pytest.fixture
def session(graph):
    with tf.Session() as session:
        yield session
