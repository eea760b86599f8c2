"""cond, case, while_loop, TensorArray, functional loops and assertions, with gradients."""

import collections

import numpy as np
from kit import add, case, data, error_of, op, run


def runs(tf, fetches, hole, feeds):
    """Fetch once for each value of `hole`, all in one session."""
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [session.run(fetches, {hole: value}) for value in feeds]


def repeat(tf, count, body, *state, **options):
    """Apply `body(i, *state)` `count` times in a while_loop and return the final state."""
    return tf.while_loop(
        lambda i, *s: i < count,
        lambda i, *s: [i + 1] + list(body(i, *s)),
        [0] + list(state),
        **options,
    )[1:]


def stacked(tf, array):
    """`array.stack()` without its static shape, which an implementation may know more exactly."""
    return tf.placeholder_with_default(array.stack(), None)


def assertion(kind, good, bad, *others):
    def observe(tf):
        x = tf.placeholder(tf.float32)
        with tf.control_dependencies([getattr(tf, kind)(x, *others)]):
            y = tf.identity(x)
        return run(tf, y, {x: good}), error_of(lambda: run(tf, y, {x: bad}))

    add(kind, observe)


# cond and case.

for name, sign in (("true", 1), ("false", -1)):
    X = data((3, 3), low=0.1) * sign
    op(
        "cond_" + name,
        lambda tf, x, y: tf.cond(tf.reduce_sum(x) > 0, lambda: tf.matmul(x, y), lambda: tf.sin(x)),
        X,
        data((3, 3)),
    )
    op(
        "cond_nested_" + name,
        lambda tf, x: tf.cond(
            x[0, 0] > 0,
            lambda: tf.cond(x[0, 1] > 9, lambda: x, lambda: x * x),
            lambda: tf.cond(x[0, 1] < 9, lambda: tf.exp(x), lambda: -x),
        ),
        X,
    )
    op(
        "while_inside_cond_" + name,
        lambda tf, x: tf.cond(
            x[0, 0] > 0, lambda: repeat(tf, 3, lambda i, v: [tf.sin(v) * x], x)[0], lambda: 2 * x
        ),
        X,
    )
op(
    "cond_merges_static_shapes",
    lambda tf, x: tf.cond(x[0, 0] > 9, lambda: x[:, :2], lambda: x),
    data((2, 3)),
    grad=False,
)


@case
def cond_keeps_structure(tf):
    p, one = tf.placeholder(tf.bool, ()), tf.constant(1)
    pair = collections.namedtuple("pair", "a b")
    nested = tf.cond(
        p, lambda: {"k": pair(one, [one + 1, 0.5])}, lambda: {"k": pair(-one, [one, 1.5])}
    )
    single = [tf.cond(p, lambda: [one], lambda: [-one], strict=s) for s in (False, True)]
    return runs(tf, [nested, nested["k"].a, single], p, [True, False])


@case
def cond_runs_effects_of_the_taken_branch_only(tf):
    p, a, b = tf.placeholder(tf.bool), tf.Variable(0), tf.Variable(0)
    step = tf.cond(p, lambda: tf.assign_add(a, 1), lambda: tf.assign_add(b, 10))
    return runs(tf, step, p, [True, True, False, True, False])


@case
def cond_runs_ops_made_outside_either_way(tf):
    p, count = tf.placeholder(tf.bool), tf.Variable(0)
    bump = tf.assign_add(count, 1)
    result = tf.cond(p, lambda: bump + 0, lambda: tf.constant(-1))
    with tf.Session() as session:
        count.initializer.run()
        return [(session.run(result, {p: v}), session.run(count)) for v in (False, False, True)]


@case
def cond_returns_operations(tf):
    p, count = tf.placeholder(tf.bool), tf.Variable(0)
    step = tf.cond(p, lambda: tf.group(tf.assign_add(count, 1)), tf.no_op)
    with tf.Session() as session:
        count.initializer.run()
        for value in (True, False, True):
            session.run(step, {p: value})
        return session.run(count)


@case
def cond_guards_a_failing_branch(tf):
    i = tf.placeholder(tf.int32, ())
    return runs(tf, tf.cond(i < 3, lambda: tf.gather([5, 6, 7], i), lambda: -i), i, [1, 30])


