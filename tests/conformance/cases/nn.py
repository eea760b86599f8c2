"""tf.nn: activations, cross entropies, convolution, pooling, normalization, embeddings, CTC."""

import numpy as np
from kit import case, data, error_of, op, run, static


def weighted(name, build, x, *shapes, grad=True, tol=1e-4):
    """`op` for `build(tf, x, *weights)`, where the weights keep their whole static shape."""

    def shaped(tf, x, *weights):
        return build(tf, x, *[tf.reshape(w, s) for w, s in zip(weights, shapes)])

    op(
        name,
        shaped,
        x,
        *[data(s, x.dtype, -1, 1, seed=i + 1) for i, s in enumerate(shapes)],
        grad=grad,
        tol=tol,
    )


def conv2d(name, image, kernel, stride, padding, dtype="float32", grad=True, **options):
    def build(tf, x, w):
        return tf.nn.conv2d(x, w, [1, stride[0], stride[1], 1], padding, **options)

    weighted("conv2d_" + name, build, data(image, dtype), kernel, grad=grad)


def pool(kind, name, image, window, stride, padding):
    def build(tf, x):
        return getattr(tf.nn, kind)(x, [1] + list(window) + [1], [1] + list(stride) + [1], padding)

    op(kind + "_" + name, build, data(image))


def transposed(name, image, kernel, size, stride, padding):
    def build(tf, x, w):
        shape = [tf.shape(x)[0], size[0], size[1], kernel[2]]
        return tf.nn.conv2d_transpose(x, w, shape, [1, stride, stride, 1], padding)

    weighted("conv2d_transpose_" + name, build, data(image), kernel)


def probabilities(shape):
    p = data(shape, low=0.05, high=1, seed=5)
    return p / p.sum(-1, keepdims=True)


# Activations.

EDGES = np.float32([-200, -30, -6, -1e-3, 0, 1e-3, 6, 7, 30, 200])
for kind in "relu relu6 elu selu softplus softsign sigmoid tanh leaky_relu swish".split():
    op(
        kind,
        lambda tf, x, e, k=kind: [getattr(tf.nn, k)(t) for t in (x, e)],
        data((3, 17), low=-8, high=8),
        EDGES,
        tol=3e-4,
    )
op("crelu", lambda tf, x: tf.nn.crelu(x), data((3, 7)))
op(
    "leaky_relu_alpha_float64",
    lambda tf, x: tf.nn.leaky_relu(x, alpha=0.01),
    data((33,), "float64"),
    tol=1e-7,
)
op(
    "relu_int32_and_empty",
    lambda tf, i, e: [tf.nn.relu(i), tf.nn.relu(e)],
    data((7,), "int32"),
    data((0, 3)),
)


@case
def activations_have_second_derivatives(tf):
    x = tf.constant(data((7,)))
    kinds = [
        tf.nn.relu,
        tf.nn.elu,
        tf.nn.softplus,
        tf.nn.sigmoid,
        tf.nn.tanh,
        tf.nn.softmax,
        tf.nn.leaky_relu,
    ]
    return run(tf, [tf.gradients(tf.gradients(f(x) ** 2, x)[0] ** 2, x)[0] for f in kinds])


# Softmax and cross entropies.

for kind in ("softmax", "log_softmax"):
    op(
        kind,
        lambda tf, *xs, k=kind: [getattr(tf.nn, k)(x) for x in xs],
        data((3, 33)),
        data((7,)),
        data((0, 3)),
    )
    op(kind + "_inner_axis", lambda tf, x, k=kind: getattr(tf.nn, k)(x, axis=1), data((2, 3, 7)))
    op(
        kind + "_large_logits",
        lambda tf, x, k=kind: getattr(tf.nn, k)(x),
        np.float32([[1000, 999, -1e9], [-500, -501, -502]]),
    )
for kind in ("softmax_cross_entropy_with_logits", "softmax_cross_entropy_with_logits_v2"):
    op(
        kind,
        lambda tf, y, x, k=kind: getattr(tf.nn, k)(labels=y, logits=x),
        probabilities((5, 17)),
        data((5, 17)),
    )
