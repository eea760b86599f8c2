"""Symbolic differentiation: options, sparse gradients, higher orders and overrides."""

import numpy as np
from kit import add, case, data, error_of, op, run, static

X = data((7,))


@case
def result_is_a_list_in_the_order_asked(tf):
    a, b = tf.constant(2.0), tf.constant([3.0, 4.0])
    single = tf.gradients(a * b, a)
    return (
        type(single).__name__,
        [static(g) for g in single],
        run(tf, single),
        run(tf, tf.gradients(a * b, (b, a, b))),
    )


@case
def several_targets_are_summed(tf):
    x = tf.constant(X)
    y = x * x
    return run(tf, [tf.gradients([y, tf.reduce_sum(y), x, y], x), tf.gradients(x, x)])


@case
def grad_ys_weights_each_target(tf):
    x, weights = tf.constant([1.0, 2.0]), tf.placeholder(tf.float32, [2])
    made = tf.gradients([x * x, tf.exp(x)], x, [weights, None]) + tf.gradients(
        x * x, x, grad_ys=np.float32([3, 4])
    )
    return run(tf, made, {weights: [10, -1]})


@case
def unconnected_is_none_or_zero(tf):
    x, other, v = tf.constant(1.0), tf.placeholder(tf.float32, [None]), tf.Variable([[1.0, 2.0]])
    zeros = tf.gradients(x * 2, [x, other, v], unconnected_gradients="zero") + tf.gradients(
        x, other, unconnected_gradients=tf.UnconnectedGradients.ZERO
    )
    return (
        tf.gradients(x * 2, [other, v]),
        run(tf, zeros, {other: [1, 2, 3]}),
        error_of(lambda: tf.gradients(x, other, unconnected_gradients="one")),
    )


@case
def discrete_paths_give_none(tf):
    x, i = tf.constant(X), tf.constant(2)
    targets = [
        tf.to_float(tf.argmax(x)),
        tf.to_float(x > 0),
        tf.to_float(tf.shape(x)),
        tf.floor(x),
        tf.round(x),
        tf.stop_gradient(x),
        tf.zeros_like(x),
    ]
    return (
        [tf.gradients(t, x) for t in targets],
        tf.gradients(tf.to_float(i), i),
        tf.gradients(i * i, i),
    )


@case
def stop_gradients_option_gives_partial_derivatives(tf):
    a = tf.constant(1.5)
    b = 2 * a
    y = a * b
    return run(
        tf,
        [
            tf.gradients(y, [a, b]),
            tf.gradients(y, [a, b], stop_gradients=[a, b]),
            tf.gradients(y, a, stop_gradients=b),
        ],
    )


op("stop_gradient_blocks_one_path", lambda tf, x: x * tf.stop_gradient(x), X)
op("straight_through_estimator", lambda tf, x: x + tf.stop_gradient(tf.round(x) - x), X)
op(
    "guarded_logarithm",
    lambda tf, x: tf.where(x > 0, tf.log(tf.where(x > 0, x, tf.ones_like(x))), x),
    np.float32([4, 0, -1]),
)


@case
def scheduling_options_do_not_change_values(tf):
    x = tf.constant(X)
    y = tf.add_n([tf.sin(x * float(k)) * x for k in range(5)])
    methods = tf.AggregationMethod
    options = [
        {"aggregation_method": m}
        for m in (methods.ADD_N, methods.EXPERIMENTAL_TREE, methods.EXPERIMENTAL_ACCUMULATE_N)
    ]
    return run(
        tf,
        [
            tf.gradients(y, x, **o)
            for o in options + [{"gate_gradients": True}, {"colocate_gradients_with_ops": True}]
        ],
    )


@case
def gradient_operations_live_in_a_scope(tf):
    x = tf.placeholder(tf.float32, [2])
    y = tf.exp(x, name="e")
    return [tf.gradients(y, x, **o)[0].name.split("/")[:2] for o in ({}, {}, {"name": "back"})]


@case
def variables_of_both_kinds(tf):
    made = [tf.Variable(X, use_resource=r) for r in (False, True)]
    gradients = tf.gradients([v * v.read_value() + tf.identity(v) for v in made], made)
    return [static(g) for g in gradients], run(tf, gradients)


