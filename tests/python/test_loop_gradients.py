"""Gradients through loops, and inside them."""

import loop_programs
import numpy as np
import pytest
from finite_differences import check_gradients
from loop_programs import repeat

import headrace as tf
from headrace import raw_ops

X = np.linspace(-0.7, 0.9, 6).reshape(2, 3)
W = np.cos(np.arange(9.0)).reshape(3, 3) / 2

# How many nodes TensorFlow 1.15 has: before the gradient if the number of rows is unknown, and
# after it if that is known and if it is not.
NODE_COUNTS = {
    "recurrent": (25, 94, 106),
    "no_iterations": (24, 96, 114),
    "serial": (27, 100, 112),
    "swapping": (36, 134, 165),
    "idle_variables": (44, 114, 126),
    "overwritten": (40, 142, 166),
    "growing": (24, 91, 91),
    "unused_output": (31, 114, 148),
    "gathering": (32, 178, 211),
    "nested": (57, 233, 333),
    "branching": (47, 180, 270),
    "fixed_branch": (41, 139, 175),
    "inside_branches": (76, 288, 333),
    "loop_in_branch_in_loop": (57, 210, 248),
    "descending": (45, 161, 259),
    "customized": (32, 112, 132),
    "mapping": (116, 342, 343),
    "scanning": (80, 193, 200),
    "scanning_pairs": (90, 221, 221),
    "folding": (107, 265, 269),
    "choosing": (49, 182, 258),
}


def count_nodes(name, rows):
    with tf.Graph().as_default() as graph:
        x, w = tf.placeholder(tf.float64, [rows, 3]), tf.placeholder(tf.float64, [3, 3])
        ys = tf.nest.flatten(getattr(loop_programs, name)(x, w))
        forward = graph.version
        tf.gradients(ys, [x, w], gate_gradients=True)
        return forward, graph.version


@pytest.mark.parametrize("name", NODE_COUNTS)
def test_node_counts_are_those_of_tensorflow(name):
    forward, unknown = count_nodes(name, None)
    assert (forward, count_nodes(name, 2)[1], unknown) == NODE_COUNTS[name]


@pytest.mark.ops("Enter", "Exit", "Merge", "NextIteration", "Switch", gradients=True)
@pytest.mark.parametrize("static_shapes", [True, False], ids=["static", "dynamic"])
@pytest.mark.parametrize("name", NODE_COUNTS)
def test_gradients_match_finite_differences(name, static_shapes):
    def program(x, w):
        x.set_shape([None, 3])
        w.set_shape([3, 3])
        return getattr(loop_programs, name)(x, w)

    check_gradients(program, X, W, static_shapes=static_shapes)


@pytest.mark.ops(
    "RefEnter",
    "RefExit",
    "RefIdentity",
    "RefMerge",
    "RefNextIteration",
    "RefSwitch",
    gradients=True,
)
def test_a_ref_can_be_a_loop_variable(session):
    variable = tf.Variable(W)
    ref, total = repeat(3, lambda i, r, t: [r, t + r * r], variable._variable, np.zeros_like(W))
    variable.initializer.run()
    (gradient,) = tf.gradients([ref, total], variable)
    np.testing.assert_allclose(gradient.eval(), 1 + 6 * W)


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("count", [0, 3])
def test_rows_that_a_loop_gathers_stay_sparse(session, use_resource, count):
    table = tf.Variable(W, use_resource=use_resource)
    (total,) = repeat(count, lambda i, t: [t + tf.gather(table, i % 2)], np.zeros(3))
    (gradient,) = tf.gradients(total, table)
    assert isinstance(gradient, tf.IndexedSlices)
    table.initializer.run()
    rows = session.run(tf.convert_to_tensor(gradient)[:, 0])
    assert rows.tolist() == ([2, 1, 0] if count else [0, 0, 0])


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_variable_that_some_iterations_skip(session, use_resource):
    w = tf.Variable([2.0, 3.0], use_resource=use_resource)

    def body(i, h):
        return [tf.cond(i < 2, lambda: h * w, lambda: h + tf.gather(w, [1, 1]))]

    w.initializer.run()
    (gradient,) = tf.gradients(repeat(3, body, tf.ones([2])), w)
    assert tf.convert_to_tensor(gradient).eval().tolist() == [4, 8]