op(
    "softmax_cross_entropy_rank3",
    lambda tf, y, x: tf.nn.softmax_cross_entropy_with_logits_v2(labels=y, logits=x),
    probabilities((2, 3, 7)),
    data((2, 3, 7), low=-40, high=40),
)
for name, shape, dtype in [
    ("int32", (5, 33), "int32"),
    ("rank3_int64", (2, 3, 7), "int64"),
    ("empty", (0, 3), "int32"),
]:
    op(
        "sparse_softmax_cross_entropy_" + name,
        lambda tf, y, x: tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=x),
        data(shape[:-1], dtype, 0, shape[-1]),
        data(shape),
    )
op(
    "sigmoid_cross_entropy",
    lambda tf, y, x: tf.nn.sigmoid_cross_entropy_with_logits(labels=y, logits=x),
    data((10,), low=0, high=1),
    EDGES,
)
op(
    "weighted_cross_entropy",
    lambda tf, y, x: tf.nn.weighted_cross_entropy_with_logits(y, x, 3.0),
    data((3, 7), low=0, high=1),
    data((3, 7), low=-9, high=9),
)
op(
    "log_poisson_loss",
    lambda tf, y, x: tf.nn.log_poisson_loss(y, x),
    data((3, 7), low=0, high=4),
    data((3, 7)),
)


@case
def cross_entropy_rejects_bad_arguments(tf):
    logits, labels = tf.zeros([2, 3]), tf.placeholder(tf.int32)
    sparse = tf.nn.sparse_softmax_cross_entropy_with_logits
    loss = sparse(labels=labels, logits=logits)
    return [
        error_of(lambda: sparse(labels=tf.zeros([2, 3], tf.int32), logits=logits)),
        error_of(
            lambda: tf.nn.sigmoid_cross_entropy_with_logits(labels=tf.zeros([2]), logits=logits)
        ),
        error_of(lambda: run(tf, loss, {labels: [0, 3]})),
        error_of(lambda: run(tf, loss, {labels: [0, 1, 2]})),
    ]


# Dense pieces.

weighted("bias_add", lambda tf, x, b: tf.nn.bias_add(x, b), data((2, 3, 2, 17)), (17,))
weighted(
    "bias_add_nchw",
    lambda tf, x, b: tf.nn.bias_add(x, b, data_format="NCHW"),
    data((2, 3, 2, 5)),
    (3,),
)
weighted(
    "xw_plus_b_and_relu_layer",
    lambda tf, *a: [tf.nn.xw_plus_b(*a), tf.nn.relu_layer(*a)],
    data((3, 7)),
    (7, 5),
    (5,),
)
op("l2_loss", lambda tf, x: tf.nn.l2_loss(x), data((3, 33)))
op(
    "l2_normalize",
    lambda tf, x: [tf.nn.l2_normalize(x, 1), tf.nn.l2_normalize(x), tf.nn.l2_normalize(x, dim=0)],
    data((3, 7)),
)
op("zero_fraction", lambda tf, x: tf.nn.zero_fraction(tf.nn.relu(x)), data((3, 7)), grad=False)
op("top_k", lambda tf, x: list(tf.nn.top_k(x, 3)), data((4, 17)))
op(
    "in_top_k",
    lambda tf, x, y: [tf.nn.in_top_k(x, y, k) for k in (1, 3, 7)],
    data((9, 7)),
    data((9,), "int32", 0, 7),
)

# Convolution.

