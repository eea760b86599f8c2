"""Optimizers, clipping, schedules, moving averages, losses, metrics and distributions."""

import numpy as np
from kit import add, case, data, error_of, op, run, static

X, Y = data((7, 3)), data((7, 5), seed=1)
CLASSES, GUESSES = data((17,), "int64", 0, 3), data((17,), "int64", 0, 3, seed=1)
BITS, CHANCES = data((17,), "bool"), data((17,), low=0.02, high=0.98)


def regression(tf, dtype="float32", **options):
    w, b = (
        tf.Variable(data((3, 5), dtype), name="w", **options),
        tf.Variable(data((5,), dtype), name="b", **options),
    )
    return tf.reduce_mean(tf.square(tf.matmul(X.astype(dtype), w) + b - Y.astype(dtype)))


def trace(tf, step, feeds=({},) * 4):
    """Every variable, by name, after each run of `step`."""
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [
            (session.run(step, f), session.run({v.name: v for v in tf.global_variables()}))[1]
            for f in feeds
        ]


def optimizer(name, make):
    """Cases for `make(tf.train)` with dense gradients, and with sparse ones that repeat rows."""

    def dense(tf):
        chosen = make(tf.train)
        step = chosen.minimize(regression(tf), global_step=tf.train.get_or_create_global_step())
        return (
            trace(tf, step),
            chosen.get_slot_names(),
            step.name,
            [v.name for v in tf.trainable_variables()],
        )

    def sparse(tf):
        ids = tf.placeholder(tf.int32, [None])
        loss = tf.reduce_sum(
            tf.sin(tf.nn.embedding_lookup(tf.Variable(data((5, 3)), name="table"), ids))
        )
        return trace(
            tf, make(tf.train).minimize(loss), [{ids: i} for i in ([0, 3, 0], [1], [3, 1, 1], [0])]
        )

    add(name + "_dense", dense, 2e-4)
    add(name + "_sparse", sparse, 2e-4)


def schedule(name, build):
    def observe(tf):
        step = tf.placeholder(tf.int64, ())
        rate = build(tf.train, step)
        with tf.Session() as session:
            return rate.dtype.name, np.array(
                [session.run(rate, {step: s}) for s in (0, 1, 9, 10, 11, 25, 47)]
            )

    add(name, observe)


def metric(name, build, *arrays):
    """Stream `arrays` through `build(tf.metrics, ...)` in two batches, then reset."""

    def observe(tf):
        holes = [tf.placeholder(a.dtype, (None,) + a.shape[1:]) for a in arrays]
        value, update = build(tf.metrics, *holes)
        seen = [[v.name for v in tf.local_variables()], len(tf.global_variables())]
        with tf.Session() as session:
            for parts in ([slice(0, 7), slice(7, None)], [slice(3, None)]):
                session.run(tf.local_variables_initializer())
                seen += [
                    (
                        session.run(update, {h: a[p] for h, a in zip(holes, arrays)}),
                        session.run(value),
                    )
                    for p in parts
                ]
        return seen

    add("metric_" + name, observe)


def distribution(name, make, value, *parameters, statistics=("mean", "variance", "entropy")):
    def build(tf, *tensors):
        d = make(tf.distributions, *tensors)
        return [d.log_prob(value), d.prob(value)] + [getattr(d, s)() for s in statistics]

    op("distribution_" + name, build, *parameters, tol=3e-4)


# Optimizers.

optimizer("gradient_descent", lambda t: t.GradientDescentOptimizer(0.1))
optimizer("momentum", lambda t: t.MomentumOptimizer(0.1, 0.9))
optimizer("nesterov", lambda t: t.MomentumOptimizer(0.1, momentum=0.8, use_nesterov=True))
optimizer("adam", lambda t: t.AdamOptimizer(0.1))
optimizer(
    "adam_tuned", lambda t: t.AdamOptimizer(learning_rate=0.05, beta1=0.5, beta2=0.9, epsilon=0.1)
)
optimizer("adagrad", lambda t: t.AdagradOptimizer(0.1))
optimizer("adadelta", lambda t: t.AdadeltaOptimizer(1.0, rho=0.9, epsilon=1e-3))
optimizer("rmsprop", lambda t: t.RMSPropOptimizer(0.1))
optimizer(
    "rmsprop_centered",
    lambda t: t.RMSPropOptimizer(0.1, decay=0.8, momentum=0.5, epsilon=0.01, centered=True),
)
optimizer(
    "ftrl",
    lambda t: t.FtrlOptimizer(0.5, l1_regularization_strength=0.05, l2_regularization_strength=0.1),
)
optimizer("proximal_gradient_descent", lambda t: t.ProximalGradientDescentOptimizer(0.1, 0.2, 0.3))
optimizer("proximal_adagrad", lambda t: t.ProximalAdagradOptimizer(0.1, 0.2, 0.3, 0.4))
optimizer(
    "adagrad_dual_averaging",
    lambda t: t.AdagradDAOptimizer(
        0.1, t.get_or_create_global_step(), l1_regularization_strength=0.01
    ),
)


