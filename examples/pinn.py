"""Solves a differential equation with a physics-informed network: Adam, and then L-BFGS-B.

    python -m headrace run examples/pinn.py

The heat equation u_t = k u_xx, with u(x, 0) = sin(pi x) and both ends held at zero, has the
solution exp(-k pi^2 t) sin(pi x). The network sees only the equation and those conditions, and
ends within 1% of it. This is a plain TensorFlow 1 program, and it needs SciPy.
"""

import numpy as np
import tensorflow as tf

DIFFUSIVITY = 0.1
LAYERS = [(2, 16), (16, 16), (16, 1)]


def exact(x, t):
    return np.exp(-DIFFUSIVITY * np.pi**2 * t) * np.sin(np.pi * x)


def network(x, t):
    signal = 2 * tf.concat([x, t], 1) - 1
    with tf.variable_scope("network", reuse=tf.AUTO_REUSE):
        for i, shape in enumerate(LAYERS):
            weights = tf.get_variable(f"weights{i}", shape)
            biases = tf.get_variable(f"biases{i}", shape[1], initializer=tf.zeros_initializer())
            signal = tf.matmul(tf.tanh(signal) if i else signal, weights) + biases
    return signal


def main():
    tf.set_random_seed(1)
    points = np.random.RandomState(1)
    x, t, edge_x, edge_t = (tf.placeholder(tf.float32, [None, 1]) for _ in range(4))

    u = network(x, t)
    u_x, u_t = tf.gradients(u, [x, t])
    residual = u_t - DIFFUSIVITY * tf.gradients(u_x, x)[0]
    mismatch = network(edge_x, edge_t) - tf.sin(np.pi * edge_x)
    loss = tf.reduce_mean(tf.square(residual)) + tf.reduce_mean(tf.square(mismatch))

    adam = tf.train.AdamOptimizer(0.01).minimize(loss)
    lbfgs = tf.contrib.opt.ScipyOptimizerInterface(
        loss, method="L-BFGS-B", options={"maxiter": 300, "ftol": np.finfo(float).eps}
    )

    along, zeros = points.rand(40, 1), np.zeros((40, 1))
    feed = {
        x: points.rand(300, 1),
        t: points.rand(300, 1),
        edge_x: np.vstack([along, zeros, zeros + 1]),
        edge_t: np.vstack([zeros, along, along]),
    }
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        print(f"Loss at the start: {session.run(loss, feed):.4f}")
        for _ in range(200):
            session.run(adam, feed)
        print(f"Loss after Adam: {session.run(loss, feed):.4f}")
        lbfgs.minimize(session, feed)
        print(f"Loss after L-BFGS-B: {session.run(loss, feed):.0e}")

        grid_x, grid_t = np.mgrid[0:1:50j, 0:1:50j].reshape(2, -1, 1)
        truth = exact(grid_x, grid_t)
        error = np.linalg.norm(session.run(u, {x: grid_x, t: grid_t}) - truth)
        print(f"Relative error: {error / np.linalg.norm(truth):.2%}")


if __name__ == "__main__":
    main()
