"""Trains the classifier of mnist.py on a cluster, which Ray starts here or at RAY_ADDRESS."""

import argparse
from pathlib import Path

import mnist
import numpy as np
from mnist import CLASSES, PIXELS, dense, load_digits
from ray import cloudpickle

import headrace as tf
from headrace.ray import launch


def train(task, digits, options):
    """One worker's part. Its steps do not wait for the others'. Returns the accuracy at the end."""
    (train_images, train_labels), (test_images, test_labels) = digits
    with tf.Graph().as_default(), tf.device(task.device_setter):
        images = tf.placeholder(tf.float32, [None, PIXELS])
        labels = tf.placeholder(tf.int64, [None])
        hidden = tf.nn.relu(dense(images, 256, "hidden1"))
        hidden = tf.nn.relu(dense(hidden, 128, "hidden2"))
        logits = dense(hidden, CLASSES, "logits")
        loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
        step = tf.train.get_or_create_global_step()
        train_step = tf.train.AdamOptimizer(1e-3).minimize(loss, step)
        accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.float32))

        random = np.random.RandomState(task.index)
        # The chief initializes or restores the model, and saves it. If a task dies, all go on.
        with tf.train.MonitoredTrainingSession(
            task.target, task.is_chief, options.checkpoints, save_checkpoint_secs=10
        ) as session:
            reached = session.run(step)
            while reached < options.steps:
                batch = random.randint(len(train_labels), size=100)
                feed = {images: train_images[batch], labels: train_labels[batch]}
                reached, _ = session.run([step, train_step], feed)
            return session.run(accuracy, {images: test_images, labels: test_labels})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="as for mnist.py")
    parser.add_argument("--steps", type=int, default=2000, help="of all workers together")
    parser.add_argument("--ps", type=int, default=1, help="how many parameter servers")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--checkpoints", help="a folder that every node has")
    options = parser.parse_args()
    digits = load_digits(options.data)
    cloudpickle.register_pickle_by_value(mnist)  # other nodes need not have the file
    scores = launch(lambda task: train(task, digits, options), options.ps, options.workers)
    print(f"Accuracy on {len(digits[1][1])} held-out digits: {scores[0]:.1%}")


if __name__ == "__main__":
    main()
