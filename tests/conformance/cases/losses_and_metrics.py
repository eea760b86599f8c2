"""Every loss and metric: its values and, for the common ones, how many nodes it adds."""

import numpy as np
from kit import add, case, data, error_of, run

X, CHANCES = data((6, 4)), data((6, 4), low=0, high=1)
BITS = np.float32(data((6, 4), seed=1) > 0)
CLASSES, GUESSES = data((6,), "int64", 0, 4), data((6,), "int64", 0, 4, seed=1)
WEIGHTS = np.float32([[1], [0], [2], [0.5], [1], [3]])
BATCHES = {
    "fixed": lambda shape: shape,
    "any_batch": lambda shape: (None,) + shape[1:],
    "any_rank": lambda shape: None,
}


def size(tf):
    return len(tf.get_default_graph().get_operations())


def holes_for(tf, arrays, batch):
    return [tf.placeholder(a.dtype, BATCHES[batch](a.shape)) for a in arrays]


def loss(name, build, *arrays, batches=tuple(BATCHES), counted=True):
    def observe(tf):
        seen = {}
        for batch in batches:
            holes, before = holes_for(tf, arrays, batch), size(tf)
            value = build(tf, *holes)
            count = size(tf) - before
            gradient = tf.gradients(value, holes[1])[0]
            seen[batch] = [
                count if counted else None,
                run(tf, [value, gradient], dict(zip(holes, arrays))),
            ]
        return seen, len(tf.losses.get_losses())

    add("loss_" + name, observe)


for kind in (
    "absolute_difference",
    "mean_squared_error",
    "huber_loss",
    "hinge_loss",
    "log_loss",
    "sigmoid_cross_entropy",
    "mean_pairwise_squared_error",
):
    loss(kind, lambda tf, *a, k=kind: getattr(tf.losses, k)(*a), BITS, CHANCES)
    loss(
        kind + "_weighted", lambda tf, *a, k=kind: getattr(tf.losses, k)(*a), BITS, CHANCES, WEIGHTS
    )
loss(
    "cosine",
    lambda tf, a, b, w: tf.losses.cosine_distance(a, b, dim=1, weights=w),
    BITS,
    X,
    WEIGHTS,
)
loss("smooth_sigmoid", lambda tf, a, b: tf.losses.sigmoid_cross_entropy(a, b, 2, 0.1), BITS, X)
loss("softmax", lambda tf, a, b: tf.losses.softmax_cross_entropy(a, b, 2, 0.1), BITS, X)
loss("sparse_softmax", lambda tf, *a: tf.losses.sparse_softmax_cross_entropy(*a), CLASSES, X)
loss(
    "sparse_softmax_columns",
    lambda tf, *a: tf.losses.sparse_softmax_cross_entropy(*a),
    CLASSES[:, None],
    X,
    WEIGHTS,
)
for kind in ("NONE", "SUM", "MEAN", "SUM_OVER_BATCH_SIZE"):
    loss(
        "reduced_by_" + kind.lower(),
        lambda tf, w, x, k=kind: tf.losses.compute_weighted_loss(
            x, w, reduction=getattr(tf.losses.Reduction, k)
        ),
        WEIGHTS,
        np.float64(X),
    )


@case
def losses_refuse_bad_arguments(tf):
    anything = tf.placeholder(tf.float32)
    return [
        error_of(f)
        for f in (
            lambda: tf.losses.compute_weighted_loss(X, X[0]),
            lambda: tf.losses.compute_weighted_loss(X, X[:, :2]),
            lambda: tf.losses.compute_weighted_loss(X, reduction="median"),
            lambda: run(tf, tf.losses.compute_weighted_loss(X, anything), {anything: X[0]}),
            lambda: tf.losses.mean_squared_error(None, X),
            lambda: tf.losses.mean_squared_error(X[:, :1], X),
            lambda: tf.losses.cosine_distance(X, X),
            lambda: tf.losses.get_total_loss(scope="nowhere"),
        )
    ]


def metric(name, build, *arrays, batches=("fixed", "any_batch"), counted=False):
    """Stream two batches, of which the second has its first input reversed."""

    def observe(tf):
        seen, pairs, feeds = [], [], [{}, {}]
        for batch in batches:
            holes, before = holes_for(tf, arrays, batch), size(tf)
            pairs.append(build(tf, *holes))
            seen.append(size(tf) - before if counted else None)
            feeds[0].update(zip(holes, arrays))
            feeds[1].update(zip(holes, (arrays[0][::-1],) + arrays[1:]))
        values, updates = zip(*pairs)
        with tf.Session() as session:
            session.run(tf.local_variables_initializer())
            seen.append(session.run(values))
            seen += [(session.run(updates, feed), session.run(values)) for feed in feeds]
        variables = tf.get_collection(tf.GraphKeys.METRIC_VARIABLES)
        return (
            seen,
            [(v.name, v.dtype.base_dtype.name) for v in variables],
            len(tf.get_collection("u")),
        )

    add("metric_" + name, observe)


