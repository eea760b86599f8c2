"""The functions of tf.sparse and tf.sets, and sparse embeddings."""

import numpy as np
import pytest

import headrace as tf

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=[3, 4, 5]) * (RANDOM.random([3, 4, 5]) < 0.4)


def sparse(dense, order=slice(None)):
    indices = np.argwhere(dense)[order]
    return tf.SparseTensor(indices, np.asarray(dense)[tuple(indices.T)], np.shape(dense))


CASES = {
    "transpose": (tf.sparse.transpose, X.T),
    "permute": (lambda x: tf.sparse_transpose(x, [1, 2, 0]), X.transpose(1, 2, 0)),
    "reshape": (lambda x: tf.sparse.reshape(x, [-1, 6]), X.reshape(-1, 6)),
    "expand_dims": (lambda x: tf.sparse.expand_dims(x, -2), X[:, :, None]),
    "split": (lambda x: tf.sparse.split(sp_input=x, num_split=2, axis=2)[1], X[..., 3:]),
    "slice_outside": (lambda x: tf.sparse.slice(x, [7, 0, 0], [1, 9, 9]), X[7:]),
    "retain": (lambda x: tf.sparse.retain(x, x.values > 0), np.maximum(X, 0)),
    "reset_shape": (lambda x: tf.sparse.reset_shape(x, [4, 4, 5]), np.vstack([X, 0 * X[:1]])),
    "expanding_concat": (
        lambda x: tf.sparse.concat(0, [x, sparse([[[2.0]]])], expand_nonconcat_dims=True),
        np.vstack([X, 2 * np.eye(1, 20).reshape(1, 4, 5)]),
    ),
    "operators": (lambda x: x * X[0] / 4, X * X[0] / 4),
    "add_unordered": (lambda x: tf.sparse.add(x, sparse(X, slice(None, None, -1))), 2 * X),
    "reduce_sum_sparse": (lambda x: tf.sparse.reduce_sum_sparse(x, [0, 2]), X.sum((0, 2))),
    "from_dense": (lambda _: tf.sparse.from_dense(X), X),
    "eye": (lambda _: tf.sparse.eye(2, 3), np.eye(2, 3)),
}


@pytest.mark.parametrize("name", CASES)
def test_matches_numpy(name, session):
    function, expected = CASES[name]
    fed = tf.sparse.placeholder(tf.float64)
    for x in (sparse(X), fed):
        result = tf.sparse.to_dense(function(x))
        np.testing.assert_allclose(session.run(result, {fed: session.run(sparse(X))}), expected)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "complex64"])
@pytest.mark.parametrize("adjoint", [False, True])
def test_product_of_every_width(dtype, adjoint, session):
    unit = 1j if dtype == "complex64" else 1
    a = (RANDOM.integers(-2, 3, [6, 6]) * unit).astype(dtype)
    b = tf.placeholder(dtype)
    product = tf.sparse.sparse_dense_matmul(sparse(a), b, adjoint, adjoint)
    for width in (0, 1, 7, 8, 9, 16, 23, 32, 61, 130):
        value = (RANDOM.integers(-3, 4, [6, width]) * unit).astype(dtype)
        result = session.run(product, {b: value.T.conj() if adjoint else value})
        np.testing.assert_array_equal(result, (a.T.conj() if adjoint else a) @ value)


@pytest.mark.parametrize("adjoint", [False, True])
def test_product_has_the_same_bits_on_any_threads(adjoint):
    a = RANDOM.normal(size=[300, 300]) * (RANDOM.random([300, 300]) < 0.2)
    b = tf.placeholder(tf.float64, [300, 100])
    product, value = tf.sparse.matmul(sparse(a), b, adjoint), RANDOM.normal(size=[300, 100])
    results = []
    for threads in (1, 3):
        with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session:
            results.append(session.run(product, {b: value}))
    np.testing.assert_array_equal(*results)
    np.testing.assert_allclose(results[0], (a.T if adjoint else a) @ value, atol=1e-12)


