import gc
import weakref

import numpy as np
import pytest

import headrace as tf


@pytest.fixture
def session():
    with tf.Session(graph=tf.Graph()) as session:
        yield session


def test_arguments_are_the_functions_own(session):
    kept = []

    def keep(scalar, text, array):
        array += 1
        kept.append((type(scalar), text, array))

    x = tf.placeholder(tf.float32)
    call = tf.py_func(keep, [1, "s", x], [])
    fed = np.zeros(2000, np.float32)
    session.run(call, {x: fed})
    session.run(call, {x: fed + 5})
    assert [(kind, text, array[0]) for kind, text, array in kept] == [
        (np.int32, b"s", 1),
        (np.int32, b"s", 6),
    ]
    assert not fed.any()


def test_a_result_is_copied(session):
    source = np.zeros(2000)
    result = session.run(tf.py_func(lambda: source, [], tf.float64))
    assert not np.shares_memory(result, source)


def test_the_shape_of_a_result_may_change(session):
    size = tf.placeholder(tf.int32)
    total = tf.reduce_sum(tf.py_func(np.ones, [size], tf.float64, stateful=False) * 2)
    assert [session.run(total, {size: n}) for n in (3, 0, 70, 3)] == [6, 0, 140, 6]


def test_a_list_is_several_results(session):
    assert session.run(tf.py_func(lambda: [b"a\0"], [], tf.string)) == b"a\0"
    with pytest.raises(tf.errors.InvalidArgumentError, match="2 results, not 1"):
        session.run(tf.py_func(lambda: [1.0, 2.0], [], tf.float64))


def test_an_error_shows_where_the_function_failed(session):
    def look_up():
        return {}["absent"]

    output = tf.py_func(look_up, [], tf.float32)
    with pytest.raises(
        tf.errors.UnknownError, match=r"(?s)KeyError: 'absent'.*in look_up"
    ) as caught:
        session.run(output)
    assert caught.value.op is output.op


def test_an_object_is_not_a_string(session):
    with pytest.raises(tf.errors.InvalidArgumentError, match="dict"):
        session.run(tf.py_func(dict, [], tf.string))


def test_an_interrupt_reaches_the_caller(session):
    def interrupted():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        session.run(tf.py_func(interrupted, [], []))


def test_a_function_may_run_its_own_session(session):
    x = tf.placeholder(tf.int32)
    negated = -x
    outer = tf.py_func(lambda value: session.run(negated, {x: value + 1}), [negated], tf.int32)
    assert session.run(outer, {x: 5}) == 4


def test_a_function_lives_exactly_as_long_as_its_graph():
    def function():
        return 1.0

    alive, graph = weakref.ref(function), tf.Graph()
    with graph.as_default():
        tf.py_func(function, [], tf.float64, name="call")
    del function
    gc.collect()
    assert tf.Session(graph=graph).run("call:0") == 1
    del graph
    gc.collect()
    assert alive() is None
