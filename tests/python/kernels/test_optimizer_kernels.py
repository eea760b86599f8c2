"""The Apply and SparseApply ops against their formulas in NumPy."""

import itertools

import numpy as np
import pytest

import headrace as tf

TOLERANCES = {np.float16: 2e-3, np.float32: 2e-6, np.float64: 1e-14}


# Each takes its op's variables, then its other inputs, and returns the variables' new values.
def gradient_descent(var, alpha, delta):
    return [var - alpha * delta]


def momentum_rule(var, accum, lr, grad, momentum, use_nesterov):
    accum = momentum * accum + grad
    return [var - lr * (grad + momentum * accum if use_nesterov else accum), accum]


def adagrad(var, accum, lr, grad, update_slots, epsilon=0):
    accum = accum + update_slots * grad**2
    return [var - lr * grad / (np.sqrt(accum) + epsilon), accum]


def rmsprop(var, ms, mom, lr, rho, momentum, epsilon, grad):
    ms = rho * ms + (1 - rho) * grad**2
    mom = momentum * mom + lr * grad / np.sqrt(ms + epsilon)
    return [var - mom, ms, mom]


def centered_rmsprop(var, mg, ms, mom, lr, rho, momentum, epsilon, grad):
    mg = rho * mg + (1 - rho) * grad
    var, ms, mom = rmsprop(var, ms, mom, lr, rho, momentum, epsilon - mg**2, grad)
    return [var, mg, ms, mom]


def adam(var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad, use_nesterov):
    m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad**2
    direction = beta1 * m + (1 - beta1) * grad if use_nesterov else m
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    return [var - rate * direction / (np.sqrt(v) + epsilon), m, v]


def adadelta(var, accum, accum_update, lr, rho, epsilon, grad):
    accum = rho * accum + (1 - rho) * grad**2
    change = grad * np.sqrt((accum_update + epsilon) / (accum + epsilon))
    return [var - lr * change, accum, rho * accum_update + (1 - rho) * change**2]


def shrunk(x, distance):
    return np.sign(x) * np.maximum(abs(x) - distance, 0)


def proximal_descent(var, alpha, l1, l2, delta):
    return [shrunk(var - alpha * delta, alpha * l1) / (1 + alpha * l2)]


def proximal_adagrad(var, accum, lr, l1, l2, grad):
    accum = accum + grad**2
    return [*proximal_descent(var, lr / np.sqrt(accum), l1, l2, grad), accum]


def dual_averaging(
    var, gradient_accumulator, gradient_squared_accumulator, grad, lr, l1, l2, global_step
):
    total, squares = gradient_accumulator + grad, gradient_squared_accumulator + grad**2
    var = -lr * shrunk(total, l1 * global_step) / (l2 * global_step * lr + np.sqrt(squares))
    return [var, total, squares]


def ftrl(var, accum, linear, grad, lr, l1, l2, lr_power, l2_shrinkage=0):
    before, after = accum**-lr_power, (accum + grad**2) ** -lr_power
    linear = linear + grad + 2 * l2_shrinkage * var - (after - before) / lr * var
    return [-shrunk(linear, l1) / (after / lr + 2 * l2), accum + grad**2, linear]


SUMS = "var gradient_accumulator gradient_squared_accumulator"
RMS = "lr rho momentum epsilon grad"
ADAM = "beta1_power beta2_power lr beta1 beta2 epsilon grad"
RULES = [
    ("GradientDescent", gradient_descent, "var", "alpha delta", {}),
    ("Momentum", momentum_rule, "var accum", "lr grad momentum", {"use_nesterov": False}),
    ("Momentum", momentum_rule, "var accum", "lr grad momentum", {"use_nesterov": True}),
    ("Adagrad", adagrad, "var accum", "lr grad", {"update_slots": True}),
    ("Adagrad", adagrad, "var accum", "lr grad", {"update_slots": False}),
    ("RMSProp", rmsprop, "var ms mom", RMS, {}),
    ("CenteredRMSProp", centered_rmsprop, "var mg ms mom", RMS, {}),
    ("Adam", adam, "var m v", ADAM, {"use_nesterov": False}),
    ("Adam", adam, "var m v", ADAM, {"use_nesterov": True}),
    ("AdagradV2", adagrad, "var accum", "lr epsilon grad", {"update_slots": True}),
    ("Adadelta", adadelta, "var accum accum_update", "lr rho epsilon grad", {}),
    ("ProximalGradientDescent", proximal_descent, "var", "alpha l1 l2 delta", {}),
    ("ProximalAdagrad", proximal_adagrad, "var accum", "lr l1 l2 grad", {}),
    ("AdagradDA", dual_averaging, SUMS, "grad lr l1 l2", {"global_step": 2}),
    ("Ftrl", ftrl, "var accum linear", "grad lr l1 l2", {"lr_power": -0.5}),
    ("FtrlV2", ftrl, "var accum linear", "grad lr l1 l2 l2_shrinkage", {"lr_power": -0.25}),
]
SPARSE_RULES = [rule for rule in RULES if rule[0] not in ("GradientDescent", "Adam")]