def test_two_gradients_of_one_loop_run_together(session):
    x = tf.constant([1.0, 2.0, 3.0])
    y = tf.scan(lambda a, v: a * v, x)
    gradients = tf.gradients(y, x) + tf.gradients(y[-1], x)
    np.testing.assert_allclose(session.run(gradients), [[9, 4, 2], [6, 3, 2]])


def test_the_gradient_by_a_final_value_stops_there(session):
    x = tf.constant(2.0)
    a, b = repeat(2, lambda i, a, b: [a * a, a + b], x, x)
    assert session.run(tf.gradients(a * b, [a, b])) == [8, 16]
    assert session.run(tf.gradients(a + b, x, stop_gradients=a)) == [6]


def test_without_back_prop_there_is_no_gradient():
    x = tf.constant(2.0)
    assert tf.gradients(repeat(2, lambda i, a: [a * x], x, back_prop=False), x) == [None]


def test_a_gradient_inside_the_body_is_that_of_one_iteration(session):
    w = tf.constant(3.0)
    square = w * w

    def body(i, h):
        (power,) = repeat(2, lambda j, p: [p * h], square)
        return [h + sum(tf.gradients(power, [h, w]))]

    assert session.run(repeat(2, body, 1.0)) == [25 + 18 * 25 + 6 * 25**2]


@pytest.mark.parametrize("taken", [False, True])
def test_a_branch_can_differentiate_a_loop_outside_it(session, taken):
    x, p = tf.constant(2.0), tf.placeholder(tf.bool)
    (y,) = repeat(2, lambda i, a: [a * a], x)
    slope = tf.cond(p, lambda: tf.gradients(y, x)[0], lambda: -y)
    assert session.run([y, slope], {p: taken}) == [16, 32 if taken else -16]


def test_a_custom_gradient_can_branch_and_loop(session):
    @tf.custom_gradient
    def cube(x):
        def backward(dy):
            (square,) = repeat(2, lambda i, p: [p * x], 1.0)
            return tf.cond(x > 0, lambda: 3 * square * dy, lambda: 0 * dy)

        return x**3, backward

    x = tf.constant(2.0)
    assert session.run(tf.gradients(repeat(2, lambda i, a: [cube(a)], x), x)) == [9 * 2**8]


def test_a_gradient_can_be_recomputed_inside_a_loop():
    step = tf.recompute_grad(lambda h, w: tf.tanh(tf.matmul(h, w)))
    check_gradients(lambda x, w: repeat(3, lambda i, h: [step(h, w)], x), X, W)


def test_a_gradient_waits_for_the_control_dependencies_around_it(session):
    x, count = tf.constant(2.0), tf.Variable(0)
    y = repeat(2, lambda i, a: [a * a], x)
    with tf.control_dependencies([count.assign_add(1)]):
        gradients = tf.gradients(y, x)
    count.initializer.run()
    assert (session.run(gradients), count.eval()) == ([32], 1)


def test_what_cannot_be_differentiated_is_refused():
    x = tf.constant(2.0)
    inside = []
    (y,) = repeat(2, lambda i, a: inside.append(a * x) or inside, x)
    with pytest.raises(TypeError, match="second derivative"):
        tf.gradients(tf.gradients(y, x), x)
    with pytest.raises(ValueError, match="outside the while loop"):
        tf.gradients(inside, x)
    with pytest.raises(ValueError, match="earlier iterations"):
        repeat(2, lambda i, a: tf.gradients(a * a, x), x)
    with pytest.raises(ValueError, match="inside another loop"):
        repeat(2, lambda i, a: tf.gradients(a * y, x), 1.0)
    with pytest.raises(ValueError, match="raw ops"):
        tf.gradients(raw_ops.Exit(data=raw_ops.Enter(data=x, frame_name="f")), x)
