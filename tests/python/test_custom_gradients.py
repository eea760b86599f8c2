"""Gradients that a program defines, and the tools that check them."""

import itertools
import threading

import numpy as np
import pytest

import headrace as tf

NAMES = (f"Gradient{number}" for number in itertools.count())


def overriding(op_type, function):
    name = next(NAMES)
    if function is None:
        tf.NoGradient(name)
    else:
        tf.RegisterGradient(name)(function)
    return tf.get_default_graph().gradient_override_map({op_type: name})


def test_overrides_nest_and_end(session):
    x = tf.constant(0.0)
    with overriding("Exp", lambda op, dy: 2 * dy), overriding("Sin", None):
        with overriding("Exp", lambda op, dy: 3 * dy):
            inner = tf.exp(x)
        outer, blocked = tf.exp(x), tf.sin(x)
    assert session.run([tf.gradients(y, x)[0] for y in (inner, outer, tf.exp(x))]) == [3, 2, 1]
    assert tf.gradients(blocked, x) == [None]


def test_a_gradient_function_takes_and_returns_rows(session):
    def negated(op, rows):
        assert isinstance(rows, tf.IndexedSlices)
        return -rows

    x = tf.ones([3])
    with overriding("Identity", negated):
        y = tf.identity(x, name="y")
    (rows,) = tf.gradients(tf.gather(y, [2]), x)
    assert rows.name.startswith("gradients/y_grad/")
    assert tf.convert_to_tensor(rows).eval().tolist() == [0, 0, -1]


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_what_a_gradient_function_raises_reaches_the_caller(graph, error):
    def failing(op, dy):
        raise error

    x = tf.constant(1.0)
    with overriding("Exp", failing):
        y = tf.exp(x)
    with pytest.raises(error):
        tf.gradients(y, x)
    assert graph.get_name_scope() == ""


def test_other_threads_can_read_the_graph_during_a_gradient_function():
    x, shapes = tf.ones([2]), []

    def waiting(op, dy):
        thread = threading.Thread(target=lambda: shapes.append(x.shape))
        thread.start()
        thread.join()
        return dy

    with overriding("Exp", waiting):
        tf.gradients(tf.exp(x), x)
    assert shapes == [[2]]


def test_mistakes_in_registering():
    with pytest.raises(KeyError, match="Relu"):
        tf.RegisterGradient("Relu")(lambda op, dy: dy)
    with pytest.raises(TypeError, match="string"):
        tf.RegisterGradient(1)
    with pytest.raises(TypeError, match="strings"):
        tf.get_default_graph().gradient_override_map({"Exp": tf.exp})
    x = tf.ones([2])
    with overriding("Exp", lambda op, dy: tf.ones([3])), pytest.raises(ValueError, match="shape"):
        tf.gradients(tf.exp(x), x)


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_custom_gradient_is_given_the_trainable_variables(session, use_resource):
    w = tf.Variable(2.0, use_resource=use_resource)
    fixed = tf.Variable(3.0, trainable=False, use_resource=use_resource)
    earlier = tf.Variable(5.0, use_resource=use_resource)

    def backward(dy, variables):
        assert variables == [w]
        return dy, [7 * dy]

    y = tf.custom_gradient(lambda x: (x * w * fixed, backward))(earlier * 4)
    session.run(tf.global_variables_initializer())
    assert session.run([y, *tf.gradients(y, [earlier, w])]) == [120, 4, 7]
    with pytest.raises(TypeError, match="variables"):
        tf.custom_gradient(lambda x: (x * w, lambda dy: dy))(1.0)


def test_gradients_can_be_passed_through_or_recomputed(session):
    x, w = tf.constant(2.5), tf.Variable(3.0, use_resource=True)
    w.initializer.run()
    assert session.run(tf.gradients(tf.grad_pass_through(tf.floor)(x), x)) == [1]
    y = tf.recompute_grad(lambda x: x * x * w)(x * w)
    assert session.run(tf.gradients(y, [x, w])) == [135, 168.75]


def test_compute_gradient_gives_both_jacobians(session):
    z = tf.constant([0j])
    for jacobian in tf.test.compute_gradient(z, [1], z * z, [1], np.array([1 + 2j])):
        np.testing.assert_allclose(jacobian, [[2, 4], [-4, 2]])


def test_compute_gradient_error_finds_a_wrong_gradient(session):
    x, unused = tf.ones([3, 2], tf.float64), tf.ones([], tf.float64)
    rows = tf.gather(x, [2, 2]) ** 2
    assert tf.test.compute_gradient_error([x, unused], [[3, 2], []], rows, [2, 2]) < 1e-9
    wrong = tf.grad_pass_through(lambda x: 3 * x)(x)
    assert tf.test.compute_gradient_error(x, [3, 2], wrong, [3, 2]) == pytest.approx(2)
