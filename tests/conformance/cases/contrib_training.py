"""The optimizers of contrib, SciPy's among them, its training steps, HParams and k-means."""

import numpy as np
from kit import add, case, data, error_of

X = data((12, 2))


def size(tf):
    return len(tf.get_default_graph().get_operations())


def state(tf, session):
    return {v.op.name: session.run(v) for v in tf.global_variables()}


def stepped(name, make, resources=(False, True)):
    """Three steps of `make(tf, loss, w)`, with a dense and a sparse gradient."""

    def observe(tf, resource):
        w = tf.get_variable("w", initializer=data((2, 3)), use_resource=resource)
        table = tf.get_variable("table", initializer=data((4, 3)), use_resource=resource)
        rows, target = tf.placeholder(tf.int32, [3]), tf.constant(data((3,), seed=1))
        # The gradients do not depend on the variables, which TensorFlow may decay at any time.
        loss = tf.reduce_sum(w * target * tf.to_float(rows)) + tf.reduce_sum(
            tf.gather(table, rows) * target
        )
        step = make(tf, loss, w)
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            for fed in ([0, 2, 2], [1, 2, 0], [3, 3, 1]):
                session.run(step, {rows: fed})
            return state(tf, session)

    for resource in resources:
        add(name + "_of_resources" * resource, lambda tf, r=resource: observe(tf, r))


stepped("nadam", lambda tf, loss, w: tf.contrib.opt.NadamOptimizer(0.1).minimize(loss))
stepped("lazy_adam", lambda tf, loss, w: tf.contrib.opt.LazyAdamOptimizer(0.1).minimize(loss))
stepped("adamax", lambda tf, loss, w: tf.contrib.opt.AdaMaxOptimizer(0.1).minimize(loss))
stepped("adamw", lambda tf, loss, w: tf.contrib.opt.AdamWOptimizer(0.05, 0.1).minimize(loss))
stepped(
    "momentumw",
    lambda tf, loss, w: tf.contrib.opt.MomentumWOptimizer(0.05, 0.1, 0.9).apply_gradients(
        tf.train.GradientDescentOptimizer(1).compute_gradients(loss), decay_var_list=[w]
    ),
)
stepped(
    "extended",
    lambda tf, loss, w: tf.contrib.opt.extend_with_decoupled_weight_decay(
        tf.train.AdagradOptimizer
    )(0.05, learning_rate=0.1).minimize(loss),
)
stepped(
    "averaged",
    lambda tf, loss, w: tf.contrib.opt.MovingAverageOptimizer(
        tf.train.GradientDescentOptimizer(0.1), 0.5
    ).minimize(loss),
    [False],
)
stepped(
    "train_op",
    lambda tf, loss, w: tf.contrib.training.create_train_op(
        loss,
        tf.train.GradientDescentOptimizer(0.1),
        update_ops=[tf.Variable(0, False, name="runs").assign_add(1)],
        transform_grads_fn=lambda pairs: tf.contrib.training.multiply_gradients(
            tf.contrib.training.clip_gradient_norms_fn(0.5)(pairs), {"w": 3}
        ),
        summarize_gradients=True,
    ),
)


@case
def nodes_of_steps(tf):
    loss = tf.nn.l2_loss(tf.Variable(X)) + tf.nn.l2_loss(tf.Variable(1.0))
    sizes = [size(tf)]
    for make in (
        lambda: tf.contrib.opt.ScipyOptimizerInterface(loss),
        lambda: tf.contrib.opt.ScipyOptimizerInterface(
            loss, tf.trainable_variables()[:1], [loss * 2]
        ),
        lambda: tf.contrib.training.create_train_op(loss, tf.train.AdamOptimizer()),
        lambda: tf.contrib.opt.NadamOptimizer().minimize(loss),
        lambda: tf.contrib.opt.AdamWOptimizer(0.1).minimize(loss),
    ):
        make()
        sizes.append(size(tf))
    return sizes