conv2d("3x3_same", (2, 7, 6, 3), (3, 3, 3, 7), (1, 1), "SAME")
conv2d("3x3_valid_17_to_33", (1, 5, 4, 17), (3, 3, 17, 33), (1, 1), "VALID")
conv2d("5x5_one_channel", (2, 9, 9, 1), (5, 5, 1, 8), (1, 1), "SAME")
conv2d("4x4_stride2_same_odd", (2, 7, 9, 3), (4, 4, 3, 5), (2, 2), "SAME")
conv2d("3x3_stride2_same_even", (2, 8, 6, 7), (3, 3, 7, 1), (2, 2), "SAME")
conv2d("uneven_strides_valid", (1, 11, 8, 3), (2, 3, 3, 4), (3, 2), "VALID")
conv2d("1x1", (3, 3, 3, 33), (1, 1, 33, 17), (1, 1), "SAME")
conv2d("1x1_stride2", (2, 5, 6, 7), (1, 1, 7, 3), (2, 2), "SAME")
conv2d("kernel_covers_image", (3, 4, 5, 3), (4, 5, 3, 7), (1, 1), "VALID")
conv2d("kernel_exceeds_image", (2, 2, 3, 3), (5, 5, 3, 2), (1, 1), "SAME")
conv2d("explicit_padding", (2, 5, 5, 3), (3, 3, 3, 4), (2, 1), [[0, 0], [1, 2], [0, 3], [0, 0]])
conv2d("dilated", (1, 9, 8, 3), (3, 2, 3, 5), (1, 1), "SAME", grad=False, dilations=[1, 2, 3, 1])
conv2d("float64", (1, 5, 5, 3), (3, 3, 3, 2), (1, 1), "SAME", dtype="float64")
conv2d("empty_batch", (0, 5, 5, 3), (3, 3, 3, 2), (1, 1), "SAME")
weighted("conv1d_same", lambda tf, x, w: tf.nn.conv1d(x, w, 1, "SAME"), data((2, 9, 7)), (4, 7, 3))
weighted(
    "conv1d_stride3_valid",
    lambda tf, x, w: tf.nn.conv1d(x, w, stride=3, padding="VALID"),
    data((2, 17, 1)),
    (3, 1, 17),
)
weighted(
    "conv3d_same",
    lambda tf, x, w: tf.nn.conv3d(x, w, [1] * 5, "SAME"),
    data((1, 3, 4, 5, 3)),
    (3, 2, 3, 3, 2),
)
weighted(
    "conv3d_strided_valid",
    lambda tf, x, w: tf.nn.conv3d(x, w, [1, 2, 1, 2, 1], "VALID"),
    data((2, 5, 3, 6, 1)),
    (2, 2, 3, 1, 7),
)
weighted(
    "atrous_conv2d",
    lambda tf, x, w: [tf.nn.atrous_conv2d(x, w, 2, p) for p in ("SAME", "VALID")],
    data((1, 7, 8, 3)),
    (3, 3, 3, 2),
)
weighted(
    "convolution_dilated_1d",
    lambda tf, x, w: tf.nn.convolution(x, w, "VALID", dilation_rate=[4]),
    data((2, 17, 3)),
    (2, 3, 5),
)
weighted(
    "depthwise_same",
    lambda tf, x, w: tf.nn.depthwise_conv2d(x, w, [1] * 4, "SAME"),
    data((2, 5, 4, 17)),
    (3, 3, 17, 1),
)
weighted(
    "depthwise_multiplier_stride2",
    lambda tf, x, w: tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "VALID"),
    data((2, 7, 6, 3)),
    (3, 2, 3, 3),
)
weighted(
    "separable",
    lambda tf, x, d, p: tf.nn.separable_conv2d(x, d, p, [1, 2, 2, 1], "SAME"),
    data((2, 6, 5, 3)),
    (3, 3, 3, 2),
    (1, 1, 6, 7),
)
transposed("stride2_same", (2, 3, 4, 7), (5, 5, 3, 7), (6, 8), 2, "SAME")
transposed("stride2_same_odd_output", (1, 4, 3, 3), (4, 4, 1, 3), (7, 5), 2, "SAME")
transposed("stride3_valid", (2, 2, 3, 17), (3, 3, 2, 17), (7, 9), 3, "VALID")
weighted(
    "conv3d_transpose",
    lambda tf, x, w: tf.nn.conv3d_transpose(x, w, [1, 4, 4, 6, 2], [1, 2, 2, 2, 1], "SAME"),
    data((1, 2, 2, 3, 3)),
    (3, 3, 3, 2, 3),
)


@case
def conv2d_runs_on_any_image_size(tf):
    x = tf.placeholder(tf.float32, [None, None, None, 3])
    y = tf.nn.max_pool(
        tf.nn.conv2d(x, filter=data((3, 3, 3, 2)), strides=[1, 2, 2, 1], padding="SAME"),
        [1, 2, 2, 1],
        [1, 2, 2, 1],
        "SAME",
    )
    with tf.Session() as session:
        return static(y), [
            session.run(y, {x: data(s)})
            for s in [(1, 9, 5, 3), (3, 4, 12, 3), (1, 1, 1, 3), (1, 9, 5, 3)]
        ]


@case
def conv2d_gradient_penalty(tf):
    x, w = tf.constant(data((2, 5, 5, 3))), tf.constant(data((3, 3, 3, 2), low=-0.3, high=0.3))
    features = tf.tanh(tf.nn.bias_add(tf.nn.conv2d(x, w, [1, 2, 2, 1], "SAME"), [0.1, -0.1]))
    pooled = [f(features, [1, 2, 2, 1], [1] * 4, "VALID") for f in (tf.nn.max_pool, tf.nn.avg_pool)]
    return run(tf, tf.gradients(tf.reduce_sum(tf.gradients(pooled, x)[0] ** 2), [x, w]))