def test_a_huge_dense_shape_costs_nothing(session):
    x = tf.SparseTensor([[0, 2**39], [2**39, 1]], [1.0, 2.0], [2**40, 2**40])
    result = tf.sparse.softmax(tf.sparse.add(tf.sparse.transpose(x), x * 2.0))
    assert session.run(result).values.tolist() == pytest.approx([1, 1, 0.0474259, 0.9525741])


def test_threshold_drops_only_sums(session):
    total = tf.sparse.add(sparse([0.1, 1.0, 2.0]), sparse([0.0, -0.9, 1.0]), 0.5)
    assert session.run(total).indices.tolist() == [[0], [2]]


def test_ids_become_columns(session):
    ids = sparse([[3, 1], [2, 0]])
    merged = tf.sparse.to_dense(tf.sparse.merge(ids, sparse([[5, 6], [7, 0]]), 4))
    assert session.run(merged).tolist() == [[0, 6, 0, 5], [0, 0, 7, 0]]
    np.testing.assert_array_equal(*session.run([tf.sparse.to_indicator(ids, 4), merged > 0]))


@pytest.mark.parametrize(
    "build",
    [
        lambda x: tf.sparse.add(x, tf.sparse.eye(1)),
        lambda x: tf.sparse.add(x, tf.ones([2, 3])),
        lambda x: x * tf.ones([3]),
        lambda x: tf.sparse.concat(0, [x, tf.sparse.eye(1)]),
        lambda x: tf.sparse.reshape(x, [-1, 3]),
        lambda x: tf.sparse.reset_shape(x, [1, 9]),
        lambda x: tf.sparse.split(sp_input=x, num_split=3, axis=0),
        lambda x: tf.sparse.matmul(x, tf.ones([3, 1])),
    ],
)
def test_shapes_that_do_not_fit(build, session):
    x = tf.sparse.placeholder(tf.float32, [None, None])
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(build(x), {x: ([[0, 0]], [1], [2, 2])})


def test_a_batch_survives_serialization(session):
    rows = tf.deserialize_many_sparse(tf.serialize_many_sparse(sparse(X)), tf.float64)
    np.testing.assert_array_equal(session.run(tf.sparse.to_dense(rows)), X)
    with pytest.raises(tf.errors.InvalidArgumentError, match="float32"):
        session.run(tf.deserialize_many_sparse([tf.serialize_sparse(sparse(X))], tf.float32))


def test_hashed_crosses_are_tensorflows(session):
    crossed = tf.sparse.cross_hashed([tf.constant([["a", "b"]]), sparse([[7]])], 1000)
    assert session.run(crossed).values.tolist() == [514, 913]


def test_sets_of_strings_come_out_in_order(session):
    words = tf.SparseTensor([[0, 0], [0, 1], [0, 2]], ["b", "ab", "c"], [1, 3])
    assert session.run(tf.sets.difference(words, [["c", "d"]])).values.tolist() == [b"ab", b"b"]


def test_edit_distance_of_empty_sequences(session):
    distances = tf.edit_distance(sparse([[1, 2], [0, 0], [0, 0]]), sparse([[0], [4], [0], [0]]))
    assert session.run(distances).tolist() == [np.inf, 1, 0, 0]


def test_edit_distance_ignores_the_declared_length_of_a_sequence(session):
    def word(letters, row=0):
        return tf.SparseTensor([[row, i] for i in range(len(letters))], list(letters), [1, 1])

    assert session.run(tf.edit_distance(word("bear"), word("beers"), normalize=False)) == [2]
    for row in (-1, 1):
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(tf.edit_distance(word("bear", row), word("beers")))


@pytest.mark.parametrize("default_id", [None, 2])
def test_safe_lookup_drops_bad_ids_and_fills_empty_bags(default_id, session):
    table = RANDOM.normal(size=[6, 2])
    ids = sparse([[[1, -1], [0, 0]], [[2, 5], [3, 4]]])
    weights = sparse([[[1.0, 2], [0, 0]], [[-1, 2], [3, 1]]])
    rows = tf.nn.safe_embedding_lookup_sparse(
        [table[:3], table[3:]], ids, weights, default_id=default_id
    )
    empty = [0, 0] if default_id is None else table[default_id]
    expected = [[table[1], empty], [table[5], (3 * table[3] + table[4]) / 4]]
    np.testing.assert_allclose(session.run(rows), expected)