@case(tol=1e-7)
def adam_float64(tf):
    return trace(tf, tf.train.AdamOptimizer(0.125, 0.5, 0.75).minimize(regression(tf, "float64")))


@case
def adam_on_resource_variables(tf):
    return trace(tf, tf.train.AdamOptimizer(0.1).minimize(regression(tf, use_resource=True)))


@case
def learning_rate_is_fed(tf):
    rate = tf.placeholder(tf.float32)
    return trace(
        tf,
        tf.train.MomentumOptimizer(rate, 0.5).minimize(regression(tf)),
        [{rate: r} for r in (0.1, 0.0, 0.02)],
    )


@case
def two_optimizers_keep_separate_slots(tf):
    with tf.variable_scope("net"):
        loss = regression(tf)
    w, b = tf.trainable_variables()
    first, second = tf.train.AdamOptimizer(0.1), tf.train.AdamOptimizer(0.2)
    step = first.minimize(loss, var_list=[w])
    with tf.variable_scope("train"):
        second.minimize(loss)
    return (
        trace(tf, step, [{}]),
        second.get_slot(w, "v").name,
        first.get_slot(b, "m"),
        sorted(v.name for v in first.variables()),
        len(tf.get_collection(tf.GraphKeys.TRAIN_OP)),
    )


@case
def compute_clip_apply(tf):
    loss, adam = regression(tf), tf.train.AdamOptimizer(0.1, epsilon=0.1)
    tf.Variable(1.0, name="unused")
    pairs = adam.compute_gradients(loss)
    gradients, variables = zip(*pairs)
    clipped, _ = tf.clip_by_global_norm(gradients, 0.5)
    return [(g is None, v.name) for g, v in pairs], trace(
        tf, adam.apply_gradients(zip(clipped, variables), tf.Variable(0, trainable=False))
    )


@case
def gradients_are_fed(tf):
    w, g = tf.Variable(X), tf.placeholder(tf.float32, X.shape)
    return trace(
        tf,
        tf.train.RMSPropOptimizer(0.1).apply_gradients([(g, w)]),
        [{g: data(X.shape, seed=s)} for s in (1, 2)],
    )


@case
def optimizer_misuse(tf):
    descent = tf.train.GradientDescentOptimizer(0.1)
    nothing_to_train = error_of(lambda: descent.minimize(tf.constant(1.0)))
    loss = regression(tf)
    early = tf.global_variables_initializer()
    late = tf.train.AdamOptimizer().minimize(loss)
    with tf.Session() as session:
        session.run(early)
        return (
            nothing_to_train,
            error_of(lambda: descent.minimize(tf.stop_gradient(loss))),
            error_of(lambda: descent.apply_gradients([])),
            error_of(lambda: session.run(late)),
        )


@case
def own_optimizer_subclass(tf):
    class SignMomentum(tf.train.Optimizer):
        def __init__(self, rate):
            super().__init__(False, "SignMomentum")
            self.rate = rate

        def _prepare(self):
            self.rate_tensor = tf.convert_to_tensor(self.rate)

        def _create_slots(self, var_list):
            for v in var_list:
                self._zeros_slot(v, "m", "SignMomentum")

        def _apply_dense(self, grad, var):
            m = self.get_slot(var, "m")
            return tf.assign_sub(var, self.rate_tensor * tf.sign(tf.assign(m, 0.9 * m + grad))).op

    return trace(tf, SignMomentum(0.05).minimize(regression(tf)))