def call(space, kind, **options):
    def build(tf, *inputs):
        module = tf.metrics if space == "metrics" else tf.contrib.metrics
        return getattr(module, kind)(*inputs, **options)

    return build


def both_ways(kind, arrays, space="metrics", weights=WEIGHTS, counted=False, tag="", **options):
    """Without weights, and with."""
    metric(kind + tag, call(space, kind, **options), *arrays, counted=counted)
    metric(
        kind + tag + "_weighted",
        lambda tf, *a: call(space, kind, weights=a[-1], **options)(tf, *a[:-1]),
        *arrays,
        weights,
        counted=counted,
    )


FLAGS, LEVELS = data((6, 4), "bool", seed=2), [0.2, 0.5, 0.9]
OUTCOMES = ("true_positives", "false_positives", "true_negatives", "false_negatives")
SEVERAL = np.int64([[0, 1], [2, 3], [3, 0], [1, 7], [2, -1], [0, 3]])

both_ways("mean", [X], counted=True, updates_collections=["u"])
both_ways("percentage_below", [X], counted=True, threshold=0.3)
both_ways("accuracy", [CLASSES, np.int32(GUESSES)[:, None]], counted=True)
metric(
    "accuracy_of_any_rank",
    call("metrics", "accuracy"),
    CLASSES,
    GUESSES,
    WEIGHTS,
    batches=["any_rank"],
    counted=True,
)
metric("mean_tensor", call("metrics", "mean_tensor"), X, WEIGHTS, batches=["fixed"])
for kind in ("mean_absolute_error", "mean_squared_error", "root_mean_squared_error"):
    both_ways(kind, [X, CHANCES], counted=True)
both_ways("mean_relative_error", [X, CHANCES, BITS])
both_ways("mean_cosine_distance", [X, CHANCES], dim=1)
for kind in OUTCOMES + ("precision", "recall"):
    both_ways(kind, [BITS, FLAGS], counted=True)
    both_ways(kind + "_at_thresholds", [BITS, CHANCES], counted=True, thresholds=LEVELS)
both_ways("auc", [BITS, CHANCES], counted=True)
for method in ("trapezoidal", "careful_interpolation", "minoring", "majoring"):
    both_ways(
        "auc",
        [BITS, CHANCES],
        tag="_pr_" + method,
        curve="PR",
        summation_method=method,
        thresholds=LEVELS[::-1],
    )
both_ways("sensitivity_at_specificity", [BITS, CHANCES], specificity=0.6)
both_ways("specificity_at_sensitivity", [BITS, CHANCES], sensitivity=0.6)
for kind in ("mean_iou", "mean_per_class_accuracy"):
    both_ways(kind, [CLASSES, GUESSES], num_classes=5)
for kind in ("precision_at_k", "recall_at_k", "average_precision_at_k"):
    both_ways(kind, [SEVERAL, X], weights=WEIGHTS[:, 0], k=3)
    metric(kind + "_of_one_label", call("metrics", kind, k=2), CLASSES, X)
    metric(
        kind + "_of_sparse_labels",
        lambda tf, x, k=kind: getattr(tf.metrics, k)(
            tf.SparseTensor(
                [[i, 0] for i in range(6)] + [[5, 1]], np.int64([0, 1, 2, 3, 0, 1, 2]), [6, 2]
            ),
            x,
            2,
        ),
        X,
    )
for kind in ("sparse_precision_at_k", "recall_at_k"):
    metric(kind + "_of_a_class", call("metrics", kind, k=2, class_id=3), SEVERAL, X)
metric(
    "sparse_average_precision_at_k",
    call("metrics", "sparse_average_precision_at_k", k=1),
    SEVERAL,
    X,
)
for kind in ("precision_at_top_k", "recall_at_top_k"):
    metric(kind, call("metrics", kind), SEVERAL, np.argsort(X)[:, :2])


@case
def metrics_refuse_bad_arguments(tf):
    hole = tf.placeholder(tf.float32, [None, 4])
    return [
        error_of(f)
        for f in (
            lambda: tf.metrics.accuracy(CLASSES, X),
            lambda: tf.metrics.auc(BITS, CHANCES, curve="other"),
            lambda: tf.metrics.auc(BITS, CHANCES, summation_method="other"),
            lambda: run(tf, tf.metrics.auc(BITS, hole), {hole: X}),
            lambda: run(tf, tf.metrics.mean_iou(tf.constant(CLASSES), tf.constant(GUESSES), 2)),
            lambda: tf.metrics.sensitivity_at_specificity(BITS, CHANCES, 2.0),
            lambda: tf.metrics.average_precision_at_k(SEVERAL, X, 0),
        )
    ]