@case
def unknown_shapes_unbroadcast_at_run_time(tf):
    a, b = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    gradients, session = tf.gradients(tf.reduce_mean(a * b + a), [a, b]), tf.Session()
    return [
        session.run(gradients, {a: data(p), b: data(q, seed=1)})
        for p, q in (((2, 3), (2, 3)), ((3,), (2, 1)), ((), (2,)), ((1, 3), (3,)))
    ]


@case
def feeding_the_middle_changes_the_gradient(tf):
    x = tf.constant(1.0)
    middle = 3 * x
    return run(tf, tf.gradients(middle * middle, [x, middle]), {middle: 10})


@case
def operation_without_a_gradient(tf):
    x = tf.constant([1.0, 2.0, 1.0])
    distinct = tf.unique(x)[0]
    return error_of(lambda: tf.gradients(distinct, x)), run(
        tf, tf.gradients(x * tf.reduce_sum(tf.stop_gradient(distinct)), x)
    )


@case
def argument_mistakes(tf):
    x = tf.constant([1.0, 2.0])
    attempts = [
        lambda: tf.gradients([x, x * 2], x, [x]),
        lambda: tf.gradients(x * 2, x, tf.constant([1, 2])),
        lambda: tf.gradients(tf.complex(x, x), x),
    ]
    return [error_of(a) for a in attempts]


@case
def complex_gradients_are_conjugated(tf):
    z, w = tf.constant(data((2, 2), "complex64")), tf.constant(data((2, 2), "complex64", seed=1))
    return run(
        tf, [tf.gradients(tf.abs(f(z, w)), [z, w]) for f in (tf.multiply, tf.divide, tf.matmul)]
    )


for kind, resource in (("ref", False), ("resource", True)):

    def sparse(tf, resource=resource):
        table = tf.Variable(data((5, 2)), use_resource=resource)
        (g,) = tf.gradients(tf.square(tf.gather(table, [[3, 0], [3, 1]])), table)
        return isinstance(g, tf.IndexedSlices), run(
            tf, [g.values, g.indices, g.dense_shape, tf.convert_to_tensor(g)]
        )

    add("gather_gives_indexed_slices_" + kind, sparse)


@case
def sparse_gradients_combine(tf):
    table = tf.Variable(data((5, 2)))
    first, second = tf.gather(table, [1, 4]), tf.gather(table, [4]) * 3
    both, mixed, indirect = [
        tf.gradients(ys, table)[0]
        for ys in ([first, second], [first, table * table], tf.gather(table * 2, [0]))
    ]
    return (
        isinstance(both, tf.IndexedSlices),
        isinstance(indirect, tf.IndexedSlices),
        run(tf, [tf.convert_to_tensor(g) for g in (both, mixed, indirect)]),
    )


@case
def indexed_slices_can_be_clipped_and_scaled(tf):
    g = tf.IndexedSlices(tf.constant(data((2, 3))), tf.constant([2, 0]), tf.constant([3, 3]))
    (clipped,), norm = tf.clip_by_global_norm([g], 1.0)
    results = [clipped, tf.clip_by_norm(g, 1.0), tf.scalar_mul(2.0, g), -g]
    return g.dtype.name, run(tf, [norm] + [r.values for r in results])


def orders(function, count=3):
    def build(tf, x):
        found = [function(tf, x)]
        for _ in range(count - 1):
            found.append(tf.convert_to_tensor(tf.gradients(found[-1], x)[0]))
        return found

    return build


# `op` differentiates once more, so these reach the third derivative.
for (
    name
) in "tanh sigmoid sin cos tan exp log log1p sqrt rsqrt reciprocal atan asin erf sinh".split():
    op(
        "third_order_" + name,
        orders(lambda tf, x, name=name: getattr(tf, name)(x)),
        data((7,), low=0.2, high=0.9),
    )
