"""Whole networks in the styles of slim and tf.layers, and their rarer layers, with seeded weights."""

import numpy as np
from kit import add, data

IMAGES, ROWS = data((4, 8, 8, 3)), data((6, 4))


def network(name, build, inputs=IMAGES, counts_nodes=True):
    """Register `build(tf, slim, x, training)`: its variables, node count and first losses."""

    def observe(tf):
        tf.set_random_seed(5)
        x = tf.placeholder(tf.float32, (None,) + inputs.shape[1:])
        training = tf.placeholder(tf.bool, ())
        y = build(tf, tf.contrib.slim, x, training)
        seen = {
            "nodes": len(tf.get_default_graph().get_operations()) if counts_nodes else None,
            "shape": y.shape.as_list(),
            "variables": [[v.name, v.shape.as_list()] for v in tf.global_variables()],
        }
        for key in (
            "trainable_variables",
            "model_variables",
            "update_ops",
            "regularization_losses",
        ):
            seen[key] = [member.name for member in tf.get_collection(key)]
        seen["ends"] = list(tf.contrib.slim.utils.convert_collection_to_dict("ends"))
        loss = tf.add_n([tf.reduce_mean(tf.square(y - 1))] + tf.losses.get_regularization_losses())
        with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
            held = tf.identity(loss)
        step = (
            tf.train.GradientDescentOptimizer(0.01).minimize(held)
            if tf.trainable_variables()
            else held
        )
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            seen["losses"] = []
            for flag in (True, True, False):
                seen["losses"].append(np.float32(session.run(loss, {x: inputs, training: flag})))
                session.run(step, {x: inputs, training: flag})
        return seen

    add(name, observe, 2e-3)


def normalized(slim, training, *layers, **defaults):
    with slim.arg_scope(
        [slim.batch_norm], is_training=training, decay=0.5, scale=True, epsilon=1e-5
    ):
        with slim.arg_scope(
            layers, normalizer_fn=slim.batch_norm, outputs_collections="ends", **defaults
        ) as scope:
            return slim.arg_scope(scope)


def resnet(tf, slim, x, training):
    @slim.add_arg_scope
    def bottleneck(inputs, depth, stride, scope=None):
        with tf.variable_scope(scope, "bottleneck_v1", [inputs]) as opened:
            if depth == slim.utils.last_dimension(inputs.get_shape(), min_rank=4):
                shortcut = slim.max_pool2d(inputs, [1, 1], stride=stride, scope="shortcut")
            else:
                shortcut = slim.conv2d(
                    inputs, depth, [1, 1], stride=stride, activation_fn=None, scope="shortcut"
                )
            net = slim.conv2d(inputs, 4, [1, 1], scope="conv1")
            net = slim.conv2d(
                tf.pad(net, [[0, 0], [1, 1], [1, 1], [0, 0]]), 4, 3, stride, "VALID", scope="conv2"
            )
            net = slim.conv2d(net, depth, [1, 1], activation_fn=None, scope="conv3")
            return slim.utils.collect_named_outputs("ends", opened.name, tf.nn.relu(shortcut + net))

    options = dict(
        weights_regularizer=slim.l2_regularizer(1e-3),
        weights_initializer=slim.variance_scaling_initializer(),
    )
    with tf.variable_scope("resnet_v1"), normalized(slim, training, slim.conv2d, **options):
        net = tf.reduce_mean(bottleneck(bottleneck(x, 8, 1), 8, 2), [1, 2], keepdims=True)
        return slim.conv2d(net, 3, [1, 1], activation_fn=None, normalizer_fn=None, scope="logits")


def inception(tf, slim, x, training):
    with normalized(slim, True, slim.conv2d), slim.arg_scope(
        [slim.conv2d, slim.avg_pool2d], stride=1, padding="SAME"
    ):
        branches = []
        for i, first in enumerate([x, x, slim.avg_pool2d(x, [3, 3], scope="AvgPool_0a_3x3")]):
            with tf.variable_scope("Mixed_5b/Branch_%d" % i):
                branches.append(
                    slim.stack(
                        first, slim.conv2d, [(2, [1, 1]), (3, [1, 2 * i + 1])], scope="Conv2d"
                    )
                )
    net = slim.dropout(slim.flatten(tf.concat(branches, 3)), 0.8, is_training=training)
    return slim.softmax(slim.fully_connected(net, 3, activation_fn=None))


def mobilenet(tf, slim, x, training):
    options = dict(
        activation_fn=tf.nn.relu6, weights_initializer=tf.truncated_normal_initializer(stddev=0.3)
    )
    with normalized(slim, training, slim.conv2d, slim.separable_conv2d, **options):
        for i, (stride, rate) in enumerate([(2, 1), (1, 2)]):
            x = slim.separable_conv2d(
                x,
                None,
                [3, 3],
                depth_multiplier=2,
                stride=stride,
                rate=rate,
                scope="depthwise_%d" % i,
            )
            x = slim.conv2d(x, 4, [1, 1], scope="pointwise_%d" % i)
        return slim.separable_conv2d(x, 2, 3)