@case
def cond_updates_moving_average_while_training(tf):
    training, x = tf.placeholder(tf.bool), tf.constant(data((5, 3)))
    mean, variance = tf.nn.moments(x, [0])
    ema = tf.train.ExponentialMovingAverage(0.5)

    def update():
        with tf.control_dependencies([ema.apply([mean, variance])]):
            return tf.identity(mean), tf.identity(variance)

    chosen = tf.cond(training, update, lambda: (ema.average(mean), ema.average(variance)))
    return runs(tf, list(chosen), training, [False, True, False, True, False])


@case
def cond_rejects_bad_branches(tf):
    p, one = tf.placeholder(tf.bool), tf.constant(1)
    return [
        error_of(lambda: tf.cond(p, one, one)),
        error_of(lambda: tf.cond(p, lambda: one, lambda: tf.constant(1.0))),
        error_of(lambda: tf.cond(p, lambda: [one, one], lambda: [one, one, one])),
        error_of(lambda: tf.cond(True, lambda: one, lambda: one)),
    ]


@case
def case_takes_the_first_true_branch(tf):
    x = tf.placeholder(tf.float32, ())
    y = tf.case([(x < 0, lambda: -x), (x < 2, lambda: x * x)], default=lambda: 3 * x)
    return runs(tf, [y, tf.gradients(y, x)[0]], x, [-1.5, 1.25, 4])


@case
def case_exclusive_refuses_two_true_branches(tf):
    x = tf.placeholder(tf.int32, ())
    y = tf.case({x > 0: lambda: x + 1, x > 5: lambda: x + 2}, default=lambda: x, exclusive=True)
    return runs(tf, y, x, [-1, 3]), error_of(lambda: run(tf, y, {x: 9}))


@case
def switch_case_falls_back_to_the_default(tf):
    i = tf.placeholder(tf.int32, ())
    return runs(
        tf,
        tf.switch_case(i, [lambda: i + 10, lambda: i + 20], default=lambda: i * 100),
        i,
        [0, 1, 2, -1],
    )


# while_loop.

for count in (0, 1, 5):
    op(
        "while_%d_iterations" % count,
        lambda tf, x, w, n=count: repeat(tf, n, lambda i, h: [tf.tanh(tf.matmul(h, w))], x),
        data((2, 3)),
        data((3, 3), low=-1, high=1),
    )
op(
    "while_two_states",
    lambda tf, a, b: repeat(tf, 4, lambda i, a, b: [b, a * 0.5 + tf.sin(b)], a, b),
    data((7,)),
    data((7,), seed=1),
)
op(
    "while_until_converged",
    lambda tf, x: tf.while_loop(lambda v: tf.reduce_max(v) > 0.1, lambda v: v * 0.7, [x]),
    data((3,), low=1),
)
op(
    "while_nested",
    lambda tf, x: repeat(
        tf, 3, lambda i, u: repeat(tf, i + 1, lambda j, v: [tf.sin(v) + 0.3 * u * x], u), x
    ),
    data((3,)),
)
op(
    "while_with_cond_inside",
    lambda tf, x: repeat(
        tf, 5, lambda i, v: [tf.cond(tf.equal(i % 2, 0), lambda: v * x, lambda: tf.cos(v))], x
    ),
    data((3,)),
)
op(
    "while_maximum_iterations",
    lambda tf, x: tf.while_loop(lambda v: True, lambda v: v * 1.5, [x], maximum_iterations=4),
    data((3,)),
)
op(
    "while_gathers_from_outside",
    lambda tf, x: repeat(tf, 6, lambda i, v: [v * 0.5 + tf.gather(x, i % 4) * x[0]], tf.zeros([3])),
    data((4, 3)),
)
op(
    "while_serial_with_swap_memory",
    lambda tf, x: repeat(
        tf, 40, lambda i, v: [v + 0.02 * tf.sin(v)], x, parallel_iterations=1, swap_memory=True
    ),
    data((3,)),
)
op(
    "while_stop_gradient_inside",
    lambda tf, x: repeat(tf, 3, lambda i, v: [v * tf.stop_gradient(tf.cos(v))], x),
    data((3,)),
)
op(
    "while_growing_shape",
    lambda tf, x: repeat(
        tf,
        3,
        lambda i, v: [tf.concat([v, v[-1:] * 2], 0)],
        x,
        shape_invariants=[tf.TensorShape([]), tf.TensorShape([None, 3])],
    ),
    data((1, 3)),
)


