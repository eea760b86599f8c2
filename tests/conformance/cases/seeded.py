"""Whole training programs that set one graph seed and use the default random initializers.

Each must give the losses it gives on TensorFlow 1.15, so every random op needs the same stream.
"""

import numpy as np
from kit import case, data

seeded = case(tol=1e-3)
FEATURES, CLASSES = data((33, 17), low=-1, high=1), data((33,), "int32", 0, 3)
ONE_HOT = np.eye(3, dtype=np.float32)[CLASSES]
PICTURES, TOKENS = data((33, 64), low=0, high=1), data((7, 6), "int32", 0, 11)


def fit(tf, loss, step, feed=None, steps=6):
    """The loss before each of `steps` updates."""
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return np.array([session.run([loss, step], feed)[0] for _ in range(steps)])


def classifier_inputs(tf, width=17):
    return tf.placeholder(tf.float32, [None, width]), tf.placeholder(tf.float32, [None, 3])


def cross_entropy(tf, labels, logits):
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(labels=labels, logits=logits))


# Programs.


@seeded
def linear_regression(tf):
    tf.set_random_seed(777)
    w, b = (
        tf.Variable(tf.random_normal([1]), name="weight"),
        tf.Variable(tf.random_normal([1]), name="bias"),
    )
    cost = tf.reduce_mean(tf.square([1, 2, 3] * w + b - [2, 4, 6]))
    return fit(tf, cost, tf.train.GradientDescentOptimizer(0.05).minimize(cost))


@seeded
def softmax_regression(tf):
    tf.set_random_seed(1)
    x, y = classifier_inputs(tf)
    w, b = tf.get_variable("w", [17, 3]), tf.get_variable("b", [3])
    loss = tf.reduce_mean(-tf.reduce_sum(y * tf.log(tf.nn.softmax(tf.matmul(x, w) + b)), axis=1))
    return fit(
        tf, loss, tf.train.GradientDescentOptimizer(0.5).minimize(loss), {x: FEATURES, y: ONE_HOT}
    )


@seeded
def perceptron_with_dropout(tf):
    tf.set_random_seed(2)
    (x, y), keep = classifier_inputs(tf), tf.placeholder(tf.float32)
    hidden = x
    for inputs, outputs in ((17, 33), (33, 7)):
        w, b = (
            tf.Variable(tf.truncated_normal([inputs, outputs], stddev=0.3)),
            tf.Variable(tf.zeros([outputs])),
        )
        hidden = tf.nn.dropout(tf.nn.relu(tf.matmul(hidden, w) + b), keep)
    loss = cross_entropy(tf, y, tf.matmul(hidden, tf.Variable(tf.random_uniform([7, 3], -1, 1))))
    return fit(
        tf, loss, tf.train.AdamOptimizer(0.01).minimize(loss), {x: FEATURES, y: ONE_HOT, keep: 0.7}
    )


@seeded
def convolutional_network(tf):
    tf.set_random_seed(3)
    x, y = classifier_inputs(tf, 64)

    def weight(*shape):
        return tf.Variable(tf.truncated_normal(shape, stddev=0.3))

    net = tf.reshape(x, [-1, 8, 8, 1])
    for inputs, outputs in ((1, 7), (7, 8)):
        net = tf.nn.relu(
            tf.nn.conv2d(net, weight(3, 3, inputs, outputs), [1, 1, 1, 1], "SAME")
            + tf.Variable(tf.constant(0.1, shape=[outputs]))
        )
        net = tf.nn.max_pool(net, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    loss = cross_entropy(tf, y, tf.matmul(tf.reshape(net, [-1, 32]), weight(32, 3)))
    return fit(
        tf, loss, tf.train.MomentumOptimizer(0.02, 0.9).minimize(loss), {x: PICTURES, y: ONE_HOT}
    )


@seeded
def dense_layers(tf):
    tf.set_random_seed(1)
    x, y = classifier_inputs(tf)
    loss = tf.losses.mean_squared_error(y, tf.layers.dense(tf.layers.dense(x, 10, tf.nn.relu), 3))
    return fit(
        tf, loss, tf.train.GradientDescentOptimizer(0.3).minimize(loss), {x: FEATURES, y: ONE_HOT}
    )


@seeded
def layers_with_batch_norm(tf):
    tf.set_random_seed(4)
    x, y = classifier_inputs(tf, 64)
    net = tf.layers.conv2d(tf.reshape(x, [-1, 8, 8, 1]), 7, 3, padding="same", use_bias=False)
    net = tf.layers.max_pooling2d(
        tf.nn.relu(tf.layers.batch_normalization(net, training=True)), 2, 2
    )
    net = tf.layers.dropout(
        tf.layers.dense(tf.layers.flatten(net), 17, tf.nn.relu), 0.3, training=True
    )
    loss = tf.losses.softmax_cross_entropy(y, tf.layers.dense(net, 3))
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        step = tf.train.MomentumOptimizer(0.02, 0.9).minimize(loss)
    return fit(tf, loss, step, {x: PICTURES, y: ONE_HOT})


@seeded
def lstm_language_model(tf):
    tf.set_random_seed(5)
    x, y = tf.placeholder(tf.int32, [None, 5]), tf.placeholder(tf.int32, [None, 5])
    embedded = tf.nn.embedding_lookup(tf.get_variable("embedding", [11, 7]), x)
    outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.BasicLSTMCell(17), embedded, dtype=tf.float32)
    loss = tf.reduce_mean(
        tf.nn.sparse_softmax_cross_entropy_with_logits(
            labels=y, logits=tf.layers.dense(outputs, 11)
        )
    )
    gradients, _ = tf.clip_by_global_norm(tf.gradients(loss, tf.trainable_variables()), 5.0)
    return fit(
        tf,
        loss,
        tf.train.AdamOptimizer(0.05).apply_gradients(zip(gradients, tf.trainable_variables())),
        {x: TOKENS[:, :-1], y: TOKENS[:, 1:]},
    )


