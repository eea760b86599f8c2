"""SparseTensor: feeds, fetches, conversion, arithmetic and embeddings."""

import numpy as np
from kit import case, data, error_of, op, run, static

INDICES = np.int64([[0, 1], [0, 4], [2, 0], [2, 2], [2, 3], [3, 4]])
VALUES, SHAPE = data((6,)), [4, 5]


def sparse(name, build, *others, grad=True):
    """`op` for `build(tf, sparse_tensor, *others)`; sparse results are observed by their parts."""

    def parts(tf, values, *others):
        built = tf.nest.flatten(build(tf, tf.SparseTensor(INDICES, values, SHAPE), *others))
        flat = [
            p
            for t in built
            for p in (
                [t.indices, t.values, t.dense_shape] if isinstance(t, tf.SparseTensor) else [t]
            )
        ]
        return [tf.placeholder_with_default(p, None) if p.dtype == tf.int64 else p for p in flat]

    op(name, parts, VALUES, *others, grad=grad)


def ids(tf, last=2):
    return tf.SparseTensor(
        [[0, 0], [0, 1], [1, 0], [last, 0], [last, 1], [last, 2]],
        np.int64([1, 3, 0, 3, 3, 6]),
        [last + 1, 3],
    )


@case
def fetch_gives_a_value_with_named_parts(tf):
    tensor = tf.SparseTensor(INDICES, VALUES, SHAPE)
    with tf.Session():
        value = tensor.eval()
    return (
        isinstance(value, tf.SparseTensorValue),
        value.indices,
        value.values,
        value.dense_shape,
        tensor.get_shape().as_list(),
        tensor.dtype.name,
        static(tensor.indices),
    )


@case
def placeholder_takes_tuples_and_values(tf):
    hole = tf.sparse_placeholder(tf.float32)
    feeds = [
        (INDICES, VALUES, SHAPE),
        tf.SparseTensorValue([[1, 0, 1]], [2.0], [2, 1, 3]),
        (np.zeros((0, 2)), [], [1, 2]),
    ]
    return [
        run(tf, [hole, tf.sparse_tensor_to_dense(hole), tf.shape(hole)], {hole: f}) for f in feeds
    ]


@case
def placeholder_with_a_constant_shape(tf):
    hole = tf.sparse_placeholder(tf.float32, shape=np.int64(SHAPE))
    product = tf.sparse_tensor_dense_matmul(hole, data((5, 3)))
    return static(product), run(tf, product, {hole: (INDICES, VALUES, SHAPE)})


@case
def sparse_to_dense_makes_one_hot_rows(tf):
    return run(
        tf,
        [
            tf.sparse_to_dense([[0, 2], [1, 0]], [2, 3], 1.0, 0.0),
            tf.sparse_to_dense([3, 1], [5], [7, 8], -1, validate_indices=False),
        ],
    )


@case
def bad_indices_are_refused(tf):
    attempts = [[[1, 0], [0, 0]], [[0, 0], [0, 0]], [[0, 0], [2, 0]]]
    tensors = [tf.SparseTensor(i, [1.0, 2.0], [2, 2]) for i in attempts]
    return [error_of(lambda: run(tf, tf.sparse_tensor_to_dense(t))) for t in tensors], error_of(
        lambda: run(tf, tf.sparse_tensor_dense_matmul(tensors[2], tf.ones([2, 2])))
    )


@case
def strings_and_indicators(tf):
    return run(
        tf,
        [
            tf.sparse.to_dense(tf.string_split(["a b c", "d"]), default_value="-"),
            tf.sparse_to_indicator(ids(tf), 7),
        ],
    )


@case
def edit_distance(tf):
    guess, truth = (
        tf.string_split(["kitten", "", "abc"], ""),
        tf.string_split(["sitting", "ab", "abc"], ""),
    )
    return run(tf, [tf.edit_distance(guess, truth, normalize=n) for n in (True, False)])


sparse("to_dense", lambda tf, s: tf.sparse_tensor_to_dense(s, default_value=-1))
for width in (1, 33):
    sparse(
        "matmul_width_%d" % width,
        lambda tf, s, w: tf.sparse_tensor_dense_matmul(s, w),
        data((5, width)),
    )
sparse(
    "matmul_adjoints",
    lambda tf, s, w: tf.sparse.sparse_dense_matmul(s, w, adjoint_a=True, adjoint_b=True),
    data((7, 4)),
)
sparse("retain", lambda tf, s: tf.sparse_retain(s, [True, False, True, True, False, True]))
sparse("times_scalar", lambda tf, s: s * 2.0, grad=False)
sparse("add_dense", lambda tf, s, d: tf.sparse_add(s, d), data((4, 5)))
sparse(
    "add_sparse",
    lambda tf, s: tf.sparse_add(s, tf.SparseTensor([[0, 1], [1, 1]], [5.0, 6.0], SHAPE)),
)
sparse("times_and_over_dense", lambda tf, s, d: [s * d, s / d[0]], data((4, 5), low=1))
sparse(
    "reduce_sum",
    lambda tf, s: [
        tf.sparse_reduce_sum(s, 1),
        tf.sparse_reduce_sum(s, 0, keepdims=True),
        tf.sparse_reduce_sum(s),
    ],
)
sparse("softmax", lambda tf, s: tf.sparse_softmax(s))
sparse("transpose", lambda tf, s: tf.sparse_transpose(s))
sparse(
    "reorder",
    lambda tf, s: tf.sparse_reorder(tf.SparseTensor(INDICES[::-1].copy(), s.values, SHAPE)),
)
sparse("reshape", lambda tf, s: tf.sparse_reshape(s, [2, -1, 2]))
sparse("concat", lambda tf, s: [tf.sparse_concat(a, [s, s]) for a in (0, 1)], grad=False)
sparse("slice", lambda tf, s: tf.sparse_slice(s, [1, 1], [3, 3]))
sparse("fill_empty_rows", lambda tf, s: tf.sparse_fill_empty_rows(s, 9.0))
sparse("cast", lambda tf, s: tf.cast(s, tf.float64))
for combiner in ("sum", "mean", "sqrtn"):
    op(
        "embedding_lookup_sparse_" + combiner,
        lambda tf, table, w, c=combiner: [
            tf.nn.embedding_lookup_sparse(table, ids(tf), weights, combiner=c)
            for weights in (None, tf.SparseTensor(ids(tf).indices, w, [3, 3]))
        ],
        data((7, 3)),
        data((6,), low=0.5),
    )