@case
def while_count_is_fed(tf):
    n = tf.placeholder(tf.int32, ())
    return runs(
        tf,
        repeat(
            tf,
            n,
            lambda i, total, text: [total + i, tf.cond(i < 3, lambda: text + "x", lambda: text)],
            0,
            "",
        ),
        n,
        [3, 0, 5000, 1],
    )


@case
def while_keeps_structure(tf):
    pair = collections.namedtuple("pair", "a b")
    final = tf.while_loop(
        lambda i, p, d: i < 4,
        lambda i, p, d: (i + 1, pair(p.b, p.a + p.b), {"k": d["k"] * 2}),
        (0, pair(0, 1), {"k": 1.0}),
    )
    return run(
        tf,
        [
            final,
            final[1].b,
            tf.while_loop(lambda i: i < 2, lambda i: i + 1, [0], return_same_structure=True),
        ],
    )


@case
def while_assigns_each_iteration(tf):
    total, n = tf.Variable(0), tf.placeholder(tf.int32, ())

    def body(i):
        with tf.control_dependencies([tf.assign_add(total, i)]):
            return i + 1

    loop = tf.while_loop(lambda i: i < n, body, [0], parallel_iterations=1)
    with tf.Session() as session:
        total.initializer.run()
        return [(session.run(loop, {n: v}), session.run(total)) for v in (5, 0, 3)]


@case
def while_trains_a_variable_made_inside(tf):
    def body(i, h):
        return [
            tf.tanh(
                tf.matmul(
                    h,
                    tf.get_variable(
                        "w", [3, 3], initializer=tf.constant_initializer(data((3, 3)) / 2)
                    ),
                )
            )
        ]

    loss = tf.reduce_sum(repeat(tf, 3, body, tf.constant(data((2, 3))))[0] ** 2)
    step = tf.train.GradientDescentOptimizer(0.05).minimize(loss)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [v.name for v in tf.global_variables()], [
            (session.run(step), session.run(loss)) for _ in range(3)
        ]


@case
def while_takes_gradients_inside_the_body(tf):
    return run(
        tf,
        repeat(
            tf,
            5,
            lambda i, x: [x - 0.1 * tf.gradients(tf.reduce_sum(tf.cos(x) * x), x)[0]],
            tf.constant(data((3,))),
        ),
    )


@case
def while_draws_new_random_numbers_each_iteration(tf):
    (drawn,) = repeat(
        tf,
        6,
        lambda i, a: [a.write(i, tf.random_uniform([], dtype=tf.float64))],
        tf.TensorArray(tf.float64, 6),
    )
    return len(set(run(tf, drawn.stack())))


@case
def while_rejects_bad_bodies(tf):
    inner = []
    repeat(tf, 2, lambda i, v: inner.append(v * 2) or [v], 1.0)
    return [
        error_of(lambda: repeat(tf, 2, lambda i, v: [tf.concat([v, v], 0)], tf.ones([2]))),
        error_of(lambda: repeat(tf, 2, lambda i, v: [v, v], 1.0)),
        error_of(lambda: inner[0] + 1),
    ]


@case
def while_reports_an_error_from_its_body(tf):
    n = tf.placeholder(tf.int32, ())
    total = repeat(tf, n, lambda i, t: [t + tf.gather([1, 2, 3], i)], 0)
    with tf.Session() as session:
        return error_of(lambda: session.run(total, {n: 5})), session.run(total, {n: 3})


# TensorArray.

op(
    "array_write_stack",
    lambda tf, x: stacked(tf, tf.TensorArray(x.dtype, 2).write(1, x * x).write(0, x)),
    data((3, 2)),
)
op(
    "array_unstack_read_gather",
    lambda tf, x: (lambda a: [a.read(1), a.read(1) * 2, a.gather([3, 0]), a.size()])(
        tf.TensorArray(x.dtype, 4, clear_after_read=False).unstack(x)
    ),
    data((4, 3)),
)
op(
    "array_scatter",
    lambda tf, x: stacked(tf, tf.TensorArray(x.dtype, 3).scatter([2, 0, 1], x)),
    data((3, 2)),
)
op(
    "array_split_concat",
    lambda tf, x: tf.TensorArray(x.dtype, 3, infer_shape=False).split(x, [1, 0, 4]).concat(),
    data((5, 2)),
)
op(
    "array_grows_in_a_loop",
    lambda tf, x: repeat(
        tf,
        tf.shape(x)[0],
        lambda i, a: [a.write(i, x[i] * x[0])],
        tf.TensorArray(x.dtype, 0, dynamic_size=True),
    )[0].stack(),
    data((4, 3)),
)
op(
    "array_empty_stack",
    lambda tf, x: stacked(
        tf, tf.TensorArray(x.dtype, tf.shape(x)[0], element_shape=[3]).unstack(x)
    ),
    data((0, 3)),
    grad=False,
)


