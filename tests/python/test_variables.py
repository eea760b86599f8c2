import functools

import numpy as np
import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


@pytest.fixture(params=[False, True], ids=["ref", "resource"])
def make(request):
    return functools.partial(tf.Variable, use_resource=request.param)


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def test_variables_add_the_nodes_that_tensorflow_adds(graph):
    tf.Variable(1.0, name="a")
    tf.Variable(1.0, name="b", use_resource=True)
    assert [(op.name, op.type, *op.colocation_groups()) for op in graph.get_operations()] == [
        ("a/initial_value", "Const", b"loc:@a/initial_value"),
        ("a", "VariableV2", b"loc:@a"),
        ("a/Assign", "Assign", b"loc:@a"),
        ("a/read", "Identity", b"loc:@a"),
        ("b/Initializer/initial_value", "Const", b"loc:@b"),
        ("b", "VarHandleOp", b"loc:@b"),
        (
            "b/IsInitialized/VarIsInitializedOp",
            "VarIsInitializedOp",
            b"loc:@b/IsInitialized/VarIsInitializedOp",
        ),
        ("b/Assign", "AssignVariableOp", b"loc:@b/Assign"),
        ("b/Read/ReadVariableOp", "ReadVariableOp", b"loc:@b/Read/ReadVariableOp"),
    ]


def test_both_kinds_are_variables(make):
    assert isinstance(make(1), tf.Variable)
    assert tf.trainable_variables() == tf.global_variables() != []


def test_an_initial_value_may_depend_on_a_variable_through_a_long_chain():
    value = first = tf.Variable(0)
    one = tf.constant(1)
    for _ in range(3000):
        value = value + one
    second, session = tf.Variable(value), tf.Session()
    session.run(second.initializer)
    assert session.run([second, tf.is_variable_initialized(first)]) == [3000, False]


def test_an_initial_value_may_write_another_variable():
    counter = tf.Variable(5)
    ticket, session = tf.Variable(counter.assign_add(1)), tf.Session()
    session.run(counter.initializer)
    session.run(ticket.initializer)
    assert session.run([counter, ticket]) == [6, 6]


def test_a_variable_made_in_a_branch_lives_outside_it(make):
    def from_function():
        return make(lambda: tf.ones([])) + 1

    result = tf.cond(tf.constant(True), from_function, lambda: 0.0)
    assert started().run(result) == 2
    with pytest.raises(ValueError, match="inside a conditional"):
        tf.cond(tf.constant(True), lambda: make(tf.ones([])), lambda: 0.0)


def test_the_result_of_a_write_can_be_written_again(make):
    v = make(1.0)
    assert started().run(tf.assign_add(tf.assign(v, 10.0), 5.0) * 2) == 30


def test_a_variable_with_a_colocated_group_is_still_read_late():
    first = tf.Variable(0.0)
    with tf.colocate_with(first):
        second = tf.Variable(1.0)
    with tf.control_dependencies([second.assign_add(1.0)]):
        after = second * 1
    assert started().run(after) == 2


def test_a_function_makes_the_initial_value_on_the_variables_device(make):
    with tf.device("/cpu:1"):
        v = make(lambda: tf.ones([2]), name="v")
    assert v.initial_value.op.colocation_groups() == [b"loc:@v"]
    with tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})) as session:
        session.run(v.initializer)
        np.testing.assert_array_equal(v.eval(), [1, 1])


def test_a_variable_is_used_in_its_own_graph(make):
    with tf.Graph().as_default() as other:
        v = make(1.0)
    uses = [v + 1, v.read_value(), v.assign(2.0), v.initialized_value(), v.value()]
    assert all(use.graph is other for use in uses)


@pytest.mark.parametrize(
    "arguments",
    [{"initial_value": None}, {"collections": "mine"}, {"constraint": 3}, {"shape": [2]}],
)
def test_bad_arguments_are_refused(make, arguments):
    with pytest.raises(ValueError, match=r"(?i)must|shape"):
        make(**{"initial_value": 1.0, **arguments})
    assert tf.global_variables() == []


def test_a_variable_is_not_iterable(make):
    with pytest.raises(TypeError, match="not iterable"):
        list(make([1, 2]))