op(
    "clip_by_global_norm",
    lambda tf, *g: (
        tf.nest.flatten([tf.clip_by_global_norm(g, limit) for limit in (1.0, 99.0)])
        + [tf.global_norm(g)]
    ),
    X,
    Y,
)
op(
    "clip_by_norm",
    lambda tf, g: [
        tf.clip_by_norm(g, 1.0),
        tf.clip_by_norm(g, 2.0, axes=[1]),
        tf.clip_by_norm(g, 99.0),
    ],
    X,
)


@case
def clipping_keeps_sparse_gradients_sparse(tf):
    table = tf.Variable(X)
    (clipped,), norm = tf.clip_by_global_norm(
        tf.gradients(tf.gather(table, [1, 4, 1]) ** 2, table), 1.0
    )
    return isinstance(clipped, tf.IndexedSlices), run(tf, [tf.convert_to_tensor(clipped), norm])


# Global step, schedules and moving averages.


@case
def global_step(tf):
    before, step = tf.train.get_global_step(), tf.train.create_global_step()
    with tf.Session() as session:
        step.load(41, session)
        return (
            before,
            step.name,
            static(step),
            step.trainable,
            tf.train.get_or_create_global_step() is step,
            tf.train.global_step(session, step),
            error_of(tf.train.create_global_step),
        )


for kind in ("exponential_decay", "natural_exp_decay", "inverse_time_decay"):
    schedule(kind, lambda t, s, k=kind: getattr(t, k)(1.0, s, 10, 0.5))
    schedule(
        kind + "_staircase", lambda t, s, k=kind: getattr(t, k)(1.0, s, 10, 0.5, staircase=True)
    )
schedule("piecewise_constant", lambda t, s: t.piecewise_constant(s, [9, 25], [1.0, 0.5, 0.1]))
schedule("polynomial_decay", lambda t, s: t.polynomial_decay(1.0, s, 20, 0.1, power=2.0))
schedule("cosine_decay", lambda t, s: t.cosine_decay(1.0, s, 30, alpha=0.1))
schedule("cosine_decay_restarts", lambda t, s: t.cosine_decay_restarts(1.0, s, 8, m_mul=0.5))


def averaged(**options):
    def observe(tf):
        w = tf.Variable(X[0], name="w")
        ema, value = (
            tf.train.ExponentialMovingAverage(0.8, **options),
            tf.placeholder(tf.float32, [3], name="value"),
        )
        with tf.control_dependencies([tf.assign_add(w, value)]):
            step = ema.apply([w, tf.square(value, name="square")])
        return (
            trace(tf, step, [{value: row} for row in Y[:3, :3]]),
            ema.average_name(w),
            ema.average(w).name,
            [v.name for v in tf.moving_average_variables()],
        )

    return observe


add("moving_average", averaged())
add("moving_average_num_updates", averaged(num_updates=5))
add("moving_average_zero_debias", averaged(zero_debias=True))


@case
def moving_average_variables_to_restore(tf):
    regression(tf)
    tf.train.get_or_create_global_step()
    return {
        k: v.name for k, v in tf.train.ExponentialMovingAverage(0.9).variables_to_restore().items()
    }


@case
def scaffold_supplies_initialization(tf):
    step = tf.train.GradientDescentOptimizer(0.1).minimize(
        regression(tf), tf.train.get_or_create_global_step()
    )
    w, seen = tf.trainable_variables()[0], []
    scaffold = tf.train.Scaffold(
        init_op=tf.global_variables_initializer(),
        init_fn=lambda _, session: w.load(np.ones((3, 5)), session),
    )
    with tf.train.MonitoredTrainingSession(scaffold=scaffold) as session:
        for _ in range(2):
            session.run(step)
            seen.append(session.run(w))
    return seen, tf.get_default_graph().finalized


# Losses.

ROW_WEIGHTS = np.float32([[1], [0], [2], [1], [0.5], [0], [1]])
for kind in (
    "mean_squared_error",
    "absolute_difference",
    "huber_loss",
    "log_loss",
    "hinge_loss",
    "sigmoid_cross_entropy",
):
    op(
        "loss_" + kind,
        lambda tf, p, k=kind: [
            getattr(tf.losses, k)(np.float32(Y > 0) * (3 if "huber" in k else 1), p, w)
            for w in (1.0, ROW_WEIGHTS)
        ],
        data((7, 5), low=0.05, high=0.95),
    )
