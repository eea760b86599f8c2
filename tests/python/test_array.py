"""The array functions: static shapes, node names, variables and sparse tensors."""

import numpy as np
import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


def run(fetches, feeds=None):
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return sess.run(fetches, feeds)


# What TensorFlow 1.15 infers, for an x of shape [None, 6, 3] and a fed scalar n.
STATIC_SHAPES = [
    (lambda x, n: tf.fill(tf.shape(x)[1:], 0), [6, 3]),
    (lambda x, n: tf.zeros([tf.shape(x)[1], 2]), [None, 2]),
    (lambda x, n: tf.zeros(tf.concat([[2, n], tf.shape(x)], 0)), [2, None, None, 6, 3]),
    (lambda x, n: tf.reshape(x, [n, -1, 3]), [None, None, 3]),
    (lambda x, n: tf.reshape(x[0], [n, 2]), [9, 2]),
    (lambda x, n: tf.tile(x, [1, n, 2]), [None, None, 6]),
    (lambda x, n: tf.broadcast_to(x, [n, n, n]), [None, 6, 3]),
    (lambda x, n: tf.slice(x, [0, n, 0], [-1, 2, -1]), [None, 2, 3]),
    (lambda x, n: x[n, 1:, :], [None, 3]),
    (lambda x, n: x[:, n:], [None, None, 3]),
    (lambda x, n: tf.pad(x, [[0, 0], [n, 1], [1, 1]]), [None, None, 5]),
    (lambda x, n: tf.split(x, [2, -1])[0], [2, 6, 3]),
    (lambda x, n: tf.split(x, 2, n)[0], [None, None, None]),
    (lambda x, n: tf.concat([tf.placeholder(tf.float32), x], 1), [None, None, 3]),
    (lambda x, n: tf.gather(x, [[0]], axis=n), [None] * 4),
    (lambda x, n: tf.one_hot([1], n), [1, None]),
    (lambda x, n: tf.dynamic_stitch([[0, 3]], [[1.0, 2.0]]), [4]),
]


@pytest.mark.parametrize(("build", "expected"), STATIC_SHAPES)
def test_static_shapes(build, expected):
    x, n = tf.placeholder(tf.float32, [None, 6, 3]), tf.placeholder(tf.int32, [])
    assert build(x, n).shape.as_list() == expected


# The nodes that TensorFlow 1.15 adds, for a fed scalar n.
NODE_NAMES = [
    (lambda n: tf.zeros([999]), "zeros"),
    (lambda n: tf.ones([1000]), "ones/shape_as_tensor ones/Const ones"),
    (tf.zeros, "zeros/Reshape/shape zeros/Reshape zeros/Const zeros"),
    (
        lambda n: tf.zeros([n, 3], name="z"),
        "z/mul/y z/mul z/Less/y z/Less z/packed/1 z/packed z/Const z",
    ),
    (tf.ones_like, "ones_like/Shape ones_like/Const ones_like"),
    (lambda n: tf.stack([[n, 1], [2, 3]]), "stack/0/1 stack/0 stack/1_1 stack"),
    (lambda n: tf.convert_to_tensor([n, 2], tf.int64), "Cast packed/1 packed"),
    (lambda n: tf.concat([[1]], 0), "concat/concat_dim concat/concat/input concat/concat"),
    (lambda n: tf.split([1, 2], 2), "Const split/split_dim split/value split"),
    (
        lambda n: tf.range(1, 5.0),
        "range/start range/limit range/delta range/Cast range/Cast_1 range",
    ),
    (lambda n: tf.one_hot(n, 3), "one_hot/on_value one_hot/off_value one_hot/depth one_hot"),
]


@pytest.mark.parametrize(("build", "expected"), NODE_NAMES)
def test_node_names(build, expected, graph):
    build(tf.placeholder(tf.int32, []))
    assert [op.name for op in graph.get_operations()[1:]] == expected.split()


def test_a_static_shape_does_not_outlive_a_feed():
    sizes = tf.constant([2, 3])
    filled = tf.fill(tf.concat([sizes[1:], [2]], 0), 7)
    assert filled.shape == [3, 2]
    assert run(filled, {sizes: [1, 5]}).shape == (5, 2)


def test_lists_of_tensors_and_variables_are_packed():
    x, v = tf.constant(1.0), tf.Variable(2.0, use_resource=True)
    assert run(tf.reduce_sum([[x, v], (3, 4)], 1)).tolist() == [3, 7]
    with pytest.raises(TypeError):
        tf.stack([x, tf.constant(1)])


def test_functions_follow_their_inputs_graph():
    with tf.Graph().as_default() as other:
        n = tf.constant(2)
        sparse = tf.SparseTensor([[0]], [1], [2])
    made = [tf.zeros([n, 2]), tf.stack([[n], [1]]), tf.range(n), tf.sparse.to_dense(sparse)]
    made += [tf.split(made[0], [1, 1])[0], tf.strided_slice(made[0], [0], [1]), made[0][n - 1]]
    assert {tensor.graph for tensor in made} == {other}