@case
def conv2d_rejects_bad_shapes(tf):
    x, unknown = tf.zeros([1, 4, 4, 3]), tf.placeholder(tf.float32)
    late = tf.nn.conv2d(unknown, tf.zeros([3, 3, 3, 1]), [1] * 4, "SAME")
    attempts = [
        ([3, 3, 2, 1], "SAME"),
        ([5, 5, 3, 1], "VALID"),
        ([3, 3, 1], "SAME"),
        ([3, 3, 3, 1], "FULL"),
    ]
    return [
        error_of(lambda: tf.nn.conv2d(x, tf.zeros(s), [1] * 4, p)) for s, p in attempts
    ], error_of(lambda: run(tf, late, {unknown: data((1, 4, 4, 2))}))


# Pooling.

for kind in ("max_pool", "avg_pool"):
    pool(kind, "2x2_same_odd", (2, 5, 7, 3), (2, 2), (2, 2), "SAME")
    pool(kind, "3x3_stride2_valid", (1, 7, 6, 17), (3, 3), (2, 2), "VALID")
    pool(kind, "3x3_stride1_same", (2, 4, 5, 1), (3, 3), (1, 1), "SAME")
    pool(kind, "over_time", (2, 7, 1, 33), (7, 1), (1, 1), "VALID")
    pool(kind + "3d", "same", (1, 3, 4, 5, 3), (2, 2, 3), (2, 2, 2), "SAME")