op(
    "loss_softmax_cross_entropy",
    lambda tf, x: [
        tf.losses.softmax_cross_entropy(tf.one_hot(CLASSES[:7], 3), x, label_smoothing=s)
        for s in (0, 0.1)
    ],
    X,
)
op(
    "loss_sparse_softmax_cross_entropy",
    lambda tf, x: [
        tf.losses.sparse_softmax_cross_entropy(CLASSES[:7], x),
        tf.losses.sparse_softmax_cross_entropy(CLASSES[:7, None], x, ROW_WEIGHTS),
    ],
    X,
)
op(
    "loss_cosine_distance",
    lambda tf, a, b: tf.losses.cosine_distance(a, b, axis=1),
    X,
    data((7, 3), seed=2),
)
op(
    "loss_reductions",
    lambda tf, x: [
        tf.losses.mean_squared_error(
            X * 2, x, ROW_WEIGHTS, reduction=getattr(tf.losses.Reduction, r)
        )
        for r in ("NONE", "SUM", "MEAN", "SUM_OVER_BATCH_SIZE", "SUM_BY_NONZERO_WEIGHTS")
    ],
    X,
)
op("loss_with_zero_weights", lambda tf, x: tf.losses.compute_weighted_loss(x, 0.0), X)


@case
def losses_are_collected(tf):
    nothing = tf.losses.get_regularization_loss()
    tf.losses.mean_squared_error(X, X * 2)
    tf.losses.absolute_difference(X, X * 2, loss_collection=None)
    tf.losses.add_loss(tf.constant(0.25))
    tf.get_variable("w", initializer=X, regularizer=tf.nn.l2_loss)
    return run(
        tf,
        [
            nothing,
            tf.losses.get_losses(),
            tf.losses.get_regularization_losses(),
            tf.losses.get_total_loss(),
            tf.losses.get_total_loss(False),
        ],
    )


# Metrics.

metric("accuracy", lambda m, *a: m.accuracy(*a), CLASSES, GUESSES)
metric("mean_weighted", lambda m, *a: m.mean(*a, name="loss"), data((17,)), CHANCES)
for kind in ("precision", "recall", "true_positives"):
    metric(kind, lambda m, y, p, k=kind: getattr(m, k)(y, p > 0.5), BITS, CHANCES)
metric("auc", lambda m, *a: m.auc(*a), BITS, CHANCES)
for kind in ("mean_squared_error", "root_mean_squared_error", "mean_absolute_error"):
    metric(kind, lambda m, *a, k=kind: getattr(m, k)(*a), data((17,)), CHANCES)
metric("mean_iou", lambda m, *a: m.mean_iou(*a, num_classes=4), CLASSES, GUESSES)

# Distributions.

POSITIVE = data((7, 3), low=0.5, high=3)
distribution(
    "normal",
    lambda d, *p: d.Normal(*p),
    X * 0.5,
    X,
    POSITIVE,
    statistics=("mean", "stddev", "entropy", "mode"),
)
distribution(
    "categorical",
    lambda d, x: d.Categorical(logits=x),
    CLASSES[:7],
    X,
    statistics=("entropy", "mode"),
)
distribution("bernoulli", lambda d, p: d.Bernoulli(probs=p), np.float32(BITS), CHANCES)
distribution("beta", lambda d, a: d.Beta(a, 2.0), 0.3, POSITIVE)
distribution("uniform", lambda d, high: d.Uniform(-1.0, high), 0.25, POSITIVE)
op(
    "kl_divergence",
    lambda tf, m, s: [
        tf.distributions.kl_divergence(
            tf.distributions.Normal(m, s), tf.distributions.Normal(0.0, 1.0)
        ),
        tf.distributions.Categorical(m).kl_divergence(tf.distributions.Categorical(s)),
    ],
    X,
    POSITIVE,
)


@case
def distribution_samples(tf):
    mean = tf.constant([1.0, -3.0])
    normal, choice = (
        tf.distributions.Normal(mean, 0.5).sample(4000),
        tf.distributions.Categorical(probs=[[0.2, 0.0, 0.8]]).sample(4000),
    )
    n, c, gradient = run(tf, [normal, choice, tf.gradients(normal, mean)[0]])
    facts = [
        abs(n.mean(0) - [1, -3]).max() < 0.05,
        abs(n.std(0) - 0.5).max() < 0.05,
        abs((c == 2).mean() - 0.8) < 0.04,
    ]
    return static(normal), static(choice), np.unique(c), gradient, [bool(f) for f in facts]
