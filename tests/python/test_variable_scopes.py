"""Sharing variables by name. The conformance suite has the common cases."""

import threading

import numpy as np
import pytest

import headrace as tf


def default_name():
    with tf.variable_scope(None, "d") as scope:
        return scope.name


def test_default_names_are_free_again_once_their_scope_is_left():
    with tf.variable_scope("a") as a:
        found = [default_name(), default_name()]
    with tf.variable_scope(a):
        found.append(default_name())
    found.append(default_name())
    with tf.variable_scope(tf.get_variable_scope()):
        found.append(default_name())
    assert [*found, default_name()] == ["a/d", "a/d_1", "a/d", "d", "d_1", "d_1"]


def test_a_scope_is_left_after_an_error(graph):
    with pytest.raises(KeyError), tf.variable_scope("a", reuse=True):
        raise KeyError
    with pytest.raises(ValueError, match="not a valid name"), tf.variable_scope("a b"):
        pass
    assert (tf.get_variable("v", []).name, graph.get_name_scope()) == ("v:0", "")


def test_threads_share_variables_but_not_scopes(graph):
    found = []

    def look():
        with graph.as_default(), tf.variable_scope("a", reuse=True):
            found.append(tf.get_variable("v"))

    with tf.variable_scope("a"):
        v = tf.get_variable("v", [])
        thread = threading.Thread(target=look)
        thread.start()
        thread.join()
    assert found == [v]


def test_values_choose_the_graph():
    with tf.Graph().as_default() as other:
        x = tf.constant(1.0)
    with tf.variable_scope("a", values=[x]):
        assert tf.get_variable("v", []).graph is other
    assert tf.global_variables() == []


def test_a_variable_made_in_a_branch_lives_outside_it(session):
    def branch():
        return tf.get_variable("v", [], initializer=tf.ones_initializer, regularizer=tf.square) + 1

    result = tf.cond(tf.constant(False), branch, lambda: 0.0)
    session.run(tf.global_variables_initializer())
    assert session.run([result, tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)]) == [0, [1]]


def test_the_kind_comes_from_the_call_then_the_scope_then_the_process():
    tf.enable_resource_variables()
    try:
        made = [tf.Variable(1)]
        with tf.variable_scope("a", use_resource=False):
            made += [tf.Variable(1), tf.get_variable("v", [], use_resource=True)]
    finally:
        tf.disable_resource_variables()
    assert [v.op.type for v in made] == ["VarHandleOp", "VariableV2", "VarHandleOp"]


def test_creators_nest_and_serve_get_variable():
    def suffix(text):
        return lambda create, name, **rest: create(name=name + text, **rest)

    with tf.variable_creator_scope(suffix("_outer")), tf.variable_creator_scope(suffix("_inner")):
        assert tf.get_variable("v", []).name == "v_inner_outer:0"


def test_a_template_that_fails_has_not_had_its_first_call():
    template = tf.make_template("t", lambda size: tf.get_variable("v", [size]))
    with pytest.raises(ValueError, match="fully defined"):
        template(None)
    assert template(2) is template(2)


@pytest.mark.parametrize("initializer", [np.eye(5, 3), tf.initializers.identity()])
@pytest.mark.parametrize("axis", [0, 1])
def test_parts_make_up_the_whole(session, initializer, axis):
    partitioner = tf.fixed_size_partitioner(2, axis)
    whole = tf.get_variable("w", [5, 3], initializer=initializer, partitioner=partitioner)
    session.run(tf.global_variables_initializer())
    session.run(whole.assign_add(tf.ones([5, 3])))
    np.testing.assert_array_equal(session.run(tf.identity(whole)), np.eye(5, 3) + 1)
    with tf.variable_scope("", reuse=True):
        assert tf.get_variable("w") is whole


def test_embedding_lookup_takes_a_partitioned_variable(session):
    table = tf.get_variable(
        "w", initializer=tf.range(5.0), partitioner=tf.fixed_size_partitioner(2)
    )
    session.run(tf.global_variables_initializer())
    assert session.run(tf.nn.embedding_lookup(table, [4, 1], "div")).tolist() == [4, 1]


@pytest.mark.parametrize("counts", [3, [2], [2, 2], [0, 1], [5, 1]])
def test_partitions_must_fit_the_shape(counts):
    with pytest.raises(ValueError, match=r"Partitioner|one dimension"):
        tf.get_variable("w", [4, 4], partitioner=lambda shape, dtype: counts)


@pytest.mark.parametrize(
    ("partitioner", "counts"),
    [
        (tf.fixed_size_partitioner(99, 1), [1, 30]),
        (tf.variable_axis_size_partitioner(1000), [125, 1]),
        (tf.variable_axis_size_partitioner(5000, 1, max_shards=9), [1, 9]),
        (tf.min_max_variable_partitioner(8, 0, 20000), [6, 1]),
    ],
)
def test_partitioner(partitioner, counts):
    assert partitioner(shape=tf.TensorShape([1000, 30]), dtype=tf.float32) == counts


@pytest.mark.parametrize("shape", [[3, 5], [2, 3, 4]])
def test_orthogonal_initializer(session, shape):
    matrix = session.run(tf.orthogonal_initializer(2.0)(shape)).reshape(-1, shape[-1])
    np.testing.assert_allclose(np.linalg.svd(matrix, compute_uv=False), 2, 1e-5)


def test_default_names_fill_gaps_and_are_freed_with_their_scope():
    def default_names(count):
        names = []
        for _ in range(count):
            with tf.variable_scope(None, "layer") as scope:
                names.append(scope.name)
        return names

    for taken in ("layer_2", "outer0", "outer_1"):
        with tf.variable_scope(taken):
            pass
    assert default_names(3) == ["layer", "layer_1", "layer_3"]
    for _ in range(2):
        with tf.variable_scope("outer"):
            assert default_names(2) == ["outer/layer", "outer/layer_1"]
    assert default_names(1) == ["layer_4"]
    with tf.variable_scope(None, "outer") as scope:
        assert scope.name == "outer_2"