for name, function in {
    "power": lambda tf, x: x**4 + 2**x + x**x,
    "quotient": lambda tf, x: x / (1 + tf.square(x)),
    "abs_and_maximum": lambda tf, x: tf.abs(x - 1) ** 3 + tf.maximum(x, 1.0) * x * x,
    "matmul": lambda tf, x: tf.matmul(tf.matmul(x, x, transpose_b=True), x),
    "mean": lambda tf, x: (x - tf.reduce_mean(x, 0)) ** 3,
    "max_and_prod": lambda tf, x: tf.reduce_max(x, 1) * tf.reduce_prod(x, 1),
    "logsumexp": lambda tf, x: tf.reduce_logsumexp(x * x, 1),
    "slices_and_concat": lambda tf, x: (
        tf.concat([x[:, :1] * x[:, 1:], tf.transpose(tf.sin(tf.transpose(x)))], 1) ** 2
    ),
    "gather_and_tile": lambda tf, x: tf.tile(tf.gather(x, [0, 2, 0]), [1, 2]) ** 3,
    "pad_and_cumsum": lambda tf, x: tf.cumsum(tf.pad(x, [[1, 0], [0, 1]]), 1) ** 3,
    "where_and_stack": lambda tf, x: (
        tf.stack(tf.unstack(tf.where(x > 1, x**3, tf.exp(x)), axis=1)) ** 2
    ),
    "norm": lambda tf, x: tf.norm(x, axis=1),
}.items():
    op("third_order_" + name, orders(function), data((3, 2), "float64", 0.5, 1.5), tol=1e-8)


def network(tf, inputs, sizes, dtype="float32"):
    weights = []
    for i, shape in enumerate(zip(sizes, sizes[1:])):
        w, b = (
            tf.Variable(data(shape, dtype, -1, 1, i)),
            tf.Variable(data(shape[1:], dtype, -1, 1, i)),
        )
        inputs = tf.matmul(tf.tanh(inputs) if i else inputs, w) + b
        weights += [w, b]
    return inputs, weights


@case(tol=1e-3)
def burgers_residual(tf):
    x, t = tf.placeholder(tf.float32, [None, 1]), tf.placeholder(tf.float32, [None, 1])
    u, weights = network(tf, tf.concat([x, t], 1), [2, 7, 7, 1])
    u_x, u_t = tf.gradients(u, [x, t])
    residual = u_t + u * u_x - 0.01 * tf.gradients(u_x, x)[0]
    return static(residual), run(
        tf,
        [residual, tf.gradients(tf.reduce_mean(tf.square(residual)), weights)],
        {x: data((33, 1)), t: data((33, 1), seed=1)},
    )


@case(tol=1e-8)
def stream_function_needs_fourth_derivatives(tf):
    points = tf.placeholder(tf.float64, [None, 2])
    psi, weights = network(tf, points, [2, 5, 5, 1], "float64")

    def d(f, axis):
        return tf.gradients(f, points)[0][:, axis : axis + 1]

    u = d(psi, 1)
    residual = u * d(u, 0) - d(d(u, 0), 0) - d(d(u, 1), 1)
    gradients = tf.gradients(tf.reduce_sum(residual**2), weights)
    return gradients[-1], run(tf, [residual, gradients[:-1]], {points: data((7, 2))})


@case(tol=1e-3)
def gradient_penalty(tf):
    x = tf.constant(data((7, 3)))
    score, weights = network(tf, x, [3, 5, 1])
    slopes = tf.sqrt(tf.reduce_sum(tf.square(tf.gradients(score, x)[0]), 1))
    return run(
        tf, tf.gradients(tf.reduce_mean((slopes - 1) ** 2), weights, unconnected_gradients="zero")
    )


@case(tol=1e-3)
def differentiating_through_descent_steps(tf):
    x, start, rate = data((7, 3)), tf.Variable(data((3, 1))), tf.constant(0.1)
    w = start
    for _ in range(3):
        w = w - rate * tf.gradients(tf.reduce_mean(tf.square(tf.tanh(tf.matmul(x, w)) - 0.5)), w)[0]
    return run(tf, tf.gradients(tf.reduce_sum(w * w), [start, rate]))


@case
def forward_mode_from_two_reverse_passes(tf):
    x = tf.constant(data((2, 3)))
    y = tf.tanh(tf.matmul(x, data((3, 4))) / 4)
    dummy = tf.ones_like(y)
    return run(tf, tf.gradients(tf.gradients(y, x, dummy), dummy, data((2, 3), seed=1)))


@case
def derivatives_of_a_line_end_in_none(tf):
    x = tf.placeholder(tf.float32, [])
    return tf.gradients(tf.gradients(3 * x + 1, x), x)