# Their forerunners in contrib.

KNOWN_RANKS = ("fixed", "any_batch")
for kind in (
    "absolute_difference",
    "mean_squared_error",
    "log_loss",
    "sigmoid_cross_entropy",
    "softmax_cross_entropy",
    "mean_pairwise_squared_error",
):
    for tag, extra in (("", []), ("_weighted", [WEIGHTS[:, 0]])):
        loss(
            "contrib_" + kind + tag,
            lambda tf, y, p, *w, k=kind: getattr(tf.contrib.losses, k)(p, y, *w),
            BITS,
            CHANCES,
            *extra,
            batches=KNOWN_RANKS,
            counted="pairwise" not in kind,
        )
loss(
    "contrib_sparse",
    lambda tf, y, p, w: tf.contrib.losses.sparse_softmax_cross_entropy(p, y, w),
    CLASSES,
    X,
    WEIGHTS,
    batches=["fixed"],
)
loss("contrib_hinge", lambda tf, y, p: tf.contrib.losses.hinge_loss(p, y), BITS, X)
loss(
    "contrib_cosine",
    lambda tf, y, p: (
        tf.contrib.losses.cosine_distance(p, y, 1) + tf.contrib.losses.get_total_loss()
    ),
    BITS,
    X,
    batches=["fixed"],
)


def streaming(kind, *arrays, **options):
    metric(
        "streaming_" + kind,
        call("contrib", "streaming_" + kind, **options),
        *arrays,
        batches=["fixed"],
    )


for kind in OUTCOMES + ("precision", "recall", "false_negative_rate", "false_positive_rate"):
    streaming(kind, FLAGS, BITS)
for kind in ("precision", "recall", "false_negative_rate", "false_positive_rate"):
    streaming(kind + "_at_thresholds", CHANCES, BITS, thresholds=LEVELS)
for kind in ("auc", "mean_absolute_error", "mean_squared_error", "root_mean_squared_error"):
    streaming(kind, CHANCES, BITS)
for kind in ("covariance", "pearson_correlation"):
    streaming(kind, X, CHANCES, WEIGHTS)
for kind in (
    "sparse_precision_at_k",
    "sparse_recall_at_k",
    "sparse_average_precision_at_k",
    "recall_at_k",
):
    streaming(kind, X, CLASSES, k=2)
for kind in ("sparse_precision_at_top_k", "sparse_average_precision_at_top_k"):
    streaming(kind, np.argsort(X)[:, :2], SEVERAL)
streaming("accuracy", GUESSES, CLASSES)
streaming("mean", X)
streaming("mean_tensor", X)
streaming("percentage_less", X, threshold=0.0)
streaming("mean_iou", GUESSES, CLASSES, num_classes=4)
streaming("mean_relative_error", X, BITS, CHANCES)
streaming("mean_cosine_distance", X, CHANCES, dim=1)
streaming("sensitivity_at_specificity", CHANCES, BITS, specificity=0.5)
streaming("specificity_at_sensitivity", CHANCES, BITS, sensitivity=0.5)
both_ways("f1_score", [BITS, CHANCES], "contrib", counted=True)
both_ways("count", [X], "contrib")
both_ways("cohen_kappa", [CLASSES, GUESSES], "contrib", WEIGHTS[:, 0], num_classes=4)


@case
def other_metrics_of_contrib(tf):
    m, x = tf.contrib.metrics, tf.constant(X)
    classes, guesses = tf.constant(CLASSES), tf.constant(GUESSES)
    named = {
        kind: getattr(m, "streaming_" + kind + "_at_thresholds")(
            tf.constant(CHANCES), tf.constant(BITS), LEVELS
        )
        for kind in OUTCOMES
    }
    named.update(
        rows=m.streaming_concat(x),
        columns=m.streaming_concat(x, 1, 9),
        curve=m.streaming_curve_points(BITS, tf.constant(CHANCES), num_thresholds=5),
    )
    values, updates = m.aggregate_metric_map(named)
    at_once = [
        m.accuracy(guesses, classes),
        m.accuracy(guesses, classes, tf.constant(WEIGHTS[:, 0])),
        m.confusion_matrix(classes, guesses),
    ]
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        for _ in range(3):
            session.run(updates)
        return session.run([values, at_once, m.aggregate_metrics(named["rows"])[0]])