def random_inputs(names, shape, dtype):
    rng = np.random.default_rng(len(names))
    return {
        # A mean square is never below the square of the mean.
        name: np.asarray(rng.uniform(0.1, 0.9, shape(name)) + (name == "ms"), dtype)
        for name in names.split()
    }


def apply(name, state, operands, *, resource=False, threads=0, **attrs):
    """The variables' values after one step from `state`."""
    variables = {key: tf.Variable(value, use_resource=resource) for key, value in state.items()}
    targets = {key: v.handle if resource else v for key, v in variables.items()}
    op = getattr(
        tf.raw_ops, "Resource" * resource + "Sparse" * ("indices" in attrs) + "Apply" + name
    )
    step = op(**targets, **operands, **attrs)
    with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as sess:
        sess.run([v.initializer for v in variables.values()])
        sess.run(step)
        return sess.run(list(variables.values()))


def inputs_for(variables, operands, shape, dtype):
    return (
        random_inputs(variables, lambda _: shape, dtype),
        random_inputs(operands, lambda name: shape if name in ("grad", "delta") else (), dtype),
    )


@pytest.mark.ops(
    "ApplyGradientDescent", "ResourceApplyGradientDescent", "ApplyAdam", "ResourceApplyAdam",
    "ApplyMomentum", "ResourceApplyMomentum", "ApplyAdagrad", "ResourceApplyAdagrad",
    "ApplyAdagradV2", "ResourceApplyAdagradV2", "ApplyRMSProp", "ResourceApplyRMSProp",
    "ApplyCenteredRMSProp", "ResourceApplyCenteredRMSProp", "ApplyAdadelta",
    "ResourceApplyAdadelta", "ApplyProximalGradientDescent", "ResourceApplyProximalGradientDescent",
    "ApplyProximalAdagrad", "ResourceApplyProximalAdagrad", "ApplyAdagradDA",
    "ResourceApplyAdagradDA", "ApplyFtrl", "ResourceApplyFtrl", "ApplyFtrlV2",
    "ResourceApplyFtrlV2",
)  # fmt: skip
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_one_step(dtype):
    for rule, resource in itertools.product(RULES, [False, True]):
        name, formula, variables, others, attrs = rule
        for shape in [(), (0, 3), *range(1, 10), 16, 17, (3, 257)]:
            state, operands = inputs_for(variables, others, shape, dtype)
            wide = {key: value.astype(np.float64) for key, value in {**state, **operands}.items()}
            results = apply(name, state, operands, resource=resource, use_locking=resource, **attrs)
            for got, expected in zip(results, formula(**wide, **attrs), strict=True):
                np.testing.assert_allclose(
                    got, expected, TOLERANCES[dtype], TOLERANCES[dtype], err_msg=name
                )