@seeded
def denoising_autoencoder(tf):
    tf.set_random_seed(6)
    x = tf.placeholder(tf.float32, [None, 64])
    w = tf.Variable(tf.random_normal([64, 7], stddev=0.5))
    code = tf.nn.sigmoid(
        tf.add(
            tf.matmul(x + 0.3 * tf.random_normal(tf.shape(x)), w),
            tf.Variable(tf.random_normal([7])),
        )
    )
    loss = tf.reduce_mean(tf.pow(x - tf.nn.sigmoid(tf.matmul(code, tf.transpose(w))), 2))
    return fit(tf, loss, tf.train.RMSPropOptimizer(0.5).minimize(loss), {x: PICTURES})


@seeded
def variational_autoencoder(tf):
    tf.set_random_seed(7)
    x = tf.placeholder(tf.float32, [None, 64])
    mean, log_variance = tf.split(
        tf.layers.dense(tf.layers.dense(x, 17, tf.nn.softplus), 6), 2, axis=1
    )
    z = mean + tf.exp(log_variance / 2) * tf.random_normal(tf.shape(mean))
    error = tf.reduce_sum(
        tf.nn.sigmoid_cross_entropy_with_logits(labels=x, logits=tf.layers.dense(z, 64)), 1
    )
    loss = tf.reduce_mean(
        error - 0.5 * tf.reduce_sum(1 + log_variance - tf.square(mean) - tf.exp(log_variance), 1)
    )
    return fit(tf, loss, tf.train.AdamOptimizer(0.01).minimize(loss), {x: PICTURES})


@seeded
def adversarial_networks(tf):
    tf.set_random_seed(8)
    real = tf.placeholder(tf.float32, [None, 17])

    def network(scope, x, width):
        with tf.variable_scope(scope, reuse=tf.AUTO_REUSE):
            return tf.layers.dense(tf.layers.dense(x, 16, tf.nn.leaky_relu), width)

    fake = network("generator", tf.random_uniform([33, 5], -1, 1), 17)
    on_real, on_fake = (
        tf.sigmoid(network("critic", real, 1)),
        tf.sigmoid(network("critic", fake, 1)),
    )
    losses = {
        "critic": -tf.reduce_mean(tf.log(on_real) + tf.log(1 - on_fake)),
        "generator": -tf.reduce_mean(tf.log(on_fake)),
    }
    steps = [
        [
            loss,
            tf.train.AdamOptimizer(0.01, beta1=0.5).minimize(
                loss, var_list=tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, scope)
            ),
        ]
        for scope, loss in losses.items()
    ]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return np.array(
            [[session.run(step, {real: FEATURES})[0] for step in steps] for _ in range(5)]
        )


@seeded
def word_embeddings(tf):
    tf.set_random_seed(9)
    words, contexts = tf.placeholder(tf.int32, [7]), tf.placeholder(tf.int32, [7, 1])
    embeddings = tf.Variable(tf.random_uniform([50, 8], -1.0, 1.0))
    w, b = tf.Variable(tf.truncated_normal([50, 8], stddev=8**-0.5)), tf.Variable(tf.zeros([50]))
    loss = tf.reduce_mean(
        tf.nn.nce_loss(
            w, b, contexts, tf.nn.embedding_lookup(embeddings, words), num_sampled=5, num_classes=50
        )
    )
    return fit(
        tf,
        loss,
        tf.train.GradientDescentOptimizer(0.5).minimize(loss),
        {words: TOKENS[:, 0], contexts: TOKENS[:, 1:2]},
    )