@case
def array_misuse(tf):
    def fresh():
        return tf.TensorArray(tf.float32, 2)

    return [
        error_of(lambda: run(tf, t))
        for t in (
            fresh().write(0, 1.0).write(0, 2.0).read(0),
            fresh().write(2, 1.0).flow,
            fresh().write(0, 1.0).read(5),
        )
    ]


# Functional loops.

op(
    "map_fn",
    lambda tf, x, w: tf.map_fn(lambda row: tf.tanh(row) * w[0], x),
    data((4, 3)),
    data((1, 3)),
)
op(
    "map_fn_several_inputs_and_dtypes",
    lambda tf, x, i: tf.map_fn(
        lambda a: (a[0][a[1]], a[1] * 2), (x, i), dtype=(tf.float32, tf.int32)
    ),
    data((4, 3)),
    np.int32([2, 0, 1, 1]),
)
op(
    "map_fn_nested",
    lambda tf, x: tf.map_fn(lambda m: tf.map_fn(lambda r: r * tf.reduce_sum(m), m), x),
    data((2, 3, 2)),
)
op(
    "map_fn_without_back_prop",
    lambda tf, x: tf.map_fn(tf.argmax, x, dtype=tf.int64, back_prop=False),
    data((3, 7)),
)
op("scan", lambda tf, x: tf.scan(lambda a, v: a * v, x), data((5, 3)))
op(
    "scan_reverse_discounts_rewards",
    lambda tf, x: tf.scan(lambda a, r: r + 0.9 * a, x, 0.0, reverse=True),
    data((7,)),
)
op(
    "scan_with_tuple_state",
    lambda tf, x: tf.scan(
        lambda s, v: (tf.tanh(s[1] + v), s[0] * v), x, (tf.zeros([3]), tf.ones([3]))
    ),
    data((4, 3)),
)
op("foldl", lambda tf, x: tf.foldl(lambda a, v: a * 0.5 + v * v, x), data((5, 3)))
op("foldr", lambda tf, x: tf.foldr(lambda a, v: tf.sin(a) + v, x, tf.ones([3])), data((5, 3)))

# Assertions.

assertion("assert_equal", [1, 1], [1, 2], 1.0)
assertion("assert_less", [0, 0.5], [0, 1], 1.0)
assertion("assert_greater_equal", [1, 2], [1, 0], 1.0)
assertion("assert_positive", [1, 2], [1, 0])
assertion("assert_non_negative", [0, 2], [1, -1])
assertion("assert_near", [1.0], [1.1], 1.0)
assertion("assert_rank", [[1]], [1], 2)


@case
def assert_op_stops_dependents(tf):
    x, count = tf.placeholder(tf.float32), tf.Variable(0)
    with tf.control_dependencies([tf.Assert(x > 0, ["x is", x])]):
        bump = tf.assign_add(count, 1)
    with tf.Session() as session:
        count.initializer.run()
        return error_of(lambda: session.run(bump, {x: -1})), session.run(bump, {x: 1})


@case
def check_numerics(tf):
    x = tf.placeholder(tf.float32)
    checks = [tf.check_numerics(x, "bad"), tf.verify_tensor_all_finite(x, "bad")]
    return [
        [error_of(lambda: run(tf, c, {x: [1, v]})) for v in (2, np.nan, np.inf)] for c in checks
    ], run(tf, tf.gradients(checks[0] * 3, x), {x: [1, 2]})


@case
def add_check_numerics_ops(tf):
    x = tf.placeholder(tf.float32)
    tf.log(x)
    check = tf.add_check_numerics_ops()
    return [error_of(lambda: run(tf, check, {x: v})) for v in (1, 0)]


op(
    "print_and_tuple_pass_values_through",
    lambda tf, x: tf.tuple([tf.Print(x, [x], "x: "), x * 2]),
    data((3,)),
)
