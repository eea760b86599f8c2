"""A network of two hidden layers for the digits, in the four steps that the tutorials call."""

import headrace as tf
from headrace._framework import Operation, Tensor, TensorLike

__all__ = [
    "IMAGE_PIXELS",
    "IMAGE_SIZE",
    "NUM_CLASSES",
    "evaluation",
    "inference",
    "loss",
    "training",
]

NUM_CLASSES = 10
IMAGE_SIZE = 28
IMAGE_PIXELS = IMAGE_SIZE**2


def inference(images: TensorLike, hidden1_units: int, hidden2_units: int) -> Tensor:
    """The logits of flattened images."""
    layers = {"hidden1": hidden1_units, "hidden2": hidden2_units, "softmax_linear": NUM_CLASSES}
    signal: Tensor = images
    width = IMAGE_PIXELS
    for name, units in layers.items():
        with tf.name_scope(name):
            start = tf.truncated_normal([width, units], stddev=width**-0.5)
            weights = tf.Variable(start, name="weights")
            biases = tf.Variable(tf.zeros([units]), name="biases")
            signal = tf.matmul(signal, weights) + biases
            if name != "softmax_linear":
                signal = tf.nn.relu(signal)
        width = units
    return signal


def loss(logits: TensorLike, labels: TensorLike) -> Tensor:
    """The mean cross entropy, for labels from 0 to 9."""
    return tf.losses.sparse_softmax_cross_entropy(tf.cast(labels, tf.int64), logits)


def training(loss: TensorLike, learning_rate: TensorLike) -> Operation:
    """A step of gradient descent. This also makes the global step, and a summary of the loss."""
    tf.summary.scalar("loss", loss)
    step = tf.Variable(0, name="global_step", trainable=False)
    update: Operation = tf.train.GradientDescentOptimizer(learning_rate).minimize(loss, step)
    return update


def evaluation(logits: TensorLike, labels: TensorLike) -> Tensor:
    """How many of the batch are classified rightly."""
    return tf.reduce_sum(tf.cast(tf.nn.in_top_k(logits, labels, 1), tf.int32))
