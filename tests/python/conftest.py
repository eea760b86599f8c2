import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def graph():
    """Each test builds in a default graph of its own."""
    with tf.Graph().as_default() as graph:
        yield graph


@pytest.fixture
def session(graph):
    with tf.Session() as session:
        yield session
