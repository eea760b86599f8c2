"""Fits a plane to noisy points by gradient descent."""

import argparse

import numpy as np

import headrace as tf


def fit(points, heights, steps=200):
    """The slopes and the offset of the plane with the least squared error."""
    x = tf.placeholder(tf.float32, [None, 2])
    z = tf.placeholder(tf.float32, [None, 1])
    slopes = tf.Variable(tf.random_uniform([2, 1], -1.0, 1.0, seed=0))
    offset = tf.Variable(0.0)
    loss = tf.reduce_mean(tf.square(tf.matmul(x, slopes) + offset - z))
    train_step = tf.train.GradientDescentOptimizer(0.5).minimize(loss)

    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for step in range(steps):
            error, _ = session.run([loss, train_step], {x: points, z: heights[:, None]})
            if step % 40 == 0:
                print(f"step {step:3}: loss {error:.6f}")
        return slopes.eval().ravel(), offset.eval()


def plot(points, heights, slopes, offset, title, path):
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    axes = figure.add_subplot(projection="3d", xlabel="x", ylabel="y", zlabel="z", title=title)
    x, y = np.meshgrid([0, 1], [0, 1])
    axes.plot_surface(x, y, slopes[0] * x + slopes[1] * y + offset, alpha=0.3, label="fit")
    axes.scatter(*points.T, heights, color="tab:orange", label="data")
    axes.legend()
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", metavar="FILE", help="draw the fit; needs matplotlib")
    options = parser.parse_args()

    random = np.random.RandomState(0)
    points = random.uniform(size=(100, 2))
    heights = points @ [0.1, 0.2] + 0.3 + random.normal(scale=0.01, size=100)
    slopes, offset = fit(points, heights)
    equation = f"z = {slopes[0]:.3f} x + {slopes[1]:.3f} y + {offset:.3f}"
    print(equation)
    if options.plot:
        plot(points, heights, slopes, offset, equation, options.plot)


if __name__ == "__main__":
    main()