op(
    "pool_empty_batch",
    lambda tf, x: [
        f(x, [1, 2, 2, 1], [1, 2, 2, 1], "SAME") for f in (tf.nn.max_pool, tf.nn.avg_pool)
    ],
    data((0, 4, 4, 3)),
    grad=False,
)
op(
    "pool_1d",
    lambda tf, x: [tf.nn.pool(x, [3], k, "SAME", strides=[2]) for k in ("MAX", "AVG")],
    data((2, 8, 3)),
)
op(
    "max_pool_with_argmax",
    lambda tf, x: list(tf.nn.max_pool_with_argmax(x, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")),
    data((2, 4, 5, 3)),
)

# Normalization.

op(
    "lrn_alexnet",
    lambda tf, x: tf.nn.lrn(x, 4, bias=1.0, alpha=0.001 / 9, beta=0.75),
    data((1, 2, 3, 17), low=-30, high=30),
)
op("lrn_defaults", lambda tf, x: tf.nn.local_response_normalization(x), data((2, 2, 2, 7)))
op(
    "moments",
    lambda tf, x: list(tf.nn.moments(x, [0, 1, 2])) + list(tf.nn.moments(x, [-1], keep_dims=True)),
    data((2, 3, 3, 7)),
)
op(
    "moments_far_from_zero",
    lambda tf, x: list(tf.nn.moments(x, [0])),
    data((33, 3), low=999, high=1001),
    tol=5e-3,
)
weighted(
    "batch_normalization",
    lambda tf, x, b, g: tf.nn.batch_normalization(x, *tf.nn.moments(x, [0]), b, g, 1e-3),
    data((5, 7)),
    (7,),
    (7,),
)
weighted(
    "batch_normalization_without_scale",
    lambda tf, x, m, v: tf.nn.batch_normalization(x, m, v + 2, None, None, 1e-5),
    data((2, 3, 7)),
    (7,),
    (7,),
)
weighted(
    "fused_batch_norm_training",
    lambda tf, x, g, b: tf.nn.fused_batch_norm(x, g, b)[0],
    data((2, 3, 3, 17)),
    (17,),
    (17,),
)
weighted(
    "fused_batch_norm_statistics",
    lambda tf, x, g, b: tf.nn.fused_batch_norm(x, g, b, epsilon=0.1)[1:],
    data((2, 2, 3, 3)),
    (3,),
    (3,),
    grad=False,
)
weighted(
    "fused_batch_norm_inference",
    lambda tf, x, g, b: tf.nn.fused_batch_norm(
        x, g, b, data((7,)), data((7,), low=0.5), is_training=False
    )[0],
    data((2, 3, 2, 7)),
    (7,),
    (7,),
)

# Dropout.


@case
def dropout_scales_what_it_keeps(tf):
    x, keep = tf.ones([200, 101]), tf.placeholder(tf.float32)
    y = tf.nn.dropout(x, keep)
    with tf.Session() as session:
        first, gradient = session.run([y, tf.gradients(y, x)[0]], {keep: 0.8})
        second, whole = session.run(y, {keep: 0.8}), session.run(y, {keep: 1.0})
    facts = [
        abs((first > 0).mean() - 0.8) < 0.02,
        np.allclose(first, gradient),
        (first != second).any(),
        (whole == 1).all(),
    ]
    return static(y), np.unique(first.round(4)), [bool(f) for f in facts]


@case
def dropout_rate_and_noise_shape(tf):
    y = run(tf, tf.nn.dropout(tf.ones([300, 7]), rate=0.75, noise_shape=[300, 1]))
    return (
        np.unique(y),
        bool((y == y[:, :1]).all()),
        bool(0.1 < (y > 0).mean() < 0.4),
        error_of(lambda: tf.nn.dropout(tf.ones([2]), 1.5)),
    )


# Embeddings and sampled losses.

weighted(
    "embedding_lookup",
    lambda tf, ids, w: tf.nn.embedding_lookup(w, tf.cast(ids, tf.int64)),
    data((3, 5), low=0, high=7),
    (7, 17),
)
op(
    "embedding_lookup_max_norm",
    lambda tf, w: tf.nn.embedding_lookup(w, [4, 0, 4, 2], max_norm=2.0),
    data((5, 3)),
)
for strategy in ("mod", "div"):
    op(
        "embedding_lookup_shards_" + strategy,
        lambda tf, *w, s=strategy: tf.nn.embedding_lookup(list(w), [[6, 0], [3, 3], [2, 5]], s),
        data((3, 2)),
        data((2, 2)),
        data((2, 2), seed=1),
    )


@case
def embedding_gradient_is_sparse_and_ids_are_checked(tf):
    table, ids = tf.Variable(data((5, 3))), tf.placeholder(tf.int32, [None])
    rows = tf.nn.embedding_lookup(table, ids)
    gradient = tf.gradients(rows * rows, table)[0]
    value = run(tf, gradient, {ids: [4, 1, 4]})
    return (
        isinstance(gradient, tf.IndexedSlices),
        value.indices,
        value.values,
        error_of(lambda: run(tf, rows, {ids: [5]})),
    )


def sampled(kind, labels, **options):
    def build(tf, x, w, b):
        drawn = (
            tf.constant([1, 4, 6, 8], tf.int64),
            data(np.shape(labels), low=0.1, high=0.9),
            data((4,), low=0.1, high=0.9),
        )
        return getattr(tf.nn, kind)(
            w, b, tf.constant(labels, tf.int64), x, 4, 9, sampled_values=drawn, **options
        )

    return build


for kind in ("nce_loss", "sampled_softmax_loss"):
    weighted(kind, sampled(kind, [[0], [4], [7]]), data((3, 5)), (9, 5), (9,))


@case
def candidate_samplers_draw_distinct_classes(tf):
    true = tf.constant([[0], [7]], tf.int64)
    drawn = run(
        tf,
        [
            f(true, 1, 5, True, 20)
            for f in (tf.nn.log_uniform_candidate_sampler, tf.nn.uniform_candidate_sampler)
        ],
    )
    return [
        [len(set(ids)), ids.dtype.name, bool(ids.max() < 20), list(t.shape), list(s.shape)]
        for ids, t, s in drawn
    ]


# Connectionist temporal classification.


def ctc_labels(tf):
    return tf.SparseTensor(
        [[0, 0], [0, 1], [0, 2], [1, 0], [2, 0], [2, 1]], [1, 1, 2, 0, 3, 0], [3, 3]
    )


op("ctc_loss", lambda tf, x: tf.nn.ctc_loss(ctc_labels(tf), x, [7, 3, 5]), data((7, 3, 5)))


@case
def ctc_greedy_decoder(tf):
    results = [
        tf.nn.ctc_greedy_decoder(data((9, 3, 4)), [9, 4, 7], merge_repeated=m)
        for m in (True, False)
    ]
    return run(tf, [[decoded[0], score] for decoded, score in results])


@case
def ctc_beam_search_and_edit_distance(tf):
    decoded, _ = tf.nn.ctc_beam_search_decoder(
        data((6, 3, 5), low=-6, high=6), [6, 4, 5], merge_repeated=False
    )
    return run(tf, [decoded[0], tf.edit_distance(tf.cast(decoded[0], tf.int32), ctc_labels(tf))])