def dcgan(tf, slim, z, training):
    def critic(images):
        with tf.variable_scope("critic", reuse=tf.AUTO_REUSE):
            net = slim.conv2d(
                images, 3, 4, 2, activation_fn=tf.nn.leaky_relu, normalizer_fn=slim.layer_norm
            )
            return slim.linear(slim.flatten(net), 1)

    with normalized(slim, training, slim.fully_connected, slim.conv2d_transpose):
        with slim.arg_scope([slim.batch_norm], updates_collections=None):
            net = slim.conv2d_transpose(
                tf.reshape(slim.fully_connected(z, 16), [-1, 2, 2, 4]), 3, 4, 2
            )
            fake = slim.conv2d_transpose(net, 1, 4, 2, activation_fn=tf.tanh, normalizer_fn=None)
    return critic(fake) - critic(tf.ones_like(fake))


def unet(tf, slim, x, training):
    down = slim.repeat(x, 2, slim.conv2d, 4, 3, normalizer_fn=slim.instance_norm, scope="down")
    net = tf.layers.separable_conv2d(
        tf.layers.max_pooling2d(down, 2, 2), 4, 3, padding="same", activation="elu"
    )
    net = tf.layers.conv2d_transpose(tf.layers.batch_normalization(net, training=training), 4, 2, 2)
    net = tf.layers.dropout(slim.group_norm(tf.concat([down, net], 3), 2), training=training)
    return tf.layers.conv2d(
        net, 1, 1, kernel_initializer="he_normal", kernel_regularizer="l2", activation="sigmoid"
    )


for build in (resnet, inception, mobilenet, unet):
    network(build.__name__, build)
network("dcgan", dcgan, ROWS)


def rare(name, layer, inputs=ROWS, counts_nodes=True):
    """Register a layer that follows a trained scaling of its inputs."""
    network(
        name,
        lambda tf, slim, x, t: layer(tf, slim, x * tf.get_variable("w", inputs.shape[-1:]), t),
        inputs,
        counts_nodes,
    )


CLIPPING = {"rmin": 0.5, "rmax": 2.0, "dmax": 1.0}
rare(
    "renorm",
    lambda tf, s, x, t: tf.layers.batch_normalization(
        x, momentum=0.5, training=t, renorm=True, renorm_clipping=CLIPPING, renorm_momentum=0.6
    ),
)
rare(
    "virtual_batches",
    lambda tf, s, x, t: tf.layers.batch_normalization(
        x, momentum=0.5, training=t, virtual_batch_size=3
    ),
)
rare(
    "adjustment",
    lambda tf, s, x, t: tf.layers.batch_normalization(
        x,
        training=t,
        adjustment=lambda shape: (tf.random_uniform(shape[-1:]), tf.zeros(shape[-1:])),
    ),
)
rare(
    "weighted_batch_norm",
    lambda tf, s, x, t: s.batch_norm(
        x, 0.5, is_training=t, batch_weights=np.float32([1, 2, 0, 1, 3, 1])
    ),
    counts_nodes=False,
)
rare(
    "debiased_batch_norm",
    lambda tf, s, x, t: s.batch_norm(x, 0.5, zero_debias_moving_mean=True, fused=False),
)
rare(
    "named_activations",
    lambda tf, s, x, t: tf.add_n(
        [
            tf.layers.dense(x, 2, name)
            for name in ("selu", "hard_sigmoid", "exponential", "softmax", "softsign", "linear")
        ]
    ),
)
rare(
    "causal",
    lambda tf, s, x, t: tf.layers.separable_conv1d(
        tf.layers.conv1d(x, 2, 3, padding="causal", dilation_rate=2), 2, 2
    ),
    IMAGES[0],
)
rare(
    "volumes",
    lambda tf, s, x, t: s.avg_pool3d(
        s.conv3d_transpose(s.max_pool3d(s.conv3d(x, 2, 2), 2), 1, 2, 2), 2
    ),
    IMAGES[None],
)
rare("in_plane", lambda tf, s, x, t: s.pool(s.bias_add(s.conv2d_in_plane(x, 3)), 2, "AVG"), IMAGES)
rare(
    "maxout_and_unit_norm",
    lambda tf, s, x, t: s.unit_norm(s.maxout(s.scale_gradient(x, 3.0), 2), 1),
    counts_nodes=False,
)
rare("spatial_softmax", lambda tf, s, x, t: s.spatial_softmax(x, 0.5), IMAGES, counts_nodes=False)
rare(
    "sequences_of_images",
    lambda tf, s, x, t: s.sequence_to_images(tf.cumsum(s.images_to_sequence(x)), 8),
    IMAGES,
    counts_nodes=False,
)
rare(
    "encoders",
    lambda tf, s, x, t: (
        s.embed_sequence([1, 1], 3, 4, unique=True)
        + x[:2] * s.bow_encoder(tf.constant([[1, 2], [3, 0]]), 5, 4)
    ),
    counts_nodes=False,
)
rare(
    "divisive",
    lambda tf, s, x, t: s.gdn(s.gdn(x), inverse=True, gamma_init=0.3),
    IMAGES,
    counts_nodes=False,
)
rare(
    "legacy",
    lambda tf, s, x, t: s.legacy_linear(s.legacy_relu(x, 3, weight_regularizer=tf.nn.l2_loss), 2),
)
rare(
    "one_hot",
    lambda tf, s, x, t: s.relu6(s.elu(x, 3), 4) * s.one_hot_encoding(tf.range(6) % 4, 4, 2.0, 0.5),
)
rare(
    "regularizers",
    lambda tf, s, x, t: s.relu(
        x,
        2,
        weights_regularizer=s.sum_regularizer(
            [s.l1_l2_regularizer(0.1, 0.0), None, s.l2_regularizer(0.2)]
        ),
    ),
)
