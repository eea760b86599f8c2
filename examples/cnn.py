"""Trains a convolutional network to tell bars, crosses, frames and discs apart in noisy images.

This is a plain TensorFlow 1 script: run it with `headrace run examples/cnn.py`. It gets more than
95% of the held-out images right, and prints the losses that it prints under TensorFlow 1.15.
"""

import numpy as np
import tensorflow as tf

SIZE, SHAPES = 16, ["bar", "cross", "frame", "disc"]
STEPS, BATCH = 200, 32


def draw(count, random):
    """Noisy images that each show one shape, of any size and anywhere, and their labels."""
    labels = random.randint(len(SHAPES), size=count)
    radius = random.randint(3, 6, size=(count, 1, 1))
    center = random.randint(5, SIZE - 5, size=(2, count, 1, 1))
    y, x = np.abs(np.mgrid[:SIZE, :SIZE][:, None] - center)
    bar = (y == 0) & (x <= radius)
    cross = bar | (x == 0) & (y <= radius)
    shapes = np.stack([bar, cross, np.maximum(x, y) == radius, np.hypot(x, y) <= radius])
    images = shapes[labels, np.arange(count)] + random.normal(0, 0.4, (count, SIZE, SIZE))
    return images[..., None], labels


def network(images, training):
    net = images
    for filters in (8, 16):
        net = tf.layers.conv2d(net, filters, 3, padding="same", use_bias=False)
        net = tf.layers.batch_normalization(net, momentum=0.9, training=training)
        net = tf.layers.max_pooling2d(tf.nn.relu(net), 2, 2)
    net = tf.layers.dense(tf.layers.flatten(net), 32, tf.nn.relu)
    return tf.layers.dense(tf.layers.dropout(net, 0.2, training=training), len(SHAPES))


def main():
    tf.set_random_seed(0)
    random = np.random.RandomState(0)
    images = tf.placeholder(tf.float32, [None, SIZE, SIZE, 1])
    labels = tf.placeholder(tf.int64, [None])
    training = tf.placeholder_with_default(False, [])
    logits = network(images, training)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.float32))
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        train_step = tf.train.MomentumOptimizer(0.02, 0.9).minimize(loss)

    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for step in range(STEPS):
            x, y = draw(BATCH, random)
            value, _ = session.run([loss, train_step], {images: x, labels: y, training: True})
            if step % 20 == 0:
                print(f"step {step:3}: loss {value:.3f}")
        x, y = draw(500, random)
        print(f"accuracy on held-out images: {session.run(accuracy, {images: x, labels: y}):.1%}")


if __name__ == "__main__":
    main()