def by_scipy(name, options, dtype="float32"):
    def observe(tf):
        x, y = (
            tf.Variable(np.array([[3, -1]], dtype), name="x"),
            tf.Variable(np.array(2, dtype), name="y"),
        )
        tf.Variable(np.array([7], dtype), name="unused")
        target = tf.placeholder(dtype, [2])
        loss = tf.reduce_sum(tf.square(x - target)) + tf.square(y - x[0, 0]) + tf.square(y)
        optimizer = tf.contrib.opt.ScipyOptimizerInterface(loss, **options(x, y))
        evaluations, steps = [], []
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            optimizer.minimize(
                session,
                {target: [1, 2]},
                [loss, y],
                lambda v: steps.append(len(v)),
                lambda *a: evaluations.append(a),
            )
            return (
                np.concatenate([np.ravel(v) for v in session.run(tf.global_variables())]),
                evaluations[0],
                steps[0],
            )

    add("scipy_" + name, observe, 1e-3)


by_scipy("default", lambda x, y: {})
by_scipy("one_step", lambda x, y: dict(options={"maxiter": 1}), "float64")
by_scipy("some_variables", lambda x, y: dict(var_list=[y], method="BFGS"))
by_scipy("bounds", lambda x, y: dict(var_to_bounds={x: ([1.5, -5], [4, 1]), y: (1, np.inf)}))
by_scipy(
    "constraints",
    lambda x, y: dict(equalities=[y - 1], inequalities=[1 - x[0, 1]], method="SLSQP"),
    "float64",
)


@case
def an_external_optimizer(tf):
    class Halving(tf.contrib.opt.ExternalOptimizerInterface):
        def _minimize(self, initial_val, loss_grad_func, optimizer_kwargs, **unused):
            return initial_val - optimizer_kwargs["rate"] * loss_grad_func(initial_val)[1]

    x = tf.Variable(X)
    loss = tf.nn.l2_loss(x)
    with tf.Session() as session:
        session.run(x.initializer)
        Halving(loss, rate=0.5).minimize()
        return x.eval(), error_of(tf.contrib.opt.ScipyOptimizerInterface(loss, bounds=[]).minimize)


def clustered(name, rows=12, **options):
    def observe(tf):
        points = tf.placeholder(tf.float32, [None, 2])
        *found, ready, start, step = tf.contrib.factorization.KMeans(
            points, 3, **options
        ).training_graph()
        seen = []
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            for first in range(0, 12, rows):
                session.run(start, {points: X[first : first + rows]})
                seen.append(session.run(ready))
            for first in range(4):
                session.run(step, {points: X[first:]})
            return seen, state(tf, session), session.run(found, {points: X})

    add("kmeans_" + name, observe)


clustered("given", initial_clusters=X[:3])
clustered(
    "by_a_function",
    initial_clusters=lambda inputs, count: inputs[0][-count:],
    distance_metric="cosine",
)
clustered("random", random_seed=4)
clustered("from_small_batches", rows=1)


@case
def hparams_keep_their_types(tf):
    HParams = tf.contrib.training.HParams

    def fresh():
        return HParams(a=1, f=0.5, b=True, s="x", l=[1, 2], t=(1.0, 2.0))

    texts = [
        "",
        "a=2,a=3",
        "l[1]=5",
        "l=5",
        "a=[1]",
        "b=0",
        "b=False",
        "b=yes",
        "f=1",
        "a=1.0",
        "s=a b, a = 3",
        "s=",
        "l=[3 4, 5]",
        "l=[]",
        "t=[3]",
        "a",
        "s=a=b",
        "a=2,",
    ]
    pairs = [
        ("a", 1.0),
        ("a", True),
        ("f", 2),
        ("b", 0),
        ("s", 2),
        ("a", None),
        ("a", "2"),
        ("z", 2),
        ("l", (3,)),
        ("f", np.float32(2)),
    ]
    changes = [lambda h, t=t: h.parse(t) for t in texts] + [
        lambda h, p=p: h.set_hparam(*p) for p in pairs
    ]
    changes += [
        lambda h: h.add_hparam("e", []),
        lambda h: h.add_hparam("parse", 1),
        lambda h: h.get("a", "x"),
        lambda h: h.del_hparam("a"),
        lambda h: h.parse_json('{"f": 3}'),
    ]
    seen = []
    for change in changes:
        h = fresh()
        seen.append([error_of(lambda: change(h)), str(h)])
    message = fresh().to_proto()
    return (
        seen,
        repr(HParams.from_proto(message)),
        "a" in fresh(),
        message.SerializeToString(deterministic=True).hex(),
    )