def test_old_spellings():
    x = tf.zeros([1, 2, 1])
    assert tf.expand_dims(x, dim=0).shape == [1, 1, 2, 1]
    assert tf.squeeze(x, squeeze_dims=2).shape == [1, 2]
    with pytest.raises(ValueError, match="both"):
        tf.squeeze(x, 0, squeeze_dims=2)


@pytest.mark.parametrize("key", [1.5, "a", [[0]], np.s_[0.0:], np.int32([0, 1])], ids=repr)
def test_subscripts_that_are_not_indices(key):
    with pytest.raises(TypeError, match="An index must be"):
        tf.zeros([2, 2])[key]


def test_broadcast_static_shape():
    x, y = tf.TensorShape([None, 1, None, 2]), tf.TensorShape([5, 3, None, 1, None])
    assert tf.broadcast_static_shape(x, y).as_list() == [5, 3, None, None, 2]
    assert tf.broadcast_static_shape(x, tf.TensorShape(None)).ndims is None
    with pytest.raises(ValueError, match="Incompatible"):
        tf.broadcast_static_shape(x, tf.TensorShape([3]))


@pytest.mark.parametrize("use_resource", [False, True])
class TestWritingPartOfAVariable:
    def test_scatters(self, use_resource):
        v = tf.Variable(np.zeros((3, 2), np.int32), use_resource=use_resource)
        with tf.Session() as sess:
            sess.run(v.initializer)
            sess.run(tf.scatter_update(v, [2, 0, 2], [[1, 2], [3, 4], [5, 6]]))
            sess.run(tf.scatter_add(v, [[1], [1]], 10))
            assert sess.run(tf.scatter_sub(v, 0, [1, 1])).tolist() == [[2, 3], [20, 20], [5, 6]]

    def test_strings(self, use_resource):
        v = tf.Variable(["a", "b"], use_resource=use_resource)
        assert run(tf.scatter_update(v, [1], ["c" * 40])).tolist() == [b"a", b"c" * 40]

    def test_a_bad_index_changes_nothing(self, use_resource):
        v = tf.Variable([1.0, 2.0], use_resource=use_resource)
        with tf.Session() as sess:
            sess.run(v.initializer)
            with pytest.raises(tf.errors.InvalidArgumentError, match=r"indices\[1\] = 2"):
                sess.run(tf.scatter_add(v, [0, 2], [5.0, 5.0]))
            assert sess.run(v).tolist() == [1, 2]

    def test_the_variable_may_be_its_own_operand(self, use_resource):
        v = tf.Variable([2, 0, 1], use_resource=use_resource)
        assert run(tf.scatter_update(v, v, v)).tolist() == [0, 1, 2]
        assert run(v[::-1].assign(v)).tolist() == [1, 0, 2]

    def test_slices(self, use_resource):
        v, value = tf.Variable(tf.zeros([2, 3]), use_resource=use_resource), tf.placeholder("float")
        write = v[1, ::-2].assign(value)
        assert run(write, {value: [1, 2]}).tolist() == [[0, 0, 0], [2, 0, 1]]
        with pytest.raises(tf.errors.InvalidArgumentError, match="Cannot assign shape"):
            run(write, {value: [1, 2, 3]})


def test_only_a_variable_can_be_assigned_to():
    with pytest.raises(ValueError, match="variable"):
        tf.zeros([2])[0].assign(1.0)


@pytest.mark.parametrize(
    ("strategy", "shards"),
    [("mod", [[0, 3, 6], [1, 4], [2, 5]]), ("div", [[0, 1, 2], [3, 4], [5, 6]])],
)
@pytest.mark.parametrize("known", [True, False])
def test_lookups_in_shards(strategy, shards, known):
    table, ids = np.arange(14.0).reshape(7, 2), np.int64([[6, 0, 3], [2, 5, 4]])
    params = [tf.placeholder_with_default(table[s], [len(s), 2] if known else None) for s in shards]
    assert run(tf.nn.embedding_lookup(params, ids, strategy)).tolist() == table[ids].tolist()
    clipped = run(tf.nn.embedding_lookup(params, ids, strategy, max_norm=5.0))
    norms = np.linalg.norm(table[ids], axis=-1, keepdims=True)
    np.testing.assert_allclose(clipped, table[ids] * np.minimum(1, 5 / norms))


def test_sparse_tensors():
    hole = tf.sparse_placeholder(tf.string, [None, 2], "words")
    value = tf.SparseTensorValue([[0, 1], [1, 0]], ["a", "b"], [2, 2])
    dense, size, rank = run([tf.sparse.to_dense(hole), tf.size(hole), tf.rank(hole)], {hole: value})
    assert (dense.tolist(), size, rank) == ([[b"", b"a"], [b"b", b""]], 4, 2)
    assert (hole.indices.name, hole.indices.shape.as_list()) == ("words/indices:0", [None, 2])
    assert tf.convert_to_tensor_or_sparse_tensor(value).shape == [2, 2]
    with pytest.raises(ValueError, match="compatible"):
        tf.SparseTensor([[0]], [1, 2], [2])