@pytest.mark.ops(
    "SparseApplyMomentum", "ResourceSparseApplyMomentum", "SparseApplyAdagrad",
    "ResourceSparseApplyAdagrad", "SparseApplyAdagradV2", "ResourceSparseApplyAdagradV2",
    "SparseApplyRMSProp", "ResourceSparseApplyRMSProp", "SparseApplyCenteredRMSProp",
    "ResourceSparseApplyCenteredRMSProp", "SparseApplyAdadelta", "ResourceSparseApplyAdadelta",
    "SparseApplyProximalGradientDescent", "ResourceSparseApplyProximalGradientDescent",
    "SparseApplyProximalAdagrad", "ResourceSparseApplyProximalAdagrad", "SparseApplyAdagradDA",
    "ResourceSparseApplyAdagradDA", "SparseApplyFtrl", "ResourceSparseApplyFtrl",
    "SparseApplyFtrlV2", "ResourceSparseApplyFtrlV2",
)  # fmt: skip
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_a_sparse_step_is_the_dense_one_on_each_row_in_turn(dtype):
    for rule, resource in itertools.product(SPARSE_RULES, [False, True]):
        name, _, variables, others, attrs = rule
        gradient = "delta" if "delta" in others else "grad"
        for row_shape in [(), (259,)]:
            state, operands = inputs_for(variables, others, (3, *row_shape), dtype)
            rows, indices = operands.pop(gradient), [2, 0, 2]
            got = apply(
                name, state, operands, resource=resource, grad=rows, indices=indices, **attrs
            )
            for index, row in zip(indices, rows, strict=True):
                before = {key: value[index] for key, value in state.items()}
                after = apply(name, before, {**operands, gradient: row}, **attrs)
                for value, new in zip(state.values(), after, strict=True):
                    value[index] = new
            np.testing.assert_array_equal(got, list(state.values()), name)


def test_a_bad_sparse_step_changes_nothing(session):
    var, accum = (tf.Variable(tf.ones([3, 2])) for _ in range(2))
    lr, grad, indices = (tf.placeholder(dtype) for dtype in (tf.float32, tf.float32, tf.int64))
    step = tf.raw_ops.SparseApplyProximalAdagrad(
        var=var, accum=accum, lr=lr, l1=0, l2=0, grad=grad, indices=indices
    )
    session.run(tf.global_variables_initializer())
    good = {lr: 1, grad: np.ones([2, 2]), indices: [0, 1]}
    bad = [(indices, [0, 3]), (indices, [0, -1]), (indices, [0]), (indices, [[0, 1]]), (lr, 0)]
    for tensor, value in [*bad, (grad, np.ones([2, 3])), (grad, [1, 1]), (grad, 1)]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(step, {**good, tensor: value})
    session.run(step, {lr: 1, grad: np.ones([0, 2]), indices: []})
    assert np.all(np.array(session.run([var, accum])) == 1)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule[0])
def test_bits_do_not_depend_on_threads(rule):
    name, formula, variables, others, attrs = rule
    state, operands = inputs_for(variables, others, 100_003, np.float32)
    results = [np.array(apply(name, state, operands, threads=n, **attrs)) for n in (1, 2, 5)]
    assert len({result.tobytes() for result in results}) == 1
    np.testing.assert_allclose(results[0], formula(**state, **operands, **attrs), atol=1e-5)


def test_moments_decay_to_zero_without_becoming_denormal():
    state, operands = inputs_for("var m v", ADAM, 100_003, np.float32)
    state["m"][:] = state["v"][:] = np.finfo(np.float32).tiny
    operands["grad"][:] = 0
    operands["beta1"] = operands["beta2"] = np.float32(0.5)
    for moment in apply("Adam", state, operands, threads=2)[1:]:
        assert not np.any((moment != 0) & (moment < np.finfo(np.float32).tiny))


def test_bad_inputs_are_refused_and_change_nothing():
    var, accum, short = tf.Variable([1.0, 2.0]), tf.Variable([1.0, 1.0]), tf.Variable([1.0])
    lr, grad = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    with pytest.raises(ValueError, match="same shape"):
        tf.raw_ops.ApplyAdagrad(var=var, accum=short, lr=lr, grad=grad)
    step = tf.raw_ops.ApplyAdagrad(var=var, accum=accum, lr=lr, grad=grad)
    with tf.Session() as sess:
        sess.run(var.initializer)
        with pytest.raises(tf.errors.FailedPreconditionError, match=accum.op.name):
            sess.run(step, {lr: 1, grad: [1, 1]})
        sess.run(accum.initializer)
        with pytest.raises(tf.errors.InvalidArgumentError, match="same shape"):
            sess.run(step, {lr: 1, grad: [1, 1, 1]})
        with pytest.raises(tf.errors.InvalidArgumentError, match="lr must be a scalar"):
            sess.run(step, {lr: [], grad: [1, 1]})
        assert sess.run(var).tolist() == [1, 2]
