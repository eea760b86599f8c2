"""A million training steps from eight threads on one session. It fails if memory keeps growing."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from checkpoints import megabytes

import headrace as tf

THREADS, ROUNDS, STEPS = 8, 10, 1_000_000


def main():
    x, labels = tf.placeholder(tf.float32, [None, 8]), tf.placeholder(tf.int64, [None])
    hidden = tf.nn.dropout(tf.layers.dense(x, 16, tf.nn.relu), rate=0.1)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, tf.layers.dense(hidden, 2))
    count = tf.Variable(0, trainable=False)
    step = [loss, tf.train.AdamOptimizer().minimize(loss), count.assign_add(1, use_locking=True)]
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    points = np.random.RandomState(0).randn(32, 8).astype(np.float32)
    sides = (points[:, 0] > 0).astype(np.int64)

    def train(_):
        for i in range(STEPS // THREADS // ROUNDS):
            size = 4 + i % 28
            session.run(step, {x: points[:size], labels: sides[:size]})

    sizes = []
    with ThreadPoolExecutor(THREADS) as pool:
        for _ in range(ROUNDS):
            list(pool.map(train, range(THREADS)))
            sizes.append(megabytes("VmRSS"))
    print(f"{session.run(count):,} steps. MB after each tenth:", *(f"{size:.1f}" for size in sizes))
    return sizes[-1] > 1.02 * sizes[1]


if __name__ == "__main__":
    sys.exit(main())