@seeded
def policy_gradient(tf):
    tf.set_random_seed(10)
    states, actions, returns = (
        tf.placeholder(tf.float32, [None, 17]),
        tf.placeholder(tf.int32, [None]),
        tf.placeholder(tf.float32, [None]),
    )
    options = dict(
        kernel_initializer=tf.random_normal_initializer(0, 0.3),
        bias_initializer=tf.constant_initializer(0.1),
    )
    logits = tf.layers.dense(tf.layers.dense(states, 10, tf.nn.tanh, **options), 3, **options)
    sample = tf.squeeze(tf.multinomial(logits, 1), 1)
    loss = -tf.reduce_mean(
        tf.reduce_sum(tf.one_hot(actions, 3) * tf.nn.log_softmax(logits), 1) * returns
    )
    step, seen = tf.train.AdamOptimizer(0.02).minimize(loss), []
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(5):
            taken = session.run(sample, {states: FEATURES})
            seen.append(
                [
                    taken,
                    session.run(
                        [loss, step], {states: FEATURES, actions: taken, returns: taken == CLASSES}
                    )[0],
                ]
            )
    return seen


@seeded
def physics_informed_network(tf):
    tf.set_random_seed(1234)
    sizes = [2, 17, 17, 1]
    layers = [
        (
            tf.Variable(tf.truncated_normal([m, n], stddev=np.sqrt(2 / (m + n))), dtype=tf.float32),
            tf.Variable(tf.zeros([1, n])),
        )
        for m, n in zip(sizes, sizes[1:])
    ]
    x, t = tf.placeholder(tf.float32, [None, 1]), tf.placeholder(tf.float32, [None, 1])
    u = tf.concat([x, t], 1)
    for w, b in layers[:-1]:
        u = tf.tanh(tf.add(tf.matmul(u, w), b))
    u = tf.matmul(u, layers[-1][0]) + layers[-1][1]
    u_x, u_t = tf.gradients(u, [x, t])
    loss = tf.reduce_mean(
        tf.square(u_t + u * u_x - 0.1 * tf.gradients(u_x, x)[0])
    ) + tf.reduce_mean(tf.square(u + tf.sin(np.pi * x)))
    return fit(
        tf,
        loss,
        tf.train.AdamOptimizer(0.01).minimize(loss),
        {x: FEATURES[:, :1], t: FEATURES[:, 1:2]},
    )


@seeded
def transformer_block(tf):
    tf.set_random_seed(11)
    tokens = tf.placeholder(tf.int32, [None, 6])

    def normalize(x, name):
        mean, variance = tf.nn.moments(x, [-1], keep_dims=True)
        return (
            tf.get_variable(name, [8], initializer=tf.ones_initializer())
            * (x - mean)
            * tf.rsqrt(variance + 1e-6)
        )

    h = tf.gather(tf.get_variable("words", [11, 8]), tokens[:, :-1]) + tf.get_variable(
        "positions", [5, 8]
    )
    q, k, v = [
        tf.transpose(tf.reshape(tf.layers.dense(h, 8, use_bias=False), [-1, 5, 2, 4]), [0, 2, 1, 3])
        for _ in range(3)
    ]
    scores = tf.matmul(q, k, transpose_b=True) / 2 - 1e9 * (
        1 - tf.matrix_band_part(tf.ones([5, 5]), -1, 0)
    )
    h = normalize(
        h + tf.reshape(tf.transpose(tf.matmul(tf.nn.softmax(scores), v), [0, 2, 1, 3]), [-1, 5, 8]),
        "first",
    )
    h = normalize(h + tf.layers.dense(tf.layers.dense(h, 17, tf.nn.relu), 8), "second")
    loss = tf.losses.sparse_softmax_cross_entropy(tokens[:, 1:], tf.layers.dense(h, 11))
    return fit(tf, loss, tf.train.AdamOptimizer(0.01).minimize(loss), {tokens: TOKENS})


@seeded
def xavier_network_from_contrib(tf):
    tf.set_random_seed(12)
    x, y = classifier_inputs(tf)
    w = tf.get_variable("w", [17, 9], initializer=tf.contrib.layers.xavier_initializer())
    loss = cross_entropy(
        tf, y, tf.contrib.layers.fully_connected(tf.nn.relu(tf.matmul(x, w)), 3, activation_fn=None)
    )
    return fit(tf, loss, tf.train.AdagradOptimizer(0.3).minimize(loss), {x: FEATURES, y: ONE_HOT})