@case
def hessians_of_vectors(tf):
    x, y = tf.Variable([1.0, 2.0, 3.0]), tf.constant([0.5, -1.0])
    return run(
        tf, tf.hessians(tf.reduce_prod(x) * tf.reduce_sum(y**3) + tf.reduce_sum(tf.sin(x)), [x, y])
    )


@case
def hessian_of_a_matrix(tf):
    x = tf.placeholder(tf.float32, [2, 2])
    return run(tf, tf.hessians(tf.reduce_sum(tf.matmul(x, x) ** 2), x), {x: data((2, 2))})


def softplus_with_a_stable_gradient(tf, x):
    @tf.custom_gradient
    def function(x):
        e = tf.exp(x)
        return tf.log(1 + e), lambda dy: dy * (1 - 1 / (1 + e))

    return function(x)


op(
    "custom_gradient_replaces_the_default",
    softplus_with_a_stable_gradient,
    np.float32([-1, 0, 100]),
)
op("custom_gradient_is_differentiable", orders(softplus_with_a_stable_gradient, 2), X)
op(
    "custom_gradient_several_values",
    lambda tf, a, b: tf.custom_gradient(
        lambda a, b: ((a + b, a * b), lambda s, p: (s * 2 + p, None))
    )(a, b),
    X,
    X + 1,
)
op(
    "custom_gradient_unused_output_is_zero",
    lambda tf, x: tf.custom_gradient(lambda x: ([x * 2, x * 3], lambda a, b: a + b + 1))(x)[1],
    X,
)


@case
def custom_gradient_with_variables(tf):
    w = tf.get_variable("w", initializer=[2.0, 3.0], use_resource=True)

    @tf.custom_gradient
    def layer(x):
        def backward(dy, variables=None):
            return dy * 10, [dy * x * 100 for _ in variables]

        return x * w, backward

    x = tf.constant([1.0, -1.0])
    y = layer(x)
    return run(tf, [y, tf.gradients(y, [x, w])])


@case
def override_map_applies_inside_its_block(tf):
    tf.RegisterGradient("ReversedForSuite")(lambda op, grad: -0.5 * grad)
    x = tf.constant(X)
    with tf.get_default_graph().gradient_override_map({"Identity": "ReversedForSuite"}):
        inside = tf.identity(x)
    return run(tf, [inside, tf.gradients(inside * inside, x), tf.gradients(tf.identity(x), x)])


@case
def override_with_a_built_in_gradient(tf):
    x = tf.constant(X)
    with tf.get_default_graph().gradient_override_map({"Sign": "Identity", "Round": "Identity"}):
        y = tf.sign(x) * tf.round(x * 3)
    return run(tf, [y, tf.gradients(y, x)])


@case
def registered_gradient_sees_the_operation(tf):
    described = []

    @tf.RegisterGradient("InspectingForSuite")
    def backward(op, grad):
        described.append([op.type, op.name, op.get_attr("transpose_b"), static(grad)])
        return grad * op.outputs[0] + op.inputs[1], None

    a, b = tf.constant(data((2, 2))), tf.constant(data((2, 2), seed=1))
    with tf.get_default_graph().gradient_override_map({"MatMul": "InspectingForSuite"}):
        y = tf.matmul(a, b, transpose_b=True, name="m")
    by_a, by_b = tf.gradients(y, [a, b])
    return (
        described,
        run(tf, by_a),
        by_b,
        error_of(lambda: tf.RegisterGradient("InspectingForSuite")(backward)),
    )


@case
def py_func_with_a_registered_gradient(tf):
    tf.RegisterGradient("CubeForSuite")(lambda op, grad: grad * 3 * op.inputs[0] ** 2)
    x = tf.constant(X)
    with tf.get_default_graph().gradient_override_map({"PyFunc": "CubeForSuite"}):
        y = tf.py_func(lambda v: v**3, [x], tf.float32)
    return run(tf, [y, tf.gradients(y, x)])


@case
def override_mistakes(tf):
    tf.RegisterGradient("TooManyForSuite")(lambda op, grad: [grad, grad])
    x, found = tf.constant(1.0), []
    for name in ("TooManyForSuite", "NeverRegistered"):
        with tf.get_default_graph().gradient_override_map({"Exp": name}):
            y = tf.exp(x)
        found.append(error_of(lambda: tf.gradients(y, x)))
    return found
